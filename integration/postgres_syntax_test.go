package integration

import (
	"regexp"
	"testing"

	"github.com/go-dbsl/go-dbsl/cli_ini"
)

// pgSyntaxOf15 matches the SQL in the suite that older servers refuse.
var pgSyntaxOf15 = regexp.MustCompile(`^MERGE|NULLS NOT DISTINCT|numeric\((5,-2|2,4)\)`)

// needsSyntax skips a test on a PostgreSQL that is too old for a piece of SQL.
func needsSyntax(t *testing.T, f *fixture, sql string) {
	t.Helper()
	if f.backend == cli_ini.Postgres && pgSyntaxOf15.MatchString(sql) {
		pgNeedsVersion(t, f, 15)
	}
}
