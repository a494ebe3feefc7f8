package postgres_test

import (
	"slices"
	"testing"

	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

// The first row is too old to lock the stored one. The next waits for the other writer, and is then too old as well.
func TestPostgresFoldsVersionsAfterAnotherWriter(t *testing.T) {
	f := Postgres.Open(t)
	f.Setup("CREATE TABLE c (k int PRIMARY KEY, version int, changes int)", "INSERT INTO c VALUES (1, 1, 0)")
	other, blocked := pgHold(t, f, "UPDATE c SET version = 5, changes = changes + 1")
	versions := []int{1, 2, 3, 4, 6, 7}
	wait := pgStart(func() *Outcome {
		return f.Exec("UPDATE c SET version = ?, changes = changes + 1 WHERE k = ? AND version < ?", versions, 1, versions)
	})
	blocked(1)
	Must(t, other.Commit())
	wait().Writes(2).InBulk()
	f.WantRows("SELECT version, changes FROM c", "7|3")
}

func TestPostgresShowsAnIndexsExpressionEveryValue(t *testing.T) {
	keys, texts := slices.Repeat([]int{1}, 40), slices.Repeat([]string{"7"}, 40)
	texts[20] = "seven"
	f := Postgres.Open(t)
	wantFolded := func(o *Outcome) {
		if o.Writes(len(keys)).RouteReason != "" {
			o.Failf("some rows went one by one")
		}
	}
	f.Setup("CREATE TABLE t (k int PRIMARY KEY, s text, n int)", "INSERT INTO t VALUES (1, '1', 0)")
	for _, index := range []string{"((s::int))", "(k) WHERE s::int > 0"} {
		f.Setup("CREATE INDEX computed ON t " + index)
		f.Exec("UPDATE t SET s = ? WHERE k = ?", texts, keys).FailsAt(21, "")
		f.Exec("INSERT INTO t (k, s) VALUES (?, ?) ON CONFLICT (k) DO UPDATE SET s = excluded.s", keys, texts).FailsAt(21, "")
		f.Exec("MODIFY t (k, s) FROM TABLE ?", Transposed([]any{keys, texts})).FailsAt(21, "")
		wantFolded(f.Exec("UPDATE t SET n = n + 1 WHERE k = ?", keys))
		f.Setup("DROP INDEX computed")
	}
	f.Setup("CREATE INDEX ON t (k) WHERE s = 'open'")
	wantFolded(f.Exec("UPDATE t SET s = ? WHERE k = ?", texts, keys))
}
