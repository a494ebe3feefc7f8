package load

import (
	"testing"

	"github.com/go-dbsl/go-dbsl/rewrite"
)

func TestDb2Types(t *testing.T) {
	for want, p := range map[string]profile{
		"DECIMAL(31,2)": {class: classNumber, whole: 20, scale: 2, pastFloat: true},
		"VARCHAR(70)":   {class: classNumber, whole: 35, pastBigInt: true, pastFloat: true, longest: 35},
		"VARCHAR(64)":   {class: classInstant, longest: 25},
		"CLOB(1G)":      {class: classJSON, longest: 40_000},
		"DECIMAL(9,2)":  {class: classNumber, declared: "DECIMAL(9,2)"},
		"BIGINT":        {class: classNumber, declared: "DECIMAL(38,0)"},
		"BLOB(1G)":      {class: classText, declared: "BLOB"},
	} {
		if got := p.sqlType(rewrite.Db2); got != want {
			t.Errorf("%+v: got %s, want %s", p, got, want)
		}
	}
}
