package rowsource

import (
	"errors"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/raw"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// Reorder copies a source of so many bytes into a store, with its rows in the given order.
// It holds a part of the rows at a time, and reads the source once for each part.
func Reorder(source Source, bytes int64, order []uint32, options Options) (*Store, error) {
	const partBytes, mostParts = 32 << 20, 16
	store, err := NewStore(source.Columns(), options)
	if err != nil {
		return nil, err
	}
	parts := min(1+int(bytes/partBytes), mostParts)
	for part := range slices.Chunk(order, 1+len(order)/parts) {
		if err := store.appendRows(source, part); err != nil {
			return nil, errors.Join(err, store.Close())
		}
	}
	return store, nil
}

func (s *Store) appendRows(source Source, rows []uint32) error {
	type place struct{ block, row int32 }
	wanted, places := NewSet(source.Len()), make(map[uint32]place, len(rows))
	wanted.AddAll(rows)
	var held []*vector.Block
	for block, err := range All(source).Only(wanted).Numbered().Blocks() {
		if err != nil {
			return err
		}
		for i := range block.Rows() {
			places[uint32(block.Vectors[len(s.columns)].Int(i))] = place{int32(len(held)), int32(i)}
		}
		held = append(held, clone(block))
	}
	out := vector.NewBlock(s.columns)
	for len(rows) > 0 {
		out.Reset()
		for ; len(rows) > 0 && out.Rows() < sortedRows && out.Size() < raw.BlockBytes; rows = rows[1:] {
			at := places[rows[0]]
			for c := range out.Vectors {
				out.Vectors[c].AppendRange(&held[at.block].Vectors[c], int(at.row), int(at.row)+1)
			}
		}
		if err := s.Put(s.rows, out); err != nil {
			return err
		}
	}
	return nil
}
