package source

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/internal/typename"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// checkParquet refuses a field whose values DuckDB would change as it reads them.
func (f *Field) checkParquet() error {
	switch {
	case f.digits > vector.MaxPrecision:
		return fmt.Errorf("decimals of %d digits cannot be read exactly: write them with at most %d or as text, or give --ignore", f.digits, vector.MaxPrecision)
	case lacksUnit(f.Declared, f.Column.SQLType):
		return errors.New("the file gives numbers without a unit, as Parquet does for a duration: load them into a column of numbers")
	}
	return nil
}

// lacksUnit reports whether an integer would become an interval, also inside a list, a map or a struct.
func lacksUnit(declared, sqlType string) bool {
	from, to := typename.Split(declared), typename.Split(sqlType)
	for i, member := range from.Members {
		if from.Form == typename.Struct {
			i = slices.IndexFunc(to.Names, func(name string) bool { return strings.EqualFold(name, from.Names[i]) })
		}
		if i >= 0 && i < len(to.Members) && lacksUnit(member, to.Members[i]) {
			return true
		}
	}
	_, isExact := exactTypeOf(declared)
	return isExact && strings.HasPrefix(typename.Base(sqlType), "INTERVAL")
}

// expression returns the format of the expression that gives a field as its column reads it.
func (q parquetFile) expression(f *Field) string {
	switch c := f.Column; {
	case f.fitsVector():
		return "%s::" + c.Type.String()
	case f.Declared == "BLOB" && c != nil && c.Type.Kind == vector.Varchar:
		return "decode(%s)" // old writers do not mark their strings
	case f.Declared == "BLOB":
		return `('\x' || hex(%s))`
	case f.Declared == "BLOB[]" && q.set.Dialect == sqltext.Postgres:
		return `to_json(['\x' || hex(element) FOR element IN %s])::VARCHAR`
	case typename.IsNested(f.Declared) && (c == nil || q.set.Dialect != sqltext.DuckDB || c.Class != backend.ClassNested):
		return "to_json(%s)::VARCHAR"
	}
	return "%s::VARCHAR"
}

// fitsVector reports whether a vector of the column's type takes each of the field's values as it is.
func (f *Field) fitsVector() bool {
	c := f.Column
	if c == nil || f.NeedsText || f.twin != nil || c.Type.Kind == vector.Varchar || max(c.Tick, c.RoundsTo) > time.Microsecond {
		return false
	}
	from, fromExact := exactTypeOf(f.Declared)
	to, toExact := exactTypeOf(c.Type.String())
	widens := fromExact && toExact && from.scale <= to.scale && from.least >= to.least && from.most <= to.most
	return widens || c.Type.String() == f.Declared || c.Type.Kind == vector.Real && f.Declared == "FLOAT"
}

// exactType is an integer or a decimal type, with about the range of its values.
type exactType struct {
	least, most float64
	scale       int
}

var integerBits = map[string]int{"TINYINT": 8, "SMALLINT": 16, "INTEGER": 32, "BIGINT": 64}

func exactTypeOf(name string) (t exactType, ok bool) {
	signed, isUnsigned := strings.CutPrefix(name, "U")
	if bits := integerBits[signed]; bits > 0 && isUnsigned {
		return exactType{most: math.Ldexp(1, bits)}, true
	} else if bits > 0 {
		return exactType{least: -math.Ldexp(1, bits-1), most: math.Ldexp(1, bits-1)}, true
	}
	precision := 0
	_, err := fmt.Sscanf(name, "DECIMAL(%d,%d)", &precision, &t.scale)
	t.most = math.Pow10(precision - t.scale)
	t.least = -t.most
	return t, err == nil && !typename.IsNested(name)
}
