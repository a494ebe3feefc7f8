package render

import (
	"context"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// SetWriter runs one statement over each piece of the rows.
type SetWriter struct {
	Op       *backend.Op
	Promised backend.Promise
	// Render, if set, replaces Over. It must give the same for the same source.
	Render func(sqltext.Source) string
	// Numbers, if set, becomes the Numbers of each command.
	Numbers func(row int)

	// last is the statement over lastSource.
	last       numbered
	lastSource sqltext.Source
}

// Promise implements Writer.
func (w *SetWriter) Promise() backend.Promise { return w.Promised }

// SQL implements Writer.
func (w *SetWriter) SQL(source sqltext.Source) []string {
	if w.Render != nil {
		return []string{w.Render(source)}
	}
	return []string{Over(w.Op, source)}
}

// Write implements Writer.
func (w *SetWriter) Write(ctx context.Context, u backend.Unit, batch backend.Batch, out *backend.Result) error {
	batch.Delivery.FirstSlot = len(batch.Constants)
	return u.Pieces(ctx, batch.Rows, batch.Delivery, out, func(piece backend.Piece) error {
		command := w.bind(piece.Source, slices.Concat(batch.Constants, piece.Args))
		command.Last, command.Silent = batch.Last && piece.Whole, w.Op.Statement.FromTable && w.Op.Verb != sqltext.Insert
		command.Numbers = w.Numbers
		out.NoteSQL(w.Op.Verb, command.SQL)
		return Run(ctx, u, command, out)
	})
}

// longestKeptSource leaves out a VALUES list, which grows with its rows.
const longestKeptSource = 4 << 10

// bind is Bind for the writer's statement. It keeps the last, since a small batch takes longer to render than to convert.
func (w *SetWriter) bind(source sqltext.Source, args []any) backend.Command {
	if len(source.From) > longestKeptSource {
		return Bind(w.Op.Dialect, backend.Writes, w.SQL(source)[0], args)
	}
	if w.lastSource.From != source.From || !slices.Equal(w.lastSource.Columns, source.Columns) {
		w.lastSource = sqltext.Source{From: source.From, Columns: slices.Clone(source.Columns)}
		w.last = number(w.Op.Dialect, backend.Writes, w.SQL(source)[0])
	}
	return w.last.With(args)
}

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
