package rewrite

import "slices"

// parseShape fills in the parts of a write from what follows its verb. It
// reports false for a statement with any other part.
func (s *Statement) parseShape(e Expr) bool {
	if s.Verb == Insert && (e.startsWith("OR", "IGNORE") || e.startsWith("OR", "REPLACE")) {
		s.Or, e = e[:2], e[2:]
	}
	if s.Verb == Insert && e.startsWith("INTO") || s.Verb == Delete && e.startsWith("FROM") {
		e = e[1:]
	}
	if s.Table, e = e.name(); s.Table == nil {
		return false
	}
	if s.Verb == Insert {
		return s.parseInsert(e)
	}
	if list, rest, found := e.group(); found && s.Verb != Delete {
		columns, listed := list.idents()
		if _, ok := rest.fromTable(); !ok || !listed {
			return false
		}
		s.Columns, e = columns, rest
	}
	if rest, ok := e.fromTable(); ok {
		s.FromTable = true
		return len(rest) == 0
	}
	e = s.parseAlias(e, !e.startsWith("SET") && !e.startsWith("WHERE"))
	before, where, found := e.cut("WHERE")
	switch {
	case !found:
		return false
	case s.Verb == Update:
		return before.startsWith("SET") && s.parseSet(before[1:]) && s.parseWhere(where)
	}
	return s.Verb == Delete && len(before) == 0 && s.parseWhere(where)
}

func (s *Statement) parseAlias(e Expr, bare bool) Expr {
	if e.startsWith("AS") {
		e, bare = e[1:], true
	}
	if bare && e.at(0).isName() {
		s.Alias, e = e[0].ident(), e[1:]
	}
	return e
}

// fromTable recognises FROM TABLE ? and FROM TABLE(?).
func (e Expr) fromTable() (rest Expr, ok bool) {
	if !e.startsWith("FROM", "TABLE") {
		return nil, false
	}
	if e.at(2).Kind == Marker {
		return e[3:], true
	}
	if _, rest, ok := e[1:].tableArgument(); ok {
		return rest, true
	}
	return nil, false
}

func (s *Statement) parseInsert(e Expr) bool {
	e = s.parseAlias(e, false)
	if list, rest, ok := e.group(); ok {
		if s.Columns, ok = list.idents(); !ok {
			return false
		}
		e = rest
	}
	if e.startsWith("OVERRIDING") && e.at(2).is("VALUE") {
		s.Overriding, e = e[:3], e[3:]
	}
	if rest, ok := e.fromTable(); ok {
		s.FromTable, e = true, rest
	} else if e, ok = s.parseValues(e); !ok {
		return false
	}
	if len(e) == 0 {
		return true
	}
	s.Conflict = e
	if _, update, found := e.cut("DO", "UPDATE", "SET"); found {
		if set, _, _ := update.cut("WHERE"); !s.parseSet(set) {
			s.Set = []Assignment{{}} // assigns columns that are not known
		}
	}
	return e.startsWith("ON", "CONFLICT")
}

func (s *Statement) parseValues(e Expr) (rest Expr, ok bool) {
	for separator := "VALUES"; e.startsWith(separator); separator = "," {
		var row Expr
		if row, e, ok = e[1:].group(); !ok {
			return nil, false
		}
		values := row.split(",")
		if slices.ContainsFunc(values, func(value Expr) bool { return len(value) == 0 }) {
			return nil, false
		}
		s.Values = append(s.Values, values)
	}
	return e, ok
}

func (s *Statement) parseSet(e Expr) bool {
	if e.index("FROM") >= 0 {
		return false
	}
	for _, term := range e.split(",") {
		if len(term) < 3 || !term[0].isName() || !term[1].is("=") {
			return false
		}
		s.Set = append(s.Set, Assignment{term[0].ident(), term[2:]})
	}
	return true
}

func (s *Statement) parseWhere(e Expr) bool {
	// With these outside brackets, AND no longer divides the whole condition.
	for _, word := range []string{"OR", "BETWEEN", "WITH", "ORDER", "LIMIT", "FETCH", "SKIP", "CURRENT"} {
		if e.index(word) >= 0 {
			return false
		}
	}
	for _, term := range e.split("AND") {
		column, value, _ := term.cut("=")
		if _, swapped := column.Marker(); swapped {
			column, value = value, column
		}
		name, rest := column.name()
		if _, ok := value.Marker(); ok && name != nil && len(rest) == 0 && s.isOwnColumn(name) {
			s.Match = append(s.Match, Assignment{name[len(name)-1], value})
		} else if len(term) > 0 {
			s.Filter = append(s.Filter, term)
		} else {
			return false
		}
	}
	return true
}

func (s *Statement) isOwnColumn(name Name) bool {
	if len(name) == 1 {
		return true
	}
	return len(name) == 2 && (sameIdent(name[0], s.Alias) || s.Alias.Text == "" && sameIdent(name[0], s.Table[len(s.Table)-1]))
}

// UpdatesOnConflict reports whether the conflict clause is DO UPDATE, and returns its target if that is a list of columns.
func (s *Statement) UpdatesOnConflict() (target []Ident, ok bool) {
	if len(s.Conflict) == 0 || len(s.Set) == 0 {
		return nil, false
	}
	list, _, _ := s.Conflict[2:].group()
	target, _ = list.idents()
	return target, true
}
