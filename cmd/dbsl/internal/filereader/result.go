//go:build cgo

package filereader

import (
	"context"
	"fmt"
	"slices"

	bindings "github.com/duckdb/duckdb-go-bindings"
	"github.com/duckdb/duckdb-go/v2/mapping"

	"github.com/go-dbsl/go-dbsl/internal/engine"
	"github.com/go-dbsl/go-dbsl/internal/engine/layout"
	"github.com/go-dbsl/go-dbsl/internal/raw"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

func typesOf(result *mapping.Result) ([]vector.Type, error) {
	types := make([]vector.Type, mapping.ColumnCount(result))
	for c := range types {
		logical := mapping.ColumnLogicalType(result, mapping.IdxT(c))
		types[c] = engine.VectorType(logical)
		mapping.DestroyLogicalType(&logical)
		if types[c].Kind == 0 {
			return nil, fmt.Errorf("column %d of the result has no vector type", c+1)
		}
	}
	return types, nil
}

// blockWriter gathers chunks, and hands each full block to visit.
type blockWriter struct {
	vector.Block
	types []vector.Type
	visit func(*vector.Block) error
}

func (w *blockWriter) reset() {
	w.Vectors = slices.Grow(w.Vectors[:0], len(w.types))[:len(w.types)]
	for c, t := range w.types {
		w.Vectors[c].Reset(t)
	}
}

func (w *blockWriter) flush() error {
	if w.Rows() == 0 {
		return nil
	}
	defer w.reset()
	return w.visit(&w.Block)
}

func readResult(ctx context.Context, result *mapping.Result, visit func(*vector.Block) error) error {
	types, err := typesOf(result)
	if err != nil {
		return err
	}
	out := &blockWriter{types: types, visit: visit}
	out.reset()
	for ctx.Err() == nil {
		chunk := bindings.FetchChunk(*result)
		if chunk.Ptr == nil {
			break
		}
		err := out.add(chunk)
		mapping.DestroyDataChunk(&chunk)
		if err != nil {
			return err
		}
	}
	if message := mapping.ResultError(result); message != "" {
		return &ReadError{message}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return out.flush()
}

// add copies a chunk, in several steps if its values are long.
func (w *blockWriter) add(chunk mapping.DataChunk) error {
	rows, size := int(mapping.DataChunkGetSize(chunk)), 0
	columns := make([]layout.Vector, len(w.types))
	for c := range columns {
		columns[c] = engine.Flat(mapping.DataChunkGetVector(chunk, mapping.IdxT(c)))
		size += columns[c].Size(w.types[c], rows)
	}
	step := max(1, rows/(1+size/raw.BlockBytes))
	for from := 0; from < rows; from += step {
		for c := range columns {
			columns[c].AppendTo(&w.Vectors[c], from, min(from+step, rows))
		}
		if w.Rows()+step > vector.BlockRows || w.Size() >= raw.BlockBytes {
			if err := w.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}
