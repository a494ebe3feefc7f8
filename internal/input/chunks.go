package input

import (
	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// Chunk is some rows of a [Stream], with a vector for each field in the source's own type. That spares boxing each value.
type Chunk struct {
	vector.Block
	// Value returns a cell as the stream would have put it in a row.
	Value func(field, row int) any
}

// TakesChunks reports whether a running Stream may call YieldChunk. If it does, it must yield no single row.
func (in *Input) TakesChunks() bool { return in.iterator.convertChunk != nil }

// YieldChunk converts a chunk, which the stream may then reuse. It reports whether the stream is to go on.
func (in *Input) YieldChunk(chunk *Chunk) bool {
	it := in.iterator
	it.mutex.Lock()
	defer it.mutex.Unlock()
	if it.err == nil {
		it.rows += chunk.Rows()
		it.meter.SetRead(it.rows)
		it.err = errFlushing
		it.err = it.convertChunk(chunk)
	}
	return it.err == nil
}

// Shorten gives a field's translation a short cut for the cells of chunks. shortcutFor may return nil.
func (in *Input) Shorten(field int, shortcutFor func(*value.Target) value.Shortcut) {
	in.Fields[field].shortcutFor = shortcutFor
}

// orChunks has a converter read the encoder's chunk, whenever there is one.
func (e *encoder) orChunks(byRows converter, t *value.Target) converter {
	f := &e.in.Fields[t.Field]
	var shortcut value.Shortcut
	if f.shortcutFor != nil {
		shortcut = f.shortcutFor(t)
	}
	return func(dst *vector.Vector, first, n, room int) (int, error) {
		if e.chunk == nil {
			return byRows(dst, first, n, room)
		}
		src := &e.chunk.Vectors[t.Field]
		return putEach(dst, n, room, func(i int) error {
			if row := first + i; shortcut == nil || src.IsNull(row) || !shortcut(dst, src, row) {
				return t.PutAny(dst, f.translated(e.chunk.Value(t.Field, row)))
			}
			return nil
		})
	}
}
