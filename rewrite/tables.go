package rewrite

import (
	"slices"
	"strings"
)

// WithTables renders the statement with each TABLE(?) replaced by a subquery.
// table is called once for each, in order, and returns the subquery's SELECT.
func (s *Statement) WithTables(table func(occurrence int) string) string {
	var out Expr
	occurrence := 0
	for e := s.Tokens; len(e) > 0; e = e[1:] {
		t := e[0]
		if _, ok := e.tableArgument(); ok {
			t.Text, e = "("+table(occurrence)+")", e[3:]
			occurrence++
		}
		out = append(out, t)
	}
	return out.String()
}

// Spellings returns the names by which the statement could mean a column of
// one of its TABLE(?), as the catalog would hold them: first those qualified
// by that table's alias, then those without a qualifier.
func (s *Statement) Spellings(d *Dialect, occurrence int) (qualified, bare []string) {
	alias := s.tableAlias(occurrence)
	for i, t := range s.Tokens {
		if !t.isName() || s.Tokens.at(i+1).is(".") || s.Tokens.at(i+1).is("(") {
			continue
		}
		list := &bare
		if s.Tokens.at(i - 1).is(".") {
			if list = &qualified; !strings.EqualFold(s.Tokens.at(i-2).ident().Text, alias) {
				continue
			}
		}
		name := d.Stored(t.ident())
		if !slices.ContainsFunc(*list, func(listed string) bool { return d.Same(t.ident(), listed) }) {
			*list = append(*list, name)
		}
	}
	return qualified, bare
}

func (s *Statement) tableAlias(occurrence int) string {
	for i := range s.Tokens {
		if _, ok := s.Tokens[i:].tableArgument(); !ok {
			continue
		}
		if occurrence--; occurrence < 0 {
			var named Statement
			named.parseAlias(s.Tokens[i+4:], true)
			return named.Alias.Text
		}
	}
	return ""
}
