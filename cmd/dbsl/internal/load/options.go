package load

import (
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/cast"
	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/delimited"
	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/infer"
	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/infile"
	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/source"
	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/spelling"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// Options describe one load. Only Files is needed, or else From and Table. A field without a comment is
// the flag of that name in docs/command.md or docs/files.md, which is also what errors call it.
type Options struct {
	Files []string
	Stdin io.Reader
	// From is the database to copy from. Query is a query or a table's name there, and by default Table.
	From  *sql.DB
	Query string

	Table                                             string
	Create, AcceptDuplicates, Modify, KeepIDs, DryRun bool
	AddColumns                                        bool
	Key, Type                                         []string
	OnlyChanged, DeleteMissing, Direct                bool
	DeleteWhere                                       string
	RejectLimit                                       int

	Format, Encoding, Delimiter, Escape, Binary string
	Quotes, NoQuotes                            bool
	HeaderLine                                  int
	Columns, Ignore, Null                       []string

	DecimalSeparator, DateOrder, TimeZone string
	Round                                 bool

	// Spill says where rows and copies of the input are kept.
	Spill rowsource.Options
	// Skipped, if set, gets a line for each skipped row, after the commit.
	Skipped io.Writer
	// Rejects, if set, then gets the rejected rows as a file that loads, and Causes a line for each.
	Rejects, Causes io.Writer
	// MoreRejects, if set, opens the file that stands in for Rejects for each further layout of Files, numbered from 2.
	// The extension is that of the layout's first file.
	MoreRejects func(number int, extension string) (*os.File, error)
	// Progress, if set, is told how far a step is. Total is 0 where it is unknown.
	Progress func(step string, done, total int64)

	// isAttached is set by Attach.
	isAttached bool
}

// settings are Options, checked and parsed.
type settings struct {
	Options
	encoding    encoding.Encoding // nil for UTF-8
	delimiter   byte
	mark, order spelling.Reading
	zone        *time.Location
}

// The values of --escape.
const escapeBackslash, escapeNone = "backslash", "none"

var (
	marks  = map[string]spelling.Reading{".": spelling.DecimalPoint, ",": spelling.DecimalComma}
	orders = map[string]spelling.Reading{"dmy": spelling.DayFirst, "mdy": spelling.MonthFirst, "ymd": spelling.YearFirst}
)

// Check reports a fault in the flags without touching any file.
func (o Options) Check() error {
	_, err := o.parse()
	return err
}

func (o Options) parse() (*settings, error) {
	s := &settings{Options: o, mark: marks[o.DecimalSeparator], order: orders[strings.ToLower(o.DateOrder)]}
	s.Format = strings.ToLower(s.Format)
	if s.Progress == nil {
		s.Progress = func(string, int64, int64) {}
	}
	if s.Delimiter == "tab" || s.Delimiter == `\t` {
		s.delimiter = '\t'
	} else if len(s.Delimiter) == 1 && s.Delimiter[0] < utf8.RuneSelf && !strings.ContainsAny(s.Delimiter, "\"\r\n") {
		s.delimiter = s.Delimiter[0]
	}
	named, encodingErr := htmlindex.Get(s.Encoding)
	if named != unicode.UTF8 { // whose decoder would replace the bytes that must be refused
		s.encoding = named
	}
	if s.TimeZone != "" {
		s.zone, _ = time.LoadLocation(s.TimeZone) // it is nil after an error
	}
	faults := []error{s.checkCombination()}
	expect := func(flag, value, takes string, valid bool) {
		if value != "" && !valid {
			faults = append(faults, fmt.Errorf("--%s is %q; it takes %s", flag, value, takes))
		}
	}
	expect("format", s.Format, "csv, tsv, jsonl, json or parquet", source.Formats[s.Format] != 0)
	expect("delimiter", s.Delimiter, "tab or one ASCII character, but no quote or line end", s.delimiter != 0)
	expect("escape", s.Escape, "none or, with another delimiter, backslash", s.Escape == escapeNone || s.Escape == escapeBackslash && s.delimiter != '\\')
	expect("binary", s.Binary, "escape or raw", s.Binary == cast.BinaryEscape || s.Binary == cast.BinaryRaw)
	expect("encoding", s.Encoding, "names such as windows-1252, utf-16le or shift_jis", encodingErr == nil && named != encoding.Replacement)
	expect("decimal-separator", s.DecimalSeparator, "a point or a comma", s.mark != 0)
	expect("date-order", s.DateOrder, "dmy, mdy or ymd", s.order != 0)
	expect("time-zone", s.TimeZone, "names such as UTC or Europe/Berlin", s.zone != nil)
	for _, option := range s.Type {
		expect("type", option, "one column and its type, as in version=TEXT", infer.IsTypeOption(option))
	}
	if err := errors.Join(faults...); err != nil {
		return nil, infile.OptionErrorf("%w", err)
	}
	return s, nil
}

func (s *settings) checkCombination() error {
	switch {
	case s.Table == "" && len(s.Files) > 0 && s.Files[0] == infile.Standard:
		return errors.New("standard input has no name for the table: give --table")
	case len(s.Type) > 0 && !s.Create && !s.AddColumns:
		return errors.New("--type needs --create or --add-columns")
	case len(s.Key) > 0 && !s.Create && !s.Modify:
		return errors.New("--key needs --create or --modify")
	case (s.OnlyChanged || s.DeleteMissing) && !s.Modify:
		return errors.New("--only-changed and --delete-missing need --modify")
	case s.DeleteWhere != "" && !s.DeleteMissing:
		return errors.New("--delete-where needs --delete-missing")
	case s.Quotes && s.NoQuotes:
		return errors.New("--quotes and --no-quotes rule each other out")
	case s.RejectLimit < 0:
		return errors.New("--reject-limit counts from 0")
	case s.HeaderLine < 0:
		return errors.New("--header-line counts from 1")
	}
	return nil
}

func (s *settings) sourceOptions(t *table) source.Options {
	options := source.Options{
		Options: infile.Options{Stdin: s.Stdin, Encoding: s.encoding, TempDir: s.Spill.TempDir, Progress: s.Progress},
		Delimited: delimited.Options{
			Delimiter: s.delimiter, Quotes: s.Quotes, NoQuotes: s.NoQuotes, HeaderLine: s.HeaderLine, Columns: s.Columns, Null: s.Null,
			Backslash: s.Escape == escapeBackslash, NoEscapes: s.Escape == escapeNone,
			HasType: func(column string) bool { return infer.Types(s.Type).Of(column) != "" },
		},
		Format: source.Formats[s.Format], Mark: s.mark, Order: s.order, Ignore: s.Ignore, Tolerant: s.RejectLimit > 0,
		Whole: s.DeleteMissing, MayDiffer: s.AddColumns, Table: t.name.String(), Dialect: t.dialect,
	}
	if t.dialect == sqltext.DuckDB {
		options.AskDuckDB = t.queryFiles
	}
	if t.Shape != nil {
		options.Delimited.Table, options.Delimited.AddsColumns = t.Names(), s.AddColumns
	}
	return options
}
