package bulk

import (
	"context"
	"errors"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/analyse"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/plan"
	"github.com/go-dbsl/go-dbsl/internal/progress"
	"github.com/go-dbsl/go-dbsl/internal/render"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/internal/tablearg"
)

// catalog gives package tablearg the columns of the tables that a statement reads.
func (r *Runner) catalog(ctx context.Context) tablearg.Catalog {
	return func(name sqltext.Name) ([]backend.Column, error) {
		table, err := r.Session.Describe(ctx, backend.Inquiry{Name: name, Age: backend.Current, Use: backend.Reading})
		if err != nil {
			return nil, r.diagnose(err)
		}
		return table.Shape().Columns, nil
	}
}

func (r *Runner) tablesOf(s *Statement) *tablearg.Statement {
	if s.tables == nil {
		s.tables = tablearg.Read(r.Session.Traits().Dialect, s.Statement)
	}
	return s.tables
}

// joinJob is one call of a statement that reads TABLE(?). It is one statement for the server, however many rows its tables have.
type joinJob struct {
	*Runner
	Call
	tables *tablearg.Tables
	route  plan.Route
}

func (r *Runner) runJoin(ctx context.Context, call Call) *Outcome {
	err := plan.CheckLength(call.Statement.Statement)
	var tables *tablearg.Tables
	if err == nil {
		tables, err = tablearg.New(ctx, r.tablesOf(call.Statement), call.Args, r.Mapper, r.Session.Traits(), r.catalog(ctx))
	}
	if err != nil {
		return r.fail(ctx, &Outcome{}, r.diagnose(err))
	}
	defer tables.Close()
	outcome := &Outcome{}
	err = tables.Encode(ctx, r.storeOptions())
	if err == nil {
		err = (&joinJob{Runner: r, Call: call, tables: tables}).run(ctx, outcome)
	}
	if err == nil {
		return outcome
	}
	e := r.diagnose(err)
	e.Err = fault.Final(e.Err)
	return r.fail(ctx, outcome, tablearg.WithRemedy(e))
}

func (j *joinJob) run(ctx context.Context, outcome *Outcome) (err error) {
	total, largest := 0, 0
	for _, store := range j.tables.Stores() {
		total, largest = total+store.Len(), max(largest, store.Len())
	}
	progress.From(ctx).SetRead(total)
	j.route = plan.JoinRoute(j.Session.Traits(), j.Settings, largest)
	for history := (plan.History{}); err == nil; {
		history.Attempts++
		out := j.newResult()
		failed := j.attempt(ctx, history, out, outcome)
		outcome.Report = newReport(total, history.Attempts, j.route, out, j.tables.Stores()...)
		outcome.Report.DirectReport = new(directNotes).report(j.Statement.Statement, j.route)
		if failed == nil {
			outcome.Report.Counts = countsOf(j.Statement.Statement, out)
			return nil
		}
		var action plan.Action
		action, history = plan.JoinPolicy(j.Statement.Statement).Next(history, j.classify(ctx, failed))
		if action == plan.Fail {
			return failed.Error
		}
		err = await(ctx, action, history)
	}
	return err
}

// attempt returns a query's rows open, and so neither undoes nor repeats it.
func (j *joinJob) attempt(ctx context.Context, history plan.History, out *backend.Result, outcome *Outcome) *failure {
	if j.Writes() || !j.Query {
		failed := j.inUnit(ctx, backend.Scope{Contended: history.Contended, Retries: history.Attempts - 1}, out, func(u backend.Unit) error {
			if err := j.refuseRepeatedKeys(ctx, u); err != nil {
				return err
			}
			return j.send(ctx, u, out, nil, j.Args, func(command backend.Command) error { return render.Run(ctx, u, command, out) })
		})
		if failed == nil {
			succeed(outcome, j.Call, out.Returned)
		}
		return failed
	}
	u, err := j.Session.Begin(ctx, backend.Scope{Bare: true})
	if err == nil {
		err = j.send(ctx, u, out, nil, j.Args, func(command backend.Command) (err error) {
			outcome.Rows, err = u.Query(ctx, command)
			return err
		})
	}
	if err == nil {
		return nil
	}
	if outcome.Rows != nil {
		err = errors.Join(err, outcome.Rows.Close())
	}
	return &failure{j.diagnose(err), forfeited}
}

// send makes the tables that follow those in sources readable, then calls run.
func (j *joinJob) send(ctx context.Context, u backend.Unit, out *backend.Result, sources []sqltext.Source, args []any, run func(backend.Command) error) error {
	occurrence := len(sources)
	if occurrence == j.tables.Occurrences() {
		command := render.Bind(j.Session.Traits().Dialect, backend.Users, j.tables.SQL(sources), args)
		out.NoteSQL(j.Verb, command.SQL)
		return run(command)
	}
	rows, delivery := j.tables.Rows(occurrence), j.tables.Delivery(occurrence, j.route.Delivery)
	delivery.FirstSlot, delivery.Large = len(args), rows.Len() > j.Settings.ParallelThreshold
	if j.Writes() {
		rows = rows.Metered(progress.From(ctx))
	}
	return u.Pieces(ctx, rows, delivery, out, func(piece backend.Piece) error {
		return j.send(ctx, u, out, append(sources, piece.Source), slices.Concat(args, piece.Args), run)
	})
}

// refuseRepeatedKeys fails an upsert over TABLE(?) that has a key twice, where the server would drop the later rows without a word.
// It asks the server, since the statement's own query may filter the rows or add them up.
func (j *joinJob) refuseRepeatedKeys(ctx context.Context, u backend.Unit) error {
	traits := j.Session.Traits()
	if !traits.DropsRepeatedKeys {
		return nil
	}
	upsert := j.Tokens.QueryUpsert()
	if upsert == nil || analyse.SequenceUses(upsert.With)+analyse.SequenceUses(upsert.Query) > 0 { // a look must not draw values
		return nil
	}
	table, err := j.Session.Describe(ctx, backend.Inquiry{Name: upsert.Table, Age: backend.Current, Use: backend.Reading})
	if err != nil {
		return err
	}
	repeats := false
	ctx = progress.With(ctx, nil)
	err = j.send(ctx, u, &backend.Result{}, nil, j.Args, func(command backend.Command) error {
		query := render.RepeatedKey(traits.Dialect, traits.Dialect.Tokens(command.SQL).QueryUpsert(), table.Shape())
		if query == "" {
			return nil
		}
		return render.EachNumber(ctx, u, traits.Dialect, query, command.Args, func(int) { repeats = true })
	})
	if err != nil || !repeats {
		return err
	}
	const cardinalityViolation = "21000" // as on PostgreSQL
	return fault.New(cardinalityViolation, "the query gives a key of %s twice, and one INSERT … SELECT cannot write a row twice: "+
		"use INSERT … FROM TABLE ? with the same conflict clause, which applies every row in order", upsert.Table)
}
