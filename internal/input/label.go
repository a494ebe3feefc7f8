package input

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
	// Default says that a zero value, or nil, stands for the column's default.
	Default bool
	// InsertOnly says that the field is stored in a new row, and is neither set nor compared in a stored one.
	InsertOnly bool
	// Stamp says that the field is the time of the write, as GORM's UpdatedAt. It is set in a row
	// that changes, but does not make a row count as changed.
	Stamp bool
	// Presence, if not 0, is a further column of a table, which is NULL in the rows where the field is absent.
	Presence int
}

// Labels returns the label of each field.
func (in *Input) Labels() []Label { return LabelsOf(in.Fields) }

// LabelsOf returns the label of each field.
func LabelsOf(fields []Field) []Label {
	labels := make([]Label, len(fields))
	for i := range labels {
		labels[i] = fields[i].Label
	}
	return labels
}

// NamedLabels returns a label for each name.
func NamedLabels(names []string) []Label {
	labels := make([]Label, len(names))
	for i, name := range names {
		labels[i].Name = name
	}
	return labels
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

// MatchesAny reports whether the field matches any of the names at some indexes. It ignores better matches among the others.
func (l Label) MatchesAny(names []string, some []int) bool {
	return slices.ContainsFunc(some, func(i int) bool {
		found, _ := l.Match(names[i : i+1]) // one name is not ambiguous
		return found == 0
	})
}

// MatchColumns gives each field a column of its own, as an index into names.
// An error calls the columns' owner by table, as in "table item".
func MatchColumns(fields []Label, names []string, table string) ([]int, error) {
	columns, err := matchFields(fields, names, nil)
	if stray := slices.Index(columns, -1); stray >= 0 {
		return nil, fault.New(fault.NoColumn, "field %s has no column in %s", fields[stray].Name, table)
	}
	return columns, err
}

// MatchListed is [MatchColumns] where only the listed columns, as indexes into
// names, are wanted. A field without a column gets -1.
func MatchListed(fields []Label, names []string, listed []int, table string) ([]int, error) {
	columns, err := matchFields(fields, names, listed)
	stray := slices.Index(columns, -1)
	for _, column := range listed {
		// The stray field may be this column's, misspelled.
		if stray >= 0 && !slices.Contains(columns, column) {
			return nil, fault.New(fault.NoColumn, "no field matches column %s, and field %s has no column in %s", names[column], fields[stray].Name, table)
		}
	}
	return columns, err
}

// matchFields returns each field's column, or -1. It minds a clash only in the listed columns, or in all if those are nil.
func matchFields(fields []Label, names []string, listed []int) ([]int, error) {
	columns := make([]int, len(fields))
	for i, field := range fields {
		column, err := field.Match(names)
		if err != nil && (listed == nil || field.MatchesAny(names, listed)) {
			return nil, err
		}
		isWanted := column >= 0 && (listed == nil || slices.Contains(listed, column))
		if first := slices.Index(columns[:i], column); first >= 0 && isWanted {
			return nil, fault.New(fault.DuplicateColumn, "fields %s and %s both match column %s", fields[first].Name, field.Name, names[column])
		}
		columns[i] = column
	}
	return columns, nil
}
