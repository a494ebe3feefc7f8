package load

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/go-dbsl/go-dbsl/internal/convert"
	"github.com/go-dbsl/go-dbsl/rewrite"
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

// matchName returns the index of the name that a header means, or -1: the one
// spelt exactly so, or else in any case, or else with any spaces, underscores and hyphens.
func matchName(names []string, header string) (int, error) {
	header = tidyName(header)
	if header == "" {
		return -1, nil
	}
	found, err := convert.Label{Name: header, Tagged: true}.Match(names)
	if found < 0 && err == nil {
		loose := make([]string, len(names))
		for i, name := range names {
			loose[i] = looseName(name)
		}
		// Match takes the first of two equal names, but refuses two that differ from the label by an underscore.
		found, err = convert.Label{Name: "_" + looseName(header)}.Match(loose)
	}
	if err != nil {
		return -1, fmt.Errorf("the name could mean more than one of %s: spell it as that one is", listNames(names))
	}
	return found, nil
}

// isAmong reports whether a header could mean any of the names.
func isAmong(names []string, header string) bool {
	found, err := matchName(names, header)
	return found >= 0 || err != nil
}

func listNames(names []string) string {
	const most = 40
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// ignoreFields leaves out the fields that --ignore names.
func (in *inputs) ignoreFields() error {
	for _, name := range in.Ignore {
		unused := true
		for _, src := range in.sources {
			names := make([]string, len(src.fields))
			for i := range names {
				names[i] = src.fields[i].name
			}
			found, err := matchName(names, name)
			if err != nil {
				return OptionError{fmt.Errorf("--ignore %q: %w", name, err)}
			}
			for i := range names {
				if found >= 0 && names[i] == names[found] { // a file may repeat a name
					src.fields[i].ignored, unused = true, false
				}
			}
		}
		if unused {
			in.notes = append(in.notes, fmt.Sprintf("--ignore names %q, which no file has", name))
		}
	}
	return nil
}

func (f *field) isLoaded() bool { return f.name != "" && !f.ignored }

// assignSlots matches every file's fields with the names of a table's columns,
// and returns the column of each slot of the memory table.
func (in *inputs) assignSlots(table rewrite.Name, names []string) (columns []int, err error) {
	for _, src := range in.sources {
		var taken []int
		for i := range src.fields {
			f := &src.fields[i]
			f.slot = -1
			if !f.isLoaded() {
				continue
			}
			column, err := columnOf(f, table, names, taken)
			if err != nil {
				return nil, src.fault(f.line, fmt.Sprintf("%.100s", f.name), err)
			}
			taken, f.slot = append(taken, column), slices.Index(columns, column)
			if f.slot < 0 {
				f.slot, columns = len(columns), append(columns, column)
			}
		}
	}
	for _, src := range in.sources {
		if len(columns) == 0 {
			return nil, src.fault(src.headerLine, "", errors.New("no column is left to load"))
		}
		for slot, column := range columns {
			if !src.sparse && src.fieldAt(slot) < 0 {
				return nil, src.fault(src.headerLine, names[column], errors.New(
					"another file has this column and this one does not: load them one by one, or give --ignore"))
			}
		}
	}
	return columns, nil
}

func columnOf(f *field, table rewrite.Name, names []string, taken []int) (int, error) {
	switch found, err := matchName(names, f.name); {
	case err != nil:
		return 0, err
	case found < 0:
		return 0, fmt.Errorf("table %s has no such column, only %s; --ignore leaves a column out, and --columns names those of a file without a header",
			table, listNames(names))
	case slices.Contains(taken, found):
		return 0, fmt.Errorf("the file names column %s twice; --columns with --header-line renames its columns", names[found])
	default:
		return found, nil
	}
}

// loadedFields returns the fields of all files that have a slot.
func (in *inputs) loadedFields() (fields []*field) {
	for _, src := range in.sources {
		for i := range src.fields {
			if src.fields[i].slot >= 0 {
				fields = append(fields, &src.fields[i])
			}
		}
	}
	return fields
}
