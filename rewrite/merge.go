package rewrite

import (
	"slices"
	"strings"
)

// Merge is a MERGE whose source is one row of markers and whose ON compares
// columns of the table with that row's.
type Merge struct {
	// Row holds the source's columns; Statement.Match pairs the table's with their markers.
	Row []Assignment
	// Inserts holds, for each INSERT action, its columns, if it lists them, and values.
	Inserts []MergeInsert
	// Deletes says that some action is DELETE. Statement.Set holds those of UPDATE.
	Deletes bool

	head, tail Expr
	source     Ident
}

// MergeInsert is the INSERT action of a MERGE.
type MergeInsert struct {
	Columns []Ident
	Values  []Expr
}

// Argument returns the argument behind an expression that is just a column of the source.
func (m *Merge) Argument(e Expr) (argument int, ok bool) {
	name, rest := e.name()
	if len(rest) > 0 || len(name) != 2 || !sameIdent(name[0], m.source) {
		return 0, false
	}
	i := slices.IndexFunc(m.Row, func(a Assignment) bool { return sameIdent(a.Column, name[1]) })
	if i < 0 {
		return 0, false
	}
	return m.Row[i].Value.typedMarker()
}

func sameIdent(a, b Ident) bool {
	return a == b || !a.Quoted && !b.Quoted && strings.EqualFold(a.Text, b.Text)
}

// typedMarker recognises ?, ?::type and CAST(? AS type), where the type has no length that could cut a value.
func (e Expr) typedMarker() (argument int, ok bool) {
	switch {
	case len(e) == 6 && e.startsWith("CAST", "(") && e[3].is("AS"):
		e = e[2:3]
	case len(e) == 4 && e[1:].startsWith(":", ":"):
		e = e[:1]
	}
	return e.Marker()
}

// Over renders the MERGE with a memory table as its source.
func (m *Merge) Over(from string, marker func(argument int) string) string {
	list := make([]string, len(m.Row))
	for i, a := range m.Row {
		list[i] = a.Value.Render(marker) + " AS " + Name{a.Column}.String()
	}
	return join(m.head.String(), "USING (SELECT", strings.Join(list, ", "), "FROM", from+") AS", Name{m.source}.String(), m.tail.String())
}

func (s *Statement) parseMerge(all Expr) bool {
	m := &Merge{}
	var e Expr
	if m.head, e, _ = all.cut("USING"); !m.head.startsWith("MERGE", "INTO") {
		return false
	}
	var rest Expr
	if s.Table, rest = m.head[2:].name(); s.Table == nil || len(s.parseAlias(rest, true)) > 0 {
		return false
	}
	if m.tail = m.parseSource(e); !m.tail.startsWith("ON") || len(m.tail.Arguments()) > 0 {
		return false
	}
	s.Merge = m
	clauses := m.tail[1:].split("WHEN")
	on := clauses[0]
	if inside, after, ok := on.group(); ok && len(after) == 0 {
		on = inside
	}
	for _, term := range on.split("AND") {
		column, value, _ := term.cut("=")
		if _, swapped := m.Argument(column); swapped {
			column, value = value, column
		}
		name, after := column.name()
		argument, ok := m.Argument(value)
		if !ok || len(name) != 2 || len(after) > 0 || !s.isOwnColumn(name) {
			return false
		}
		s.Match = append(s.Match, Assignment{name[1], Expr{{Kind: Marker, Text: "?", Argument: argument}}})
	}
	return !slices.ContainsFunc(clauses[1:], func(clause Expr) bool { return !s.parseAction(clause) })
}

// parseSource reads (VALUES (…)) AS s (…) or (SELECT … AS …) AS s, and returns what follows, or nil.
func (m *Merge) parseSource(e Expr) Expr {
	inside, e, _ := e.group()
	var named Statement
	e = named.parseAlias(e, true)
	m.source = named.Alias
	list, e, _ := e.group()
	names, listed := list.idents()
	switch row, after, _ := inside[min(1, len(inside)):].group(); {
	case inside.startsWith("VALUES") && len(after) == 0 && listed && len(names) == len(row.split(",")):
		for i, value := range row.split(",") {
			m.Row = append(m.Row, Assignment{names[i], value})
		}
	case inside.startsWith("SELECT") && list == nil:
		for _, item := range inside[1:].split(",") {
			value, name, _ := item.cut("AS")
			if len(name) != 1 || !name[0].isName() {
				return nil
			}
			m.Row = append(m.Row, Assignment{name[0].ident(), value})
		}
	}
	if len(m.Row) == 0 || slices.ContainsFunc(m.Row, func(a Assignment) bool { _, ok := a.Value.typedMarker(); return !ok }) {
		return nil
	}
	return e
}

// parseAction reads what follows a WHEN, and accepts only what depends on its own row.
func (s *Statement) parseAction(clause Expr) bool {
	condition, action, _ := clause.cut("THEN")
	if condition.index("BY") >= 0 || !condition.IsRowLocal() {
		return false
	}
	switch {
	case action.startsWith("UPDATE", "SET"):
		return action.IsRowLocal() && s.parseSet(action[2:])
	case action.startsWith("INSERT"):
		list, rest, _ := action[1:].group()
		columns, listed := list.idents()
		values, after, ok := rest[min(1, len(rest)):].group()
		s.Merge.Inserts = append(s.Merge.Inserts, MergeInsert{columns, values.split(",")})
		return (listed || list == nil) && rest.startsWith("VALUES") && ok && len(after) == 0 && values.IsRowLocal()
	case len(action) == 1 && action.startsWith("DELETE"):
		s.Merge.Deletes = true
		return true
	}
	return len(action) == 2 && action.startsWith("DO", "NOTHING")
}
