package render

import (
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// RepeatedKey renders a query, with slots, that gives a row if an upsert's query has a key twice.
// It returns "" if the query does not give every column of that key.
func RepeatedKey(d sqltext.Dialect, u *sqltext.QueryUpsert, table *backend.Shape) string {
	given, key := table.FindAll(d, u.Columns), table.FindAll(d, u.Key)
	for i := 0; u.Columns == nil && i < len(table.Columns); i++ {
		if !table.Columns[i].Generated {
			given = append(given, i)
		}
	}
	if key == nil && len(table.Keys) == 1 && table.Keys[0].Opaque == "" {
		key = table.Keys[0].Columns
	}
	isLeftOut := func(column int) bool { return !slices.Contains(given, column) }
	if key == nil || slices.Contains(given, -1) || slices.ContainsFunc(key, isLeftOut) {
		return ""
	}
	var nulls, values []string
	for _, column := range key {
		name := sqltext.Quote(table.Columns[column].Name)
		nulls, values = append(nulls, "NULL AS "+name), append(values, table.Columns[column].Typed(name))
	}
	query := u.Query.Render(sqltext.Slot)
	rows := "(" + query + ") AS dbsl_rows (" + sqltext.QuoteList(table.NamesOf(given)) + ")"
	if u.ByName { // the union makes NULL of a key that the query leaves out
		rows = "((" + query + ") UNION ALL BY NAME SELECT " + strings.Join(nulls, ", ") + ")"
	}
	return u.With.Render(sqltext.Slot) + " SELECT count(*) FROM " + rows + " WHERE " + strings.Join(values, " IS NOT NULL AND ") + " IS NOT NULL" +
		" GROUP BY " + strings.Join(values, ", ") + " HAVING count(*) > 1 LIMIT 1"
}
