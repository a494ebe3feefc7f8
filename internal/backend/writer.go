package backend

import (
	"context"

	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// Table is a table as one session knows it. None of its methods does I/O.
type Table interface {
	Shape() *Shape
	// Writers returns the set-based ways to run an Op, fastest first. One of them
	// skips nothing and takes any number of rows.
	Writers(op *Op) []Writer
	// Singles returns the way to run an Op one statement per row.
	Singles(op *Op) Writer
}

// Writer is one way to write: INSERT … SELECT, COPY, ON CONFLICT, single rows. It can be used many times.
type Writer interface {
	Promise() Promise
	// SQL returns the statements that write the rows of a source, with slots for their markers.
	SQL(source sqltext.Source) []string
	// Write runs in a unit of the session that described the table.
	Write(ctx context.Context, u Unit, batch Batch, out *Result) error
}

// Promise is what a writer does, and when it is the best choice.
type Promise struct {
	// Route names a writer that does not read the unit's Pieces.
	Route string
	Skips Skips
	// InOrder says that the server applies ON CONFLICT to the rows in input order, or else fails the statement.
	InOrder bool
	// Cheap says that its skipping costs little more than inserting does.
	Cheap bool
	// MinRows is the fewest rows for which it beats the next writer.
	MinRows int
}

// Skips is what a writer does about duplicates.
type Skips uint8

// The ways with duplicates.
const (
	// SkipsNone fails at a duplicate.
	SkipsNone Skips = iota
	// SkipsStored drops the rows whose key is stored, in no defined order and without saying which.
	SkipsStored
	// SkipsLikeSingleRows skips exactly the rows that single-row inserts would, and notes them in the Result.
	SkipsLikeSingleRows
	// Overwrites is for MODIFY. It takes the rows in order, updates those whose key is stored, and counts them as Matched.
	Overwrites
)

// Batch is the rows for one Write.
type Batch struct {
	// Rows and Delivery are for a set-based writer.
	Rows     rowsource.View
	Delivery Delivery
	// Constants holds, by input, the values for the markers of a conflict clause. It is nil without any.
	Constants []any
	// Values is for single rows. It visits each with its number, from 0, and a value for each input.
	Values func(visit func(row int, values []any) error) error
	// Last says that the unit commits next if this succeeds, so the writer may save that round trip.
	Last bool
}
