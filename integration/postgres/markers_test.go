package postgres_test

import (
	"slices"
	"testing"

	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

// Each description of the markers costs round trips that pgx alone would not make.
func TestPostgresDescribesTheMarkersOfARepeatedStatementOnce(t *testing.T) {
	// No call has the number 0, so this injector only records.
	in := &Injector{Strike: func() error { return nil }}
	f := Postgres.Open(t).WithInjector(t, in)
	f.Setup("CREATE TABLE a (tags TEXT[], n INTEGER)", "INSERT INTO a VALUES ('{x}', 0), ('{y}', 0), ('{z}', 0)")
	const update = "UPDATE a SET n = n + 1 WHERE tags && $1"
	conn := f.Connect(t)

	conn.Exec(update, []string{"x", "y"}).Affects(2)
	if !slices.Contains(in.Calls, "Markers") {
		t.Fatalf("the first statement made the calls %v, and so shows nothing of the later ones", in.Calls)
	}

	in.Calls = nil
	conn.Exec(update, []string{"x", "y"}).Affects(2)
	conn.Exec(update, []string{"x"}).Affects(1)
	conn.Exec(update, []string{"x", "y", "z"}).Affects(3)
	if slices.Contains(in.Calls, "Markers") {
		t.Errorf("the later statements made the calls %v, want no Markers", in.Calls)
	}
	f.WantRows("SELECT n FROM a ORDER BY tags", "4", "3", "1")
}
