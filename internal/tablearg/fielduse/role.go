package fielduse

import "github.com/go-dbsl/go-dbsl/internal/sqltext"

// Role is what a statement does with the rows of a TABLE(?), as far as that frees the way in which they are sent.
type Role uint8

// The roles.
const (
	// Listed is any use in which the order of the rows may show.
	Listed Role = iota
	// Joined is an inner join in a query. The server chooses the order of its rows.
	Joined
	// Searched is a plain subquery of IN, ANY or EXISTS. Neither the order of the rows nor their repeats count.
	Searched
)

// afterWhere holds the words that start a further clause of a query.
var afterWhere = sqltext.Keywords("GROUP HAVING WINDOW QUALIFY ORDER LIMIT OFFSET FETCH UNION INTERSECT EXCEPT")

// RoleOf returns the role of one occurrence of TABLE(?).
func RoleOf(s *sqltext.Statement, occurrence int) Role {
	start, end := boundsOf(s, occurrence)
	e := s.Tokens
	_, _, rest := alias(e[end:])
	followsJoin := e.At(start-1).Is("JOIN") && !e.At(start-2).IsAny("LEFT", "RIGHT", "FULL", "OUTER", "CROSS")
	leadsJoin := e.At(start-1).Is("FROM") && (rest.StartsWith("JOIN") || rest.StartsWith("INNER"))
	switch {
	case isSearched(e, start, rest):
		return Searched
	case !s.Writes() && (followsJoin || leadsJoin):
		return Joined
	}
	return Listed
}

// isSearched recognises IN (SELECT columns FROM table [WHERE …]). The table is at start, and rest follows its alias.
func isSearched(e sqltext.Expr, start int, rest sqltext.Expr) bool {
	open := start
	for open >= 0 && !e[open].IsAny("(", ")") {
		open--
	}
	query, _, _ := e[max(open, 0):].Group()
	// NOT EXISTS reads every row in any case.
	asks := e.At(open-1).IsAny("IN", "ANY") || e.At(open-1).Is("EXISTS") && !e.At(open-2).Is("NOT")
	isAlone := e.At(start-1).Is("FROM") && rest.At(0).IsAny(")", "WHERE")
	return asks && isAlone && query.StartsWith("SELECT") && len(query.Clauses(afterWhere)) == 1
}

// boundsOf returns where an occurrence of TABLE(?) stands among the statement's tokens.
func boundsOf(s *sqltext.Statement, occurrence int) (start, end int) {
	table := s.TableArguments[occurrence].Tokens
	for &s.Tokens[start] != &table[0] {
		start++
	}
	return start, start + len(table)
}
