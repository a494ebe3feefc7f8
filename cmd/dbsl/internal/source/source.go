// Package source reads the rows of CSV, JSON and Parquet files, and of a query's result.
//
// A file comes in parts, on every core, with a vector for each field. That holds text unless the field has its column's own type.
package source

import (
	"bytes"
	"context"
	"fmt"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/infile"
	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/spelling"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/value"
)

// Source is one input, and what its reader has learnt about it.
type Source struct {
	*infile.File
	// Fields ends with the folders.
	Fields, folders []Field
	// HeaderLine is 0 where there is no header.
	HeaderLine int
	// First is the number of rows in the sources before it, and Rows that of its own, once a pass has read them all.
	First, Rows int

	// read starts each part of the rows on a pipeline, in order.
	read func(ctx context.Context, pl *pipeline) error
	// survey, if set, adds the fields that the start of the source does not show.
	survey func(ctx context.Context) error
	// sparse says that a row may omit any column.
	sparse bool
	// partial says that it lacks a column which another source has.
	partial bool
	// hasLines says that each row has a line and a text, as in CSV and JSON. numbered says that errors give a row's number.
	hasLines, numbered bool
	// tolerant says that a bad record is refused, and does not end the reading.
	tolerant bool
	// whole says that a last line without a line end is refused, since the file may have been cut short.
	whole bool
	// layout is equal for sources whose rows can stand in one --rejects file.
	// frame returns what that file needs around its rows, such as the header. It is nil for Parquet.
	layout string
	frame  func() (frame, error)
	// withField returns the text of a record with a further field at its start. A nil value is NULL.
	withField func(record []byte, name string, value *string) []byte
	// originals, if set, holds the text of each row of a source that cannot be read again.
	originals *rowsource.Store
	// guess and localized are what the format says about a number such as 1.234; see package spelling.
	guess     spelling.Reading
	localized bool
}

// Field is a column of a source.
type Field struct {
	// Name is empty for a column without a name, which must have no values either.
	Name string
	// Line is where the name first stands.
	Line int
	// Declared is the type that a Parquet file gives, in DuckDB's spelling.
	Declared string
	// JSON holds the kinds of value that a JSON file has here.
	JSON     JSONKinds
	Spelling spelling.Spelling

	// Position is that of its column among those that are loaded, and so in the memory table, or -1.
	Position int
	// Column is where it goes; nil while types are being inferred.
	Column *backend.Column
	// NeedsText says that its column gets a value, such as infinity, that no vector of the column's type holds.
	NeedsText bool

	ignored, holdsRowNumbers bool
	// digits is the greatest precision of a decimal in a Parquet column.
	digits int
	// folder is set if the value comes from a folder's name. twin is set if it comes from the file, and a folder gives the column too.
	folder, twin *folder
}

// IsLoaded reports whether the field has a name that is not ignored.
func (f *Field) IsLoaded() bool { return f.Name != "" && !f.ignored }

// FieldAt returns the index of the field that is loaded at a position, or -1.
func (src *Source) FieldAt(position int) int {
	for i := range src.Fields { // which are not copied, since another part may be changing a spelling
		if src.Fields[i].Position == position {
			return i
		}
	}
	return -1
}

// EachField calls visit with each of a part's loaded fields and its index, in turn.
func (src *Source) EachField(p *Part, visit func(f *Field, i int)) (err error) {
	for i := 0; i < len(src.Fields) && err == nil; i++ {
		if f := &src.Fields[i]; f.Position >= 0 {
			err = p.InTurn(func() error { visit(f, i); return nil })
		}
	}
	return err
}

// checkUnnamed refuses values in a column without a name, which would be lost.
func (src *Source) checkUnnamed(p *Part) error {
	for i := range src.OwnFields() {
		f, v := &src.Fields[i], &p.Vectors[i]
		for row := 0; f.Name == "" && len(v.Data) > 0 && row < v.Rows; row++ {
			text := bytes.TrimSpace(v.Bytes(row))
			if len(text) == 0 || f.holdsRowNumbers && value.IsDigits(string(text)) {
				continue
			}
			err := fmt.Errorf("%.50q stands in a column without a name: name each field with --header-line %d and --columns", text, max(src.HeaderLine, 1))
			if !src.tolerant {
				return p.Record(row).Fault(fmt.Sprint(i+1), err)
			}
			p.Refused = append(p.Refused, Refusal{Row: row, Column: fmt.Sprint(i + 1), Err: err, HidesKey: true})
		}
	}
	return nil
}
