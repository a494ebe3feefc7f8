//go:build db2

package db2_test

import (
	"testing"

	. "github.com/go-dbsl/go-dbsl/integration/harness"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/depth"
)

func TestDb2FeedOfMoreKeysThanMarkers(t *testing.T) {
	type row struct {
		A    int
		B, C *string
		N    int
	}
	rows := depth.Size(2800, 11_000) // three times that is past one list, and past the limit on markers
	f := StandInValues.Open(t)
	f.Setup("CREATE TABLE k (a INTEGER, b VARCHAR(9), c DECIMAL(9,2), n INTEGER)", "CREATE UNIQUE INDEX k_key ON k (a, b, c)",
		"INSERT INTO k VALUES (1, 'x ', 1.5, 0), (2, NULL, 1.5, 0), (2, '', 1.5, 0), (3, NULL, 1.5, 0), (4, 'x', 2, 0), (5, 'kept', 1, 9)")
	feed := Mapped(IDs(1, rows), func(a int) row { return row{a, new("x"), new("1.50"), 1} })
	feed[1].B = nil
	o := f.Exec("MODIFY k FROM TABLE ? KEY (a, b, c) DELETING MISSING WHERE n < ?", feed, 9).Affects(rows + 3)
	if o.Deleted != 3 || o.Updated != 2 {
		o.Failf("%d rows were deleted and %d updated, want 3 and 2", o.Deleted, o.Updated)
	}
	f.WantCount("k", rows+1)
	f.WantRows("SELECT a, b FROM k WHERE n <> 1", "5|kept")

	// In the deep suite, more rows are missing than one statement names.
	f.Exec("MODIFY k FROM TABLE ? KEY (a, b, c) DELETING MISSING", feed[:2700]).Affects(rows + 1)
	f.WantCount("k WHERE a <= 2700", 2700)
	f.WantCount("k", 2700)
}
