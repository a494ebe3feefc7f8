// Package rowsarg opens the argument of FROM TABLE or TABLE(?), and finds the
// columns of rows that no struct describes: maps, slices and a query's result.
package rowsarg

import (
	"context"
	"database/sql"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/input"
	"github.com/go-dbsl/go-dbsl/internal/input/sqlrows"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sqltype"
)

// Argument is a caller's rows.
type Argument struct {
	// Input reads each of Records as one value, until Fit has decided otherwise.
	Input *input.Input
	// Records is set for maps and slices, and Result for a *sql.Rows.
	Records *input.Records
	Result  *sqlrows.Result
}

// Loaded is an argument of INSERT or MODIFY whose maker knows more about the rows than a memory table holds.
type Loaded struct {
	Rows *rowsource.Store
	// Absent holds, for each column, the rows that lack it, or nil. Their cells are NULL. In a column that
	// is NOT NULL, the maker must refuse any other NULL. It must also refuse a row that lacks a column of
	// MODIFY's key, if that has a default.
	Absent []rowsource.Set
	// Refused holds the bad rows that it has found, which count against REJECT LIMIT.
	Refused []*fault.Error
}

func (l *Loaded) input() *input.Input {
	rows, presence := l.Rows.WithPresence(l.Absent)
	in := input.StoreInput(rows)
	in.Fields, in.Refused = in.Fields[:len(presence)], l.Refused
	for i := range in.Fields {
		in.Fields[i].Presence = presence[i]
	}
	return in
}

// Open reads no row yet.
func Open(ctx context.Context, rows any, mapper *input.Mapper) (*Argument, error) {
	if loaded, ok := rows.(*Loaded); ok {
		return &Argument{Input: loaded.input()}, nil
	}
	if queried, ok := rows.(*sql.Rows); ok {
		result, err := sqlrows.Open(ctx, queried)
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

// FillsAlone reports whether a whole map or slice of the Records can be one value of a column, as for JSON or a list.
func (a *Argument) FillsAlone(c *backend.Column) bool {
	switch {
	case a.Records.HaveMethods():
		return true
	case c.Depth > 0:
		return !a.Records.AreMaps()
	}
	mayHoldAnything := c.Format != nil && c.Declared.MayBeText() && c.Inexact // as hstore or a composite type
	return c.Depth == backend.AnyDepth || c.Declared.Kind == sqltype.JSON || c.Declared.Kind.IsNested() || mayHoldAnything
}
