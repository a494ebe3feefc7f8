package rewrite

import (
	"slices"
	"strings"
)

// TableArgument is one TABLE(?) or TABLE(? LIKE t(columns)).
type TableArgument struct {
	Argument int
	// Like names the table whose types the fields take, and Columns is its column list.
	Like    Name
	Columns []Ident
	alias   Ident
	start   *Token
}

// tableArgument recognises a TableArgument at the start of e.
func (e Expr) tableArgument() (table TableArgument, rest Expr, ok bool) {
	if !e.startsWith("TABLE", "(") || e.at(2).Kind != Marker {
		return table, nil, false
	}
	table.Argument, table.start, rest = e[2].Argument, &e[0], e[3:]
	if rest.startsWith("LIKE") {
		table.Like, rest = rest[1:].name()
		if table.Like == nil {
			return table, nil, false
		}
		if list, after, found := rest.group(); found {
			table.Columns, ok = list.idents()
			if !ok {
				return table, nil, false
			}
			rest = after
		}
	}
	if !rest.startsWith(")") {
		return table, nil, false
	}
	table.alias, _, _ = rest[1:].alias()
	return table, rest[1:], true
}

// Tables returns each occurrence of TABLE(?), in order.
func (s *Statement) Tables() (tables []TableArgument) {
	for i := range s.Tokens {
		if table, _, ok := s.Tokens[i:].tableArgument(); ok {
			tables = append(tables, table)
		}
	}
	return tables
}

// WithTables renders the statement with each TABLE(?) replaced by a subquery.
// table is called once for each, in order, and returns the subquery's SELECT.
// casts holds the type that each of some references is cast to.
func (s *Statement) WithTables(table func(occurrence int) string, casts map[Site]string) string {
	before, after := map[*Token]string{}, map[*Token]string{}
	for site, sqlType := range casts {
		before[site.first], after[site.last] = "CAST(", " AS "+sqlType+")"
		if site.item {
			after[site.last] += " AS " + site.last.Text
		}
	}
	var out Expr
	occurrence := 0
	for e := s.Tokens; len(e) > 0; {
		t, next := e[0], e[1:]
		t.Text = before[&e[0]] + t.Text + after[&e[0]]
		if _, rest, ok := e.tableArgument(); ok {
			t.Text, next = "("+table(occurrence)+")", rest
			occurrence++
		}
		out, e = append(out, t), next
	}
	return out.String()
}

// Spellings returns the names by which the statement could mean a column of
// one of its TABLE(?), as the catalog would hold them: first those qualified
// by that table's alias, then those without a qualifier.
func (s *Statement) Spellings(d *Dialect, occurrence int) (qualified, bare []string) {
	alias := s.Tables()[occurrence].alias.Text
	for i := 0; i < len(s.Tokens); i++ {
		if _, rest, ok := s.Tokens[i:].tableArgument(); ok {
			i = len(s.Tokens) - len(rest) - 1 // what follows LIKE names no field
		}
		t := s.Tokens[i]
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
