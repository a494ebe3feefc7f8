package backend

import (
	"context"
	"database/sql/driver"
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// RouteRowByRow is the route of single-row statements.
const RouteRowByRow = "row by row"

// Forgiver is how a back end skips a duplicate among single rows: by trying the row, or by asking first.
type Forgiver struct {
	// Try runs one statement so that the unit can go on after its failure.
	Try func(run func() error) error
	// Clash renders a query of one row, whose first value is true if a unique key would
	// refuse the values. where selects the row to update, or is empty for an insert. The next
	// values are, as text, those of the evaluated columns: no default may be evaluated twice.
	Clash func(columns []int, values []string, where string) (query string, evaluated []int)
}

// Singles is the Writer that runs one prepared statement per row.
type Singles struct {
	op        *Op
	diagnoser Diagnoser
	forgiver  Forgiver
	inserts   []*rowStatement // one per VALUES row
	change    *rowStatement
}

type rowStatement struct {
	Command
	slotted string
	slots   []int
	// counts says that its rows are only counted.
	counts bool
	// clash, if set, finds a duplicate before the statement would meet it.
	clash *rowStatement
}

// NewSingles renders an Op's single-row statements.
func NewSingles(op *Op, diagnoser Diagnoser, forgiver Forgiver) *Singles {
	s := op.Statement
	w := &Singles{op: op, diagnoser: diagnoser}
	if s.AcceptDuplicates {
		w.forgiver = forgiver
	}
	if op.Shape == nil || len(op.Tuples) > 1 && !s.AcceptDuplicates || !s.FromTable && s.Verb != rewrite.Insert {
		w.change = w.statement(Writes, op.Single())
		return w
	}
	for _, tuple := range op.Tuples {
		w.inserts = append(w.inserts, w.insert(tuple))
	}
	if s.Verb != rewrite.Insert {
		w.change = w.changeByKey()
	}
	return w
}

func (w *Singles) statement(effect Effect, sql string) *rowStatement {
	r := &rowStatement{slotted: sql}
	r.Effect = effect
	r.SQL, r.slots = sqltext.Number(w.op.Dialect, sql)
	return r
}

func (w *Singles) insert(tuple []Value) *rowStatement {
	insert := w.op.insert(tuple, sqltext.Slot, "")
	clash, evaluated := w.clash(tuple, insert.Values, "")
	for i, c := range evaluated {
		column := &w.op.Shape.Columns[c]
		value := column.Typed(sqltext.Slot(len(w.op.Inputs) + i))
		if given := slices.Index(ColumnsOf(tuple), c); given >= 0 {
			insert.Values[given] = value
		} else {
			insert.Columns, insert.Values = append(insert.Columns, column.Name), append(insert.Values, value)
		}
	}
	r := w.statement(Writes, w.op.Dialect.Insert(insert))
	r.clash = clash
	s := w.op.Statement
	r.Stores = len(s.Conflict.Arguments())+len(s.Returning.Arguments()) == 0 &&
		!slices.ContainsFunc(tuple, func(v Value) bool { return len(v.Expr.Arguments()) > 0 })
	return r
}

func (w *Singles) changeByKey() *rowStatement {
	change := w.op.change(sqltext.Slot, "")
	where := strings.Join(change.Where, " AND ")
	switch {
	case w.op.Verb == rewrite.Delete:
		return w.statement(Writes, w.op.Dialect.Change(change))
	case len(w.op.Set) == 0: // nothing to assign, so only look the row up
		r := w.statement(Reads, "SELECT 1 FROM "+change.Table+" WHERE "+where)
		r.counts = true
		return r
	}
	r := w.statement(Writes, w.op.Dialect.Change(change))
	r.clash, _ = w.clash(w.op.Set, change.Values, where)
	return r
}

func (w *Singles) clash(values []Value, expressions []string, where string) (query *rowStatement, evaluated []int) {
	if w.forgiver.Clash == nil {
		return nil, nil
	}
	sql, evaluated := w.forgiver.Clash(ColumnsOf(values), expressions, where)
	return w.statement(Reads, sql), evaluated
}

// Promise implements Writer.
func (w *Singles) Promise() Promise { return Promise{Route: RouteRowByRow, Skips: SkipsLikeSingleRows} }

// SQL implements Writer.
func (w *Singles) SQL(sqltext.Source) (statements []string) {
	if len(w.inserts) > 0 {
		statements = append(statements, w.inserts[0].slotted)
	}
	if w.change != nil {
		statements = append(statements, w.change.slotted)
	}
	return statements
}

// Write implements Writer.
func (w *Singles) Write(ctx context.Context, u Unit, batch Batch, out *Result) error {
	out.Threads = max(out.Threads, 1)
	if len(w.inserts) > 0 {
		out.NoteSQL(rewrite.Insert, w.inserts[0].SQL)
	}
	if w.change != nil {
		out.NoteSQL(rewrite.Update, w.change.SQL)
	}
	r := &rowRunner{Singles: w, unit: u, out: out, prepared: map[*rowStatement]Prepared{}}
	defer r.close()
	return batch.Values(func(row int, values []any) error {
		r.values = append(r.values[:0], values...)
		if w.change != nil {
			return r.changeRow(ctx, row)
		}
		for i, insert := range w.inserts {
			if err := r.insertRow(ctx, insert, row*len(w.inserts)+i); err != nil {
				return err
			}
		}
		return nil
	})
}

// rowRunner is one Write of single rows.
type rowRunner struct {
	*Singles
	unit     Unit
	out      *Result
	prepared map[*rowStatement]Prepared
	// values holds each input's value, and then those that a clash query has evaluated.
	values, args []any
}

func (r *rowRunner) close() {
	for _, prepared := range r.prepared {
		_ = prepared.Close() // a broken connection shows in the commit or rollback that follows
	}
}

func (r *rowRunner) insertRow(ctx context.Context, insert *rowStatement, row int) error {
	affected, duplicate, err := r.run(ctx, insert, row)
	if duplicate {
		r.out.Skip(row)
	}
	r.out.Affected += affected
	r.out.InsertFailed = err != nil
	return err
}

func (r *rowRunner) changeRow(ctx context.Context, row int) error {
	affected, duplicate, err := r.run(ctx, r.change, row)
	switch {
	case err != nil:
	case !r.op.Statement.FromTable:
		r.out.Affected += affected
	case affected > 0:
		r.out.Affected++
	case r.op.Verb == rewrite.Modify && !duplicate:
		return r.insertRow(ctx, r.inserts[0], row)
	default:
		r.out.Skip(row)
	}
	return err
}

// ready prepares a statement on first use, and sets its arguments.
func (r *rowRunner) ready(ctx context.Context, statement *rowStatement) (Prepared, error) {
	r.args = r.args[:0]
	for _, slot := range statement.slots {
		r.args = append(r.args, r.values[slot])
	}
	if prepared, ok := r.prepared[statement]; ok {
		return prepared, nil
	}
	prepared, err := r.unit.Prepare(ctx, statement.Command)
	if err == nil {
		r.prepared[statement] = prepared
	}
	return prepared, err
}

// run runs a statement with the current values. It reports a duplicate that is forgiven.
func (r *rowRunner) run(ctx context.Context, statement *rowStatement, row int) (affected int64, duplicate bool, err error) {
	if statement.clash != nil {
		duplicate, err = r.clashes(ctx, statement.clash, row)
		if duplicate || err != nil {
			return 0, duplicate, err
		}
	}
	prepared, err := r.ready(ctx, statement)
	if err != nil {
		return 0, false, err
	}
	query := func() (driver.Rows, error) { return prepared.Query(ctx, r.args...) }
	execute := func() (err error) {
		switch {
		case statement.counts:
			affected, err = new(Returned).Collect(query, nil)
		case r.out.Returned != nil:
			affected, err = r.out.Returned.Collect(query, nil)
		default:
			affected, err = prepared.Exec(ctx, r.args...)
		}
		return err
	}
	if r.forgiver.Try != nil {
		err = r.forgiver.Try(execute)
	} else {
		err = execute()
	}
	if err == nil {
		return max(affected, 0), false, nil
	}
	failure := r.inRow(row, err)
	if r.forgiver.Try != nil && failure.State == fault.DuplicateKey {
		return 0, true, nil
	}
	return 0, false, failure
}

func (r *rowRunner) clashes(ctx context.Context, query *rowStatement, row int) (clash bool, err error) {
	prepared, err := r.ready(ctx, query)
	if err != nil {
		return false, err
	}
	rows, err := prepared.Query(ctx, r.args...)
	if err == nil {
		err = EachRow(rows, func(values []driver.Value) error {
			clash, r.values = values[0] == true, r.values[:len(r.op.Inputs)]
			for _, evaluated := range values[1:] {
				r.values = append(r.values, evaluated)
			}
			return nil
		})
	}
	if err != nil {
		return false, r.inRow(row, err)
	}
	return clash, nil
}

func (r *rowRunner) inRow(row int, err error) *fault.Error {
	failure := Diagnose(r.diagnoser, err)
	failure.Row = row + 1
	return failure
}
