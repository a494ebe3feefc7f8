// Package cli_ini turns a connection string into a back end, the string for its
// driver, and settings. It gathers the settings from connector options, the
// connection string, db2cli.ini and SAP profiles, in that order of precedence.
package cli_ini

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
)

// Backend names a kind of database.
type Backend string

// The back ends that a connection string can select.
const (
	DuckDB   Backend = "duckdb"
	Db2      Backend = "db2"
	Postgres Backend = "postgres"
)

// Option is a setting given to a connector. It beats every other source, and
// a later option beats an earlier one of the same name.
type Option struct{ Name, Value string }

// Entry is the value in force for one setting, and where it came from.
type Entry struct{ Name, Value, Source string }

// Config is everything needed to open a database. It prints without passwords.
type Config struct {
	Backend  Backend  // the kind of database that the connection string selects
	DSN      string   `json:"-"` // for that database's own driver: without the settings, but with the password
	Settings Settings // the values in force

	entries   []Entry
	passwords []string
}

// Load reads a connection string, and the files named by it, by the options
// and by the environment variables DB2CLIINIPATH and DBSL_PROFILE.
func Load(dsn string, options ...Option) (*Config, error) {
	conn, err := parseConnectionString(dsn)
	if err != nil {
		return nil, err
	}
	var direct []assignment
	for _, o := range slices.Backward(options) {
		direct = append(direct, assignment{name: o.Name, value: o.Value, origin: origin{source: sourceOption}})
	}
	direct = append(direct, conn.assignments...)

	fromINI, iniPasswords, err := readCLIINI(os.Getenv(envCLIINI), conn.dataSource)
	if err != nil {
		return nil, err
	}
	fromProfiles, err := readProfiles(chooseProfile(direct))
	if err != nil {
		return nil, err
	}
	settings, entries, err := resolve(slices.Concat(slices.DeleteFunc(direct, namesProfile), fromINI, fromProfiles))
	if err != nil {
		return nil, err
	}
	return &Config{
		Backend:   conn.backend,
		DSN:       conn.inner,
		Settings:  settings,
		entries:   entries,
		passwords: slices.Concat(conn.passwords, iniPasswords),
	}, nil
}

// Entries returns one entry per setting as loaded: the fixed ones, then the table degrees by name.
func (c *Config) Entries() []Entry {
	return slices.Clone(c.entries)
}

// Redact masks in text every password known from the connection string or db2cli.ini.
func (c *Config) Redact(text string) string {
	return mask(text, c.passwords)
}

// String describes the configuration without its passwords.
func (c Config) String() string {
	return fmt.Sprintf("{Backend:%s DSN:%s Settings:%+v}", c.Backend, c.Redact(c.DSN), c.Settings)
}

// GoString keeps passwords out of %#v too.
func (c Config) GoString() string {
	return "cli_ini.Config" + c.String()
}

func namesProfile(a assignment) bool {
	return strings.EqualFold(a.name, NameProfile)
}

// chooseProfile returns the strongest mention of a profile. Its value is empty if there is to be none.
func chooseProfile(direct []assignment) assignment {
	if i := slices.IndexFunc(direct, namesProfile); i >= 0 {
		return direct[i]
	}
	return assignment{name: NameProfile, value: os.Getenv(envProfile), origin: origin{source: envProfile}}
}

const (
	sourceOption           = "connector option"
	sourceConnectionString = "connection string"
	sourceDefault          = "default"
)

// An origin is the place where something was written.
type origin struct {
	source string
	line   int // 0 outside files
}

func (o origin) errorf(format string, args ...any) error {
	place := o.source
	if o.line > 0 {
		place = fmt.Sprintf("%s, line %d", place, o.line)
	}
	return fmt.Errorf("%s: %w", place, fmt.Errorf(format, args...))
}

// An assignment is a name and a value as the user wrote them, not yet checked.
type assignment struct {
	origin
	name, value string
	unresolved  error // why a profile's value could not be worked out
}

// resolve applies assignments, given strongest first, to the defaults.
// An overridden value is still checked, so that a mistake shows before it takes effect.
func resolve(assignments []assignment) (Settings, []Entry, error) {
	settings := Defaults()
	winners := map[string]Entry{}
	for _, a := range assignments {
		s, err := findSetting(a.name)
		if err != nil {
			return Settings{}, nil, a.errorf("%w", err)
		}
		target := &settings
		_, overridden := winners[s.name]
		if overridden {
			target = new(Settings)
		}
		switch {
		case a.unresolved != nil && overridden:
			continue
		case a.unresolved != nil:
			return Settings{}, nil, a.errorf("%s: %w", s.name, a.unresolved)
		case !s.set(target, a.value):
			return Settings{}, nil, a.errorf("%s: bad value %s; allowed: %s", s.name, quoteIfHarmless(a.value), s.allowed)
		case !overridden:
			winners[s.name] = Entry{s.name, s.get(&settings), a.source}
		}
	}
	return settings, listEntries(&settings, winners), nil
}

// listEntries orders the winners and adds the defaults. It uses up winners.
func listEntries(settings *Settings, winners map[string]Entry) []Entry {
	var entries []Entry
	for _, s := range fixedSettings {
		entry, ok := winners[s.name]
		if !ok {
			entry = Entry{s.name, s.get(settings), sourceDefault}
		}
		entries = append(entries, entry)
		delete(winners, s.name)
	}
	for _, name := range slices.Sorted(maps.Keys(winners)) {
		entries = append(entries, winners[name])
	}
	return entries
}
