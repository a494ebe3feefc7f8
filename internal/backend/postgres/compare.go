package postgres

import (
	"strconv"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/render"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// printsExactly is false in a session whose text can be the same for two values,
// since it cuts the digits of floats or gives a zone's name in place of its offset.
const printsExactly = "(SELECT current_setting('extra_float_digits')::integer > 0 AND current_setting('DateStyle') LIKE 'ISO%')"

// identical is each Column's Identical.
func identical(c *backend.Column, stored, value string) string {
	same := render.Identical(c, stored, value, `COLLATE "C"`)
	if c.Format == nil {
		return same
	}
	sameImage := "pg_catalog.record_image_eq(" + asRecord(stored) + ", " + asRecord(value) + ")"
	return same + " AND (" + printsExactly + " OR " + sameImage + ")"
}

// asRecord takes a domain's value as its base type, which is what COALESCE makes of it. Two records must have the same types.
func asRecord(value string) string { return "ROW(COALESCE(" + value + ", NULL))" }

// findKeys is a Shape's FindKeys.
func findKeys(op *backend.Op, nulls uint64) string {
	var arrays, names, terms []string
	for i, m := range op.Match {
		in, name := op.Inputs[m.Input], "dbsl_key"+strconv.Itoa(i)
		in.Null = nulls&(1<<i) != 0
		arrays, names = append(arrays, "CAST("+sqltext.Slot(i)+" AS text[])"), append(names, name)
		terms = append(terms, op.Shape.SQL+"."+render.Matches(in, in.Typed("dbsl_keys."+name)))
	}
	return "SELECT min(dbsl_keys.dbsl_place) FROM unnest(" + strings.Join(arrays, ", ") + ") WITH ORDINALITY AS dbsl_keys (" + strings.Join(names, ", ") +
		", dbsl_place) JOIN " + op.Shape.SQL + " ON " + strings.Join(terms, " AND ") + " HAVING count(*) > 0"
}
