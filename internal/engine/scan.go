package engine

import (
	"sync/atomic"

	"github.com/duckdb/duckdb-go/v2/mapping"

	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// RowGroup is the rows in one of DuckDB's full row groups.
const RowGroup = 122880

var vectorSize = int(mapping.VectorSize())

// scan is one pass over a table, shared by its workers.
type scan struct {
	table *Table
	// morsels are the parts of the rows that one worker takes at a time.
	morsels []rowsource.View
	next    atomic.Int64
}

// newScan deals the rows out a row group at a time, so that however the
// threads are scheduled only the last group comes out short.
func (t *Table) newScan() *scan {
	degree := max(t.degree, 1)
	share := (t.rows.Len() + degree - 1) / degree
	return &scan{table: t, morsels: t.rows.Split(max(1, min(RowGroup, share)))}
}

// nextReader returns nil once the rows have been dealt out.
func (s *scan) nextReader() rowsource.BlockReader {
	if s.table.readsAhead() {
		if s.next.Add(1) > 1 {
			return nil
		}
		return s.table.readAhead()
	}
	next := int(s.next.Add(1) - 1)
	if next >= len(s.morsels) {
		return nil
	}
	return s.morsels[next].Reader()
}

func (s *scan) threads() int { return max(1, min(s.table.degree, len(s.morsels))) }

// worker is one thread's place in a scan.
type worker struct {
	reader rowsource.BlockReader
	block  *vector.Block
	row    int     // of block
	thread uintptr // that last delivered rows, or 0
}

func (w *worker) closeReader() {
	if w.reader != nil {
		w.reader.Close()
	}
	w.reader, w.block = nil, nil
}

// fill writes the worker's next rows to a chunk, which stays empty at the end.
func (w *worker) fill(s *scan, chunk mapping.DataChunk, thread uintptr) (err error) {
	for w.block == nil || w.row == w.block.Rows() {
		if w.reader == nil {
			w.reader = s.nextReader()
		}
		if w.reader == nil {
			mapping.DataChunkSetSize(chunk, 0)
			return nil
		}
		w.block, err = w.reader.Next()
		if err != nil {
			return err
		}
		w.row = 0
		if w.block == nil {
			w.closeReader()
		}
	}
	if thread != w.thread {
		s.table.observe(thread, w.thread)
		w.thread = thread
	}
	n := min(vectorSize, w.block.Rows()-w.row)
	for i := range w.block.Vectors {
		writeVector(mapping.DataChunkGetVector(chunk, mapping.IdxT(i)), &w.block.Vectors[i], w.row, n)
	}
	mapping.DataChunkSetSize(chunk, mapping.IdxT(n))
	w.row += n
	return nil
}
