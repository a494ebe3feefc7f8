package cli_ini

import (
	"errors"
	"fmt"
	"math"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"strings"
)

// The names of the settings. They match in any case.
const (
	NameUseMemoryTable      = "dbs/db6/dbsl_use_memtab_for_atomic_modify"
	NameUseIgnoreDuplicates = "dbs/db6/dbsl_use_insert_ignore_duplicates"
	NameLOBFileThreshold    = "LOBFileThreshold"
	NameTempDir             = "TempDir"
	NameParallelThreshold   = "dbsl/parallel_threshold"
	NameMaxDegree           = "dbsl/max_degree"
	NameMemoryTableFunction = "dbsl/memory_table_function"

	// NameTableDegreePrefix is followed by a table's name, with or without its schema.
	NameTableDegreePrefix = "dbsl/table_degree/"

	// NameProfile gives the path of an SAP instance profile, as an option or in a connection string.
	NameProfile = "profile"
)

// Settings are the values that steer array statements.
type Settings struct {
	UseMemoryTable      bool   // false: every array statement runs row by row
	UseIgnoreDuplicates bool   // false: those with ACCEPTING DUPLICATE KEYS do
	LOBFileThreshold    int64  // encoded bytes kept in memory before spilling
	TempDir             string // where the spill file goes
	ParallelThreshold   int    // an insert of more rows than this may run in parallel
	MaxDegree           int    // upper bound on the degree of parallelism
	MemoryTableFunction string // a plain [schema.]name, safe to put into SQL

	tableDegrees map[string]int // by lower-case [schema.]table
}

// Defaults returns the settings in force when nothing is configured.
func Defaults() Settings {
	return Settings{
		UseMemoryTable:      true,
		UseIgnoreDuplicates: true,
		LOBFileThreshold:    25 << 20,
		TempDir:             os.TempDir(),
		ParallelThreshold:   10000,
		MaxDegree:           runtime.NumCPU(),
		MemoryTableFunction: "SYSPROC.MEMORY_TABLE",
	}
}

// TableDegree returns the degree of parallelism declared for a table, or 0.
// Names match in any case, and a declaration with the schema beats one without.
func (s *Settings) TableDegree(schema, table string) int {
	if degree, ok := s.tableDegrees[strings.ToLower(schema+"."+table)]; ok {
		return degree
	}
	return s.tableDegrees[strings.ToLower(table)]
}

// A setting ties a name to a field of Settings.
type setting struct {
	name    string
	allowed string
	set     func(s *Settings, text string) (ok bool)
	get     func(s *Settings) string
}

var (
	// A leading quote is one that was never closed, and U+FFFD stands for bytes that were not text.
	plainPath     = regexp.MustCompile(`^[^"'“”‘’„\pC\x{FFFD}][^\pC\x{FFFD}]*$`)
	plainFunction = regexp.MustCompile(`^([A-Za-z_]\w*\.)?[A-Za-z_]\w*$`)
	plainTable    = regexp.MustCompile(`^([^."\pC\x{FFFD}]+\.)?[^."\pC\x{FFFD}]+$`)
)

// fixedSettings lists every setting but the table degrees, in the order of Config.Entries.
var fixedSettings = []setting{
	switchSetting(NameUseMemoryTable, func(s *Settings) *bool { return &s.UseMemoryTable }),
	switchSetting(NameUseIgnoreDuplicates, func(s *Settings) *bool { return &s.UseIgnoreDuplicates }),
	numberSetting(NameLOBFileThreshold, 1, math.MaxInt64, func(s *Settings) *int64 { return &s.LOBFileThreshold }),
	textSetting(NameTempDir, plainPath, "a folder's path in UTF-8, with both quotes or none",
		func(s *Settings) *string { return &s.TempDir }),
	numberSetting(NameParallelThreshold, 0, math.MaxInt, func(s *Settings) *int { return &s.ParallelThreshold }),
	numberSetting(NameMaxDegree, 1, math.MaxInt, func(s *Settings) *int { return &s.MaxDegree }),
	textSetting(NameMemoryTableFunction, plainFunction, "name or schema.name, of letters, digits and underscores",
		func(s *Settings) *string { return &s.MemoryTableFunction }),
}

var switchValues = map[string]bool{"0": false, "false": false, "1": true, "true": true}

func switchSetting(name string, field func(*Settings) *bool) setting {
	return setting{
		name:    name,
		allowed: "0 or 1 (false or true)",
		set: func(s *Settings, text string) (ok bool) {
			*field(s), ok = switchValues[strings.ToLower(text)]
			return ok
		},
		get: func(s *Settings) string {
			if *field(s) {
				return "1"
			}
			return "0"
		},
	}
}

