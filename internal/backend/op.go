package backend

import (
	"cmp"
	"context"
	"database/sql/driver"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// Op is a statement laid against its table, and renders that statement's SQL. It is read-only.
type Op struct {
	Statement *rewrite.Statement
	Dialect   rewrite.Dialect
	// Shape is nil for a statement that can only run as it is written.
	Shape *Shape
	// Verb is the statement's or, for a half of MODIFY, Insert or Update.
	Verb rewrite.Verb
	// Inputs has an entry for each marker or each field used. That number is also
	// the column of the converted rows, and the slot of a single-row statement.
	Inputs []Input
	// Tuples holds what each VALUES row inserts; FROM TABLE has one.
	Tuples [][]Value
	// Set and Match hold an UPDATE's assignments and its equality conditions.
	Set, Match []Value
	// MatchNulls is how the key that FROM TABLE matches by treats NULL.
	MatchNulls Nulls
}

// Input is one value of each row.
type Input struct {
	// Column is what the value is stored in or compared with, or nil if that is not known.
	*Column
	// AsText says that it travels as text, for the server to read.
	AsText bool
	// Defaults says that a NULL stands for the column's default.
	Defaults bool
	// Steady says that this default, though computed, is the same for every row, as current_date is.
	Steady bool
	// Stamp says that it is the time of the write, which alone makes no row a changed one.
	Stamp bool
	// Null says that it is NULL in every row, and matches a stored NULL.
	Null bool
}

// Read casts an expression for the value, if it needs that.
func (in Input) Read(expression string) string {
	if in.AsText || in.Cast {
		return in.Typed(expression)
	}
	return expression
}

// CastMayFail reports whether that cast can refuse a value that conversion accepted.
func (in Input) CastMayFail() bool {
	return in.AsText || in.Cast && !in.Padded && !in.Type.Kind.IsInteger()
}

// Equals compares the value's column with an expression as the unique keys do.
func (in Input) Equals(expression string) string {
	column := rewrite.Quote(in.Name)
	if in.Collation != "" {
		column += " " + in.Collation
	}
	return column + " " + cmp.Or(in.EqualsOperator, "=") + " " + expression
}

// Value is a column with the input that fills it or, if Input is Computed, an expression.
type Value struct {
	Column, Input int
	Expr          rewrite.Expr
}

// Computed is the Input of a value that is more than a marker.
const Computed = -1

// ColumnsOf returns the column of each value.
func ColumnsOf(values []Value) []int {
	columns := make([]int, len(values))
	for i, v := range values {
		columns[i] = v.Column
	}
	return columns
}

// InputsOf returns the input of each value that is nothing but one.
func InputsOf(values []Value) (inputs []int) {
	for _, v := range values {
		if v.Input != Computed {
			inputs = append(inputs, v.Input)
		}
	}
	return inputs
}

// Part returns one half of a MODIFY, or the inserting half of a MERGE.
func (op *Op) Part(verb rewrite.Verb) *Op {
	part := *op
	part.Verb = verb
	return &part
}

// Inserted returns the values of a set-based insert. DEFAULT cannot stand in a select list, so those columns are left out.
func (op *Op) Inserted() []Value {
	return slices.DeleteFunc(slices.Clone(op.Tuples[0]), func(v Value) bool { return v.Expr.IsDefault() })
}

// StoresAsGiven reports whether an insert stores an input in each of its columns, with no expression, text to read or clause.
func (op *Op) StoresAsGiven() bool {
	s := op.Statement
	if len(s.Or)+len(s.Overriding)+len(s.Conflict)+len(s.Returning) > 0 {
		return false
	}
	for _, v := range op.Inserted() {
		if v.Input == Computed || op.Inputs[v.Input].AsText || op.Inputs[v.Input].Defaults {
			return false
		}
	}
	return true
}

// Over renders the set-based statement.
func (op *Op) Over(source sqltext.Source) string {
	switch {
	case op.Verb == rewrite.Insert && op.Statement.Merge != nil:
		return op.Statement.Merge.Unmatched().Over(source.From, op.reader(source))
	case op.Verb == rewrite.Insert:
		return op.Dialect.Insert(op.InsertOver(source))
	case op.Statement.Merge != nil:
		return op.Statement.Merge.Over(source.From, op.reader(source))
	}
	return op.Dialect.Change(op.change(op.reader(source), source.From))
}

// InsertOver returns the parts of the set-based insert.
func (op *Op) InsertOver(source sqltext.Source) rewrite.InsertSQL {
	return op.insert(op.Inserted(), op.reader(source), source.From)
}

// InsertOne returns the parts of the insert of one row.
func (op *Op) InsertOne() rewrite.InsertSQL { return op.insert(op.Tuples[0], sqltext.Slot, "") }

// Single renders an INSERT, or a statement without FROM TABLE, for one row.
func (op *Op) Single() string {
	if op.Statement.FromTable {
		return op.Dialect.Insert(op.InsertOne())
	}
	return sqltext.WithSlots(op.Statement.Tokens)
}

// reader returns the SQL for an input's value: a slot, or a column of a source.
type reader func(input int) string

func (op *Op) reader(source sqltext.Source) reader {
	return func(input int) string { return op.Inputs[input].Read(source.Columns[input]) }
}

func (op *Op) render(values []Value, read reader) (names, expressions []string) {
	for _, v := range values {
		column := &op.Shape.Columns[v.Column]
		names = append(names, column.Name)
		switch {
		case v.Input != Computed:
			expressions = append(expressions, op.Inputs[v.Input].Stored(read(v.Input)))
		case v.Expr.IsNull(): // a select list may need a type for it
			expressions = append(expressions, column.Typed("NULL"))
		default:
			expressions = append(expressions, v.Expr.Render(read))
		}
	}
	return names, expressions
}

func (op *Op) target() rewrite.Target {
	target := rewrite.Target{Table: op.Shape.SQL}
	if op.Statement.Alias.Text != "" {
		target.Alias = rewrite.Name{op.Statement.Alias}.String()
	}
	return target
}

func (op *Op) insert(tuple []Value, read reader, from string) rewrite.InsertSQL {
	s := op.Statement
	insert := rewrite.InsertSQL{
		Target: op.target(), From: from, Or: s.Or.String(), Overriding: s.Overriding.String(),
		Conflict: s.Conflict.Render(sqltext.Slot), Returning: s.Returning.Render(read),
	}
	insert.Columns, insert.Values = op.render(tuple, read)
	return insert
}

// change renders the UPDATE or, without assignments, the DELETE.
func (op *Op) change(read reader, from string) rewrite.ChangeSQL {
	change := rewrite.ChangeSQL{Target: op.target(), From: from}
	change.Columns, change.Values = op.render(op.Set, read)
	for _, m := range op.Match {
		input, value := op.Inputs[m.Input], read(m.Input)
		// FROM TABLE means the row that an insert of the same key has written. A source's keys are rounded already.
		if op.Statement.FromTable && from == "" {
			value = input.asStored(value)
		}
		change.Where = append(change.Where, input.Matches(value))
	}
	for _, filter := range op.Statement.Filter {
		change.Where = append(change.Where, "("+filter.Render(read)+")")
	}
	return change
}

// SelectReturning is Unit.EmptyResult for a server whose RETURNING is a select list over the table.
func SelectReturning(ctx context.Context, e Executor, op *Op) (driver.Rows, error) {
	returning := op.Statement.Returning
	if op.Shape == nil || len(returning.Arguments()) > 0 || returning.Has("MERGE_ACTION") {
		return nil, nil
	}
	target := op.target()
	return e.Query(ctx, Command{SQL: "SELECT " + returning.String() + " FROM " + target.Table + " " + target.Alias + " WHERE 1 = 0"})
}
