package input

import (
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/fault"
)

// MatchListed is [MatchColumns] where only the listed columns, as indexes into
// names, are wanted. A field without a column gets -1.
func MatchListed(fields []Label, names []string, listed []int, table string) ([]int, error) {
	columns := make([]int, len(fields))
	taken := make([]string, len(names))
	stray := -1
	for i, field := range fields {
		column, err := field.Match(names)
		switch {
		case err != nil && field.MatchesAny(names, listed):
			return nil, err
		case column < 0 && stray < 0:
			stray = i
		case !slices.Contains(listed, column):
		case taken[column] != "":
			return nil, bothMatch(taken[column], field.Name, names[column])
		default:
			taken[column] = field.Name
		}
		columns[i] = column
	}
	for _, column := range listed {
		// The stray field may be this column's, misspelled.
		if taken[column] == "" && stray >= 0 {
			return nil, fault.New(fault.NoColumn, "no field matches column %s, and field %s has no column in %s", names[column], fields[stray].Name, table)
		}
	}
	return columns, nil
}

// MatchesAny reports whether the field would match one of some names, if that stood alone.
func (l Label) MatchesAny(names []string, some []int) bool {
	return slices.ContainsFunc(some, func(i int) bool {
		found, _ := l.Match(names[i : i+1]) // one name is not ambiguous
		return found == 0
	})
}

func bothMatch(first, second, column string) error {
	return fault.New(fault.DuplicateColumn, "fields %s and %s both match column %s", first, second, column)
}
