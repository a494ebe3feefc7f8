package source

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/spelling"
	"github.com/go-dbsl/go-dbsl/internal/sqltype"
)

// EngineQuery returns DuckDB's query of all the loaded columns, if the sources are Parquet or an attached
// table, and their values need no look: DuckDB stores each in its column unchanged, or fails.
func (s *Set) EngineQuery(width int) (query string, paths []string) {
	if q := s.Query; q != nil && q.IsAttached {
		return q.engineQuery(width), nil
	}
	var selects []string
	for _, src := range s.Sources {
		if src.frame != nil || src.partial || src.needsLook() {
			return "", nil
		}
		paths = append(paths, src.pattern())
		selects = append(selects, src.exactSelect(width, fmt.Sprintf(readParquet, len(paths))))
	}
	return strings.Join(selects, " UNION ALL "), paths
}

func (q *Query) engineQuery(width int) string {
	typed := Source{Fields: slices.Clone(q.Fields)}
	for i := range typed.Fields {
		f := &typed.Fields[i]
		f.Declared = sqltype.InDuckDB(q.Types[i].DatabaseTypeName())
		if sqltype.Parse(f.Declared).Holds(sqltype.Union) { // which every copy refuses
			return ""
		}
	}
	if typed.needsLook() {
		return ""
	}
	return typed.exactSelect(width, "("+q.text+")")
}

func (src *Source) needsLook() bool {
	return slices.ContainsFunc(src.Fields, func(f Field) bool { return f.Name == "" || f.Position >= 0 && f.exactCast() == "" })
}

func (src *Source) exactSelect(width int, from string) string {
	list := make([]string, width)
	for position := range list {
		i := src.FieldAt(position)
		f := &src.Fields[i]
		list[position] = fmt.Sprintf(f.exactCast(), f.engineValue(i), f.Column.SQLType, f.Declared)
	}
	return "SELECT " + strings.Join(list, ", ") + " FROM " + from
}

// engineValue returns the expression of the field with that index.
func (f *Field) engineValue(i int) string {
	value := fmt.Sprint("#", i+1)
	switch {
	case f.InFolder():
		return f.folder.literal(f.Column)
	case f.twin != nil:
		return fmt.Sprintf("CASE WHEN %s::VARCHAR IS NOT DISTINCT FROM %s THEN %[1]s ELSE error('differs') END", value, f.twin.literal(f.Column))
	}
	return value
}

// exactCast returns the format of DuckDB's cast to the column, which is one of its own.
// That changes no value, or fails. It is "" where the values need a look.
func (f *Field) exactCast() string {
	from, to := sqltype.Parse(f.Declared), &f.Column.Declared
	fromExact, toExact := from.Kind.IsExact(), to.Kind.IsExact()
	const cast, sameAgain = "CAST(%[1]s AS %[2]s)", "CAST(CAST(%[1]s AS %[2]s) AS %[3]s) IS NOT DISTINCT FROM %[1]s"
	checked := func(condition string) string {
		return "CASE WHEN " + condition + " THEN " + cast + " ELSE error('changed') END"
	}
	switch pair := f.Declared + " " + f.Column.SQLType; {
	case f.InFolder() && toExact && to.Scale == 0: // as in month=01
		return checked("coalesce(%[1]s, '0') SIMILAR TO '-?[0-9]+'")
	case f.InFolder():
		return checked("CAST(" + cast + " AS VARCHAR) IS NOT DISTINCT FROM %[1]s")
	case f.Declared == f.Column.SQLType, fromExact && toExact && from.Scale <= to.Scale:
		return cast
	case pair == "TIMESTAMP_NS TIMESTAMP", pair == "VARCHAR UUID":
		return checked(sameAgain)
	case f.Declared == "DOUBLE" && toExact: // with more digits, several decimals have one float
		return checked(fmt.Sprintf("abs(coalesce(%%[1]s, 0)) < 1e%d AND ", spelling.FloatDigits-to.Scale) + sameAgain)
	}
	return ""
}
