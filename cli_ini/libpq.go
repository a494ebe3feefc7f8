package cli_ini

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// libpqPair matches key=value or key='value', with the blanks around it. A backslash escapes in both.
	// Its groups are the key, a value with its quotes, the same without them, and a value that has none.
	libpqPair   = regexp.MustCompile(`(?s)^\s*([^\s=]+)\s*=\s*(?:('((?:[^'\\]|\\.)*)')(?:\s|$)|((?:[^\s'\\]|\\.)(?:[^\s\\]|\\.)*\\?|$))\s*`)
	libpqEscape = regexp.MustCompile(`(?s)\\(.?)`)

	// libpqKeys leaves out database and password, which Db2 has too.
	libpqKeys = []string{"host", "hostaddr", "port", "dbname", "user", "service", "passfile", "sslmode"}
	db2Key    = regexp.MustCompile(`(?i)(^|;)(dsn|filedsn|dbalias|hostname|uid|pwd)=|;database=`)
)

// A pair is one key and value of a libpq string.
type pair struct {
	text                string // all of it, as written
	key, written, value string
	quoted              bool
}

// splitPairs returns the pairs that a string starts with, and the rest, which is not key=value.
func splitPairs(dsn string) (pairs []pair, rest string) {
	for match := libpqPair.FindStringSubmatch(dsn); match != nil; match = libpqPair.FindStringSubmatch(dsn) {
		p := pair{text: match[0], key: match[1], written: match[2] + match[4], quoted: match[2] != ""}
		p.value = libpqEscape.ReplaceAllString(match[3]+match[4], "$1")
		pairs, dsn = append(pairs, p), dsn[len(p.text):]
	}
	return pairs, dsn
}

// isLibpq tells libpq's key=value key=value from Db2's KEY=value;KEY=value. It takes one of libpq's
// own keys, none of Db2's, and no semicolon but in quotes or a password.
func isLibpq(dsn string) bool {
	pairs, _ := splitPairs(dsn)
	meansDb2 := func(p pair) bool {
		bare := p.key + "="
		if !p.quoted {
			bare += p.written
		}
		return db2Key.MatchString(bare) || strings.Contains(bare, ";") && !passwordName.MatchString(p.key)
	}
	return !slices.ContainsFunc(pairs, meansDb2) && slices.ContainsFunc(pairs, func(p pair) bool { return slices.Contains(libpqKeys, p.key) })
}

// parseLibpq takes our settings out of a libpq string and keeps the rest as written.
// Its errors count pairs, since a pair may be the tail of a password.
func parseLibpq(dsn string) (*connectionString, error) {
	pairs, rest := splitPairs(dsn)
	if rest != "" {
		return nil, inConnectionString.errorf(`part %d is not key=value; put single quotes around a value that holds blanks, and write ' as \'`, len(pairs)+1)
	}
	c := &connectionString{backend: Postgres}
	for i, p := range pairs {
		switch {
		case isOursInConnectionString(p.key):
			if err := c.assign(p.key, p.value); err != nil {
				return nil, err
			}
			continue
		case passwordName.MatchString(p.key):
			c.passwords = append(c.passwords, p.written, p.value)
		case !p.quoted && strayPassword.MatchString(p.written):
			return nil, inConnectionString.errorf(`part %d runs into the next; write an empty value as ''`, i+1)
		}
		c.inner += p.text
	}
	return c, nil
}
