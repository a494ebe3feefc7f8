package infer

import (
	"testing"

	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

func TestDb2Types(t *testing.T) {
	for want, p := range map[string]profile{
		"DECIMAL(31,2)":      {family: familyNumber, whole: 20, scale: 2, pastFloat: true},
		"VARCHAR(70 OCTETS)": {family: familyNumber, whole: 35, pastBigInt: true, pastFloat: true, longest: 35},
		"VARCHAR(64 OCTETS)": {family: familyInstant, longest: 25},
		"CLOB(1M OCTETS)":    {family: familyJSON, longest: 40_000},
		"DECIMAL(9,2)":       {family: familyNumber, declared: "DECIMAL(9,2)"},
		"BIGINT":             {family: familyNumber, declared: "DECIMAL(38,0)"},
		"BLOB(7M)":           {family: familyText, declared: "BLOB", longest: 3 << 20},
		"CLOB(1023M OCTETS)": {family: familyText, longest: 600 << 20},
	} {
		if got := p.sqlType(sqltext.Db2); got != want {
			t.Errorf("%+v: got %s, want %s", p, got, want)
		}
	}
}

func TestDb2KeyIsEnforced(t *testing.T) {
	got := primaryKey(sqltext.Db2, []string{"A", "b"})
	if got != `PRIMARY KEY ("A", "b") ENFORCED` {
		t.Error(got)
	}
}
