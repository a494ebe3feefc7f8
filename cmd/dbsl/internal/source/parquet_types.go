package source

import (
	"errors"
	"fmt"

	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/internal/sqltype"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// checkParquet refuses a field whose values DuckDB would change as it reads them.
func (f *Field) checkParquet() error {
	switch {
	case f.digits > vector.MaxPrecision:
		return fmt.Errorf("decimals of %d digits cannot be read exactly: write them with at most %d or as text, or give --ignore", f.digits, vector.MaxPrecision)
	case lacksUnit(sqltype.Parse(f.Declared), &f.Column.Declared):
		return errors.New("the file gives numbers without a unit, as Parquet does for a duration: load them into a column of numbers")
	}
	return nil
}

// lacksUnit reports whether a number would become an interval, also inside a list, a map or a struct.
func lacksUnit(from, to *sqltype.Type) bool {
	for i, member := range from.Members {
		if from.Kind == sqltype.Struct {
			i = to.Field(from.Names[i])
		}
		if lacksUnit(member, to.Member(i)) {
			return true
		}
	}
	return from.Kind.IsExact() && to.Kind == sqltype.Interval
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
	case sqltype.Parse(f.Declared).Kind.IsNested() && (c == nil || q.set.Dialect != sqltext.DuckDB || !c.Declared.Kind.IsNested()):
		return "to_json(%s)::VARCHAR"
	}
	return "%s::VARCHAR"
}

// fitsVector reports whether a vector of the column's type takes each of the field's values as it is.
func (f *Field) fitsVector() bool {
	c := f.Column
	if c == nil || f.NeedsText || f.twin != nil || c.Type.Kind == vector.Varchar {
		return false
	}
	from, to := sqltype.Parse(f.Declared), sqltype.Parse(c.Type.String())
	isSame := to.Name == from.Name || to.Kind == sqltype.Real && from.Kind == sqltype.Real
	return to.Includes(from) || isSame && c.Declared.Step <= from.Step
}
