package load

import (
	"testing"

	"github.com/go-dbsl/go-dbsl/rewrite"
)

func TestDb2Types(t *testing.T) {
	for want, p := range map[string]profile{
		"DECIMAL(31,2)": {family: familyNumber, whole: 20, scale: 2, pastFloat: true},
		"VARCHAR(70)":   {family: familyNumber, whole: 35, pastBigInt: true, pastFloat: true, longest: 35},
		"VARCHAR(64)":   {family: familyInstant, longest: 25},
		"CLOB(1G)":      {family: familyJSON, longest: 40_000},
		"DECIMAL(9,2)":  {family: familyNumber, declared: "DECIMAL(9,2)"},
		"BIGINT":        {family: familyNumber, declared: "DECIMAL(38,0)"},
		"BLOB(1G)":      {family: familyText, declared: "BLOB"},
	} {
		if got := p.sqlType(rewrite.Db2); got != want {
			t.Errorf("%+v: got %s, want %s", p, got, want)
		}
	}
}
