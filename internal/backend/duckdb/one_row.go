package duckdb

import (
	"context"
	"strconv"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/render"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// insertWriter sends a row as parameters if it follows another batch of one row, as an idle batcher's do. DuckDB keeps
// the plan of such an insert, but plans one that calls memory_table for each run, which takes a third longer.
type insertWriter struct {
	*render.SetWriter
	session *session
	// hadOneRow says that the last statement only inserted one row.
	hadOneRow bool
}

func (w *insertWriter) Write(ctx context.Context, u backend.Unit, batch backend.Batch, out *backend.Result) error {
	hasOneRow := batch.Last && batch.Rows.Len() == 1
	if hasOneRow && w.hadOneRow {
		u = oneRowUnit{u, w.session, w.session.tables.Get(w.Op.Statement.Table.String()).binding}
	}
	w.hadOneRow = hasOneRow
	return w.SetWriter.Write(ctx, u, batch, out)
}

// oneRowUnit makes the pieces of an insertWriter, and keeps their statement prepared.
type oneRowUnit struct {
	backend.Unit
	session *session
	// binding is that of the table's watcher.
	binding int64
}

// longestBoundRow is the bytes beyond which the copies of binding cost more than planning does.
const longestBoundRow = 64 << 10

func (u oneRowUnit) Pieces(
	ctx context.Context, rows rowsource.View, delivery backend.Delivery, out *backend.Result, use func(backend.Piece) error,
) error {
	reader := rows.Reader()
	defer reader.Close()
	block, err := reader.Next()
	if err != nil {
		return err
	}
	if block.Size() > longestBoundRow {
		return u.Unit.Pieces(ctx, rows, delivery, out, use)
	}
	var piece backend.Piece
	markers := make([]string, len(block.Vectors))
	for i := range block.Vectors {
		v := &block.Vectors[i]
		markers[i] = sqltext.Slot(delivery.FirstSlot+i) + "::" + boundAs(v.Type.Kind).String() + "::" + v.Type.String()
		piece.Args = append(piece.Args, v.Value(0))
	}
	piece.Source = sqltext.SourceOver("(SELECT "+strings.Join(markers, ", ")+")", len(markers))
	out.Threads = 1
	return use(piece)
}

// boundAs returns the type of what [vector.Vector.Value] gives. A parameter of any other would be planned for again.
func boundAs(kind vector.Kind) vector.Kind {
	switch {
	case kind.IsInteger():
		return vector.BigInt
	case kind.IsFloat():
		return vector.Double
	case kind == vector.Boolean || kind == vector.Blob:
		return kind
	}
	return vector.Varchar
}

// Exec prepares the statement anew for each binding. After DDL or a SET, DuckDB would plan the old one for every run.
func (u oneRowUnit) Exec(ctx context.Context, command backend.Command) (int64, error) {
	command.SQL += " -- " + strconv.FormatInt(u.binding, 10)
	return u.session.execKept(ctx, command)
}
