package sqltext

import "testing"

func TestActionOf(t *testing.T) {
	for sql, want := range map[string]Action{
		"/* a */ select*from t": Queries, "Merge INTO t": WritesRows, "checkpoint": Administers, "START TRANSACTION": Begins,
		"-- a\nend;": Commits, "ROLLBACK TO s": RollsBack, "CALL f()": Unclassified, "endless": Unclassified, "": Unclassified,
	} {
		var got Action
		if allocations := testing.AllocsPerRun(10, func() { got = ActionOf(sql) }); got != want || allocations > 0 {
			t.Errorf("%q: got %d, want %d; %v allocations", sql, got, want, allocations)
		}
	}
}
