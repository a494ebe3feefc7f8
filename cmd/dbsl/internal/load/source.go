package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// A rowReader reads one file of one format.
type rowReader interface {
	// read delivers the rows in order, with a Varchar vector for each field. Visit may
	// exchange the block's content for that of another such block.
	read(ctx context.Context, fields []field, visit func(*vector.Block) error) error
	// eachRow calls visit with the line and the text of each row that read
	// delivers. Where a format has no lines, they are 0 and empty.
	eachRow(ctx context.Context, visit lineVisitor) error
}

// source is one input file.
type source struct {
	rowReader
	layout
	*file
	// rows is the number of rows that the last pass has read.
	rows int
	// endsInLabel says that inference found a word such as Total at the start of the last row.
	endsInLabel bool
}

// layout is what a reader learns on opening a file.
type layout struct {
	fields []field
	// headerLine is 0 where there is no header.
	headerLine int
	// sparse says that a row may omit any column.
	sparse bool
	// expectedRows may be an estimate.
	expectedRows int
	// guess is how a number such as 1.234 is read unless the file says otherwise.
	guess reading
	// localized says that the format is common where 1.234 is over a thousand.
	localized bool
}

// fieldAt returns the index of the field that fills a slot, or -1.
func (l *layout) fieldAt(slot int) int {
	return slices.IndexFunc(l.fields, func(f field) bool { return f.slot == slot })
}

// field is a column of a file.
type field struct {
	// name is empty for a column without a name, which must have no values either.
	name string
	// line is where the name first stands.
	line int
	// declared is the type that a Parquet file gives, in DuckDB's spelling.
	declared string
	// json holds the kinds of value that a JSON Lines file has here.
	json jsonKinds
	// omitted holds the file's rows that lack the key, once they have been read.
	omitted rowsource.Set

	ignored bool
	// slot is the field's place in the memory table, or -1 if it is not loaded.
	slot int
	// column is where it goes; nil while types are being inferred.
	column *backend.Column
	// native says that the column reads DuckDB's own spelling of lists and structs.
	native    bool
	spelling  spelling
	converter *converter
}

type format uint8

const (
	formatCSV format = iota + 1
	formatTSV
	formatJSONLines
	formatParquet
)

// formats holds the values of --format, which are also file extensions.
var formats = map[string]format{
	"csv": formatCSV, "tsv": formatTSV, "tab": formatTSV,
	"jsonl": formatJSONLines, "ndjson": formatJSONLines, "json": formatJSONLines,
	"parquet": formatParquet,
}

// splitName returns a file's name without folder and extensions, and the extension that tells its format.
func splitName(path string) (stem, extension string) {
	stem = filepath.Base(path)
	if strings.EqualFold(filepath.Ext(stem), ".gz") {
		stem = stem[:len(stem)-len(".gz")]
	}
	extension = filepath.Ext(stem)
	return strings.TrimSuffix(stem, extension), strings.ToLower(strings.TrimPrefix(extension, "."))
}

func formatOf(f *file, s *settings) format {
	_, extension := splitName(f.name)
	start, named := f.start(), formats[cmp.Or(s.Format, extension)]
	switch {
	case s.Format == "" && isParquet(start):
		return formatParquet
	case named != 0:
		return named
	case f.opensWithBrace():
		return formatJSONLines
	}
	return formatCSV
}

// open adds a file. Where the table exists, its columns help to find the header.
func (in *inputs) open(ctx context.Context, path string, table *backend.Shape) error {
	f, err := openFile(ctx, path, in.settings)
	if err != nil {
		return err
	}
	src := &source{file: f}
	in.sources = append(in.sources, src)
	switch format := formatOf(f, in.settings); {
	case strings.HasPrefix(f.start(), zipMagic):
		err = f.fault(0, "", errors.New("this is a zip archive or a spreadsheet: unpack it, or save it as CSV"))
	case format == formatParquet:
		src.rowReader, src.layout, err = in.openParquet(ctx, f)
	case format == formatJSONLines:
		src.rowReader, src.layout, err = openJSONLines(ctx, f, in.settings)
	default:
		src.rowReader, src.layout, err = openCSV(ctx, f, format, table, in.settings)
	}
	if err == nil && len(src.fields) > vector.MaxColumns {
		err = f.fault(src.headerLine, "", errManyColumns)
	}
	for i := range src.fields {
		src.fields[i].spelling = newSpelling(&src.fields[i], src.guess, in.settings)
	}
	return err
}

var errManyColumns = fmt.Errorf("the columns are past the limit of %d", vector.MaxColumns)

// rowFault places an error at a row, counted from 0. It reads the file again to find the line.
func (src *source) rowFault(ctx context.Context, row int, column string, err error) error {
	placed, seen := &InputError{File: src.name, Row: row + 1, Column: column, Err: err}, 0
	walkErr := src.eachRow(ctx, func(line int, _ []byte) error {
		seen++
		if seen <= row {
			return nil
		}
		placed.Line = line
		return errStop
	})
	if walkErr != nil {
		return walkErr // an earlier fault, which may have caused this one
	}
	return placed
}
