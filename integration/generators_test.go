package integration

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

// columnType is a column type with the Go forms of its values. The first form
// is stored exactly; the others may need rounding or parsing.
type columnType struct {
	sql   string
	forms []form
	// few says that the type has too few values for a large table's key, and
	// unindexed that some back end cannot have it in a key at all.
	few, unindexed bool
}

var (
	epoch = time.Date(1969, 12, 25, 0, 0, 0, 0, time.UTC)
	zones = []*time.Location{time.UTC, time.FixedZone("east", 14*3600), time.FixedZone("west", -(3*3600 + 1800))}
)

func inSomeZone(step time.Duration) form {
	return func(n int) any { return epoch.Add(time.Duration(n) * step).In(zones[n%len(zones)]) }
}

// signed spreads numbers over both signs.
func signed(n int) int { return (n + 1) / 2 * (1 - n%2*2) }

func (tg *target) columnTypes() []columnType {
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
		func(n int) any { return epoch.Add(time.Duration(n) * (7*time.Hour + time.Microsecond)) },
		inSomeZone(30 * time.Minute),
		inSomeZone(400 * time.Nanosecond),
		func(n int) any {
			return epoch.Add(time.Duration(n) * 1500 * time.Millisecond).Format("2006-01-02 15:04:05.999999")
		},
	}
	uuid := func(n int) any { return fmt.Sprintf("%08x-0000-4000-8000-%012x", uint32(n)*0x9e3779b1, n) }
	all := []columnType{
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
			func(n int) any { return epoch.AddDate(0, 0, signed(n)).Format(time.DateOnly) },
			inSomeZone(11 * time.Hour),
		}},
		{sql: "TIME", forms: []form{func(n int) any { return epoch.Add(time.Duration(n) * 7 * time.Second).Format(time.TimeOnly) }}},
		{sql: "TIMESTAMP", forms: moments},
		{sql: tg.types.timestampTZ, forms: moments},
		{sql: tg.types.uuid, forms: []form{uuid, func(n int) any { return strings.ToUpper(uuid(n).(string)) }}},
		{sql: tg.types.blob, unindexed: true, forms: []form{func(n int) any { return append(make([]byte, n%17), byte(n)) }}},
	}
	return slices.DeleteFunc(all, func(c columnType) bool { return c.sql == "" })
}

// shape is a table: columns c0, c1 and so on, with one or two unique keys.
type shape struct {
	types    []columnType
	nullable []bool
	// primary and unique hold the columns of the keys. One of them may be empty.
	primary, unique []int
}

// drawShape draws a table that has a column outside its primary key.
func drawShape(t *rapid.T, types []columnType, needsPrimary, oneKey bool) *shape {
	s := new(shape)
	add := func(allowed func(columnType) bool, nullable bool) int {
		candidates := slices.DeleteFunc(slices.Clone(types), func(c columnType) bool { return !allowed(c) })
		s.types = append(s.types, candidates[rapid.IntRange(0, 1<<20).Draw(t, "type")%len(candidates)])
		s.nullable = append(s.nullable, nullable && rapid.Bool().Draw(t, "nullable"))
		return len(s.types) - 1
	}
	addKey := func(nullable bool) []int {
		key := []int{add(func(c columnType) bool { return !c.few && !c.unindexed }, nullable)}
		if rapid.Bool().Draw(t, "composite") {
			key = append(key, add(func(c columnType) bool { return !c.unindexed }, nullable))
		}
		return key
	}
	if needsPrimary || rapid.Bool().Draw(t, "primary key") {
		s.primary = addKey(false)
	}
	if s.primary == nil || !oneKey && rapid.Bool().Draw(t, "second key") {
		s.unique = addKey(true)
	}
	for range rapid.IntRange(1, 3).Draw(t, "other columns") {
		add(func(columnType) bool { return true }, true)
	}
	return s
}

func (s *shape) columns() []int { return ids(0, len(s.types)-1) }

// others returns the columns outside the primary key, which comes first.
func (s *shape) others() []int { return s.columns()[len(s.primary):] }

func columnName(column int) string { return fmt.Sprint("c", column) }

