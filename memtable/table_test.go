package memtable

import (
	"errors"
	"testing"
)

func TestFailedAppendLeavesTheSize(t *testing.T) {
	table, err := New([]Column{{"n", Type{Kind: Integer}}}, Options{Threshold: 1, TempDir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer table.Close()
	values := make([]int64, BlockRows+1)
	values[BlockRows] = 1 << 40
	err = table.AppendColumns(values)
	if encoded, spilled := table.Size(); err == nil || encoded != 0 || spilled != 0 || table.Len() != 0 {
		t.Errorf("%d rows, %d bytes and %d spilled after %v", table.Len(), encoded, spilled, err)
	}
}

func TestReaderCanBeClosedTwice(t *testing.T) {
	table, err := FromRows([]int{1}, Options{})
	if err != nil {
		t.Fatal(err)
	}
	closed := table.View().Reader()
	closed.Close()
	open := table.View().Reader()
	closed.Close()
	if other := table.View().Reader(); open.readerBuffers == other.readerBuffers {
		t.Error("two readers share their buffers")
	}
	if _, err := closed.Next(); !errors.Is(err, errClosed) {
		t.Errorf("a closed reader gives %v", err)
	}
}
