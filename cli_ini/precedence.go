package cli_ini

import (
	"fmt"
	"maps"
	"slices"
)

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
