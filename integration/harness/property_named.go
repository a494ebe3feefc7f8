package harness

import (
	"database/sql/driver"
	"fmt"
	"log/slog"
	"math/big"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgtype"
)

// Each of these types has a method that gives another value than its kind
// does, so the table shows which of the two a driver has used.
type (
	spokenInt     int
	spokenText    string
	spokenFloat   float64
	jsonInt       int
	jsonText      string
	jsonStruct    struct{ n int }
	valuedText    string
	valuedSpoken  int
	pgxInt        int
	pgxFloat      float64
	pgxNumeric    int
	pgxText       string
	pointerSpoken int
	pointerJSON   int
	pointerValued int
	pointerPgxInt int
)

// muteInt has no method at all.
type muteInt int

func (v spokenInt) String() string   { return fmt.Sprint("state ", int(v)/2) }
func (v spokenText) String() string  { return "said " + string(v) }
func (v spokenFloat) String() string { return fmt.Sprintf("%.1f", float64(v)+100) }

func (v jsonInt) MarshalJSON() ([]byte, error) { return fmt.Appendf(nil, `{"n": %d}`, int(v)), nil }

func (v jsonText) MarshalJSON() ([]byte, error)   { return fmt.Appendf(nil, `[%q]`, string(v)), nil }
func (v jsonStruct) MarshalJSON() ([]byte, error) { return fmt.Appendf(nil, `[%d]`, v.n), nil }

func (v valuedText) Value() (driver.Value, error) {
	if v == "" {
		return nil, nil
	}
	return "1" + string(v), nil
}

func (v valuedSpoken) Value() (driver.Value, error) { return fmt.Sprint(int(v) + 200), nil }
func (v valuedSpoken) String() string               { return fmt.Sprint(int(v) + 300) }

func (v pgxInt) Int64Value() (pgtype.Int8, error) {
	return pgtype.Int8{Int64: int64(v) + 400, Valid: v >= 0}, nil
}

func (v pgxFloat) Float64Value() (pgtype.Float8, error) {
	return pgtype.Float8{Float64: float64(v) + 500, Valid: v >= 0}, nil
}

func (v pgxNumeric) NumericValue() (pgtype.Numeric, error) {
	return pgtype.Numeric{Int: big.NewInt(int64(v)), Exp: -2, Valid: v >= 0}, nil
}

func (v pgxText) TextValue() (pgtype.Text, error) {
	return pgtype.Text{String: "6" + string(v), Valid: v != "0"}, nil
}

func (v *pointerSpoken) String() string { return fmt.Sprint(int(*v) + 700) }

func (v *pointerJSON) MarshalJSON() ([]byte, error) { return fmt.Appendf(nil, `[%d, 0]`, int(*v)), nil }

func (v *pointerValued) Value() (driver.Value, error) {
	if v == nil {
		return nil, nil
	}
	return fmt.Sprint(int(*v) + 800), nil
}

func (v *pointerPgxInt) Int64Value() (pgtype.Int8, error) {
	return pgtype.Int8{Int64: int64(*v) + 900, Valid: true}, nil
}

func asNumber[T ~int | ~int64 | ~float64](n int) any { return T(n) }
func asPointer[T ~int](n int) any                    { return new(T(n)) }
func asNumeral[T ~string](n int) any                 { return T(fmt.Sprint(n + 1)) }

var namedForms = []form{
	asNumber[muteInt], asNumeral[NamedString],
	asNumber[spokenInt], asPointer[spokenInt], asNumeral[spokenText], asNumber[spokenFloat],
	asNumber[time.Duration], asNumber[slog.Level], asNumber[time.Month],
	asNumber[jsonInt], asPointer[jsonInt], asNumeral[jsonText], func(n int) any { return jsonStruct{n} },
	asNumber[Cents], asNumeral[valuedText], asNumber[valuedSpoken],
	asNumber[pgxInt], asPointer[pgxInt], asNumber[pgxFloat], asNumber[pgxNumeric], asNumeral[pgxText],
	// A method with a pointer receiver must count for the pointer, and not for the value.
	asPointer[pointerSpoken], asNumber[pointerSpoken],
	asPointer[pointerJSON], asNumber[pointerJSON],
	asPointer[pointerValued], asNumber[pointerValued],
	asPointer[pointerPgxInt], asNumber[pointerPgxInt],
}

// namedNulls are values that some driver stores as NULL.
var namedNulls = []any{valuedText(""), pgxInt(-1), pgxFloat(-1), pgxNumeric(-1), pgxText("0")}

// namedTypes returns text, number and JSON columns, each with the named Go
// types that the inner driver takes for it. The contract is silent on the others.
func (f *Fixture) namedTypes() []ColumnType {
	f.T.Helper()
	integer := func(n int) any { return n }
	numeral := func(n int) any { return fmt.Sprint(n) }
	types := existing([]ColumnType{
		{sql: "VARCHAR(40)", forms: []form{numeral}},
		{sql: "BIGINT", forms: []form{integer}},
		{sql: "INTEGER", forms: []form{integer}},
		{sql: "DOUBLE PRECISION", forms: []form{integer}},
		{sql: "DECIMAL(18,2)", forms: []form{numeral}},
		{sql: f.Types.JSON, forms: []form{numeral}, unindexed: true},
	})
	for i := range types {
		f.addNamedForms(&types[i])
	}
	return types
}

func (f *Fixture) addNamedForms(c *ColumnType) {
	f.T.Helper()
	f.Setup("CREATE TABLE named (x " + c.sql + ")")
	defer f.Setup("DROP TABLE named")
	refused := func(value any) bool {
		_, err := f.Plain.Exec(f.innerSQL("INSERT INTO named VALUES (?)"), value)
		return err != nil
	}
	taken := slices.DeleteFunc(slices.Clone(namedForms), func(value form) bool { return refused(value(1)) })
	if len(taken) < len(namedForms)/4 {
		f.T.Fatalf("the inner driver takes only %d named types for %s", len(taken), c.sql)
	}
	c.forms = append(c.forms, taken...)
	c.nulls = slices.DeleteFunc(slices.Clone(namedNulls), refused)
	c.named = true
}
