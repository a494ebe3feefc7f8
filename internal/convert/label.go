package convert

import (
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/fault"
)

// Label is what decides the column of a field. It is comparable.
type Label struct {
	Name string
	// Tagged says that Name was given, in a db tag or a table, and so matches
	// only a column of that name.
	Tagged bool
	// Optional says that the field is a pointer or a sql.Null, so that a zero value was put there on purpose.
	Optional bool
}

// Labels returns the label of each field.
func (in *Input) Labels() []Label {
	labels := make([]Label, len(in.Fields))
	for i := range labels {
		labels[i] = in.Fields[i].Label
	}
	return labels
}

// MatchColumns gives each field a column of its own, as an index into names.
// An error calls the columns' owner by table, as in "table item".
func MatchColumns(fields []Label, names []string, table string) ([]int, error) {
	columns := make([]int, len(fields))
	taken := make([]string, len(names))
	for i, field := range fields {
		column, err := field.Match(names)
		switch {
		case err != nil:
			return nil, err
		case column < 0:
			return nil, fault.New(fault.NoColumn, "field %s has no column in %s", field.Name, table)
		case taken[column] != "":
			return nil, fault.New(fault.DuplicateColumn, "fields %s and %s both match column %s", taken[column], field.Name, names[column])
		}
		columns[i], taken[column] = column, field.Name
	}
	return columns, nil
}

// Match returns the index of the name that the field belongs to, or -1. An
// equal name is best, then one in another case, then, unless the field is
// tagged, one with other underscores. Two equally good names are an error.
func (l Label) Match(names []string) (int, error) {
	if i := slices.Index(names, l.Name); i >= 0 {
		return i, nil
	}
	for _, same := range []func(a, b string) bool{strings.EqualFold, l.sameLetters} {
		matches := func(name string) bool { return same(name, l.Name) }
		if i := slices.IndexFunc(names, matches); i >= 0 {
			if j := slices.IndexFunc(names[i+1:], matches); j >= 0 {
				return -1, fault.New(fault.AmbiguousColumn, "field %s matches both %q and %q; name one in a db tag", l.Name, names[i], names[i+1+j])
			}
			return i, nil
		}
	}
	return -1, nil
}

func (l Label) sameLetters(a, b string) bool {
	return !l.Tagged && strings.EqualFold(strings.ReplaceAll(a, "_", ""), strings.ReplaceAll(b, "_", ""))
}
