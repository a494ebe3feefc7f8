package cli_ini

import (
	"errors"
	"strings"
)

// The string itself is left out, since nobody can tell where its password is.
var errUnrecognised = errors.New("unrecognised connection string; accepted forms: " +
	"duckdb:PATH (duckdb: alone for a throwaway database), " +
	"postgres://USER@HOST/DATABASE or postgresql://…, " +
	"and for Db2 HOSTNAME=…;PORT=…;DATABASE=…;UID=…;PWD=… or DSN=name")

var inConnectionString = origin{source: sourceConnectionString}

// A connectionString is the user's string, taken apart.
type connectionString struct {
	backend     Backend
	inner       string // what the back end's driver gets
	dataSource  string // the value of DSN=, which selects a section of db2cli.ini
	assignments []assignment
	passwords   []string
}

func parseConnectionString(dsn string) (*connectionString, error) {
	if path, ok := strings.CutPrefix(dsn, "duckdb:"); ok {
		return parseDuckDB(path)
	}
	if strings.HasPrefix(dsn, "postgres://") || strings.HasPrefix(dsn, "postgresql://") {
		return parsePostgres(dsn)
	}
	return parseKeywords(dsn)
}

func isOursInConnectionString(name string) bool {
	return strings.EqualFold(name, NameProfile) || isOurs(name)
}

// assign records one of our parameters. It refuses two values for one name,
// because ODBC would take the first and most readers of URLs the last.
func (c *connectionString) assign(name, value string) error {
	if strayPassword.MatchString(value) {
		return inConnectionString.errorf("a separator is missing after the value of %s", quoteIfHarmless(name))
	}
	for _, earlier := range c.assignments {
		if strings.EqualFold(earlier.name, name) && earlier.value != value {
			return inConnectionString.errorf("%s is given twice, with different values", quoteIfHarmless(name))
		}
	}
	c.assignments = append(c.assignments, assignment{origin: inConnectionString, name: name, value: value})
	return nil
}
