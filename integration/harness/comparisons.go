package harness

import (
	"testing"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/dbtest/depth"
)

// CompareUpserts runs statements whose markers are an id and a number on batches with and without repeated ids.
func CompareUpserts(t *testing.T, f *Fixture, statements ...string) {
	tw := f.Twins("CREATE TABLE @ (id INTEGER NOT NULL PRIMARY KEY, n INTEGER)")
	for _, statement := range statements {
		t.Run(statement, func(t *testing.T) {
			depth.Sample(t, 2)
			tw.Fixture = f.In(t)
			succeeded := false
			for _, keys := range [][]int{{1, 2, 3, 4, 5}, {1, 2, 2, 1, 2}} {
				tw.Both("DELETE FROM @", "INSERT INTO @ VALUES (1, 5), (9, 2)")
				succeeded = tw.CompareColumns(statement, keys, []any{3, 9, nil, 8, 1}) || succeeded
			}
			if !succeeded {
				t.Error("the back end refuses both batches")
			}
		})
	}
}

// Parts of the MERGE statements for CompareUpserts.
const (
	MergeValues  = "MERGE INTO @ AS z USING (VALUES (CAST(? AS INTEGER), CAST(? AS INTEGER))) AS s (id, n) ON "
	MergeByID    = MergeValues + "z.id = s.id "
	OrElseInsert = " WHEN NOT MATCHED THEN INSERT VALUES (s.id, s.n)"
)

// SameAsInner runs a statement with the same arguments through both drivers.
func (tw *Twins) SameAsInner(statement string, args ...any) {
	tw.T.Helper()
	want, err := tw.Single(statement)(args)
	Must(tw.T, err)
	tw.Array(statement, args...).Affects(int(want))
	WantSameRows(tw.T, statement, tw.Contents(tw.Actual), tw.Contents(tw.Model))
}

// FindsWhatItWrote checks that each statement by key means the row that the insert of that key wrote.
func FindsWhatItWrote(f *Fixture, keyType string, key any) {
	f.T.Helper()
	type row struct{ K, V any }
	f.Setup("CREATE TABLE r (k " + keyType + " PRIMARY KEY, v INTEGER)")
	f.Exec("MODIFY r FROM TABLE ?", []row{{key, 1}}).Writes(1)
	f.Exec("MODIFY r FROM TABLE ?", []row{{key, 2}, {key, 3}}).Writes(2)
	f.WantRows("SELECT v FROM r", "3")
	f.Exec("UPDATE r FROM TABLE ?", []row{{key, 4}}).Writes(1)
	f.WantRows("SELECT v FROM r", "4")
	f.Exec("DELETE FROM r FROM TABLE ?", []any{key}).Writes(1)
	f.Setup("DROP TABLE r")
}

// Nanoseconds is a time that every server rounds or cuts.
var Nanoseconds = time.Date(2026, 4, 25, 14, 30, 5, 123456789, time.FixedZone("", 7200))
