// Package render writes the SQL of a backend.Op, and has the writers that run it on any back end.
package render

import (
	"cmp"
	"context"
	"database/sql/driver"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// Over renders the set-based statement.
func Over(op *backend.Op, source sqltext.Source) string {
	switch {
	case op.Verb == sqltext.Insert && op.Statement.Merge != nil:
		return op.Statement.Merge.Unmatched().Over(source.From, sourceReader(op, source))
	case op.Verb == sqltext.Insert:
		return op.Dialect.Insert(InsertOver(op, source))
	case op.Statement.Merge != nil:
		return op.Statement.Merge.Over(source.From, sourceReader(op, source))
	}
	return op.Dialect.Change(changeParts(op, sourceReader(op, source), source.From))
}

// InsertOver returns the parts of the set-based insert.
func InsertOver(op *backend.Op, source sqltext.Source) sqltext.InsertSQL {
	return insertParts(op, op.Inserted(), sourceReader(op, source), source.From)
}

// InsertOne returns the parts of the insert of one row.
func InsertOne(op *backend.Op) sqltext.InsertSQL {
	return insertParts(op, op.Tuples[0], sqltext.Slot, "")
}

// reader returns the SQL for an input's value: a slot, or a column of a source.
type reader = func(input int) string

func sourceReader(op *backend.Op, source sqltext.Source) reader {
	return func(input int) string { return Read(op.Inputs[input], source.Columns[input]) }
}

func assigned(op *backend.Op, verb sqltext.Verb, values []backend.Value, read reader) (names, sql []string) {
	for _, v := range values {
		column := &op.Shape.Columns[v.Column]
		names = append(names, column.Name)
		switch {
		case v.Input != backend.Computed:
			sql = append(sql, Cell(op, verb, v.Input, read))
		case v.Expr.IsNull(): // a select list may need a type for it
			sql = append(sql, column.Typed("NULL"))
		default:
			sql = append(sql, v.Expr.Render(read))
		}
	}
	return names, sql
}

func targetOf(op *backend.Op) sqltext.Target {
	target := sqltext.Target{Table: op.Shape.SQL}
	if op.Statement.Alias.Text != "" {
		target.Alias = sqltext.Name{op.Statement.Alias}.String()
	}
	return target
}

func insertParts(op *backend.Op, tuple []backend.Value, read reader, from string) sqltext.InsertSQL {
	s := op.Statement
	insert := sqltext.InsertSQL{
		Target: targetOf(op), From: from, Or: s.Or.String(), Overriding: s.Overriding.String(),
		Conflict: s.Conflict.Render(sqltext.Slot), Returning: s.Returning.Render(read),
	}
	insert.Columns, insert.Values = assigned(op, sqltext.Insert, tuple, read)
	return insert
}

// changeParts renders the UPDATE or, without assignments, the DELETE.
func changeParts(op *backend.Op, read reader, from string) sqltext.ChangeSQL {
	change := sqltext.ChangeSQL{Target: targetOf(op), From: from}
	change.Columns, change.Values = assigned(op, sqltext.Update, op.Set, read)
	// FROM TABLE means the row that an insert of the same key has written. A source's keys are rounded already.
	compared := read
	if op.Statement.FromTable && from == "" {
		compared = func(input int) string { return op.Inputs[input].AsStored(read(input)) }
	}
	key, further := conditions(op, compared)
	change.Where = slices.Concat(key, further)
	return change
}

// conditions renders the terms of WHERE: those that compare a column with an input, and the further ones.
func conditions(op *backend.Op, read reader) (key, further []string) {
	for _, m := range op.Match {
		key = append(key, Matches(op.Inputs[m.Input], read(m.Input)))
	}
	for _, filter := range op.Statement.Filter {
		further = append(further, "("+filter.Render(read)+")")
	}
	return key, further
}

// SelectReturning is Unit.EmptyResult for a server whose RETURNING is a select list over the table.
func SelectReturning(ctx context.Context, e backend.Executor, op *backend.Op) (driver.Rows, error) {
	returning := op.Statement.Returning
	onlyInWrites := returning.Has("MERGE_ACTION") || returning.Has(".") && (returning.Has("OLD") || returning.Has("NEW"))
	if op.Shape == nil || len(returning.Arguments()) > 0 || onlyInWrites {
		return nil, nil
	}
	target := targetOf(op)
	return e.Query(ctx, backend.Command{SQL: "SELECT " + returning.String() + " FROM " + target.Table + " " + target.Alias + " WHERE 1 = 0"})
}

// Read casts an expression for the value, if it needs that.
func Read(in backend.Input, expression string) string {
	if in.AsText || in.Cast {
		return in.Typed(expression)
	}
	return expression
}

// Equals compares the value's column with an expression as the unique keys do.
func Equals(in backend.Input, expression string) string {
	column := sqltext.Quote(in.Name)
	if in.Collation != "" {
		column += " " + in.Collation
	}
	return column + " " + cmp.Or(in.EqualsOperator, "=") + " " + expression
}

// Cell renders what an input puts in its column, in a row that the verb inserts or updates.
// Where the cell is absent, that is the default or the stored value.
func Cell(op *backend.Op, verb sqltext.Verb, input int, read func(input int) string) string {
	in := op.Inputs[input]
	given, otherwise := Stored(in, read(input)), sqltext.Quote(in.Name)
	switch {
	case in.Presence == 0:
		return given
	case verb == sqltext.Insert && in.Default == "":
		// An absent cell holds NULL. A bare marker would take a domain's type, which may refuse that even if no row is inserted.
		return in.Typed(given)
	case verb == sqltext.Insert:
		otherwise = in.Typed(in.Default)
	}
	return "CASE WHEN " + isAbsent(op, in, read) + " THEN " + otherwise + " ELSE " + in.Typed(given) + " END"
}

// orAbsent renders a condition on an input's value so that it also holds where the cell is absent.
func orAbsent(op *backend.Op, input int, condition string, read reader) string {
	if in := op.Inputs[input]; in.Presence != 0 {
		return "(" + isAbsent(op, in, read) + " OR " + condition + ")"
	}
	return condition
}

func isAbsent(op *backend.Op, in backend.Input, read reader) string {
	return op.Inputs[in.Presence].Typed(read(in.Presence)) + " IS NULL"
}
