// Package load reads CSV, JSON Lines and Parquet files into one memory table
// and writes it with array statements, all or nothing.
//
// Every reader delivers blocks of text. The target's columns decide what that
// text means, and a value that they could hold only after a change is refused.
package load

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/go-dbsl/go-dbsl/memtable"
)

// StandardInput is the file name that means [Options.Stdin].
const StandardInput = "-"

// Options describe one load. Only Files is needed; errors call the other
// fields by the command's flags.
type Options struct {
	Files []string
	Stdin io.Reader
	// Table is a name as SQL writes it. It defaults to the first file's name.
	Table string
	// Create makes the table if it is missing, with Key as its primary key.
	Create bool
	Key    []string

	AcceptDuplicates bool
	Modify           bool

	// Format is csv, tsv, jsonl or parquet.
	Format string
	// Encoding is a WHATWG label, such as windows-1252.
	Encoding string
	// Delimiter is one character, or "tab".
	Delimiter string
	// NoQuotes makes a double quote an ordinary character.
	NoQuotes bool
	// HeaderLine is the header's line, from 1.
	HeaderLine int
	// Columns names the fields of files without a header.
	Columns []string
	// Ignore names fields that are not loaded.
	Ignore []string
	// Null holds unquoted fields that mean NULL, besides the empty one.
	Null []string

	// DecimalSeparator is "." or ",".
	DecimalSeparator string
	// DateOrder is dmy, mdy or ymd.
	DateOrder string
	// TimeZone is the IANA zone of times without an offset.
	TimeZone string
	// Round allows numbers and times with more decimals than their column.
	Round bool

	// Spill says where rows and copies of the input are kept.
	Spill memtable.Options
	// Skipped, if set, gets a line for each skipped row, after the commit.
	Skipped io.Writer
	// Progress, if set, is told how far a step is. Total is 0 where it is unknown.
	Progress func(step string, done, total int64)
}

// OptionError is a fault in the options, as opposed to one in the input.
type OptionError struct{ error }

// settings are Options, checked and parsed.
type settings struct {
	Options
	encoding  encoding.Encoding // nil for UTF-8
	delimiter byte
	mark      reading
	order     reading
	zone      *time.Location
}

var (
	marks  = map[string]reading{"": 0, ".": decimalPoint, ",": decimalComma}
	orders = map[string]reading{"": 0, "dmy": dayFirst, "mdy": monthFirst, "ymd": yearFirst}
)

// Check reports a fault in the options without touching any file.
func (o Options) Check() error {
	_, err := o.parse()
	return err
}

func (o Options) parse() (*settings, error) {
	s := &settings{Options: o}
	if s.Progress == nil {
		s.Progress = func(string, int64, int64) {}
	}
	if err := errors.Join(s.checkCombination(), s.parseLayout(), s.parseSpelling()); err != nil {
		return nil, OptionError{err}
	}
	return s, nil
}

func (s *settings) checkCombination() error {
	switch {
	case len(s.Files) == 0:
		return errors.New("name a file to load, or - for standard input")
	case s.Table == "" && s.Files[0] == StandardInput:
		return errors.New("standard input has no name for the table: give --table")
	case len(s.Key) > 0 && !s.Create:
		return errors.New("--key needs --create")
	case s.HeaderLine < 0:
		return errors.New("--header-line counts from 1")
	}
	return nil
}

func (s *settings) parseLayout() error {
	s.Format = strings.ToLower(s.Format)
	if s.Format != "" && formats[s.Format] == 0 {
		return fmt.Errorf("--format is %q; it takes csv, tsv, jsonl or parquet", s.Format)
	}
	switch d := s.Delimiter; {
	case d == "tab" || d == `\t`:
		s.delimiter = '\t'
	case len(d) == 1 && d[0] < utf8.RuneSelf && !strings.ContainsAny(d, "\"\r\n\x00"):
		s.delimiter = d[0]
	case d != "":
		return fmt.Errorf("--delimiter is %q; it takes tab or one ASCII character, but no quote or line end", d)
	}
	if s.Encoding != "" {
		named, err := htmlindex.Get(s.Encoding)
		if err != nil || named == encoding.Replacement {
			return fmt.Errorf("--encoding is %q; it takes names such as windows-1252, utf-16le or shift_jis", s.Encoding)
		}
		if named != unicode.UTF8 { // whose decoder would replace the bytes that must be refused
			s.encoding = named
		}
	}
	return nil
}

func (s *settings) parseSpelling() (err error) {
	var known bool
	s.mark, known = marks[s.DecimalSeparator]
	if !known {
		return fmt.Errorf("--decimal-separator is %q; it takes a point or a comma", s.DecimalSeparator)
	}
	s.order, known = orders[strings.ToLower(s.DateOrder)]
	if !known {
		return fmt.Errorf("--date-order is %q; it takes dmy, mdy or ymd", s.DateOrder)
	}
	if s.TimeZone != "" {
		s.zone, err = time.LoadLocation(s.TimeZone)
		if err != nil {
			return fmt.Errorf("--time-zone is %q; it takes names such as UTC or Europe/Berlin", s.TimeZone)
		}
	}
	return nil
}
