package backend

import (
	"context"

	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
)

// PrecheckedTable is a Table of a server without savepoints, where a failed statement aborts its transaction.
type PrecheckedTable interface {
	Prechecker(op *Op) Prechecker
}

// Prechecker finds bad rows without writing any, and leaves the transaction usable. It may miss some.
type Prechecker interface {
	// Rows checks the rows of a set-based statement.
	Rows(ctx context.Context, u Unit, pending Pending) (Findings, error)
	// Next returns the fault of one row, or nil. All the rows before it have been written.
	// If the statement is to skip the row before it meets that fault, the error is that of a duplicate.
	Next(ctx context.Context, u Unit, values []any) (*fault.Error, error)
	// Deletion fails if deleting the stored rows that meet a condition would.
	Deletion(ctx context.Context, u Unit, condition string, args []any) error
}

// Pending is rows that are about to be written, with what the client can tell about them.
type Pending struct {
	Rows rowsource.View
	// HasNulls reports whether an input may be NULL in some row.
	HasNulls func(input int) bool
	// Values visits one row with its values as a single-row statement takes them.
	Values func(row int, visit func(row int, values []any) error) error
	// Leaders returns a function that gives the first row with a row's key, or nil if no key repeats.
	Leaders func() (func(row int) int, error)
	// Duplicates returns the rows that are skipped, or left to a conflict clause, if it can tell.
	// Otherwise it returns those that may be. The failing rows are written in no case, and so make no other a duplicate.
	Duplicates func(failing rowsource.Set) (certain, possible rowsource.Set, err error)
}

// Findings is the result of a precheck.
type Findings struct {
	// Bad holds, in order, rows that fail unless an earlier one does: the first, or one more than REJECT LIMIT allows.
	Bad []*fault.Error
	// Doubtful, unless nil, holds earlier rows that may fail too, by what they add to the rows before them.
	Doubtful rowsource.Set
	// NeedsSingles says that a set would fail on a value which single-row statements may never evaluate.
	NeedsSingles bool
}
