package render

import (
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// DrawingWriter takes the next value of a column's sequence for every row, but inserts only the rows whose
// further, last input is true. So a skipped row uses up its value, as its single-row statement would.
func DrawingWriter(op *backend.Op, column int) backend.Writer {
	const drawn = "DBSL_DRAWN"
	c := &op.Shape.Columns[column]
	return &SetWriter{Op: op, Render: func(source sqltext.Source) string {
		insert, wanted := InsertOver(op, source), source.Columns[len(op.Inputs)]
		insert.Columns, insert.Values, insert.Overriding = append(insert.Columns, c.Name), append(insert.Values, drawn), c.Counter.Overriding
		// The condition names the drawn value only so that the server cannot filter before it draws.
		insert.From = "(SELECT *, " + c.Default + " AS " + drawn + " FROM " + source.From + ") AS DBSL_ROWS WHERE " + wanted + " OR " + drawn + " IS NULL"
		return op.Dialect.Insert(insert)
	}}
}
