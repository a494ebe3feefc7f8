// Package colname matches the names in a header or a flag with those of columns.
package colname

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/go-dbsl/go-dbsl/internal/input"
)

// Tidy drops the spaces around a name, and makes each run of them inside it one.
func Tidy(name string) string {
	return strings.Join(strings.FieldsFunc(name, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || r == '\ufeff' || r == '\u200b'
	}), " ")
}

var separatorRemover = strings.NewReplacer(" ", "", "_", "", "-", "")

// Loose returns one text for a name in any case, and with any spaces, underscores and hyphens.
func Loose(name string) string {
	return separatorRemover.Replace(norm.NFC.String(strings.ToLower(Tidy(name))))
}

// Match returns the index of the name that a header means, or -1: the one
// spelt exactly so, or else in any case, or else loosely.
func Match(names []string, header string) (int, error) {
	header = Tidy(header)
	if header == "" {
		return -1, nil
	}
	found, err := input.Label{Name: header, Tagged: true}.Match(names)
	if found < 0 && err == nil {
		loose := make([]string, len(names))
		for i, name := range names {
			loose[i] = Loose(name)
		}
		// Two equal loose names must be refused. Label.Match would take the first exact match, so the underscore makes it inexact.
		found, err = input.Label{Name: "_" + Loose(header)}.Match(loose)
	}
	if err != nil {
		return -1, fmt.Errorf("the name could mean more than one of %s: spell it as that one is", List(names))
	}
	return found, nil
}

// List joins names for a message.
func List(names []string) string {
	const most = 40
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

var plain = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*$`)

// IsPlain reports whether SQL takes a name without quotes, unless it is a keyword.
func IsPlain(name string) bool { return plain.MatchString(name) }

// KeyColumns returns the index among names of each that --key gives.
func KeyColumns(names, key []string) (columns []int, err error) {
	for _, name := range key {
		found, err := Match(names, name)
		if err != nil || found < 0 || slices.Contains(columns, found) {
			return nil, fmt.Errorf("--key names %q, but takes each of these at most once: %s", name, List(names))
		}
		columns = append(columns, found)
	}
	return columns, nil
}
