package fielduse

import (
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// WithTables renders the statement with each TABLE(?) replaced by a subquery, and slots for its markers.
// table is called once for each, in order, and returns the subquery's SELECT.
// casts holds the type that each of some references is cast to.
func WithTables(s *sqltext.Statement, table func(occurrence int) string, casts map[Site]string) string {
	before, after := map[*sqltext.Token]string{}, map[*sqltext.Token]string{}
	for site, sqlType := range casts {
		before[site.first], after[site.last] = "CAST(", " AS "+sqlType+")"
		if site.item {
			after[site.last] += " AS " + site.last.Text
		}
	}
	var out sqltext.Expr
	occurrence := 0
	for e := s.Tokens; len(e) > 0; {
		t, next := e[0], e[1:]
		t.Text = before[&e[0]] + t.Text + after[&e[0]]
		if _, rest, ok := e.CutTableArgument(); ok {
			t.Text, next = "("+table(occurrence)+")", rest
			occurrence++
		}
		out, e = append(out, t), next
	}
	return sqltext.WithSlots(out)
}

// NamesUsed returns the names by which the statement could mean a column of
// one of its TABLE(?), as the catalog would hold them: first those qualified
// by that table's alias, then those without a qualifier.
func NamesUsed(d sqltext.Dialect, s *sqltext.Statement, occurrence int) (qualified, bare []string) {
	_, end := boundsOf(s, occurrence)
	qualifier, _, _ := alias(s.Tokens[end:])
	for i := 0; i < len(s.Tokens); i++ {
		if _, rest, ok := s.Tokens[i:].CutTableArgument(); ok {
			i = len(s.Tokens) - len(rest) - 1 // what follows LIKE names no field
		}
		t := s.Tokens[i]
		if !t.IsName() || s.Tokens.At(i+1).Is(".") || s.Tokens.At(i+1).Is("(") {
			continue
		}
		list := &bare
		if s.Tokens.At(i - 1).Is(".") {
			list = &qualified
			if !strings.EqualFold(s.Tokens.At(i-2).Ident().Text, qualifier.Text) {
				continue
			}
		}
		name := d.Stored(t.Ident())
		if !slices.ContainsFunc(*list, func(listed string) bool { return d.Same(t.Ident(), listed) }) {
			*list = append(*list, name)
		}
	}
	return qualified, bare
}
