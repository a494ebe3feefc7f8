package integration

import (
	"fmt"
	"slices"
	"time"

	"github.com/go-dbsl/go-dbsl/cli_ini"
)

// theme is what the tables of a run of random cases have in common. Left to
// chance alone, each of these would meet each statement too seldom.
type theme struct {
	name string
	// types returns the column types to draw from, or none if the back end lacks the theme.
	types func(f *fixture) []columnType
	// sequence adds a column that counts, children a table with a foreign key,
	// and zones a session time zone.
	sequence, children, zones bool
}

var (
	plainTheme = theme{name: "plain", types: (*fixture).columnTypes}
	themes     = []theme{
		plainTheme,
		{name: "named types", types: (*fixture).namedTypes},
		{name: "rounding", types: (*fixture).roundingTypes},
		{name: "sequence", types: (*fixture).sequenceTypes, sequence: true},
		{name: "foreign key", types: (*fixture).simpleTypes, children: true},
		{name: "time zone", types: (*fixture).zonedTypes, zones: true},
	}
)

// simpleTypes leave most statements set-based, which is where order can be lost.
func (f *fixture) simpleTypes() []columnType {
	return slices.DeleteFunc(f.columnTypes(), func(c columnType) bool {
		return !slices.Contains([]string{"INTEGER", "VARCHAR(40)", "DECIMAL(9,2)"}, c.sql)
	})
}

// sequenceTypes has none for Db2, where the contract does not say what a skipped row draws.
func (f *fixture) sequenceTypes() []columnType {
	if f.backend == cli_ini.Db2 {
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
func (f *fixture) roundingTypes() []columnType {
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
	types := []columnType{
		{sql: "TIMESTAMP", forms: moments(time.Microsecond)},
		{sql: fmt.Sprintf("DECIMAL(%d,2)", f.types.decimalDigits), forms: numerals("1234567890123456789012")},
	}
	if !f.roundsTimestamps {
		types = append(types,
			columnType{sql: "TIMESTAMP(3)", forms: moments(time.Millisecond)},
			columnType{sql: "TIMESTAMP(0)", forms: moments(time.Second)})
	}
	switch f.backend {
	case cli_ini.DuckDB:
		return append(types,
			columnType{sql: "TIMESTAMP_MS", forms: moments(time.Millisecond)},
			columnType{sql: "TIMESTAMP_S", forms: moments(time.Second)},
			columnType{sql: "TIMESTAMP_NS", forms: moments(time.Microsecond)})
	case cli_ini.Postgres:
		return append(types,
			columnType{sql: "TIMESTAMPTZ(3)", forms: moments(time.Millisecond)},
			columnType{sql: "TIME(0)", forms: clocks},
			columnType{sql: "NUMERIC(50,2)", forms: numerals("123456789012345678901234567890123456789012")},
			columnType{sql: "NUMERIC", forms: numerals("1")})
	}
	return types
}

var sessionZones = []string{"Europe/Berlin", "America/St_Johns", "Pacific/Kiritimati", "UTC"}

// zonedTypes have values near the hours that Berlin's clocks skip and repeat.
func (f *fixture) zonedTypes() []columnType {
	if f.types.timestampTZ == "" {
		return nil
	}
	spring := around(time.Date(2024, 3, 31, 1, 0, 0, 0, time.UTC), 30*time.Minute)
	autumn := around(time.Date(2024, 10, 27, 1, 0, 0, 0, time.UTC), 30*time.Minute)
	elsewhere := func(n int) any { return autumn(n).(time.Time).In(zones[n%len(zones)]) }
	moments := []form{
		autumn, spring, elsewhere,
		asText(spring, wallClock), asText(autumn, wallClock), asText(elsewhere, time.RFC3339),
	}
	day := around(time.Date(2024, 10, 27, 0, 0, 0, 0, time.UTC), 24*time.Hour)
	return []columnType{
		{sql: f.types.timestampTZ, forms: moments},
		{sql: "TIMESTAMP", forms: moments},
		{sql: "DATE", forms: []form{day, elsewhere, asText(day, time.DateOnly)}},
	}
}

// setZone changes the time zone of both pools, which must have one connection each.
func (f *fixture) setZone(zone string) {
	f.t.Helper()
	statement := "SET TIME ZONE '" + zone + "'"
	f.setup(statement)
	must(f.t, f.exec(statement).err)
}
