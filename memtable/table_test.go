package memtable

import (
	"testing"

	"github.com/go-dbsl/go-dbsl/internal/rowsource"
)

func TestFailedAppendLeavesTheSize(t *testing.T) {
	table, err := New([]Column{{Name: "n", Type: Type{Kind: Integer}}}, Options{Threshold: 1, TempDir: t.TempDir()})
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

func TestDefaultThresholdIsTheStores(t *testing.T) {
	if DefaultThreshold != rowsource.DefaultThreshold {
		t.Errorf("the documented threshold is %d, the real one %d", DefaultThreshold, rowsource.DefaultThreshold)
	}
}
