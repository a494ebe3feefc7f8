package postgres

import (
	"cmp"
	"context"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
)

// A window of rows goes in one round trip.
const (
	windowRows  = 500
	windowBytes = 1 << 20
	// shortestSpan is the fewest rows sent at once after a duplicate has cost the rows behind it.
	shortestSpan = 8
)

// pipeline is one Write of a pipelineWriter. While a window is under way, on a goroutine
// that alone uses the unit and the result, the next one is encoded.
type pipeline struct {
	pipelineWriter
	unit *unit
	out  *backend.Result

	described []*pgconn.StatementDescription // by statement
	window    []encodedRow
	bytes     int
	underWay  chan error // nil between windows
	failure   error
}

type encodedRow struct {
	number int
	// statements holds the arguments for each of the row's statements.
	statements []pgx.ExtendedQueryBuilder
}

func (p *pipeline) add(ctx context.Context, number int, values []any) error {
	row := encodedRow{number, make([]pgx.ExtendedQueryBuilder, len(p.statements))}
	p.session.rowsSent++
	values = append(slices.Clip(values), p.session.rowsSent)
	for i := range p.statements {
		if err := p.encode(ctx, i, values, &row); err != nil {
			return err
		}
		for _, value := range row.statements[i].ParamValues {
			p.bytes += len(value)
		}
	}
	p.window = append(p.window, row)
	if len(p.window) < windowRows && p.bytes < windowBytes {
		return nil
	}
	if err := p.await(); err != nil {
		return err
	}
	window, underWay := p.window, make(chan error, 1)
	p.window, p.bytes, p.underWay = nil, 0, underWay
	go func() { underWay <- p.send(ctx, window) }()
	return nil
}

func (p *pipeline) encode(ctx context.Context, statement int, values []any, row *encodedRow) (err error) {
	command, into := p.statements[statement].With(values), &row.statements[statement]
	if described := p.described[statement]; described != nil {
		err = into.Build(p.session.inner.Conn().TypeMap(), described, p.session.forPgx(described, command.Args))
		if err == nil {
			return nil
		}
	}
	if err := p.drain(ctx); err != nil {
		return err
	}
	p.described[statement], *into, _, err = p.unit.prepareFor(ctx, command)
	if err != nil && serverState(err) == "" { // the server's errors are the statement's
		return p.InRow(row.number, err)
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
	if p.await() == nil && len(p.window) > 0 {
		p.failure = p.send(ctx, p.window)
	}
	p.window, p.bytes = nil, 0
	return p.failure
}

func (p *pipeline) send(ctx context.Context, rows []encodedRow) error {
	if p.skipping != "" {
		return p.sendSkipping(ctx, rows)
	}
	if p.op.Statement.AcceptDuplicates {
		return p.sendTrying(ctx, rows)
	}
	affected, err := p.run(ctx, rows, nil, nil)
	return p.count(rows, affected, err)
}

// sendSkipping leaves the duplicates to ON CONFLICT. It tries the rows instead if that cannot
// skip one: a trigger has met it in another table, or it is newer than the snapshot.
func (p *pipeline) sendSkipping(ctx context.Context, rows []encodedRow) error {
	var affected []int64
	err := p.unit.Nest(func() (err error) {
		affected, err = p.run(ctx, rows, nil, nil)
		return err
	})
	if state := serverState(err); state == fault.DuplicateKey || state == fault.Conflict {
		p.skipping = ""
		return p.sendTrying(ctx, rows)
	}
	for i, n := range affected {
		if n == 0 {
			p.out.Skip(rows[i].number)
		}
	}
	return p.count(rows, affected, err)
}

var (
	beforeRow = []step{{sql: "SAVEPOINT dbsl_row"}}
	afterRow  = []step{{sql: "RELEASE dbsl_row"}}
)

// sendTrying gives each row a savepoint. A duplicate ends its exchange, so the rows behind it are sent again.
func (p *pipeline) sendTrying(ctx context.Context, rows []encodedRow) error {
	for span := len(rows); len(rows) > 0; {
		tried := rows[:min(span, len(rows))]
		affected, err := p.run(ctx, tried, beforeRow, afterRow)
		done := len(affected) / len(p.statements)
		if err != nil && done < len(tried) && backend.Diagnose(p.session, err).State == fault.DuplicateKey {
			p.unit.pending = append(p.unit.pending, step{sql: "ROLLBACK TO dbsl_row"}, afterRow[0])
			err = p.count(tried, affected, nil)
			p.out.Skip(tried[done].number)
			done++
		} else {
			err = p.count(tried, affected, err)
		}
		if err != nil {
			return err
		}
		rows, span = rows[done:], max(shortestSpan, 2*done)
	}
	return nil
}

// run returns the rows affected by each statement that succeeded.
func (p *pipeline) run(ctx context.Context, rows []encodedRow, before, after []step) (affected []int64, err error) {
	names := make([]string, len(p.statements))
	p.unit.makeRoom(ctx, len(names))
	for i, statement := range p.statements {
		described, err := p.unit.keep(ctx, cmp.Or(p.skipping, statement.SQL))
		if err != nil {
			return nil, p.unit.staleIfSuspect(err)
		}
		names[i] = described.Name
	}
	note := func(tag pgconn.CommandTag) { affected = append(affected, tag.RowsAffected()) }
	steps := make([]step, 0, len(rows)*(len(before)+len(names)+len(after)))
	for _, row := range rows {
		steps = append(steps, before...)
		for i, encoded := range row.statements {
			steps = append(steps, step{name: names[i], values: encoded.ParamValues, formats: encoded.ParamFormats, tag: note})
		}
		steps = append(steps, after...)
	}
	err = p.unit.run(ctx, steps...)
	return affected, err
}

// count notes the rows whose statements have all succeeded, and gives an error the row after them.
func (p *pipeline) count(rows []encodedRow, affected []int64, err error) error {
	each := len(p.statements)
	done := len(affected) / each
	for i, row := range rows[:done] {
		n := affected[i*each]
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
