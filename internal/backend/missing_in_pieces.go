package backend

import (
	"context"

	"github.com/go-dbsl/go-dbsl/internal/rowsource"
)

// Keys are those of all rows of a feed, in the order of Op.Match.
type Keys struct {
	Op   *Op
	Rows rowsource.View
	// Patterns are those of NULL that match, from 0 for none. Args fill the slots of the statement's condition.
	Patterns []uint64
	Args     []any
}

// MissingFinder is a Unit whose server cannot always take a feed's keys in one statement.
type MissingFinder interface {
	// FindMissing reports false if it can. Otherwise it calls use with conditions that,
	// between them, select the rows for DELETING MISSING.
	FindMissing(ctx context.Context, keys Keys, use func(condition string, args []any) error) (found bool, err error)
}
