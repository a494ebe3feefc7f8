package duckdb

import (
	"testing"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// If the watcher stopped holding, every result would still be right, only slow.
func TestDescriptionIsLookedUpOnlyAfterDDL(t *testing.T) {
	database, err := Open(&cli_ini.Config{})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = database.Close() }()
	var sessions [2]*session
	for i := range sessions {
		s, err := database.Connect(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = s.Conn().Close() }()
		sessions[i] = s.(*session)
	}
	var last int64
	for _, step := range []struct {
		session  int
		sql      string
		lookedUp bool
	}{
		{1, "CREATE TABLE t (a INTEGER); CREATE TABLE log (a INTEGER)", true},
		{1, "INSERT INTO t VALUES (1)", false},
		{0, "/* a comment */ WITH w AS (SELECT 1) FROM w;", false},
		{0, "BEGIN", false},
		{0, "COMMIT", false},
		{1, "CREATE UNIQUE INDEX i ON t (a)", true},
		{1, "CREATE TRIGGER g AFTER INSERT ON t FOR EACH STATEMENT INSERT INTO log VALUES (1)", true},
		{0, "CREATE TEMP TABLE t (b INTEGER)", true},
		{0, "SELECT 1", false},
	} {
		if _, err := sessions[step.session].conn.ExecContext(t.Context(), step.sql, nil); err != nil {
			t.Fatal(err)
		}
		if _, err := sessions[0].Describe(t.Context(), backend.Inquiry{Name: sqltext.Name{{Text: "t"}}, Age: backend.Current}); err != nil {
			t.Fatal(err)
		}
		binding := sessions[0].tables.Get("t").binding
		if (binding != last) != step.lookedUp {
			t.Errorf("after %s: looked up is %v", step.sql, !step.lookedUp)
		}
		last = binding
	}
}
