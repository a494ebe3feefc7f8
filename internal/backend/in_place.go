package backend

import (
	"context"
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// DuckDB updates a row by deleting and inserting it once SET names an indexed column, even with its own value, and
// a foreign key to the row then fails. So FROM TABLE leaves such columns out for a row that changes none of them.

// InPlace returns the update by key without the columns that have Reinserts set, or nil if it assigns none.
func (op *Op) InPlace() *Op {
	if !op.Statement.FromTable || op.Verb == rewrite.Insert || !slices.ContainsFunc(op.Set, op.reinserts) {
		return nil
	}
	rest := *op
	rest.Set = slices.DeleteFunc(slices.Clone(op.Set), op.reinserts)
	return &rest
}

func (op *Op) reinserts(v Value) bool { return op.Shape.Columns[v.Column].Reinserts }

// StaysInPlace renders whether the stored row has the values for those columns already. It is never NULL.
func (op *Op) StaysInPlace(read func(input int) string) string {
	var terms []string
	for _, v := range op.Set {
		switch {
		case !op.reinserts(v):
		case v.Input == Computed:
			terms = append(terms, "1 = 0")
		default:
			terms = append(terms, op.Inputs[v.Input].surelySame(op.Dialect, read(v.Input)))
		}
	}
	return allHold(terms)
}

// InPlaceWriter is the SetWriter of an Op that has an InPlace form.
type InPlaceWriter struct{ *SetWriter }

// Write implements Writer.
func (w InPlaceWriter) Write(ctx context.Context, u Unit, batch Batch, out *Result) error {
	_, to := batch.Rows.Bounds()
	staying := rowsource.NewSet(to)
	for piece, err := range u.Pieces(ctx, batch.Rows.Numbered(), batch.Delivery, &Result{}) {
		if err == nil {
			query := Bind(w.Op.Dialect, Reads, w.stayingQuery(piece.Source), piece.Args)
			query.Numbers = staying.Add
			_, err = u.Exec(ctx, query)
		}
		if err != nil {
			return err
		}
	}
	if err := writePart(ctx, u, w.Op.InPlace(), batch, staying, out); err != nil {
		return err
	}
	return writePart(ctx, u, w.Op, batch, staying.Complement(), out)
}

// stayingQuery gives the numbers, in the source's last column, of the rows that stay in place.
func (w InPlaceWriter) stayingQuery(source sqltext.Source) string {
	read := w.Op.reader(source)
	on := strings.Join(w.Op.change(read, source.From).Where, " AND ") + " AND " + w.Op.StaysInPlace(read)
	return "SELECT " + source.Columns[len(w.Op.Inputs)] + " FROM " + source.From + " JOIN " + w.Op.Shape.SQL + " ON " + on
}

// writePart updates by some of a batch's rows. If nothing is left to assign, they only count.
func writePart(ctx context.Context, u Unit, op *Op, batch Batch, part rowsource.Set, out *Result) error {
	batch.Rows = batch.Rows.Among(part)
	if len(op.Set) == 0 || batch.Rows.Len() == 0 {
		out.Affected += int64(batch.Rows.Len())
		return nil
	}
	return (&SetWriter{Op: op}).Write(ctx, u, batch, out)
}
