package db2

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/value"
)

func TestStringColumnsFollowTheCatalog(t *testing.T) {
	type facts struct {
		length          int
		unit            value.LengthUnit
		padded, inexact bool
	}
	for _, c := range []struct {
		header, column string
		want           facts
	}{
		{"", "TYPENAME=VARCHAR LENGTH=9" + utf8Text, facts{9, value.Octets, true, false}},
		{"", "TYPENAME=VARCHAR LENGTH=36 STRINGUNITSLENGTH=9 TYPESTRINGUNITS=CODEUNITS32 CODEPAGE=1208", facts{9, value.Characters, true, false}},
		{"", "TYPENAME=VARGRAPHIC LENGTH=9 TYPESTRINGUNITS=CODEUNITS16 CODEPAGE=1200", facts{9, value.UTF16Units, true, false}},
		{"", "TYPENAME=VARCHAR LENGTH=9 CODEPAGE=819", facts{9, value.Characters, true, true}},
		{"", "TYPENAME=VARCHAR LENGTH=9" + utf8Text + " COLLATIONNAME=CLDR181", facts{9, value.Octets, true, true}},
		{"PADS=0", "TYPENAME=VARCHAR LENGTH=9" + utf8Text, facts{9, value.Octets, false, true}},
		{"", "TYPENAME=BINARY LENGTH=9", facts{9, 0, false, true}},
		{"", "TYPENAME=CLOB LENGTH=9" + utf8Text, facts{}},
	} {
		got := catalogTable(c.header, []string{c.column}).shape.Columns[0]
		if got := (facts{got.MaxLength, got.LengthUnit, got.Padded, got.Inexact}); got != c.want {
			t.Errorf("%s %s: got %+v, want %+v", c.header, c.column, got, c.want)
		}
	}
}

func TestKeysFollowTheCatalog(t *testing.T) {
	table := catalogTable("", []string{
		"COLNAME=ID TYPENAME=INTEGER IDENTITY=Y GENERATED=A", "COLNAME=K TYPENAME=INTEGER HIDDEN=I", "COLNAME=TWICE TYPENAME=INTEGER GENERATED=A",
	},
		"COLNAME=K", "COLNAME=ID", "KEYNAME=SPARSE KEYTYPE=U NULLKEYS=N COLNAME=K",
		"KEYNAME=EXPRESSION KEYTYPE=U COLNAME=K00 VIRTUAL=Y", "KEYNAME=EXPRESSION KEYTYPE=U COLNAME=ID", "KEYNAME=COMPUTED KEYTYPE=U COLNAME=TWICE")
	want := []backend.Key{
		{Name: "PK", Primary: true, Columns: []int{1, 0}, Nulls: backend.NullsEqual},
		{Name: "SPARSE", Columns: []int{1}, Nulls: backend.AllNullDistinct},
		{Name: "EXPRESSION", Columns: []int{0, 1, 2}, Nulls: backend.NullsEqual, Opaque: "it is on an expression"},
		{Name: "COMPUTED", Columns: []int{0, 1, 2}, Nulls: backend.NullsEqual, Opaque: "it is on a generated column"},
	}
	if !reflect.DeepEqual(table.shape.Keys, want) {
		t.Errorf("got %+v\nwant %+v", table.shape.Keys, want)
	}
	if id, k, twice := table.shape.Columns[0], table.shape.Columns[1], table.shape.Columns[2]; !id.Sequence || id.Generated || !k.Implicit || !twice.Generated {
		t.Errorf("identity, hidden and generated columns: %+v", table.shape.Columns)
	}
}

func TestTablesThatGoRowByRow(t *testing.T) {
	for header, want := range map[string]string{"TYPE=V": "not a base table", "TRIGGERS=1": "trigger", "SELFREFS=1": "itself", "TEMPORALTYPE=A": "temporal"} {
		if got := fmt.Sprint(catalogTable(header, itemColumns).shape.Obstacles); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", header, got, want)
		}
	}
	if catalogTable("TRIGGERS=1", itemColumns).shape.Columns[0].NotNull || !catalogTable("", itemColumns).shape.Columns[0].NotNull {
		t.Error("NULL must be left to the server exactly where a trigger can replace it")
	}
	if catalogTable("CONTROL=R", itemColumns).shape.HiddenKeys == "" {
		t.Error("a table under row access control counts as fully readable")
	}
}

func TestTriggersNameTheirEvents(t *testing.T) {
	for header, want := range map[string]backend.Events{
		"": 0, "TRIGGERS=2": backend.OnUpdate, "TRIGGERS=33": backend.OnInsert | backend.OnUpdate, "TRIGGERS=128": backend.OnAnyEvent,
	} {
		if got := catalogTable(header, itemColumns).shape.Triggers; got != want {
			t.Errorf("%s: got %04b, want %04b", header, got, want)
		}
	}
}

func TestDiagnoseNamesTheColumnOfARefusedNull(t *testing.T) {
	s := newSession(nil, nil)
	s.tables.Put("t", catalogTable("TBSPACEID=2 TABLEID=4", itemColumns))
	for named, want := range map[string]string{
		"TBSPACEID=2, TABLEID=4, COLNO=1": "NAME", "TBSPACEID=2, TABLEID=5, COLNO=1": "", "TBSPACEID=2, TABLEID=4, COLNO=3": "", "APP.T.ID": "ID",
	} {
		err := fmt.Errorf("row 2: %w", fmt.Errorf("SQLExecute: {23502} SQL0407N %q", named))
		if state, column := s.Diagnose(err); state != "23502" || column != want {
			t.Errorf("%s: got %s, %q, want %q", named, state, column, want)
		}
	}
}
