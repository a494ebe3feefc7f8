package harness

import (
	"fmt"
	"slices"
	"time"

	"github.com/go-dbsl/go-dbsl/cli_ini"
)

// Theme is what the tables of a run of random cases have in common. Left to
// chance alone, each of these would meet each statement too seldom.
type Theme struct {
	Name string
	// Types returns the column types to draw from, or none if the back end lacks the theme.
	Types func(f *Fixture) []ColumnType
	// sequence adds a column that counts, children a table with a foreign key,
	// and zones a session time zone.
	sequence, children, zones bool
}

// The themes of the random tests.
var (
	PlainTheme = Theme{Name: "plain", Types: (*Fixture).ColumnTypes}
	Themes     = []Theme{
		PlainTheme,
		{Name: "named types", Types: (*Fixture).namedTypes},
		{Name: "rounding", Types: (*Fixture).roundingTypes},
		{Name: "sequence", Types: (*Fixture).sequenceTypes, sequence: true},
		{Name: "foreign key", Types: (*Fixture).simpleTypes, children: true},
		{Name: "time zone", Types: (*Fixture).zonedTypes, zones: true},
	}
)

// simpleTypes leave most statements set-based, which is where order can be lost.
func (f *Fixture) simpleTypes() []ColumnType {
	return slices.DeleteFunc(f.ColumnTypes(), func(c ColumnType) bool {
		return !slices.Contains([]string{"INTEGER", "VARCHAR(40)", "DECIMAL(9,2)"}, c.sql)
	})
}

// sequenceTypes has none for Db2, where the contract does not say what a skipped row draws.
func (f *Fixture) sequenceTypes() []ColumnType {
	if f.Backend == cli_ini.Db2 {
		return nil
	}
	return f.simpleTypes()
}

const wallClock = "2006-01-02 15:04:05.999999"

// asText spells the times of a form.
func asText(times form, layout string) form {
	return func(n int) any { return times(n).(time.Time).Format(layout) }
}

// around gives times at both sides of a moment.
func around(moment time.Time, step time.Duration) form {
	return func(n int) any { return moment.Add(time.Duration(signed(n)) * step) }
}

// roundingTypes store fewer digits than their values have, so that different values become one key.
func (f *Fixture) roundingTypes() []ColumnType {
	// Servers count from one of these, and may round the times before it the other way.
	unix, millennium := time.Unix(0, 0).UTC(), time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)
	noon := millennium.Add(12 * time.Hour)
	moments := func(unit time.Duration) []form {
		return []form{
			around(noon, time.Second),
			around(unix, unit/4),
			around(millennium, unit/4),
			around(noon.Add(123456789), unit/3),
			around(noon.Add(unit/2), 300*time.Nanosecond),
			inSomeZone(unit / 2),
			asText(around(noon, unit/4), wallClock),
		}
	}
	clocks := []form{
		asText(around(noon, time.Second), time.TimeOnly),
		asText(around(noon, 250*time.Millisecond), "15:04:05.999"),
		around(noon, 250*time.Millisecond),
	}
	numerals := func(prefix string) []form {
		return []form{
			func(n int) any { return fmt.Sprintf("%s%06d.25", prefix, n) },
			func(n int) any { return fmt.Sprintf("%s.%04d", prefix, n*25) },
			func(n int) any { return fmt.Sprintf("-%s.%03d", prefix, n*5) },
			func(n int) any { return float64(signed(n)*5) / 1000 },
			func(n int) any { return signed(n) },
		}
	}
	types := []ColumnType{
		{sql: "TIMESTAMP", forms: moments(time.Microsecond)},
		{sql: fmt.Sprintf("DECIMAL(%d,2)", f.Types.DecimalDigits), forms: numerals("1234567890123456789012")},
	}
	if !f.roundsTimestamps {
		types = append(types,
			ColumnType{sql: "TIMESTAMP(3)", forms: moments(time.Millisecond)},
			ColumnType{sql: "TIMESTAMP(0)", forms: moments(time.Second)})
	}
	switch f.Backend {
	case cli_ini.DuckDB:
		return append(types,
			ColumnType{sql: "TIMESTAMP_MS", forms: moments(time.Millisecond)},
			ColumnType{sql: "TIMESTAMP_S", forms: moments(time.Second)},
			ColumnType{sql: "TIMESTAMP_NS", forms: moments(time.Microsecond)})
	case cli_ini.Postgres:
		return append(types,
			ColumnType{sql: "TIMESTAMPTZ(3)", forms: moments(time.Millisecond)},
			ColumnType{sql: "TIME(0)", forms: clocks},
			ColumnType{sql: "NUMERIC(50,2)", forms: numerals("123456789012345678901234567890123456789012")},
			ColumnType{sql: "NUMERIC", forms: numerals("1")})
	}
	return types
}

var sessionZones = []string{"Europe/Berlin", "America/St_Johns", "Pacific/Kiritimati", "UTC"}

// zonedTypes have values near the hours that Berlin's clocks skip and repeat.
func (f *Fixture) zonedTypes() []ColumnType {
	if f.Types.TimestampTZ == "" {
		return nil
	}
	spring := around(time.Date(2024, 3, 31, 1, 0, 0, 0, time.UTC), 30*time.Minute)
	autumn := around(time.Date(2024, 10, 27, 1, 0, 0, 0, time.UTC), 30*time.Minute)
	elsewhere := func(n int) any { return autumn(n).(time.Time).In(Zones[n%len(Zones)]) }
	moments := []form{
		autumn, spring, elsewhere,
		asText(spring, wallClock), asText(autumn, wallClock), asText(elsewhere, time.RFC3339),
	}
	day := around(time.Date(2024, 10, 27, 0, 0, 0, 0, time.UTC), 24*time.Hour)
	return []ColumnType{
		{sql: f.Types.TimestampTZ, forms: moments},
		{sql: "TIMESTAMP", forms: moments},
		{sql: "DATE", forms: []form{day, elsewhere, asText(day, time.DateOnly)}},
	}
}

// setZone changes the time zone of both pools, which must have one connection each.
func (f *Fixture) setZone(zone string) {
	f.T.Helper()
	statement := "SET TIME ZONE '" + zone + "'"
	f.Setup(statement)
	Must(f.T, f.Exec(statement).Err)
}
