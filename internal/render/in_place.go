package render

import (
	"context"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
)

// DuckDB updates a row by deleting and inserting it once SET names an indexed column, even with its own value, and
// a foreign key to the row then fails. It is slow too. So FROM TABLE leaves such columns out for a row that changes none of them.

// StaysInPlace renders whether the stored row has the values for those columns already. It is never NULL.
func StaysInPlace(op *backend.Op, read func(input int) string) string {
	var terms []string
	for _, v := range op.Set {
		switch {
		case !op.Shape.Columns[v.Column].Reinserts:
		case v.Input == backend.Computed:
			terms = append(terms, "1 = 0")
		default:
			terms = append(terms, orAbsent(op, v.Input, surelySame(op.Inputs[v.Input], read(v.Input)), read))
		}
	}
	return allHold(terms)
}

// InPlaceWriter is the SetWriter of an Op that has an InPlace form.
type InPlaceWriter struct{ *SetWriter }

// Write implements Writer.
func (w InPlaceWriter) Write(ctx context.Context, u backend.Unit, batch backend.Batch, out *backend.Result) error {
	staying := batch.Rows.NewSet()
	if err := about(w.Op, w.stayingQuery).Ask(ctx, u, batch, staying.Add); err != nil {
		return err
	}
	if err := writePart(ctx, u, w.Op.InPlace(), batch, staying, out); err != nil {
		return err
	}
	return writePart(ctx, u, w.Op, batch, staying.Complement(), out)
}

// stayingQuery gives the numbers of the rows that stay in place.
func (w InPlaceWriter) stayingQuery(read reader, number, from string) string {
	return "SELECT " + number + " FROM " + joinStored(w.Op, read, from) + " AND " + StaysInPlace(w.Op, read)
}

// writePart updates by some of a batch's rows. If nothing is left to assign, they only count.
func writePart(ctx context.Context, u backend.Unit, op *backend.Op, batch backend.Batch, part rowsource.Set, out *backend.Result) error {
	batch.Rows = batch.Rows.Among(part)
	if len(op.Set) == 0 || batch.Rows.Len() == 0 {
		out.Affected += int64(batch.Rows.Len())
		return nil
	}
	return (&SetWriter{Op: op}).Write(ctx, u, batch, out)
}
