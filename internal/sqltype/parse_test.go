package sqltype

import (
	"reflect"
	"strings"
	"testing"
	"time"
)

func TestScalarsAreParsed(t *testing.T) {
	for name, want := range map[string]Type{
		"decimal(9,2)":                {Base: "DECIMAL", Kind: Decimal, Precision: 9, Scale: 2, HasScale: true},
		"numeric(5, -2)":              {Base: "NUMERIC", Kind: Decimal, Precision: 5, Scale: -2, HasScale: true},
		"numeric(5)":                  {Base: "NUMERIC", Kind: Decimal, Precision: 5, HasScale: true},
		"numeric":                     {Base: "NUMERIC", Kind: Decimal},
		"DECFLOAT(16)":                {Base: "DECFLOAT", Kind: Decimal, Precision: 16},
		"UTINYINT":                    {Base: "UTINYINT", Kind: Integer, Bits: 8, Unsigned: true, HasScale: true},
		"timestamp(3) with time zone": {Base: "TIMESTAMP WITH TIME ZONE", Kind: TimestampTZ, Step: time.Millisecond},
		"TIMESTAMP(12)":               {Base: "TIMESTAMP", Kind: Timestamp, Step: time.Nanosecond},
		"TIMESTAMP_S":                 {Base: "TIMESTAMP_S", Kind: Timestamp, Step: time.Second},
		"date":                        {Base: "DATE", Kind: Date, Step: Day},
		"interval day to second(1)":   {Base: "INTERVAL DAY TO SECOND", Kind: Interval, Step: time.Second / 10},
		"interval day to hour":        {Base: "INTERVAL DAY TO HOUR", Kind: Interval, Step: time.Hour},
		"interval year to month":      {Base: "INTERVAL YEAR TO MONTH", Kind: Interval, Step: Day, Months: 1},
		"VARCHAR(11 OCTETS)":          {Base: "VARCHAR", Kind: Text},
		"ENUM('a)', 'b(')":            {Base: "ENUM", Kind: Text},
		"CHAR () FOR BIT DATA":        {Base: "VARBINARY", Kind: Blob},
		"LONG VARCHAR FOR BIT DATA":   {Base: "VARBINARY", Kind: Blob},
		"UNION(a INTEGER, b VARCHAR)": {Base: "UNION", Kind: Union},
		"geometry(Point,4326)":        {Base: "GEOMETRY"},
		"":                            {},
	} {
		want.Name = name
		if got := Parse(name); !reflect.DeepEqual(*got, want) {
			t.Errorf("%s:\n got %+v\nwant %+v", name, *got, want)
		}
	}
}

// outline writes a type with each member in angle brackets.
func outline(t *Type) string {
	if t.Members == nil {
		return t.Base
	}
	var members []string
	for i, member := range t.Members {
		members = append(members, outline(member))
		if t.Names != nil {
			members[i] = t.Names[i] + ":" + members[i]
		}
	}
	return map[Kind]string{List: "list", Struct: "struct", Map: "map"}[t.Kind] + "<" + strings.Join(members, "|") + ">"
}

func TestMembersAreParsed(t *testing.T) {
	for name, want := range map[string]string{
		"INTEGER[3][]":                         "list<list<INTEGER>>",
		"numeric(4,2)[]":                       "list<NUMERIC>",
		"_INT4":                                "list<INT4>",
		"791":                                  "list<MONEY>",
		"MAP(VARCHAR, DECIMAL(4,2)[])":         "map<VARCHAR|list<DECIMAL>>",
		`STRUCT("a, ""b" ENUM('x,y'), c DATE)`: `struct<a, "b:ENUM|c:DATE>`,
		"STRUCT(a STRUCT(b TIME WITH TIME ZONE))[]": "list<struct<a:struct<b:TIME WITH TIME ZONE>>>",
	} {
		if got := outline(OfResult(name)); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestIncludes(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"BIGINT", "UINTEGER"}: true, {"BIGINT", "UBIGINT"}: false, {"UBIGINT", "TINYINT"}: false,
		{"DECIMAL(12,2)", "INTEGER"}: true, {"DECIMAL(11,2)", "INTEGER"}: false, {"BIGINT", "DECIMAL(18,0)"}: true,
		{"DECIMAL(18,2)", "DECIMAL(4,3)"}: false, {"DOUBLE", "SMALLINT"}: false, {"BIGINT", "BIGNUM"}: false, {"DATE", "DATE"}: false,
	} {
		if got := Parse(pair[0]).Includes(Parse(pair[1])); got != want {
			t.Errorf("%s includes %s: got %t", pair[0], pair[1], got)
		}
	}
}

func TestEditedLeavesTheOriginal(t *testing.T) {
	original := Parse("STRUCT(a DECIMAL(4,2)[])")
	edited := original.Edited(func(t *Type) { t.Scale = 9 })
	if got, kept := edited.Member(0).Element().Scale, original.Member(0).Element().Scale; got != 9 || kept != 2 {
		t.Errorf("the copy has the scale %d, and the original %d", got, kept)
	}
	if !original.Holds(Date, Decimal) || original.Holds(Date) {
		t.Error("Holds does not tell the kinds inside")
	}
}
