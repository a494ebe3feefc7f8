package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/delimited"
	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/filereader"
	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/infile"
	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/spelling"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// Format is a kind of file.
type Format uint8

const (
	formatCSV Format = iota + 1
	formatTSV
	formatJSON
	formatParquet
)

// Formats holds the values of --format, which are also file extensions.
var Formats = map[string]Format{
	"csv": formatCSV, "tsv": formatTSV, "tab": formatTSV,
	"jsonl": formatJSON, "ndjson": formatJSON, "json": formatJSON, "parquet": formatParquet,
}

// Options say how sources are read. Format, Mark and Order are 0 where the file has to tell.
type Options struct {
	infile.Options
	Format      Format
	Delimited   delimited.Options
	Mark, Order spelling.Reading
	Ignore      []string
	// Tolerant has a bad record refused, where it would end the reading.
	Tolerant bool
	// Whole refuses a file that may have been cut short.
	Whole bool
	// MayDiffer lets a file lack a column that another has.
	MayDiffer bool
	// Table and Dialect are the target's.
	Table   string
	Dialect sqltext.Dialect
	// AskDuckDB runs a query of text there. It is nil unless that is DuckDB.
	AskDuckDB func(ctx context.Context, query string, args ...any) ([][]string, error)
}

// Set is the sources of one load. Fields of several sources that fill one column share a position.
type Set struct {
	Options
	Sources []*Source
	// Query is set in a copy, whose one source it is.
	Query *Query

	engine *filereader.Reader
	// unusedIgnores holds the names in Ignore that no source has.
	unusedIgnores []string
	// unusedFolders holds the names that folders have and the table lacks.
	unusedFolders []string
}

var errManyColumns = fmt.Errorf("the columns are past the limit of %d", vector.MaxColumns)

// Open adds a file.
func (s *Set) Open(ctx context.Context, path string) error {
	file, err := infile.Open(ctx, path, s.Options.Options)
	src := &Source{File: file, guess: spelling.DecimalPoint, tolerant: s.Tolerant, whole: s.Whole}
	s.Sources = append(s.Sources, src)
	if err != nil {
		return err
	}
	switch named, opening := cmp.Or(s.Format, Formats[file.Extension]), file.Opening(); {
	case named == formatParquet, file.IsParquet():
		err = s.openParquet(ctx, src)
	case named == formatJSON, named == 0 && (strings.HasPrefix(opening, "{") || opening == "[{"):
		err = openJSON(ctx, src, opening)
	default:
		options := s.Delimited
		options.Tabs = named == formatTSV
		err = openCSV(src, options)
	}
	if errors.Is(err, errNoElements) { // it has no fields to match either
		src.Close()
		s.Sources = s.Sources[:len(s.Sources)-1]
		return nil
	}
	src.folders = folderFields(path, s.Delimited.Null)
	src.Fields = append(src.Fields, src.folders...)
	if err == nil && len(src.Fields) > vector.MaxColumns {
		return src.Fault(src.HeaderLine, "", errManyColumns)
	}
	return err
}

// Close frees all that the sources hold.
func (s *Set) Close() {
	for _, src := range s.Sources {
		src.Close()
	}
	if s.Query != nil {
		s.Query.close()
	}
	if s.engine != nil {
		s.engine.Close()
	}
}

// Notes tells what was left out of the sources, or assumed about them.
func (s *Set) Notes() (notes []string) {
	for _, name := range s.unusedIgnores {
		notes = append(notes, fmt.Sprintf("--ignore names %q, which no file has", name))
	}
	for _, src := range s.Sources {
		notes = append(notes, src.Notes...)
	}
	for _, name := range s.unusedFolders {
		notes = append(notes, fmt.Sprintf("the folders %s=… were not loaded, as table %s has no such column", name, s.Table))
	}
	return notes
}

// Pass reads every source once. Visit must take its steps in turn, as [Part.InTurn] says.
func (s *Set) Pass(ctx context.Context, step string, visit func(src *Source, p *Part) error) error {
	var done, total int64
	for _, src := range s.Sources {
		total += src.Size
	}
	rows := 0
	for _, src := range s.Sources {
		src.First = rows
		err := src.Scan(ctx, func(p *Part) error {
			if err := src.checkUnnamed(p); err != nil {
				return err
			}
			if err := s.checkTwins(src, p); err != nil {
				return err
			}
			src.addFolders(p)
			if err := visit(src, p); err != nil {
				return err
			}
			return p.InTurn(func() error { s.Progress(step, done+p.end, total); return nil })
		})
		if err != nil {
			return err
		}
		done += src.Size
		rows += src.Rows
	}
	return nil
}

// WithAllFields runs work, which must make a pass. That fails at a field which the start of its source does not show.
// Only then are the sources surveyed, and work runs again.
func (s *Set) WithAllFields(ctx context.Context, work func() error) error {
	err := work()
	mayLack := slices.ContainsFunc(s.Sources, func(src *Source) bool { return src.survey != nil })
	if !mayLack || !errors.As(err, new(*infile.Error)) && !errors.As(err, new(infile.OptionError)) {
		return err
	}
	for _, src := range s.Sources {
		for i := range src.Fields {
			src.Fields[i].Spelling.Forget() // what the broken pass has left
		}
	}
	if err := s.FindAllFields(ctx); err != nil {
		return err
	}
	return work()
}

// FindAllFields adds the fields that the start of a source does not show.
func (s *Set) FindAllFields(ctx context.Context) error {
	for _, src := range s.Sources {
		if src.survey == nil {
			continue
		}
		s.Progress("checking "+src.Name, 0, 0)
		if err := src.survey(ctx); err != nil {
			return err
		}
		src.survey = nil
	}
	return nil
}

// Settle ends a pass, and reports whether it has read some ambiguous value wrongly.
func (s *Set) Settle(ctx context.Context) (again bool, err error) {
	for _, src := range s.Sources {
		file := spelling.File{Localized: src.localized}
		file.Note = func(field int, note string) { src.Note("in column %s, %s", src.Fields[field].Name, note) }
		for i := range src.Fields {
			file.Fields = append(file.Fields, &src.Fields[i].Spelling)
		}
		misread, doubt := file.Settle()
		if doubt != nil {
			f := &src.Fields[doubt.Field]
			if f.Column == nil {
				doubt.Err = fmt.Errorf("%w (or --type, to keep it as text)", doubt.Err)
			}
			return false, src.RowFault(ctx, doubt.Row, f.Name, doubt.Err)
		}
		again = again || misread
	}
	return again, nil
}
