package source

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/typename"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// checkParquet refuses a field whose values DuckDB would change as it reads them.
func (f *Field) checkParquet() error {
	_, isExact := exactTypeOf(f.Declared)
	switch {
	case f.digits > vector.MaxPrecision:
		return fmt.Errorf("decimals of %d digits cannot be read exactly: write them with at most %d or as text, or give --ignore", f.digits, vector.MaxPrecision)
	case isExact && strings.HasPrefix(typename.Base(f.Column.SQLType), "INTERVAL"):
		return errors.New("the file gives numbers without a unit, as Parquet does for a duration: load them into a column of numbers")
	}
	return nil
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
	case f.Declared == "BLOB[]" && q.set.Dialect == rewrite.Postgres:
		return `to_json(['\x' || hex(element) FOR element IN %s])::VARCHAR`
	case typename.IsNested(f.Declared) && (c == nil || q.set.Dialect != rewrite.DuckDB || c.Class != backend.ClassNested):
		return "to_json(%s)::VARCHAR"
	}
	return "%s::VARCHAR"
}

// fitsVector reports whether a vector of the column's type takes each of the field's values as it is.
func (f *Field) fitsVector() bool {
	c := f.Column
	if c == nil || f.NeedsText || c.Type.Kind == vector.Varchar || max(c.Tick, c.RoundsTo) > time.Microsecond {
		return false
	}
	from, fromExact := exactTypeOf(f.Declared)
	to, toExact := exactTypeOf(c.Type.String())
	widens := fromExact && toExact && from.scale <= to.scale && from.least >= to.least && from.most <= to.most
	return widens || c.Type.String() == f.Declared || c.Type.Kind == vector.Real && f.Declared == "FLOAT"
}

// exactCast returns the format of DuckDB's cast to the column, which is one of its own.
// That changes no value, or fails. It is "" where the values need a look.
func (f *Field) exactCast() string {
	const floatDigits = 15
	from, fromExact := exactTypeOf(f.Declared)
	to, toExact := exactTypeOf(f.Column.SQLType)
	const cast, sameAgain = "CAST(%[1]s AS %[2]s)", "CAST(CAST(%[1]s AS %[2]s) AS %[3]s) IS NOT DISTINCT FROM %[1]s"
	checked := func(condition string) string {
		return "CASE WHEN " + condition + " THEN " + cast + " ELSE error('changed') END"
	}
	switch pair := f.Declared + " " + f.Column.SQLType; {
	case f.Declared == f.Column.SQLType, fromExact && toExact && from.scale <= to.scale:
		return cast
	case pair == "TIMESTAMP_NS TIMESTAMP", pair == "VARCHAR UUID":
		return checked(sameAgain)
	case f.Declared == "DOUBLE" && toExact: // with more digits, several decimals have one float
		return checked(fmt.Sprintf("abs(coalesce(%%[1]s, 0)) < 1e%d AND ", floatDigits-to.scale) + sameAgain)
	}
	return ""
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
