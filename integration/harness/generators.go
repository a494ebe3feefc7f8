package harness

import (
	"database/sql"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"

	"pgregory.net/rapid"
)

// form makes a Go value for a column from a number. Equal numbers give equal
// values, and near ones often give values that only the back end finds equal.
type form func(n int) any

// ColumnType is a column type with the Go forms of its values. The first form
// is stored exactly; the others may need rounding or parsing.
type ColumnType struct {
	sql   string
	forms []form
	// few says that the type has too few values for a large table's key, and
	// unindexed that some back end cannot have it in a key at all.
	few, unindexed bool
	// named says that the forms are named Go types, and nulls holds values of theirs that may mean NULL.
	named bool
	nulls []any
}

// Drawn times count from Epoch, so that some lie before 1970, and fall in one of Zones.
var (
	Epoch = time.Date(1969, 12, 25, 0, 0, 0, 0, time.UTC)
	Zones = []*time.Location{time.UTC, time.FixedZone("east", 14*3600), time.FixedZone("west", -(3*3600 + 1800))}
)

func inSomeZone(step time.Duration) form {
	return func(n int) any { return Epoch.Add(time.Duration(n) * step).In(Zones[n%len(Zones)]) }
}

// signed spreads numbers over both signs.
func signed(n int) int { return (n + 1) / 2 * (1 - n%2*2) }

// ColumnTypes returns the ordinary column types, each with the Go forms of its values.
func (f *Fixture) ColumnTypes() []ColumnType {
	thousandths := func(n int) any { return fmt.Sprintf("%.3f", float64(signed(n)*5)/1000) }
	decimals := []form{
		func(n int) any { return fmt.Sprintf("%.2f", float64(signed(n))/100) },
		func(n int) any { return signed(n) },
		func(n int) any { return float64(signed(n)) / 4 },
		func(n int) any { return float64(signed(n)*5) / 1000 },
		thousandths,
	}
	integers := []form{
		func(n int) any { return signed(n) },
		func(n int) any { return uint16(n / 2) },
		func(n int) any { return int32(signed(n)) },
		func(n int) any { return float64(signed(n)) },
		func(n int) any { return fmt.Sprint(signed(n)) },
	}
	texts := []form{
		func(n int) any { return fmt.Sprint(n, strings.Repeat("ż", n%9)) },
		func(n int) any { return fmt.Sprint(n/3, []string{"", " ", "😀"}[n%3]) },
		func(n int) any { return strings.Repeat(`'\"`, n%2) + strings.Repeat("a", n%13) + fmt.Sprint(n/26) },
	}
	moments := []form{
		func(n int) any { return Epoch.Add(time.Duration(n) * (7*time.Hour + time.Microsecond)) },
		inSomeZone(30 * time.Minute),
		inSomeZone(400 * time.Nanosecond),
		func(n int) any {
			return Epoch.Add(time.Duration(n) * 1500 * time.Millisecond).Format(wallClock)
		},
	}
	uuid := func(n int) any { return fmt.Sprintf("%08x-0000-4000-8000-%012x", uint32(n)*0x9e3779b1, n) }
	all := []ColumnType{
		{sql: "INTEGER", forms: integers},
		{sql: "SMALLINT", forms: integers},
		{sql: "BIGINT", forms: append([]form{func(n int) any { return math.MaxInt64 - int64(n) }}, integers...)},
		{sql: "VARCHAR(40)", forms: texts},
		{sql: "CHAR(30)", forms: texts},
		{sql: "DECIMAL(9,2)", forms: decimals},
		{sql: "DECIMAL(18,2)", forms: decimals},
		{sql: "DECIMAL(31,2)", forms: append(decimals, func(n int) any { return fmt.Sprintf("-1234567890123456789012%06d.5", n) })},
		{sql: "REAL", forms: []form{
			func(n int) any { return float32(signed(n)) / 8 },
			func(n int) any { return 1 + float64(n)*5e-8 },
		}},
		{sql: "DOUBLE PRECISION", forms: []form{
			func(n int) any { return float64(signed(n)) / 7 },
			func(n int) any { return signed(n) },
		}},
		{sql: "BOOLEAN", few: true, forms: []form{func(n int) any { return n%2 == 0 }}},
		{sql: "DATE", forms: []form{
			func(n int) any { return Epoch.AddDate(0, 0, signed(n)).Format(time.DateOnly) },
			inSomeZone(11 * time.Hour),
		}},
		{sql: "TIME", forms: []form{func(n int) any { return Epoch.Add(time.Duration(n) * 7 * time.Second).Format(time.TimeOnly) }}},
		{sql: "TIMESTAMP", forms: moments},
		{sql: f.Types.TimestampTZ, forms: moments},
		{sql: f.Types.UUID, forms: []form{uuid, func(n int) any { return strings.ToUpper(uuid(n).(string)) }}},
		{sql: f.Types.Blob, unindexed: true, forms: []form{func(n int) any { return append(make([]byte, n%17), byte(n)) }}},
	}
	return existing(all)
}

// existing leaves out the types that the back end has no spelling for.
func existing(types []ColumnType) []ColumnType {
	return slices.DeleteFunc(types, func(c ColumnType) bool { return c.sql == "" })
}

