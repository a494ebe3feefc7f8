package rewrite

import "slices"

// parseShape fills in the parts of a write from what follows its verb. It
// reports false for a statement with any other part.
func (s *Statement) parseShape(e Expr) bool {
	if s.Verb == Insert && (e.StartsWith("OR", "IGNORE") || e.StartsWith("OR", "REPLACE")) {
		s.Or, e = e[:2], e[2:]
	}
	if s.Verb == Insert && e.StartsWith("INTO") || s.Verb == Delete && e.StartsWith("FROM") {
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
		if _, ok := rest.fromTable(); !ok || !listed {
			return false
		}
		s.Columns, e = columns, rest
	}
	if rest, ok := e.fromTable(); ok {
		s.FromTable = true
		return len(rest) == 0
	}
	e = s.parseAlias(e, !e.StartsWith("SET") && !e.StartsWith("WHERE"))
	before, where, found := e.Cut("WHERE")
	switch {
	case !found:
		return false
	case s.Verb == Update:
		return before.StartsWith("SET") && s.parseSet(before[1:]) && s.parseWhere(where)
	}
	return s.Verb == Delete && len(before) == 0 && s.parseWhere(where)
}

func (s *Statement) parseAlias(e Expr, bare bool) Expr {
	if e.StartsWith("AS") {
		e, bare = e[1:], true
	}
	if bare && e.At(0).IsName() {
		s.Alias, e = e[0].Ident(), e[1:]
	}
	return e
}

// fromTable recognises FROM TABLE ? and FROM TABLE(?).
func (e Expr) fromTable() (rest Expr, ok bool) {
	if !e.StartsWith("FROM", "TABLE") {
		return nil, false
	}
	if e.At(2).Kind == Marker {
		return e[3:], true
	}
	if _, rest, ok := e[1:].CutTableArgument(); ok {
		return rest, true
	}
	return nil, false
}

func (s *Statement) parseInsert(e Expr) bool {
	e = s.parseAlias(e, false)
	if list, rest, ok := e.Group(); ok {
		s.Columns, ok = list.Idents()
		if !ok {
			return false
		}
		e = rest
	}
	if e.StartsWith("OVERRIDING") && e.At(2).Is("VALUE") {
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
	if _, update, found := e.Cut("DO", "UPDATE", "SET"); found {
		if set, _, _ := update.Cut("WHERE"); !s.parseSet(set) {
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
	for _, word := range []string{"OR", "BETWEEN", "WITH", "ORDER", "LIMIT", "FETCH", "SKIP", "CURRENT"} {
		if e.Index(word) >= 0 {
			return false
		}
	}
	for _, term := range e.Split("AND") {
		column, value, _ := term.Cut("=")
		if _, swapped := column.Marker(); swapped {
			column, value = value, column
		}
		name, rest := column.CutName()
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
	list, _, _ := s.Conflict[2:].Group()
	target, _ = list.Idents()
	return target, true
}