func numberSetting[N int | int64](name string, least, most N, field func(*Settings) *N) setting {
	return setting{
		name:    name,
		allowed: fmt.Sprintf("a whole number from %d up, in digits only", least),
		set: func(s *Settings, text string) bool {
			n, err := strconv.ParseInt(text, 10, 64)
			*field(s) = N(n)
			return err == nil && int64(least) <= n && n <= int64(most)
		},
		get: func(s *Settings) string { return fmt.Sprint(*field(s)) },
	}
}

func textSetting(name string, form *regexp.Regexp, allowed string, field func(*Settings) *string) setting {
	return setting{
		name:    name,
		allowed: allowed,
		set: func(s *Settings, text string) bool {
			*field(s) = text
			return form.MatchString(text)
		},
		get: func(s *Settings) string { return *field(s) },
	}
}

// tableDegreeSetting makes the setting for one lower-case [schema.]table.
func tableDegreeSetting(table string) (setting, error) {
	if !plainTable.MatchString(table) {
		return setting{}, errors.New(NameTableDegreePrefix + " must be followed by table or schema.table, without quotes")
	}
	// A map element has no address, so the number is parsed into a variable first.
	var degree int
	declared := numberSetting(NameTableDegreePrefix+table, 1, math.MaxInt, func(*Settings) *int { return &degree })
	parse := declared.set
	declared.set = func(s *Settings, text string) bool {
		ok := parse(s, text)
		if s.tableDegrees == nil {
			s.tableDegrees = map[string]int{}
		}
		s.tableDegrees[table] = degree
		return ok
	}
	declared.get = func(s *Settings) string { return strconv.Itoa(s.tableDegrees[table]) }
	return declared, nil
}

const (
	ownPrefix        = "dbsl/"
	switchInfix      = "dbsl_use_"
	tableDegreeInfix = "/table_degree/"
)

var (
	notAlphanumeric = regexp.MustCompile(`[^a-z0-9]`)
	notVisibleASCII = regexp.MustCompile(`[^!-~]`)
)

// findSetting returns the setting that name spells, in any case.
func findSetting(name string) (setting, error) {
	if table, ok := strings.CutPrefix(strings.ToLower(name), NameTableDegreePrefix); ok {
		return tableDegreeSetting(table)
	}
	var known []string
	for _, s := range fixedSettings {
		if strings.EqualFold(name, s.name) {
			return s, nil
		}
		known = append(known, s.name)
	}
	if meant := nearestName(name); meant != "" {
		return setting{}, fmt.Errorf("unknown setting %s; did you mean %s?", quoteIfHarmless(name), meant)
	}
	return setting{}, fmt.Errorf("unknown setting %s; allowed: %s and %s<table>",
		quoteIfHarmless(name), strings.Join(known, ", "), NameTableDegreePrefix)
}

// isOurs reports whether name is one of our settings, or looks like a misspelt one.
// That makes a misspelling an error, where the inner driver would ignore it.
func isOurs(name string) bool {
	return isOursInProfile(name) || nearestName(name) != "" || strings.Contains(strings.ToLower(name), switchInfix)
}

// isOursInProfile takes fewer names for misspellings than isOurs, since SAP's parameters
// and an administrator's variables may resemble any name outside dbsl/.
func isOursInProfile(name string) bool {
	visible := notVisibleASCII.ReplaceAllString(strings.ToLower(name), "")
	for _, s := range fixedSettings {
		if strings.EqualFold(visible, s.name) {
			return true
		}
	}
	misspelt := !strings.HasPrefix(name, localPrefix) && strings.HasPrefix(nearestName(name), ownPrefix)
	return misspelt || strings.HasPrefix(visible, ownPrefix) || strings.Contains(visible, tableDegreeInfix)
}

// nearestName returns the setting that name is a likely misspelling of, or "".
func nearestName(name string) string {
	const lettersPerTypo = 6
	typed := lettersOf(name)
	for _, s := range fixedSettings {
		want := lettersOf(s.name)
		if withinEdits(typed, want, len(want)/lettersPerTypo) {
			return s.name
		}
	}
	return ""
}

func lettersOf(name string) string {
	return notAlphanumeric.ReplaceAllString(strings.ToLower(name), "")
}

// withinEdits reports whether the Levenshtein distance of a and b is at most limit.
func withinEdits(a, b string, limit int) bool {
	if max(len(a)-len(b), len(b)-len(a)) > limit {
		return false
	}
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)] <= limit
}
