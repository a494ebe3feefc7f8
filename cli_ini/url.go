package cli_ini

import (
	"net/url"
	"regexp"
	"strings"
)

var (
	// net/url is not used: it refuses host lists that libpq takes, and its errors quote the password.
	postgresURL = regexp.MustCompile(`(?s)^\w+://(?:([^/?#]*)@)?([^/?#]*)([^?]*)`)
	hostAndPort = regexp.MustCompile(`^(\[[^\]]*\]|[^:\[\]]*)(:\d*)?$`)

	// An "@" in a parameter's name ends a password that began before the "?".
	atSignInName = regexp.MustCompile(`[?&][^=&]*@`)

	errMalformedURL = inConnectionString.errorf("malformed URL; allowed: postgres://USER:PASSWORD@HOST:PORT/DATABASE?NAME=VALUE, " +
		"with any of @ / ? # %% inside a part percent-encoded")
)

func parseDuckDB(path string) (*connectionString, error) {
	c := &connectionString{backend: DuckDB}
	return c, c.splitQuery(path)
}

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
