package sqltext

import (
	"slices"
)

// prepositions holds the word that may stand between a verb and its table.
var prepositions = map[Verb]string{Insert: "INTO", Delete: "FROM"}

// parseShape fills in the parts of a write from what follows its verb. It
// reports false for a statement with any other part.
func (s *Statement) parseShape(e Expr) bool {
	if s.Verb == Insert && (e.StartsWith("OR", "IGNORE") || e.StartsWith("OR", "REPLACE")) {
		s.Or, e = e[:2], e[2:]
	}
	if preposition, ok := prepositions[s.Verb]; ok && e.StartsWith(preposition) {
		e = e[1:]
	}
	s.Table, e = e.CutName()
	if s.Table == nil {
		return false
	}
	if s.Verb == Insert {
		return s.parseInsert(e)
	}
	if list, rest, found := e.Group(); found && s.Verb != Delete {
		columns, listed := list.Idents()
		if s.Verb == Modify {
			s.Overriding, rest = rest.cutOverriding()
		}
		if _, ok := rest.fromTable(); !ok || !listed {
			return false
		}
		s.Columns, e = columns, rest
	}
	if rest, ok := e.fromTable(); ok {
		s.FromTable = true
		return len(rest) == 0
	}
	if !e.At(0).IsAny("SET", "WHERE") {
		s.Alias, e = e.cutAlias()
	}
	before, where, found := e.Cut("WHERE")
	switch {
	case !found:
		return false
	case s.Verb == Update:
		return before.StartsWith("SET") && s.parseSet(before[1:]) && s.parseWhere(where)
	}
	return s.Verb == Delete && len(before) == 0 && s.parseWhere(where)
}

// cutAlias reads [AS] name at the start of e, if it is there.
func (e Expr) cutAlias() (alias Ident, rest Expr) {
	if e.StartsWith("AS") {
		e = e[1:]
	}
	if !e.At(0).IsName() {
		return alias, e
	}
	return e[0].Ident(), e[1:]
}

// fromTable recognises FROM TABLE ? and FROM TABLE(?).
func (e Expr) fromTable() (rest Expr, ok bool) {
	if !e.StartsWith("FROM", "TABLE") {
		return nil, false
	}
	if e.At(2).Kind == Marker {
		return e[3:], true
	}
	_, rest, ok = e[1:].CutTableArgument()
	return rest, ok
}

// cutOverriding reads OVERRIDING … VALUE at the start of e, if it is there.
func (e Expr) cutOverriding() (clause, rest Expr) {
	if e.StartsWith("OVERRIDING") && e.At(2).Is("VALUE") {
		return e[:3], e[3:]
	}
	return nil, e
}

func (s *Statement) parseInsert(e Expr) bool {
	if e.StartsWith("AS") {
		s.Alias, e = e.cutAlias()
	}
	if list, rest, ok := e.Group(); ok {
		s.Columns, ok = list.Idents()
		if !ok {
			return false
		}
		e = rest
	}
	s.Overriding, e = e.cutOverriding()
	rest, ok := e.fromTable()
	s.FromTable = ok
	if !ok {
		rest, ok = s.parseValues(e)
	}
	return ok && (len(rest) == 0 || s.parseConflict(rest))
}

func (s *Statement) parseConflict(e Expr) bool {
	s.Conflict = e
	if _, update, found := e.Cut("DO", "UPDATE", "SET"); found {
		set, condition, hasCondition := update.Cut("WHERE")
		if hasCondition {
			s.ConflictFilter = []Expr{condition}
		}
		if !s.parseSet(set) {
			s.Set = []Assignment{{}} // assigns columns that are not known
		}
	}
	return e.StartsWith("ON", "CONFLICT")
}

func (s *Statement) parseValues(e Expr) (rest Expr, ok bool) {
	for separator := "VALUES"; e.StartsWith(separator); separator = "," {
		var row Expr
		row, e, ok = e[1:].Group()
		if !ok {
			return nil, false
		}
		values := row.Split(",")
		if slices.ContainsFunc(values, func(value Expr) bool { return len(value) == 0 }) {
			return nil, false
		}
		s.Values = append(s.Values, values)
	}
	return e, ok
}

