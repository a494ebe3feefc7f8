package infile

import "fmt"

// Error is a fault in a file, with its place as far as that is known.
type Error struct {
	File string
	// Line is the physical line on which the row starts. Row is its number, in Parquet and in a JSON array.
	Line, Row int
	Column    string
	Err       error
}

func (e *Error) Error() string {
	place := e.File
	if e.Line > 0 {
		place += fmt.Sprint(", line ", e.Line)
	}
	if e.Row > 0 {
		place += fmt.Sprint(", row ", e.Row)
	}
	if e.Column != "" {
		place += fmt.Sprintf(", column %.100s", e.Column)
	}
	return place + ": " + e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }

// OptionError is a fault in the flags, as opposed to one in the input.
type OptionError struct{ error }

// OptionErrorf is [fmt.Errorf] for such a fault.
func OptionErrorf(format string, args ...any) error { return OptionError{fmt.Errorf(format, args...)} }
