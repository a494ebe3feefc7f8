package input_test

import (
	"database/sql"
	"encoding/json"
	"math"
	"math/big"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/input"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sqltype"
	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

func TestFieldsHaveTheirOwnTypes(t *testing.T) {
	for _, c := range []struct {
		column  any
		kind    sqltype.Kind
		name    string
		methods bool
	}{
		{[]int8{}, sqltype.Integer, "SMALLINT", false},
		{[]*uint16{}, sqltype.Integer, "INTEGER", false},
		{[]sql.Null[uint64]{}, sqltype.Decimal, "DECIMAL(20,0)", false},
		{[]float32{}, sqltype.Real, "REAL", false},
		{[]time.Time{}, sqltype.TimestampTZ, "TIMESTAMP WITH TIME ZONE", false},
		{[]time.Duration{}, sqltype.Integer, "BIGINT", true},
		{[]uuid.UUID{}, sqltype.UUID, "UUID", true},
		{[]shouting{}, sqltype.Text, "TEXT", true},
		{[]*big.Int{}, sqltype.Decimal, "DECIMAL", true},
		{[]json.RawMessage{}, sqltype.JSON, "JSON", true},
		{[][]int{}, sqltype.List, "", false},
		{[]map[string]int{}, sqltype.Other, "", false},
		{[]any{nil, (*int)(nil)}, sqltype.Untyped, "", false},
		{[]any{int8(1), nil, 2}, sqltype.Integer, "BIGINT", false},
		{[]any{1, 0.5}, sqltype.Double, "DOUBLE PRECISION", false},
		{[]any{1, "a"}, sqltype.Other, "", false},
		{[]any{1, "2", big.NewInt(3)}, sqltype.Decimal, "DECIMAL", true},
	} {
		got, methods := ok(input.ColumnInput(c.column))(t).TypeOf(0)
		if got.Kind != c.kind || got.Name != c.name || methods != c.methods {
			t.Errorf("%#v: got kind %d, %q, methods %t", c.column, got.Kind, got.Name, methods)
		}
	}
}

func TestFormattedValuesShowTheirType(t *testing.T) {
	type shown struct {
		element             string
		whole, scale, depth int
		mixed               bool
	}
	for _, c := range []struct {
		column any
		texts  []any
		want   shown
	}{
		{[]*big.Rat{big.NewRat(1, 8), nil, big.NewRat(120, 1)}, []any{"0.125", nil, "120"}, shown{"DECIMAL", 3, 3, 0, false}},
		{[][]*string{{new(`a"\`), nil}, {}, nil}, []any{`{"a\"\\",NULL}`, "{}", nil}, shown{"TEXT", 0, 0, 1, false}},
		{[][][]int16{{{1}, {20}}}, []any{`{{"1"},{"20"}}`}, shown{"SMALLINT", 2, 0, 2, false}},
		{[]any{int32(1), float32(0.5)}, []any{"1", "0.5"}, shown{"DOUBLE PRECISION", 1, 1, 0, false}},
		{[]any{math.MaxInt64, 0.5}, []any{"9223372036854775807", "0.5"}, shown{"DOUBLE PRECISION", 19, 1, 0, true}},
		{[]any{[16]byte{0xff}}, []any{"ff000000-0000-0000-0000-000000000000"}, shown{"UUID", 0, 0, 0, false}},
		{[]any{true, "a"}, []any{"true", "a"}, shown{mixed: true}},
	} {
		in := ok(input.ColumnInput(c.column))(t)
		f := in.Format(0, "{}")
		target := value.Target{Column: vector.Column{Type: vector.Type{Kind: vector.Varchar}}}
		rows, _, err := in.Encode(t.Context(), []value.Target{target}, rowsource.Options{})
		texts := slices.Concat(rowsOf(t, rowsource.All(ok(rows, err)(t)))...)
		got := shown{f.Element.Name, f.Whole, f.Scale, f.Depth, f.Mixed()}
		if got != c.want || !reflect.DeepEqual(texts, c.texts) {
			t.Errorf("%T: got %+v and %q", c.column, got, texts)
		}
	}
}

func TestFieldsAreMatchedWithColumns(t *testing.T) {
	names := []string{"id", "item_id", "a_b", "A_B"}
	for _, c := range []struct {
		fields       []string
		listed, want []int
		state        string
	}{
		{fields: []string{"ItemID", "ID", "A_B"}, want: []int{1, 0, 3}},
		{fields: []string{"ID", "other"}, state: fault.NoColumn},
		{fields: []string{"ID", "id"}, state: fault.DuplicateColumn},
		{fields: []string{"AB"}, state: fault.AmbiguousColumn},
		{fields: []string{"ID", "id", "AB", "other", "ItemID"}, listed: []int{1}, want: []int{0, 0, -1, -1, 1}},
		{fields: []string{"ID", "ItmID"}, listed: []int{0, 1}, state: fault.NoColumn},
	} {
		got, err := input.MatchColumns(input.NamedLabels(c.fields), names, "t")
		if c.listed != nil {
			got, err = input.MatchListed(input.NamedLabels(c.fields), names, c.listed, "t")
		}
		if !slices.Equal(got, c.want) || fault.StateOf(err) != c.state {
			t.Errorf("%q: got %v, %v", c.fields, got, err)
		}
	}
}
