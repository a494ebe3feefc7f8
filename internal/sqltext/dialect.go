// Package sqltext reads and writes the text of SQL. [Dialect.Parse] turns it into a [Statement], and
// [Dialect.Lex] into tokens alone. The driver's own SQL is put together with a [Slot] for each argument.
package sqltext

import (
	"strconv"
	"strings"
)

// Dialect is the way one back end spells SQL.
type Dialect uint8

// The dialects of the three back ends.
const (
	DuckDB Dialect = iota + 1
	Postgres
	Db2
)

// String returns the back end's name in lower case.
func (d Dialect) String() string {
	if d < DuckDB || d > Db2 {
		return "dialect " + strconv.Itoa(int(d))
	}
	return [...]string{DuckDB: "duckdb", Postgres: "postgres", Db2: "db2"}[d]
}

func foldASCII(s string) string {
	return strings.Map(func(r rune) rune {
		if r >= 'A' && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, s)
}

// Fold returns the name that the server reads an unquoted name as.
func (d Dialect) Fold(name string) string {
	switch d {
	case Postgres:
		return foldASCII(name)
	case Db2:
		return strings.ToUpper(name)
	}
	return name
}

// Quote returns the parts of a name quoted, and joined by dots.
func Quote(parts ...string) string {
	quoted := make([]string, len(parts))
	for i, part := range parts {
		quoted[i] = `"` + strings.ReplaceAll(part, `"`, `""`) + `"`
	}
	return strings.Join(quoted, ".")
}

// QuoteText returns a string literal.
func QuoteText(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// QuoteList returns the names quoted, and joined by commas.
func QuoteList(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = Quote(name)
	}
	return strings.Join(quoted, ", ")
}
