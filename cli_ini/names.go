package cli_ini

import (
	"fmt"
	"regexp"
	"strings"
)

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
	for _, s := range fixedSettings {
		if strings.EqualFold(name, s.name) {
			return s, nil
		}
	}
	if meant := nearestName(name); meant != "" {
		return setting{}, fmt.Errorf("unknown setting %s; did you mean %s?", quoteIfHarmless(name), meant)
	}
	var known []string
	for _, s := range fixedSettings {
		known = append(known, s.name)
	}
	return setting{}, fmt.Errorf("unknown setting %s; allowed: %s and %s<table>",
		quoteIfHarmless(name), strings.Join(known, ", "), NameTableDegreePrefix)
}

// isOurs reports whether name is one of our settings or an attempt at one.
// Claiming the attempts makes them errors, where the inner driver would ignore them.
func isOurs(name string) bool {
	return isOursInProfile(name) || nearestName(name) != "" || strings.Contains(strings.ToLower(name), switchInfix)
}

// isOursInProfile claims fewer attempts than isOurs, since SAP's parameters
// and an administrator's variables may resemble any name outside dbsl/.
func isOursInProfile(name string) bool {
	visible := notVisibleASCII.ReplaceAllString(strings.ToLower(name), "")
	for _, s := range fixedSettings {
		if strings.EqualFold(visible, s.name) {
			return true
		}
	}
	return strings.HasPrefix(visible, ownPrefix) || strings.Contains(visible, tableDegreeInfix) ||
		!strings.HasPrefix(name, localPrefix) && strings.HasPrefix(nearestName(name), ownPrefix)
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
