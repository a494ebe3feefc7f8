package bulk

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/internal/trace"
)

// runWithTables runs a statement that reads TABLE(?). It is one statement for
// the server, however many rows its tables have. A query's rows are returned open.
func (x *execution) runWithTables() (driver.Rows, error) {
	if err := x.checkLength(); err != nil {
		return nil, err
	}
	s := x.Statement
	tables := &catalog{ctx: x.ctx, session: x.Session, fresh: s.Writes() || !x.Query || !x.checked.has(s.Plain)}
	j, err := newJoin(s, x.Args, tables)
	if err != nil {
		return nil, err
	}
	if tables.fresh && len(tables.tables) > 0 {
		x.checked.add(s.Plain)
	}
	rows, err := x.runJoin(j)
	if err == nil || !tables.cached() {
		return rows, x.withRemedy(err)
	}
	// A text column may have got another type.
	delete(x.checked, s.Plain)
	j, planErr := newJoin(s, x.Args, &catalog{ctx: x.ctx, session: x.Session, fresh: true})
	if planErr != nil || !j.castsText() {
		return nil, x.withRemedy(err)
	}
	*x.report = Report{}
	return x.runJoin(j)
}

// withRemedy adds the remedy to the server's complaint about types that do not go together.
func (x *execution) withRemedy(err error) error {
	if err == nil {
		return nil
	}
	e := x.explain(err)
	if slices.Contains([]string{"42804", "42818", "42821", "42883"}, e.SQLState) {
		e.Err = fmt.Errorf("%w; if a field of TABLE(?) has the wrong type, %s", e.Err, likeRemedy)
		return e
	}
	return err
}

func (x *execution) runJoin(j *join) (rows driver.Rows, err error) {
	defer j.close()
	largest := 0
	for _, table := range j.arguments {
		x.spent = x.spent || table.input.Streams()
		if err := table.encode(x.ctx, x.traits, x.openStore); err != nil {
			return nil, err
		}
		encoded, spilled := table.rows.Size()
		x.report.Rows += int64(table.rows.Len())
		x.report.BytesEncoded += encoded
		x.report.BytesSpilled += spilled
		largest = max(largest, table.rows.Len())
	}
	x.planJoin(largest)
	s := x.Statement
	if !s.Writes() && x.Query {
		x.report.Attempts = 1
		err = x.sendTables(j, nil, x.Args, func(sql string, args []any) (err error) {
			rows, err = x.Session.Query(x.ctx, sql, args...)
			return err
		})
		if err != nil && rows != nil {
			return nil, errors.Join(err, rows.Close())
		}
		return rows, err
	}
	return nil, x.retrying(func() error {
		x.returned = returnedRows{}
		return x.inUnit(true, func() error {
			return x.sendTables(j, nil, x.Args, func(sql string, args []any) (err error) {
				x.written, err = x.execute(len(s.Returning) > 0 || s.Yields() && x.Query,
					func() (int64, error) { return x.Session.Exec(x.ctx, sql, args...) },
					func() (driver.Rows, error) { return x.Session.Query(x.ctx, sql, args...) })
				return err
			})
		})
	})
}

func (x *execution) planJoin(rows int) {
	x.chooseVariant(rows)
	x.goSerial("the statement reads TABLE(?) in input order")
	if x.send.Whole = true; x.traits.ServerDegree && x.send.Large {
		x.send.Degree, x.report.PlannedDegree, x.report.DegreeReason = 0, 0, "the server chooses, given "+sqltext.Cardinality
	}
}

// sendTables sends the tables that follow those in selects, then calls run.
func (x *execution) sendTables(j *join, selects []string, args []any, run func(sql string, args []any) error) error {
	occurrence := len(selects)
	if occurrence == len(j.occurrences) {
		sql, args := backend.Bind(x.Session, trace.WithTables(x.Statement, func(i int) string { return selects[i] }, j.casts), args)
		x.report.SQL = sql
		return run(sql, args)
	}
	table, options := j.occurrences[occurrence], x.send
	options.FirstSlot, options.Large = len(args), table.rows.Len() > x.Settings.ParallelThreshold
	threads, err := x.Session.Send(x.ctx, rowsource.All(table.rows), options, func(piece backend.Piece) error {
		x.reportPiece(piece)
		return x.sendTables(j, append(selects, selectFields(j.names[occurrence], table.sent, piece)), slices.Concat(args, piece.Args), run)
	})
	x.report.ObservedDegree = max(x.report.ObservedDegree, threads)
	return err
}