// Batch holds rows as the oracle takes them, and the same rows as a slice per column.
type Batch struct {
	rows    [][]any
	columns []any
	// sliceOnly says that an iterator may refuse the rows, as it cannot start over for a value that must go singly.
	sliceOnly bool
}

// String shows the rows for a failure's log.
func (b Batch) String() string {
	return fmt.Sprint(Mapped(b.columns, func(column any) string { return fmt.Sprintf("%T", column) }), Mapped(b.rows, func(row []any) []string {
		return Mapped(row, func(value any) string { return fmt.Sprintf("%T(%v)", value, reflect.Indirect(reflect.ValueOf(value))) })
	}))
}

// BatchPlan says what kind of rows to make.
type BatchPlan struct {
	Size int
	// Pick returns a number below its argument.
	Pick func(n int) int
	// Spread is how many different numbers a column's values come from.
	Spread int
	// ExactKeys gives the primary key values that need no rounding.
	ExactKeys bool
	// distinct numbers the rows in turn, in exact forms, so that none clash.
	distinct bool
	// first is the number of the first distinct row.
	first int
}

func (s *Shape) drawBatch(t *rapid.T, plan BatchPlan) Batch {
	b := Batch{rows: make([][]any, plan.Size)}
	for c, columnType := range s.types {
		forms := columnType.forms
		if plan.distinct || plan.ExactKeys && slices.Contains(s.primary, c) {
			forms = forms[:1]
		} else if rapid.IntRange(0, 4).Draw(t, "mixed forms") < 4 {
			forms = []form{drawEvenly(t, "form", forms)}
		}
		nulls := columnType.nullsAmong(forms)
		continuesKey := slices.Index(s.primary, c) > 0 || slices.Index(s.unique, c) > 0
		values := make([]any, plan.Size)
		for row := range values {
			number := plan.first + row
			if continuesKey {
				number = plan.Pick(2)
			} else if !plan.distinct {
				number = plan.Pick(plan.Spread)
			}
			if !s.nullable[c] || plan.distinct || plan.Pick(5) > 0 {
				values[row] = forms[plan.Pick(len(forms))](number)
			} else {
				values[row] = nulls[plan.Pick(len(nulls))]
			}
			b.rows[row] = append(b.rows[row], values[row])
		}
		column := drawSlice(t, values, forms)
		_, boxed := column.([]any)
		b.columns = append(b.columns, column)
		b.sliceOnly = b.sliceOnly || boxed && columnType.named
	}
	return b
}

// nullsAmong returns nil, and the other ways to say NULL in the Go types of the forms.
func (c ColumnType) nullsAmong(forms []form) []any {
	nulls := []any{nil}
	for _, null := range c.nulls {
		if slices.ContainsFunc(forms, func(value form) bool { return reflect.TypeOf(value(0)) == reflect.TypeOf(null) }) {
			nulls = append(nulls, null)
		}
	}
	return nulls
}

// drawSlice puts values into a slice of their own type, of pointers to it, or of interfaces.
func drawSlice(t *rapid.T, values []any, forms []form) any {
	if len(forms) > 1 || rapid.IntRange(0, 4).Draw(t, "boxed") == 4 {
		return values
	}
	own := reflect.TypeOf(forms[0](0))
	if own == reflect.TypeFor[string]() && rapid.Bool().Draw(t, "sql.NullString") {
		return Mapped(values, func(value any) sql.NullString {
			text, valid := value.(string)
			return sql.NullString{String: text, Valid: valid}
		})
	}
	pointers := own.Kind() != reflect.Pointer && slices.ContainsFunc(values, func(value any) bool { return value == nil })
	if pointers && pointerMeansMore(own) {
		return values
	}
	element := own
	if pointers {
		element = reflect.PointerTo(own)
	}
	slice := reflect.MakeSlice(reflect.SliceOf(element), len(values), len(values))
	for i, value := range values {
		if value == nil {
			continue
		}
		cell := slice.Index(i)
		if pointers {
			cell.Set(reflect.New(own))
			cell = cell.Elem()
		}
		cell.Set(reflect.ValueOf(value))
	}
	return slice.Interface()
}

// pointerMeansMore reports whether a pointer has methods that could make it another value than the oracle gets.
func pointerMeansMore(own reflect.Type) bool {
	return own.Kind() == reflect.Int && reflect.PointerTo(own).NumMethod() > own.NumMethod()
}

// boxedBatch returns a batch of rows that have so many columns, each as a []any.
func boxedBatch(rows [][]any, columns int) Batch {
	column := func(c int) any { return Mapped(rows, func(row []any) any { return row[c] }) }
	return Batch{rows: rows, columns: Mapped(IDs(0, columns-1), column)}
}

// only returns the batch with some of its columns, in a new order.
func (b Batch) only(columns []int) Batch {
	choose := func(from []any) []any { return Mapped(columns, func(c int) any { return from[c] }) }
	return Batch{rows: Mapped(b.rows, choose), columns: choose(b.columns)}
}

// drawTable returns the batch as the argument of FROM TABLE.
func (b Batch) drawTable(t *rapid.T) any {
	structs := StructsOf(Mapped(IDs(0, len(b.columns)-1), ColumnName), b.columns)
	if !b.sliceOnly && rapid.Bool().Draw(t, "iterator") {
		return IteratorOf(structs)
	}
	return structs.Interface()
}
