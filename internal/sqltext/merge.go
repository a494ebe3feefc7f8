package sqltext

import (
	"slices"
	"strings"
)

// Merge is a MERGE whose source is one row of markers and whose ON compares
// columns of the table with that row's.
type Merge struct {
	// Source is the source's alias. Row holds its columns; Statement.Match pairs the table's with their markers.
	Source Ident
	Row    []Assignment
	// Inserts holds, for each INSERT action, its columns, if it lists them, and values.
	Inserts []MergeInsert
	// Deletes says that some action is DELETE. Statement.Set holds those of UPDATE.
	Deletes bool
	// Matched holds what stands between WHEN and THEN in each clause for a stored row.
	Matched []Expr
	// ChoosesInserts says that a WHEN NOT MATCHED has a further condition.
	ChoosesInserts bool
	// Expressions holds the conditions and values of the WHEN clauses. [Merge.Over]
	// keeps the outcome of single rows only if each depends on its own row alone.
	Expressions []Expr

	head, tail Expr
}

// MergeInsert is the INSERT action of a MERGE.
type MergeInsert struct {
	Columns []Ident // nil without a list
	Values  []Expr
}

// Argument returns the argument behind an expression that is just a column of the source.
func (m *Merge) Argument(e Expr) (argument int, ok bool) {
	name, rest := e.CutName()
	if len(rest) > 0 || len(name) != 2 {
		return 0, false
	}
	return m.Value(name).TypedMarker()
}

// Value returns the marker, with its cast, of the source's column that a name may mean, or nil.
func (m *Merge) Value(name Name) Expr {
	i := slices.IndexFunc(m.Row, func(a Assignment) bool { return sameIdent(a.Column, name[len(name)-1]) })
	if i < 0 || len(name) > 2 || len(name) == 2 && !sameIdent(name[0], m.Source) {
		return nil
	}
	return m.Row[i].Value
}

func sameIdent(a, b Ident) bool {
	unquoted := !a.Quoted && !b.Quoted
	return a == b || unquoted && strings.EqualFold(a.Text, b.Text)
}

// TypedMarker recognises ?, ?::type and CAST(? AS type), where the type has no length that could cut a value.
func (e Expr) TypedMarker() (argument int, ok bool) {
	switch {
	case len(e) == 6 && e.StartsWith("CAST", "(") && e[3].Is("AS"):
		e = e[2:3]
	case len(e) == 4 && e[1:].StartsWith(":", ":"):
		e = e[:1]
	}
	return e.Marker()
}

// Over renders the MERGE with the table reference from as its source. marker
// returns the column of that table which stands for an argument.
func (m *Merge) Over(from string, marker func(argument int) string) string {
	list := make([]string, len(m.Row))
	for i, a := range m.Row {
		list[i] = a.Value.Render(marker) + " AS " + Name{a.Column}.String()
	}
	return join(m.head.String(), "USING (SELECT", strings.Join(list, ", "), "FROM", from+") AS", Name{m.Source}.String(), m.tail.String())
}

// Unmatched returns the MERGE for rows that are known to match none. It needs no join, which could reorder them.
func (m *Merge) Unmatched() *Merge {
	unmatched := *m
	unmatched.tail = slices.Concat(Expr{{Kind: Word, Text: "ON 1 = 0"}}, m.tail[m.tail.Index("WHEN"):])
	return &unmatched
}

// MergeRow returns the source of a MERGE if that is one row of markers, even
// where the rest has no known shape and so s.Merge is nil.
func (s *Statement) MergeRow() []Assignment {
	_, source, _ := s.Tokens.Cut("USING")
	var m Merge
	if !s.Tokens.StartsWith("MERGE") || m.parseSource(source) == nil {
		return nil
	}
	return m.Row
}

func (s *Statement) parseMerge(all Expr) bool {
	m := &Merge{}
	var e Expr
	m.head, e, _ = all.Cut("USING")
	if !m.head.StartsWith("MERGE", "INTO") {
		return false
	}
	var rest Expr
	s.Table, rest = m.head[2:].CutName()
	s.Alias, rest = rest.cutAlias()
	if s.Table == nil || len(rest) > 0 {
		return false
	}
	m.tail = m.parseSource(e)
	if !m.tail.StartsWith("ON") || len(m.tail.Arguments()) > 0 {
		return false
	}
	s.Merge = m
	clauses := m.tail[1:].Split("WHEN")
	for _, term := range clauses[0].Unwrapped().Split("AND") {
		column, value, _ := term.Cut("=")
		if _, swapped := m.Argument(column); swapped {
			column, value = value, column
		}
		name, after := column.CutName()
		argument, ok := m.Argument(value)
		qualified := len(name) == 2 && len(after) == 0
		if !ok || !qualified || !s.IsOwnColumn(name) {
			return false
		}
		s.Match = append(s.Match, Assignment{name[1], Expr{{Kind: Marker, Text: "?", Argument: argument}}})
	}
	return !slices.ContainsFunc(clauses[1:], func(clause Expr) bool { return !s.parseAction(clause) })
}

// parseSource reads (VALUES (…)) AS s (…) or (SELECT … AS …) AS s, and returns what follows, or nil.
func (m *Merge) parseSource(e Expr) Expr {
	inside, e, _ := e.Group()
	m.Source, e = e.cutAlias()
	list, e, _ := e.Group()
	names, listed := list.Idents()
	switch values, isValues := inside.singleRow(); {
	case isValues && listed && len(names) == len(values.Split(",")):
		for i, value := range values.Split(",") {
			m.Row = append(m.Row, Assignment{names[i], value})
		}
	case inside.StartsWith("SELECT") && list == nil:
		for _, item := range inside[1:].Split(",") {
			value, name, _ := item.Cut("AS")
			if len(name) != 1 || !name[0].IsName() {
				return nil
			}
			m.Row = append(m.Row, Assignment{name[0].Ident(), value})
		}
	}
	if len(m.Row) == 0 || slices.ContainsFunc(m.Row, func(a Assignment) bool { _, ok := a.Value.TypedMarker(); return !ok }) {
		return nil
	}
	return e
}

// singleRow returns what stands in the parentheses, if e is exactly VALUES (…).
func (e Expr) singleRow() (values Expr, ok bool) {
	if !e.StartsWith("VALUES") {
		return nil, false
	}
	values, rest, ok := e[1:].Group()
	return values, ok && len(rest) == 0
}

// parseAction reads what follows a WHEN.
func (s *Statement) parseAction(clause Expr) bool {
	condition, action, _ := clause.Cut("THEN")
	if condition.Index("BY") >= 0 {
		return false
	}
	s.Merge.Expressions = append(s.Merge.Expressions, condition)
	if condition.StartsWith("MATCHED") {
		s.Merge.Matched = append(s.Merge.Matched, condition)
	}
	s.Merge.ChoosesInserts = s.Merge.ChoosesInserts || condition.StartsWith("NOT", "MATCHED", "AND")
	switch {
	case action.StartsWith("UPDATE", "SET"):
		s.Merge.Expressions = append(s.Merge.Expressions, action)
		return s.parseSet(action[2:])
	case action.StartsWith("INSERT"):
		list, rest, _ := action[1:].Group()
		columns, listed := list.Idents()
		values, ok := rest.singleRow()
		s.Merge.Inserts = append(s.Merge.Inserts, MergeInsert{columns, values.Split(",")})
		s.Merge.Expressions = append(s.Merge.Expressions, values)
		return (listed || list == nil) && ok
	case action.equals("DELETE"):
		s.Merge.Deletes = true
		return true
	}
	return action.equals("DO", "NOTHING")
}
