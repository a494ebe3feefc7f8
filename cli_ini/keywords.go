package cli_ini

import (
	"regexp"
	"strings"
)

var (
	// keywordPart matches up to the next ";" outside braces. Inside them "}}" is one brace.
	keywordPart = regexp.MustCompile(`^(?:[^=;]*=\s*\{(?:[^}]|\}\})*\})?[^;]*`)

	// A lone pair could as well be libpq's or a path, so it must be one that means something to Db2.
	keywordStart = regexp.MustCompile(`(?is)^[\s;]*(?:[a-z][\w /.$#-]*=.*;|(?:dsn|filedsn|dbalias|database|hostname)\s*=)`)
	libpqStart   = regexp.MustCompile(`^\s*[a-z_]+\s*=[^;{]*\s[a-z_]+\s*=`)
)

// parseKeywords reads an ODBC string of the form key=value;key={value}.
func parseKeywords(dsn string) (*connectionString, error) {
	parts := splitKeywords(dsn)
	if firstName, _, _ := strings.Cut(parts[0], "="); !keywordStart.MatchString(dsn) ||
		libpqStart.MatchString(dsn) && !isOurs(firstName) {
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
