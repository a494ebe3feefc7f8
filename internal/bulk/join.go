package bulk

import (
	"database/sql/driver"
	"errors"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/join"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// runWithTables runs a statement that reads TABLE(?). It is one statement for
// the server, however many rows its tables have. A query's rows are returned open.
func (x *execution) runWithTables() (driver.Rows, error) {
	if err := x.checkLength(); err != nil {
		return nil, err
	}
	j, err := join.New(x.Statement, x.Args, x.traits, x.catalog)
	if err != nil {
		return nil, err
	}
	rows, err := x.runJoin(j)
	if err == nil {
		return rows, nil
	}
	e := x.explain(err)
	e.Err = join.WithRemedy(&fault.Error{State: e.SQLState, Err: e.Err}).Err
	return nil, e
}

// catalog is the join.Catalog of the session.
func (x *execution) catalog(name rewrite.Name) (columns []backend.Column, err error) {
	table, err := x.Session.Describe(x.ctx, name, true)
	if err == nil {
		return table.Columns, nil
	}
	if viewer, ok := x.Session.(backend.Viewer); ok && x.explain(err).SQLState == fault.NotWritable {
		columns, err = viewer.ViewColumns(x.ctx, name)
	}
	if err != nil {
		return nil, &fault.Error{State: x.explain(err).SQLState, Err: err}
	}
	return columns, nil
}

func (x *execution) runJoin(j *join.Join) (rows driver.Rows, err error) {
	defer j.Close()
	err = j.Encode(x.ctx, x.openStore)
	x.spent = j.Spent()
	if err != nil {
		return nil, err
	}
	largest := 0
	for _, store := range j.Stores() {
		encoded, spilled := store.Size()
		x.report.Rows += int64(store.Len())
		x.report.BytesEncoded += encoded
		x.report.BytesSpilled += spilled
		largest = max(largest, store.Len())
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

// sendTables sends the tables that follow those in sources, then calls run.
func (x *execution) sendTables(j *join.Join, sources []sqltext.Source, args []any, run func(sql string, args []any) error) error {
	occurrence := len(sources)
	if occurrence == j.Occurrences() {
		sql, args := backend.Bind(x.Session, j.SQL(sources), args)
		x.report.SQL = sql
		return run(sql, args)
	}
	rows, options := j.Rows(occurrence), x.send
	options.FirstSlot, options.Large = len(args), rows.Len() > x.Settings.ParallelThreshold
	threads, err := x.Session.Send(x.ctx, rows, options, func(piece backend.Piece) error {
		x.reportPiece(piece)
		return x.sendTables(j, append(sources, piece.Source), slices.Concat(args, piece.Args), run)
	})
	x.report.ObservedDegree = max(x.report.ObservedDegree, threads)
	return err
}
