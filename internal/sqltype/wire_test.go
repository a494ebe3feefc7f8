package sqltype

import (
	"testing"

	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

func TestWire(t *testing.T) {
	for name, want := range map[string]vector.Type{
		"TINYINT":      {Kind: vector.SmallInt},
		"USMALLINT":    {Kind: vector.Integer},
		"UBIGINT":      {Kind: vector.Decimal, Precision: 20},
		"numeric(9,2)": {Kind: vector.Decimal, Precision: 9, Scale: 2},
		"HUGEINT":      {}, "UHUGEINT": {}, "numeric": {}, "numeric(39)": {}, "JSON": {}, "DATE[]": {},
	} {
		if got := Parse(name).Wire(); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
	for kind := vector.SmallInt; kind <= vector.UUID; kind++ {
		if got := Parse(kind.String()).Wire(); got.Kind != kind && kind != vector.Decimal {
			t.Errorf("%s comes back as %s", kind, got)
		}
	}
}
