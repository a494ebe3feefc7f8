package postgres

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
)

// A window of rows goes in one round trip.
const (
	windowRows  = 500
	windowBytes = 1 << 20
	// shortestSpan is the fewest rows that go together after a duplicate. The server discards the rows behind
	// one, so sendTrying sends fewer at a time while duplicates are close.
	shortestSpan = 8
)

// pipeline is one Write of a pipelineWriter. While a window is under way, on a goroutine
// that alone uses the unit and the result, the next one is encoded.
type pipeline struct {
	pipelineWriter
	unit  *unit
	out   *backend.Result
	steps []step

	bound  []binding // by statement
	values []any
	// filling is the window that rows are added to, and sent the one before it, whose buffers are used next.
	filling, sent window
	underWay      chan error // nil between windows
	failure       error
}

// window holds encoded rows, and the buffers that their parameters lie in.
type window struct {
	rows    []encodedRow
	bytes   []byte
	values  [][]byte
	formats []int16
}

type encodedRow struct {
	number int
	// steps holds the arguments for each of the row's statements, of which MODIFY has two.
	steps [2]step
}

// hold returns a step with a copy of the arguments that are bound.
func (w *window) hold(bound *binding) step {
	first := len(w.values)
	for _, value := range bound.ParamValues {
		if len(value) > 0 {
			w.bytes = append(w.bytes, value...)
			value = w.bytes[len(w.bytes)-len(value):]
		}
		w.values = append(w.values, value)
	}
	w.formats = append(w.formats, bound.ParamFormats...)
	return step{values: w.values[first:], formats: w.formats[len(w.formats)-len(bound.ParamFormats):]}
}

func (w *window) emptied() window {
	return window{w.rows[:0], w.bytes[:0], w.values[:0], w.formats[:0]}
}

func (p *pipeline) add(ctx context.Context, number int, values []any) error {
	row := encodedRow{number: number}
	p.values = append(p.values[:0], values...)
	if len(p.statements) > 1 {
		p.session.rowsSent++
		p.values = append(p.values, p.session.rowsSent)
	}
	for i := range p.statements {
		if err := p.encode(ctx, i, number); err != nil {
			return err
		}
		row.steps[i] = p.filling.hold(&p.bound[i])
	}
	p.filling.rows = append(p.filling.rows, row)
	if len(p.filling.rows) < windowRows && len(p.filling.bytes) < windowBytes {
		return nil
	}
	if err := p.await(); err != nil {
		return err
	}
	rows, underWay := p.filling.rows, make(chan error, 1)
	p.filling, p.sent, p.underWay = p.sent.emptied(), p.filling, underWay
	go func() { underWay <- p.send(ctx, rows) }()
	return nil
}

// encode binds the row's values to one of its statements. To prepare that, it has to wait for the connection.
func (p *pipeline) encode(ctx context.Context, statement, row int) (err error) {
	command, bound := p.statements[statement].With(p.values), &p.bound[statement]
	if bound.StatementDescription != nil && p.session.encode(bound, command.Args) == nil {
		return nil
	}
	if err := p.drain(ctx); err != nil {
		return err
	}
	*bound, err = p.unit.bind(ctx, command)
	if err != nil && State(err) == "" { // an error of the server is about the statement, not the row
		return p.InRow(row, err)
	}
	return err
}

// await waits for the window that is under way.
func (p *pipeline) await() error {
	if p.underWay != nil {
		p.failure, p.underWay = <-p.underWay, nil
	}
	return p.failure
}

// drain sends all that has been added.
func (p *pipeline) drain(ctx context.Context) error {
	if p.await() == nil && len(p.filling.rows) > 0 {
		p.failure = p.send(ctx, p.filling.rows)
	}
	p.filling.rows = nil // the buffers may hold a part of the next row
	return p.failure
}

func (p *pipeline) send(ctx context.Context, rows []encodedRow) error {
	if p.skipping != "" && !p.triesRows {
		return p.sendSkipping(ctx, rows)
	}
	if p.op.Statement.AcceptDuplicates {
		return p.sendTrying(ctx, rows)
	}
	affected, err := p.run(ctx, rows, nil, nil)
	return p.count(rows, affected, err)
}

