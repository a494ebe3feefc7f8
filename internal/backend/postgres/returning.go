package postgres

import (
	"context"
	"database/sql/driver"
	_ "embed"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/analyse"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/render"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

//go:embed ascends.sql
var ascendsSQL string

// returningWriter gives COPY a RETURNING, on a table whose key comes from a sequence. INSERT writes the first row
// and the last, and tells their ids. The other ids lie between those two, in input order.
//
// The table draws every id itself, so the role needs no right on an identity's sequence.
type returningWriter struct {
	copyWriter
	// id is the key's column, and returned holds those of RETURNING.
	id       int
	returned []int
}

// withReturning returns the writer that serves the statement's RETURNING too, if it has one.
// There is none if a row that is read afterwards could differ from what that clause shows.
func (w copyWriter) withReturning() []backend.Writer {
	d, s := w.table, w.op.Statement
	if len(s.Returning) == 0 {
		return []backend.Writer{w}
	}
	changesRows := d.shape.Triggers&backend.OnInsert != 0 || d.facts.DefaultWrites
	findsRows := d.facts.Readable && d.shape.HiddenKeys == "" && d.checkDeferred == ""
	key := slices.IndexFunc(d.shape.Keys, w.isDrawn)
	returned := w.returnedColumns()
	if s.Verb != sqltext.Insert || changesRows || w.mayReferAhead() || !findsRows || key < 0 || returned == nil {
		return nil
	}
	return []backend.Writer{returningWriter{w, d.shape.Keys[key].Columns[0], returned}}
}

// isDrawn reports whether a key is one column that gets nothing but a sequence's next value.
func (w copyWriter) isDrawn(key backend.Key) bool {
	if key.Opaque != "" || len(key.Columns) != 1 || !w.op.FromSequence(key.Columns[0]) {
		return false
	}
	facts := &w.table.facts.Columns[key.Columns[0]]
	sequence, isCast := analyse.NextValueOf(facts.Default)
	isIdentity := facts.Default == ""
	return w.op.Shape.Columns[key.Columns[0]].Type.Kind.IsInteger() && (isIdentity || sequence != "" && !isCast)
}

// returnedColumns returns nil if RETURNING has anything but columns.
func (w copyWriter) returnedColumns() (columns []int) {
	for _, item := range w.op.Statement.Returning.Split(",") {
		column := w.op.Shape.Find(sqltext.Postgres, item.At(0).Ident())
		switch {
		case len(item) == 1 && item[0].Is("*"):
			columns = append(columns, w.table.allColumns()...)
		case len(item) == 1 && item[0].IsName() && column >= 0:
			columns = append(columns, column)
		default:
			return nil
		}
	}
	return columns
}

// Promise asks for more rows than COPY alone does, to make up for the further round trips.
func (w returningWriter) Promise() backend.Promise {
	promise := w.copyWriter.Promise()
	promise.MinRows *= 4
	return promise
}

func (w returningWriter) Write(ctx context.Context, u backend.Unit, batch backend.Batch, out *backend.Result) error {
	args := []any{int64(w.table.facts.OID), w.op.Shape.Columns[w.id].Name}
	ascends, err := u.Exec(ctx, backend.Command{SQL: ascendsSQL, Args: args})
	if err != nil {
		return err
	}
	rows, count := batch.Rows, batch.Rows.Len()
	if ascends == 0 || count < 3 {
		insert := render.SetWriter{Op: w.op}
		return insert.Write(ctx, u, batch, out)
	}
	out.NoteSQL(sqltext.Insert, w.sql(w.format()))
	second, _ := rows.Skip(1).Bounds()
	last, _ := rows.Skip(count - 1).Bounds()
	firstID, err := w.insertOne(ctx, u, rows.Range(0, second), out)
	if err != nil {
		return err
	}
	err = w.copyWriter.Write(ctx, u, backend.Batch{Rows: rows.Range(second, last)}, out)
	if err != nil {
		return err
	}
	var unreturned backend.Result // the last row is returned after those before it
	lastID, err := w.insertOne(ctx, u, rows.Skip(count-1), &unreturned)
	if err != nil {
		return err
	}
	out.Affected += unreturned.Affected
	return w.returnRest(ctx, u, firstID, lastID, int64(count-1), out)
}

// insertOne runs the user's own statement for one row, and returns its id.
func (w returningWriter) insertOne(ctx context.Context, u backend.Unit, row rowsource.View, out *backend.Result) (id int64, err error) {
	withID := func(source sqltext.Source) string {
		insert := render.InsertOver(w.op, source)
		insert.Returning += ", " + sqltext.Quote(w.op.Shape.Columns[w.id].Name)
		return sqltext.Postgres.Insert(insert)
	}
	insert := render.SetWriter{Op: w.op, Render: withID, Numbers: func(number int) { id = int64(number) }}
	err = insert.Write(ctx, u, backend.Batch{Rows: row}, out)
	return id, err
}

// returnRest returns the rows after the first, of which there are so many.
func (w returningWriter) returnRest(ctx context.Context, u backend.Unit, first, last, count int64, out *backend.Result) error {
	if last-first == count && slices.Equal(w.returned, []int{w.id}) {
		out.Returned.AddSeries(first+1, last)
		return nil
	}
	// Other sessions may have drawn ids in between. Their rows have another xmin.
	id, from := sqltext.Quote(w.op.Shape.Columns[w.id].Name), " FROM "+w.op.Shape.SQL+" WHERE "
	sql := "SELECT " + w.op.Statement.Returning.String() + from + id + " > $1 AND " + id + " <= $2" +
		" AND xmin = (SELECT xmin" + from + id + " = $1) ORDER BY " + id
	w.table.session.unit.turnOff("enable_sort", "") // the key's index has the order
	w.table.session.unit.turnOff("jit", "")         // which would compile a plan that must sort all the same, as on the direct path
	query := func() (driver.Rows, error) { return u.Query(ctx, backend.Command{SQL: sql, Args: []any{first, last}}) }
	found, err := out.Returned.Collect(query, nil)
	if err == nil && found != count {
		return fault.New(fault.Conflict, "another session has set the sequence back")
	}
	return err
}
