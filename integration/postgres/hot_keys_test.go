package postgres_test

import (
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
