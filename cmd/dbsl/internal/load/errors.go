package load

import (
	"fmt"
	"strconv"
)

// InputError is a fault in a file, with its place as far as that is known.
type InputError struct {
	File string
	// Line is the physical line on which the row starts. A Parquet file has a Row instead.
	Line, Row int
	Column    string
	Err       error
}

func (e *InputError) Error() string {
	place := e.File
	if e.Line > 0 {
		place += ", line " + strconv.Itoa(e.Line)
	} else if e.Row > 0 {
		place += ", row " + strconv.Itoa(e.Row)
	}
	if e.Column != "" {
		place += ", column " + e.Column
	}
	return place + ": " + e.Err.Error()
}

func (e *InputError) Unwrap() error { return e.Err }

// MissingTableError says that the table does not exist and was not to be created.
type MissingTableError struct{ Table string }

func (e *MissingTableError) Error() string {
	return fmt.Sprintf("table %s does not exist: add --create to make it, or name another with --table", e.Table)
}

// CommittedError is a failure that came after the rows were committed.
type CommittedError struct{ Err error }

func (e *CommittedError) Error() string { return "the rows are loaded, but " + e.Err.Error() }
func (e *CommittedError) Unwrap() error { return e.Err }
