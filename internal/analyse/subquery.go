package analyse

import (
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

var volatile = sqltext.Keywords("CLOCK_TIMESTAMP GEN_RANDOM_UUID RANDOM UUID UUIDV4 UUIDV7 TABLESAMPLE SAMPLE")

// ReadTables returns the tables that an expression's subqueries name. It reports false if the
// expression could read any other, or if one statement over many rows could give a subquery other values than single rows do.
func ReadTables(d sqltext.Dialect, e sqltext.Expr) (tables []sqltext.Name, ok bool) {
	if !hasSubquery(e) {
		return nil, UnknownFunctions(d, e) == nil
	}
	if UnknownFunctions(d, e) != nil || SequenceUses(e) > 0 || slices.ContainsFunc([]string{"WITH", "TABLE", "LATERAL"}, e.Has) {
		return nil, false
	}
	for i, t := range e {
		// A server may run a volatile subquery once for all rows. And once the marker of sum(?) has
		// become a column of the outer query, SQL takes the sum for that query's.
		arguments, _, _ := e[i+1:].Group()
		if t.In(volatile) || t.IsAny("COUNT", "MAX", "MIN", "SUM") && len(arguments.Arguments()) > 0 {
			return nil, false
		}
		startsSource := t.Is("JOIN") || t.Is("FROM") && !e.At(i-1).Is("DISTINCT")
		if !startsSource {
			continue
		}
		name, rest := e[i+1:].CutName()
		if name == nil || rest.StartsWith("(") || continuesWithComma(rest) {
			return nil, false
		}
		tables = append(tables, name)
	}
	return tables, true
}

// continuesWithComma reports whether a FROM clause goes on to a further source after a comma.
func continuesWithComma(rest sqltext.Expr) bool {
	comma := rest.Index(",")
	return comma >= 0 && !slices.ContainsFunc([]string{"WHERE", "ORDER", ")"}, func(end string) bool {
		at := rest.Index(end)
		return at >= 0 && at < comma
	})
}
