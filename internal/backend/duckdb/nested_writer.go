package duckdb

import (
	"context"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/engine"
	"github.com/go-dbsl/go-dbsl/internal/engine/split"
	"github.com/go-dbsl/go-dbsl/internal/render"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/internal/sqltype"
)

// splitWriter has the text of lists, structs and maps taken apart before the engine casts it.
type splitWriter struct {
	*render.SetWriter
	session *session
	// nested holds the types of those inputs, by their index.
	nested map[int]*sqltype.Type
}

// splitWriters returns one splitWriter, or none if there is nothing to split.
func (s *session) splitWriters(op *backend.Op) []backend.Writer {
	nested := map[int]*sqltype.Type{}
	for i, in := range op.Inputs {
		if in.Column != nil && in.Cast && in.SQLType == in.Declared.Name && in.Declared.Kind.IsNested() && split.Takes(&in.Declared) {
			nested[i] = &in.Declared
		}
	}
	if len(nested) == 0 {
		return nil
	}
	over := func(source sqltext.Source) string { return render.Over(op, engine.SplitSource(source, nested)) }
	// Fewer rows do not make up for planning the longer statement.
	promise := backend.Promise{MinRows: 16 * s.traits.Thresholds.Set}
	return []backend.Writer{splitWriter{&render.SetWriter{Op: op, Promised: promise, Render: over}, s, nested}}
}

func (w splitWriter) Write(ctx context.Context, u backend.Unit, batch backend.Batch, out *backend.Result) error {
	return w.SetWriter.Write(ctx, splitUnit{u, w}, batch, out)
}

// splitUnit makes the pieces of a splitWriter.
type splitUnit struct {
	backend.Unit
	writer splitWriter
}

func (u splitUnit) Pieces(
	ctx context.Context, rows rowsource.View, delivery backend.Delivery, out *backend.Result, use func(backend.Piece) error,
) error {
	return u.writer.session.pieces(ctx, rows, u.writer.nested, delivery, out, use)
}
