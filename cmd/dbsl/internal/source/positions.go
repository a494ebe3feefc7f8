package source

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/colname"
	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/infile"
	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/spelling"
	"github.com/go-dbsl/go-dbsl/internal/backend"
)

// IgnoreFields leaves out the fields that --ignore names.
func (s *Set) IgnoreFields() error {
	s.unusedIgnores = slices.Clone(s.Ignore)
	for _, src := range s.Sources {
		names := make([]string, len(src.Fields))
		for i := range names {
			names[i] = src.Fields[i].Name
		}
		for _, name := range s.Ignore {
			found, err := colname.Match(names, name)
			if err != nil {
				return infile.OptionErrorf("--ignore %q: %w", name, err)
			}
			for i := 0; found >= 0 && i < len(names); i++ {
				src.Fields[i].ignored = src.Fields[i].ignored || names[i] == names[found] // a file may repeat a name
				s.unusedIgnores = slices.DeleteFunc(s.unusedIgnores, func(other string) bool { return other == name })
			}
		}
	}
	return nil
}

// AssignPositions matches every source's fields with the names of a table's columns, and returns the column at each position.
func (s *Set) AssignPositions(names []string) (columns []int, err error) {
	if err := s.IgnoreFields(); err != nil {
		return nil, err
	}
	for _, src := range s.Sources {
		var taken []int
		for i := range src.Fields {
			f := &src.Fields[i]
			f.Position = -1
			if !f.IsLoaded() || f.InFolder() && s.passOver(src, f, names, columns) {
				continue
			}
			column, err := s.columnOf(f, names, taken)
			if err != nil {
				return nil, src.Fault(f.Line, f.Name, err)
			}
			if !slices.Contains(columns, column) {
				columns = append(columns, column)
			}
			taken = append(taken, column)
			f.Position = slices.Index(columns, column)
			f.Spelling = cmp.Or(f.Spelling, s.newSpelling(src, f)) // what inference has settled stays
		}
	}
	for _, src := range s.Sources {
		if err := s.checkLacking(src, names, columns); err != nil {
			return nil, err
		}
	}
	return columns, nil
}

// checkLacking notes whether a source lacks some of the loaded columns, and refuses that unless it may.
func (s *Set) checkLacking(src *Source, names []string, columns []int) error {
	var lacking []string
	for position, column := range columns {
		if !src.sparse && src.FieldAt(position) < 0 {
			lacking = append(lacking, names[column])
		}
	}
	src.partial = len(lacking) > 0
	switch {
	case src.partial && !s.MayDiffer:
		return src.Fault(src.HeaderLine, lacking[0], errors.New(
			"another file has this column and this one does not: give --add-columns or --ignore"+s.orOneByOne()))
	case len(lacking) == len(columns):
		return src.Fault(src.HeaderLine, "", errors.New("no column is left to load"))
	}
	return nil
}

// orOneByOne ends an error's advice, unless a load of each file would delete the rows of the others.
func (s *Set) orOneByOne() string {
	if s.Whole {
		return ""
	}
	return ", or load them one by one"
}

// passOver reports whether a folder's value is not loaded, because it names no column or the file has that column too.
func (s *Set) passOver(src *Source, f *Field, names []string, columns []int) bool {
	column, err := colname.Match(names, f.Name)
	if column < 0 && err == nil && !slices.Contains(s.unusedFolders, f.Name) {
		s.unusedFolders = append(s.unusedFolders, f.Name)
	}
	if column < 0 {
		return err == nil
	}
	position := slices.Index(columns, column)
	for i, own := range src.OwnFields() {
		if position >= 0 && own.Position == position {
			src.Fields[i].twin = f.folder
			return true
		}
	}
	return false
}

// ignoreGeneratedFolders leaves out the folders whose column the table computes itself.
func (s *Set) ignoreGeneratedFolders(table *backend.Shape) {
	names := table.Names()
	for _, src := range s.Sources {
		for i := len(src.OwnFields()); i < len(src.Fields); i++ {
			f := &src.Fields[i]
			column, _ := colname.Match(names, f.Name) // AssignPositions reports an unclear name
			f.ignored = f.ignored || column >= 0 && table.Columns[column].Generated
		}
	}
}

// Bind is AssignPositions for a table that exists, and gives each field its column.
func (s *Set) Bind(table *backend.Shape) (columns []int, err error) {
	s.ignoreGeneratedFolders(table)
	columns, err = s.AssignPositions(table.Names())
	if err != nil {
		return nil, err
	}
	for _, src := range s.Sources {
		for i := range src.Fields {
			f := &src.Fields[i]
			if f.Position < 0 {
				continue
			}
			f.Column = &table.Columns[columns[f.Position]]
			if err := f.checkParquet(); err != nil {
				return nil, src.Fault(0, f.Name, err)
			}
		}
	}
	return columns, nil
}

func (s *Set) columnOf(f *Field, names []string, taken []int) (int, error) {
	found, err := colname.Match(names, f.Name)
	naming, renaming := "--columns names those of a file without a header", "--columns with --header-line renames a file's columns"
	if s.Query != nil {
		naming, renaming = "AS renames one", "AS renames one"
	}
	if err == nil && found < 0 {
		err = fmt.Errorf("table %s has no such column, only %s; --add-columns adds it, --ignore leaves a column out, and %s",
			s.Table, colname.List(names), naming)
	} else if slices.Contains(taken, found) {
		err = fmt.Errorf("the input names column %s twice; %s", names[found], renaming)
	}
	return found, err
}

func (s *Set) newSpelling(src *Source, f *Field) spelling.Spelling {
	if f.InFolder() || f.JSON&jsonNumber != 0 || f.Declared != "" && f.Declared != "VARCHAR" {
		return spelling.New(spelling.DecimalPoint, s.Order, src.guess)
	}
	return spelling.New(s.Mark, s.Order, src.guess)
}

// LoadedFields returns the fields of all sources that have a position.
func (s *Set) LoadedFields() (fields []*Field) {
	for _, src := range s.Sources {
		for i := range src.Fields {
			if src.Fields[i].Position >= 0 {
				fields = append(fields, &src.Fields[i])
			}
		}
	}
	return fields
}

// AreSparse reports whether some row may lack a column.
func (s *Set) AreSparse() bool {
	return slices.ContainsFunc(s.Sources, func(src *Source) bool { return src.sparse || src.partial })
}
