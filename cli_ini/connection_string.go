package cli_ini

import (
	"errors"
	"net/url"
	"regexp"
	"strings"
)

// The string itself is left out, since nobody can tell where its password is.
var errUnrecognised = errors.New("unrecognised connection string; accepted forms: " +
	"duckdb:PATH (duckdb: alone for a throwaway database), " +
	"postgres://USER@HOST/DATABASE, postgresql://… or host=… user=… dbname=…, " +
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
		c := &connectionString{backend: DuckDB}
		return c, c.splitQuery(path)
	}
	if strings.HasPrefix(dsn, "postgres://") || strings.HasPrefix(dsn, "postgresql://") {
		return parsePostgres(dsn)
	}
	if isLibpq(dsn) {
		return parseLibpq(dsn)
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

var (
	// net/url is not used: it refuses host lists that libpq takes, and its errors quote the password.
	postgresURL = regexp.MustCompile(`(?s)^\w+://(?:([^/?#]*)@)?([^/?#]*)([^?]*)`)
	hostAndPort = regexp.MustCompile(`^(\[[^\]]*\]|[^:\[\]]*)(:\d*)?$`)

	// An "@" in a parameter's name ends a password that began before the "?".
	atSignInName = regexp.MustCompile(`[?&][^=&]*@`)

	errMalformedURL = inConnectionString.errorf("malformed URL; allowed: postgres://USER:PASSWORD@HOST:PORT/DATABASE?NAME=VALUE, " +
		"with any of @ / ? # %% inside a part percent-encoded")
)

func parsePostgres(dsn string) (*connectionString, error) {
	parts := postgresURL.FindStringSubmatch(dsn)
	userInfo, hosts, path, query := parts[1], parts[2], parts[3], dsn[len(parts[0]):]
	_, written, _ := strings.Cut(userInfo, ":")
	password, err := url.PathUnescape(written)
	// An unescaped delimiter spreads a password over parts that the inner driver's errors would show.
	if err != nil || strings.Contains(path, "@") || atSignInName.MatchString(query) {
		return nil, errMalformedURL
	}
	for host := range strings.SplitSeq(hosts, ",") {
		if !hostAndPort.MatchString(host) {
			return nil, errMalformedURL
		}
	}
	c := &connectionString{backend: Postgres, passwords: []string{written, password}}
	return c, c.splitQuery(dsn)
}

// splitQuery takes our parameters out of address and keeps the rest as written.
func (c *connectionString) splitQuery(address string) error {
	base, query, _ := strings.Cut(address, "?")
	var kept []string
	for parameter := range strings.SplitSeq(query, "&") {
		writtenName, writtenValue, _ := strings.Cut(parameter, "=")
		name, _ := unescapeQuery(writtenName)
		value, wellFormed := unescapeQuery(writtenValue)
		if !isOursInConnectionString(name) {
			if passwordName.MatchString(name) {
				// Drivers differ on whether "+" is a space.
				withPlus, _ := unescapeQuery(strings.ReplaceAll(writtenValue, "+", "%2B"))
				c.passwords = append(c.passwords, writtenValue, value, withPlus)
			}
			kept = append(kept, parameter)
			continue
		}
		if !wellFormed {
			return inConnectionString.errorf("the value of %s has a bad escape; write %% as %%25", quoteIfHarmless(name))
		}
		if err := c.assign(name, value); err != nil {
			return err
		}
	}
	switch {
	case len(c.assignments) == 0:
		c.inner = address
	case len(kept) == 0:
		c.inner = base
	default:
		c.inner = base + "?" + strings.Join(kept, "&")
	}
	return nil
}

// unescapeQuery decodes text, or returns it as written if it is not well formed.
func unescapeQuery(text string) (decoded string, wellFormed bool) {
	decoded, err := url.QueryUnescape(text)
	if err != nil {
		return text, false
	}
	return decoded, true
}

var (
	// keywordPart matches up to the next ";" outside braces. Inside them "}}" is one brace.
	keywordPart = regexp.MustCompile(`^(?:[^=;]*=\s*\{(?:[^}]|\}\})*\})?[^;]*`)

	// A lone pair could as well be a path, so it must be one that means something to Db2.
	keywordStart = regexp.MustCompile(`(?is)^[\s;]*(?:[a-z][\w /.$#-]*=.*;|(?:dsn|filedsn|dbalias|database|hostname)\s*=)`)
	// Pairs with blanks between them lack Db2's separator.
	blankSeparated = regexp.MustCompile(`^\s*[a-z_]+\s*=[^;{]*\s[a-z_]+\s*=`)
)

// parseKeywords reads an ODBC string of the form key=value;key={value}.
func parseKeywords(dsn string) (*connectionString, error) {
	parts := splitKeywords(dsn)
	firstName, _, _ := strings.Cut(parts[0], "=")
	if !keywordStart.MatchString(dsn) || blankSeparated.MatchString(dsn) && !isOurs(firstName) {
		return nil, errUnrecognised
	}
	c := &connectionString{backend: Db2}
	var kept []string
	for i, part := range parts {
		name, written, paired := strings.Cut(part, "=")
		name, written = strings.TrimSpace(name), strings.TrimSpace(written)
		value, closed := unbrace(written)
		// These errors count parts, since a part may be the tail of a password.
		switch {
		case !paired && name != "":
			return nil, inConnectionString.errorf(`part %d is not key=value; put braces around a value that holds ";"`, i+1)
		case !closed:
			return nil, inConnectionString.errorf(`part %d opens a brace and does not close it`, i+1)
		case isOursInConnectionString(name):
			if err := c.assign(name, value); err != nil {
				return nil, err
			}
			continue
		case passwordName.MatchString(name):
			c.passwords = append(c.passwords, written, value)
		case value == written && strayPassword.MatchString(value):
			return nil, inConnectionString.errorf(`part %d holds two keywords; put ";" between them`, i+1)
		case strings.EqualFold(name, "DSN") && c.dataSource == "":
			c.dataSource = value
		}
		kept = append(kept, part)
	}
	c.inner = strings.Join(kept, ";")
	if !strings.Contains(c.inner, "=") {
		return nil, errUnrecognised
	}
	return c, nil
}

// splitKeywords is strings.Split at ";", except inside a braced value.
func splitKeywords(dsn string) []string {
	var parts []string
	for more := true; more; {
		part := keywordPart.FindString(dsn)
		parts = append(parts, part)
		dsn, more = strings.CutPrefix(dsn[len(part):], ";")
	}
	return parts
}

// unbrace removes the braces around a value. A value that goes on after them is literal.
func unbrace(written string) (value string, closed bool) {
	inside, opened := strings.CutPrefix(written, "{")
	if inside, ok := strings.CutSuffix(inside, "}"); opened && ok {
		return strings.ReplaceAll(inside, "}}", "}"), true
	}
	return written, !opened || strings.Contains(written, "}")
}
