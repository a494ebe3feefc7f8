package render

import (
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// DrawingWriter draws a column's Counter for every row, and inserts those whose further, last input is true.
func DrawingWriter(op *backend.Op, column int) backend.Writer {
	const drawn = "DBSL_DRAWN"
	c := &op.Shape.Columns[column]
	return &SetWriter{Op: op, Render: func(source sqltext.Source) string {
		insert, wanted := InsertOver(op, source), source.Columns[len(op.Inputs)]
		insert.Columns, insert.Values, insert.Overriding = append(insert.Columns, c.Name), append(insert.Values, drawn), c.Counter.Overriding
		// A server would apply the filter first, were it not about the drawn value too.
		insert.From = "(SELECT *, " + c.Default + " AS " + drawn + " FROM " + source.From + ") AS DBSL_ROWS WHERE " + wanted + " OR " + drawn + " IS NULL"
		return op.Dialect.Insert(insert)
	}}
}
