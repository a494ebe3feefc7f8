package sqltext

// QueryUpsert is an INSERT of a query's rows that updates a stored row where the key is taken.
type QueryUpsert struct {
	// With is the WITH clause before INSERT, if there is one.
	With  Expr
	Table Name
	// Columns is the column list, and ByName is set for DuckDB's BY NAME.
	Columns []Ident
	ByName  bool
	Query   Expr
	// Key is the list after ON CONFLICT, or nil.
	Key []Ident
}

// QueryUpsert recognises INSERT OR REPLACE and ON CONFLICT … DO UPDATE over a query. It returns nil for anything else.
func (e Expr) QueryUpsert() *QueryUpsert {
	with, insert, _ := e.Cut("INSERT")
	insert, _, _ = insert.Cut("RETURNING")
	insert, conflict, _ := insert.Cut("ON", "CONFLICT")
	or, rest, _ := insert.Cut("INTO")
	if !or.Has("REPLACE") && conflict.Index("DO", "UPDATE") < 0 {
		return nil
	}
	u := &QueryUpsert{With: with}
	u.Table, rest = rest.CutName()
	if rest.StartsWith("AS") {
		_, rest = rest.cutAlias()
	}
	if rest.StartsWith("BY") && len(rest) > 2 {
		u.ByName, rest = rest[1].Is("NAME"), rest[2:]
	}
	list, afterList, _ := rest.Group()
	if columns, isList := list.Idents(); isList {
		u.Columns, rest = columns, afterList
	}
	target, _, hasTarget := conflict.Group()
	key, isList := target.Idents()
	if u.Table == nil || hasTarget && !isList || rest.At(0).IsAny("VALUES", "DEFAULT") {
		return nil
	}
	u.Query, u.Key = rest, key
	return u
}