// sendSkipping leaves the duplicates to ON CONFLICT. That cannot skip one that a trigger meets in
// another table, or one that is newer than the snapshot. sendTrying then takes over.
func (p *pipeline) sendSkipping(ctx context.Context, rows []encodedRow) error {
	var affected []int64
	err := p.unit.Nest(func() (err error) {
		affected, err = p.run(ctx, rows, nil, nil)
		return err
	})
	if state := State(err); state == fault.DuplicateKey || state == fault.Conflict {
		p.skipping = ""
		return p.sendTrying(ctx, rows)
	}
	return p.count(rows, affected, err)
}

var (
	beforeRow = []step{{sql: "SAVEPOINT dbsl_row"}}
	afterRow  = []step{{sql: "RELEASE dbsl_row"}}
)

// sendTrying gives each row a savepoint. A duplicate ends its exchange, so the rows behind it are sent again.
func (p *pipeline) sendTrying(ctx context.Context, rows []encodedRow) error {
	for span, repeated := len(rows), -1; len(rows) > 0; {
		tried := rows[:min(span, len(rows))]
		affected, err := p.run(ctx, tried, beforeRow, afterRow)
		done := len(affected) / len(p.statements)
		state := ""
		if err != nil && done < len(tried) {
			state = backend.Diagnose(p.session, err).State
		}
		unseen := state == fault.Conflict && p.skipping != "" // a duplicate that is newer than the snapshot
		if state == fault.DuplicateKey || unseen {
			p.unit.pending, err = append(p.unit.pending, step{sql: "ROLLBACK TO dbsl_row"}, afterRow[0]), nil
		}
		if err := p.count(tried, affected, err); err != nil {
			return err
		}
		if unseen {
			p.skipping = ""
		}
		if state == fault.DuplicateKey && p.RetriesDuplicates() && repeated != tried[done].number {
			repeated = tried[done].number
		} else if state == fault.DuplicateKey {
			p.out.Skip(tried[done].number)
			done++
		}
		rows, span = rows[done:], max(shortestSpan, 2*done)
	}
	return nil
}

// run returns the rows affected by each statement that succeeded.
func (p *pipeline) run(ctx context.Context, rows []encodedRow, before, after []step) (affected []int64, err error) {
	names := make([]string, len(p.statements))
	p.session.makeRoom(ctx, p.unit.kept, len(names))
	for i, statement := range p.statements {
		described, err := p.unit.keep(ctx, cmp.Or(p.skipping, statement.SQL))
		if err != nil {
			return nil, p.unit.staleIfSuspect(err)
		}
		names[i] = described.Name
	}
	note := func(tag pgconn.CommandTag) { affected = append(affected, tag.RowsAffected()) }
	steps := p.steps[:0]
	for _, row := range rows {
		steps = append(steps, before...)
		for i, name := range names {
			steps = append(steps, step{name: name, values: row.steps[i].values, formats: row.steps[i].formats, tag: note})
		}
		steps = append(steps, after...)
	}
	p.steps = steps
	p.unit.agePlans(len(rows))
	err = p.unit.run(ctx, steps...)
	return affected, err
}

// count records the rows whose statements have all succeeded, and blames the next row for err.
func (p *pipeline) count(rows []encodedRow, affected []int64, err error) error {
	each := len(p.statements)
	done := len(affected) / each
	for i, row := range rows[:done] {
		n := affected[i*each]
		if p.compares && n == unchangedRows {
			p.out.Unchanged++
			continue
		}
		if n == 0 && p.skipping != "" {
			p.out.Skip(row.number)
		}
		if p.Change == nil || p.CountChange(p.out, row.number, n) {
			p.out.Affected += affected[(i+1)*each-1]
		}
	}
	if err == nil || done == len(rows) {
		return err
	}
	p.out.InsertFailed = len(p.Inserts) > 0 && len(affected)%each == each-1
	return p.InRow(rows[done].number, err)
}
