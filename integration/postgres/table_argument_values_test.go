package postgres_test

import (
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/dbsl"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

func TestExplainShowsTheTypesOfLike(t *testing.T) {
	f := Postgres.Open(t)
	f.Setup("CREATE TABLE r (id INTEGER, at TIMESTAMP(3))")
	report, err := dbsl.Explain(Background, f.Connect(t).Conn, "SELECT * FROM r JOIN TABLE(? LIKE r) AS k ON k.id = r.id AND k.at = r.at", 10)
	Must(t, err)
	if !strings.Contains(report.SQL, "int4[]") || !strings.Contains(report.SQL, "timestamp(3)") {
		t.Errorf("the types are missing from %s", report.SQL)
	}
}