func (s *Statement) parseSet(e Expr) bool {
	if e.Index("FROM") >= 0 {
		return false
	}
	for _, term := range e.Split(",") {
		if len(term) < 3 || !term[0].IsName() || !term[1].Is("=") {
			return false
		}
		s.Set = append(s.Set, Assignment{term[0].Ident(), term[2:]})
	}
	return true
}

func (s *Statement) parseWhere(e Expr) bool {
	// With these outside brackets, AND no longer divides the whole condition.
	for _, t := range e.TopLevel() {
		if t.IsAny("OR", "BETWEEN", "WITH", "ORDER", "LIMIT", "FETCH", "SKIP", "CURRENT") {
			return false
		}
	}
	for _, term := range e.Split("AND") {
		column, value, _ := term.Cut("=")
		if _, swapped := column.Marker(); swapped {
			column, value = value, column
		}
		name, rest := column.CutName()
		switch _, isMarker := value.Marker(); {
		case isMarker && len(rest) == 0 && s.IsOwnColumn(name):
			s.Match = append(s.Match, Assignment{name[len(name)-1], value})
		case len(term) > 0:
			s.Filter = append(s.Filter, term)
		default:
			return false
		}
	}
	return true
}

// IsOwnColumn reports whether a name is bare, or qualified by the written table.
func (s *Statement) IsOwnColumn(name Name) bool {
	table := s.Alias
	if table.Text == "" {
		table = s.Table[len(s.Table)-1]
	}
	return len(name) == 1 || len(name) == 2 && sameIdent(name[0], table)
}

// HasConflictClause reports whether the statement has ON CONFLICT, OR IGNORE or OR REPLACE.
func (s *Statement) HasConflictClause() bool { return len(s.Or)+len(s.Conflict) > 0 }

// UpdatesOnConflict reports whether the conflict clause is DO UPDATE, and returns its target if that is a list of columns.
func (s *Statement) UpdatesOnConflict() (target []Ident, ok bool) {
	list, _ := s.ConflictTarget()
	target, _ = list.Idents()
	return target, len(s.Conflict) > 0 && len(s.Set) > 0
}

// ConflictTarget returns what stands in the parentheses after ON CONFLICT, if they are there.
func (s *Statement) ConflictTarget() (list Expr, ok bool) {
	_, rest, _ := s.Conflict.Cut("ON", "CONFLICT")
	list, _, ok = rest.Group()
	return list, ok
}

// TableArgument is one TABLE(?) or TABLE(? LIKE t(columns)).
type TableArgument struct {
	// Argument is the argument, from 0, that the marker takes.
	Argument int
	// Like names the table whose types the fields take, and Columns is its column list.
	Like    Name
	Columns []Ident
	// Tokens is the part of the statement from TABLE to its closing parenthesis.
	Tokens Expr
}

// CutTableArgument recognises a TableArgument at the start of e.
func (e Expr) CutTableArgument() (table TableArgument, rest Expr, ok bool) {
	if !e.StartsWith("TABLE", "(") || e.At(2).Kind != Marker {
		return table, nil, false
	}
	table.Argument, rest = e[2].Argument, e[3:]
	if rest.StartsWith("LIKE") {
		table.Like, rest = rest[1:].CutName()
		if table.Like == nil {
			return table, nil, false
		}
		if list, after, found := rest.Group(); found {
			table.Columns, ok = list.Idents()
			if !ok {
				return table, nil, false
			}
			rest = after
		}
	}
	if !rest.StartsWith(")") {
		return table, nil, false
	}
	table.Tokens = e[:len(e)-len(rest)+1]
	return table, rest[1:], true
}

func (e Expr) tableArguments() (tables []TableArgument) {
	for i := range e {
		if table, _, ok := e[i:].CutTableArgument(); ok {
			tables = append(tables, table)
		}
	}
	return tables
}
