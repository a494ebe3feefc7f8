package load

import (
	"context"
	"fmt"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// PostgreSQL's COPY has no word for a default, and the INSERT that can say one takes the server half as long again.
// So an insert there gives an absent cell its default while reading, if every row gets the same. That changes no outcome.

// fixedDefault returns a vector that holds a column's default, or nil to leave that to the server.
func (l *loader) fixedDefault(ctx context.Context, c *backend.Column, stored vector.Column) *vector.Vector {
	if l.table.dialect != sqltext.Postgres || l.Modify || l.table.hasTransaction() { // which a failed query would abort
		return nil
	}
	if c.Default == "" || !c.HasFixedDefault() || c.Type.Kind == vector.Blob { // the text of bytes is not their value
		return nil
	}
	// The session's settings may have the text say less than the value.
	query := fmt.Sprintf("SELECT t FROM (SELECT %s AS v) AS d, format('%%s', v) AS t WHERE %s = v", c.Typed(c.Default), c.Typed("t"))
	text, target, fixed := "", value.Target{Column: stored, Rules: c.Rules}, new(vector.Vector)
	target.Policy = value.Exact
	fixed.Reset(stored.Type)
	if l.table.QueryRowContext(ctx, query).Scan(&text) != nil || target.PutText(fixed, text) != nil {
		return nil
	}
	return fixed
}

// withDefault returns a copy of a vector with one value in its absent rows.
func withDefault(v *vector.Vector, absent rowsource.Set, fixed *vector.Vector) (filled vector.Vector) {
	filled.Reset(v.Type)
	for start, end := range absent.Runs(0, v.Rows) {
		filled.AppendRange(v, filled.Rows, start)
		for range end - start {
			filled.AppendRange(fixed, 0, 1)
		}
	}
	filled.AppendRange(v, filled.Rows, v.Rows)
	return filled
}
