package backend

import (
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
)

// Vetting asks which rows the server would refuse, each against the table as it is now.
type Vetting struct {
	Op   *Op
	Rows rowsource.View
	// HasNulls reports whether an input may be NULL in some row.
	HasNulls func(input int) bool
	// Sums says that each computed assignment is column ± operand, and is to include those of the earlier rows.
	Sums bool
	// Values, if set, are those of the one row in Rows as a single-row statement takes them, in their own types.
	Values []any
	// Next says that they stand in place of Rows, and that every earlier row has been written.
	Next bool
	// Missing, if set, asks about DELETING MISSING in place of the rows. It is that statement's condition, with Values for its slots.
	Missing string
}

// Refusal is one fault, with the rows that have it.
type Refusal struct {
	// Fault names no row.
	Fault *fault.Error
	Rows  rowsource.Set
	When  When
}

// When is what has to become of a row for its fault to show.
type When uint8

// The conditions.
const (
	Always   When = iota // it is read, even if it is then skipped
	Inserted             // it is no duplicate
	Changed              // the stored row that it updates or deletes is still as it is now
)
