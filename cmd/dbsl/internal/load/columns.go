package load

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// tidyName drops the spaces around a name, and makes each run of them inside it one.
func tidyName(name string) string {
	return strings.Join(strings.FieldsFunc(name, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || r == '\ufeff' || r == '\u200b'
	}), " ")
}

var separatorRemover = strings.NewReplacer(" ", "", "_", "", "-", "")

func looseName(name string) string {
	return separatorRemover.Replace(norm.NFC.String(strings.ToLower(tidyName(name))))
}

// matchName returns the indexes of the names that a header could mean: those
// spelt exactly so, or else in any case, or else with any spaces, underscores and hyphens.
func matchName(names []string, header string) (found []int) {
	header = tidyName(header)
	if header == "" {
		return nil
	}
	loose := looseName(header)
	for _, same := range []func(string) bool{
		func(name string) bool { return name == header },
		func(name string) bool { return strings.EqualFold(name, header) },
		func(name string) bool { return looseName(name) == loose },
	} {
		for i, name := range names {
			if same(name) {
				found = append(found, i)
			}
		}
		if len(found) > 0 {
			break
		}
	}
	return found
}

func listNames(names []string) string {
	const most = 40
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// ignore leaves out the fields that a name means most closely, and reports whether there are any.
func (src *source) ignore(name string) bool {
	names := make([]string, len(src.fields))
	for i := range names {
		names[i] = src.fields[i].name
	}
	found := matchName(names, name)
	for _, i := range found {
		src.fields[i].ignored = true
	}
	return len(found) > 0
}

func (l *loader) ignoreFields() {
	for _, name := range l.Ignore {
		found := false
		for _, src := range l.sources {
			found = src.ignore(name) || found
		}
		if !found {
			l.notes = append(l.notes, fmt.Sprintf("--ignore names %q, which no file has", name))
		}
	}
}

func (f *field) isLoaded() bool { return f.name != "" && !f.ignored }

// assignSlots matches every file's fields with the names of a table's columns,
// and returns the column of each slot of the memory table.
func (l *loader) assignSlots(names []string) (columns []int, err error) {
	for _, src := range l.sources {
		var taken []int
		for i := range src.fields {
			f := &src.fields[i]
			f.slot = -1
			if !f.isLoaded() {
				continue
			}
			column, err := l.columnOf(f, names, taken)
			if err != nil {
				return nil, &InputError{File: src.name, Line: f.line, Column: fmt.Sprintf("%.100s", f.name), Err: err}
			}
			taken, f.slot = append(taken, column), slices.Index(columns, column)
			if f.slot < 0 {
				f.slot, columns = len(columns), append(columns, column)
			}
		}
	}
	for _, src := range l.sources {
		if len(columns) == 0 {
			return nil, &InputError{File: src.name, Line: src.headerLine, Err: errors.New("no column is left to load")}
		}
		for slot, column := range columns {
			if !src.sparse && src.fieldAt(slot) < 0 {
				return nil, &InputError{
					File: src.name, Line: src.headerLine, Column: names[column],
					Err: errors.New("another file has this column and this one does not: load them one by one, or give --ignore"),
				}
			}
		}
	}
	return columns, nil
}

func (l *loader) columnOf(f *field, names []string, taken []int) (int, error) {
	switch found := matchName(names, f.name); {
	case len(found) == 0:
		return 0, fmt.Errorf("table %s has no such column, only %s; --ignore leaves a column out, and --columns names those of a file without a header",
			l.name, listNames(names))
	case len(found) > 1:
		return 0, fmt.Errorf("the name could mean column %s or %s: spell it as the table does", names[found[0]], names[found[1]])
	case slices.Contains(taken, found[0]):
		return 0, fmt.Errorf("the file names column %s twice; --columns with --header-line renames its columns", names[found[0]])
	default:
		return found[0], nil
	}
}

// eachField calls visit with every field that is loaded.
func (l *loader) eachField(visit func(*field)) {
	for _, src := range l.sources {
		for i := range src.fields {
			if src.fields[i].slot >= 0 {
				visit(&src.fields[i])
			}
		}
	}
}
