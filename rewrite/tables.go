package rewrite

// TableArgument is one TABLE(?) or TABLE(? LIKE t(columns)).
type TableArgument struct {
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

// Tables returns each occurrence of TABLE(?), in order.
func (s *Statement) Tables() (tables []TableArgument) {
	for i := range s.Tokens {
		if table, _, ok := s.Tokens[i:].CutTableArgument(); ok {
			tables = append(tables, table)
		}
	}
	return tables
}
