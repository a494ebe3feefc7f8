package duckdb

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/render"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// returningWriter runs an upsert with RETURNING. The engine returns its rows in any order, and cannot
// return anything of their source. So it also returns the hash of each row's key, which tells the input row.
type returningWriter struct{ op *backend.Op }

var errUnknownKey = errors.New("the upsert has returned a key that no row has")

func (returningWriter) Promise() backend.Promise { return backend.Promise{} }

func (w returningWriter) SQL(source sqltext.Source) []string { return []string{w.upsert(source)} }

func (w returningWriter) upsert(source sqltext.Source) string {
	insert := render.InsertOver(w.op, source)
	insert.Returning += ", " + w.hash(func(input int) string { return sqltext.Quote(w.op.Inputs[input].Name) })
	return sqltext.DuckDB.Insert(insert)
}

// hash renders a BIGINT that is the same for equal keys.
func (w returningWriter) hash(read func(input int) string) string {
	list := "0"
	for _, input := range w.op.Arbiter {
		list += ", " + w.op.Inputs[input].Typed(read(input))
	}
	return "CAST(system.main.hash(" + list + ") >> 1 AS BIGINT)"
}

func (w returningWriter) Write(ctx context.Context, u backend.Unit, batch backend.Batch, out *backend.Result) error {
	rowOf, err := w.hashRows(ctx, u, batch.Rows)
	if err != nil {
		return err
	}
	if len(rowOf) < batch.Rows.Len() { // two keys have one hash, so they need statements of their own
		from, to := batch.Rows.Bounds()
		first, second := batch, batch
		first.Rows, second.Rows = batch.Rows.Cut((from + to) / 2)
		if err := w.Write(ctx, u, first, out); err != nil {
			return err
		}
		return w.Write(ctx, u, second, out)
	}
	written, unknown := batch.Rows.NewSet(), error(nil)
	upsert := render.SetWriter{Op: w.op, Render: w.upsert, Numbers: func(hash int) {
		row, found := rowOf[hash]
		if !found {
			unknown = errUnknownKey
			return
		}
		written.Add(row)
		out.Returned.Number(row)
	}}
	err = upsert.Write(ctx, u, batch, out)
	out.Dropped = slices.AppendSeq(out.Dropped, batch.Rows.Except(written).Numbers())
	return cmp.Or(err, unknown)
}

// hashRows returns a row for each hash.
func (w returningWriter) hashRows(ctx context.Context, u backend.Unit, rows rowsource.View) (rowOf map[int]int, err error) {
	rowOf = make(map[int]int, rows.Len())
	keys := rows.Metered(nil).Select(w.op.Arbiter...).Numbered()
	err = u.Pieces(ctx, keys, backend.Delivery{Degree: 1}, &backend.Result{}, func(piece backend.Piece) error {
		hash := w.hash(func(input int) string { return piece.Columns[slices.Index(w.op.Arbiter, input)] })
		sql := "SELECT " + hash + ", " + piece.Columns[len(w.op.Arbiter)] + " FROM " + piece.From
		query := render.Bind(sqltext.DuckDB, backend.Reads, sql, piece.Args)
		return render.QueryEach(ctx, u, query, func(values []driver.Value) error {
			rowOf[int(values[0].(int64))] = int(values[1].(int64))
			return nil
		})
	})
	return rowOf, err
}
