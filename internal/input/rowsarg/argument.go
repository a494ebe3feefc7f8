// Package rowsarg opens the argument of FROM TABLE or TABLE(?), and finds the
// columns of rows that no struct describes: maps, slices and a query's result.
package rowsarg

import (
	"context"
	"database/sql"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/input"
	"github.com/go-dbsl/go-dbsl/internal/transfer"
)

// Argument is a caller's rows.
type Argument struct {
	// Input reads each of Records as one value, until Fit has decided otherwise.
	Input *input.Input
	// Records is set for maps and slices, and Result for a *sql.Rows.
	Records *input.Records
	Result  *transfer.Result
}

// Open reads no row yet.
func Open(ctx context.Context, rows any, mapper *input.Mapper) (*Argument, error) {
	if queried, ok := rows.(*sql.Rows); ok {
		result, err := transfer.Open(ctx, queried)
		if err != nil {
			return nil, err
		}
		return &Argument{Input: result.Input, Result: result}, nil
	}
	in, err := mapper.RowInput(rows)
	if err != nil {
		return nil, err
	}
	return &Argument{Input: in, Records: input.RecordsOf(rows, in)}, nil
}

// Started reports whether rows have been read that cannot be read again. a may be nil.
func (a *Argument) Started() bool {
	return a != nil && (a.Input.Spent() || a.Records != nil && a.Records.Started())
}

// Close ends an iterator that waits to be read. a may be nil.
func (a *Argument) Close() {
	if a != nil && a.Records != nil {
		a.Records.Close()
	}
}

// FillsAlone reports whether one of the Records can be one value of a column.
func (a *Argument) FillsAlone(c *backend.Column) bool {
	switch {
	case a.Records.HaveMethods():
		return true
	case c.Depth > 0:
		return !a.Records.AreMaps()
	}
	mayHoldAnything := c.Format != nil && c.Class == backend.ClassText && c.Inexact // as hstore or a composite type
	return c.Depth == backend.AnyDepth || c.Class == backend.ClassNested || c.Class == backend.ClassJSON || mayHoldAnything
}