// list joins the columns' names, each with a suffix.
func list(columns []int, suffix, separator string) string {
	return strings.Join(mapped(columns, func(c int) string { return columnName(c) + suffix }), separator)
}

func (s *shape) ddl() []string {
	parts := mapped(s.columns(), func(c int) string {
		if s.nullable[c] {
			return columnName(c) + " " + s.types[c].sql
		}
		return columnName(c) + " " + s.types[c].sql + " NOT NULL"
	})
	if s.primary != nil {
		parts = append(parts, "PRIMARY KEY ("+list(s.primary, "", ", ")+")")
	}
	ddl := []string{"CREATE TABLE @ (" + strings.Join(parts, ", ") + ")"}
	if s.unique != nil {
		ddl = append(ddl, "CREATE UNIQUE INDEX @_k ON @ ("+list(s.unique, "", ", ")+")")
	}
	return ddl
}

// batch holds rows as the oracle takes them, and the same rows as a slice per column.
type batch struct {
	rows    [][]any
	columns []any
}

// batchPlan says what kind of rows to make.
type batchPlan struct {
	size int
	// pick returns a number below its argument.
	pick func(n int) int
	// spread is how many different numbers a column's values come from.
	spread int
	// exactKeys gives the primary key values that need no rounding.
	exactKeys bool
	// distinct numbers the rows in turn, in exact forms, so that none clash.
	distinct bool
}

func (s *shape) drawBatch(t *rapid.T, plan batchPlan) batch {
	b := batch{rows: make([][]any, plan.size)}
	for c, columnType := range s.types {
		forms := columnType.forms
		if plan.distinct || plan.exactKeys && slices.Contains(s.primary, c) {
			forms = forms[:1]
		} else if only := rapid.IntRange(0, len(forms)).Draw(t, "form"); only < len(forms) {
			forms = forms[only : only+1]
		}
		continuesKey := slices.Index(s.primary, c) > 0 || slices.Index(s.unique, c) > 0
		values := make([]any, plan.size)
		for row := range values {
			number := row
			if continuesKey {
				number = plan.pick(2)
			} else if !plan.distinct {
				number = plan.pick(plan.spread)
			}
			if !s.nullable[c] || plan.distinct || plan.pick(5) > 0 {
				values[row] = forms[plan.pick(len(forms))](number)
			}
			b.rows[row] = append(b.rows[row], values[row])
		}
		b.columns = append(b.columns, drawSlice(t, values, forms))
	}
	return b
}

// drawSlice puts values into a slice of their own type, of pointers to it, or of interfaces.
func drawSlice(t *rapid.T, values []any, forms []form) any {
	if len(forms) > 1 || rapid.IntRange(0, 4).Draw(t, "boxed") == 4 {
		return values
	}
	own := reflect.TypeOf(forms[0](0))
	if own.Kind() == reflect.String && rapid.Bool().Draw(t, "sql.NullString") {
		return mapped(values, func(value any) sql.NullString {
			text, valid := value.(string)
			return sql.NullString{String: text, Valid: valid}
		})
	}
	pointers := slices.ContainsFunc(values, func(value any) bool { return value == nil })
	element := own
	if pointers {
		element = reflect.PointerTo(own)
	}
	slice := reflect.MakeSlice(reflect.SliceOf(element), len(values), len(values))
	for i, value := range values {
		if value == nil {
			continue
		}
		if pointers {
			slice.Index(i).Set(reflect.New(own))
		}
		reflect.Indirect(slice.Index(i)).Set(reflect.ValueOf(value))
	}
	return slice.Interface()
}

// only returns the batch with some of its columns, in a new order.
func (b batch) only(columns []int) batch {
	choose := func(from []any) []any { return mapped(columns, func(c int) any { return from[c] }) }
	return batch{mapped(b.rows, choose), choose(b.columns)}
}

// drawTable returns the batch as the argument of FROM TABLE.
func (b batch) drawTable(t *rapid.T) any {
	structs := structsOf(mapped(ids(0, len(b.columns)-1), columnName), b.columns)
	if rapid.Bool().Draw(t, "iterator") {
		return iteratorOf(structs)
	}
	return structs.Interface()
}
