package backend

import (
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/analyse"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// Op is a statement whose names have been resolved to the columns of its table. It is read-only.
type Op struct {
	Statement *sqltext.Statement
	Dialect   sqltext.Dialect
	// Shape is nil for a statement that can only run as it is written.
	Shape *Shape
	// Verb is the statement's or, for a half of MODIFY, Insert or Update.
	Verb sqltext.Verb
	// Inputs has an entry for each marker or each field used. Its index here is also
	// its column among the converted rows, and its slot in a single-row statement.
	Inputs []Input
	// Tuples holds what each VALUES row inserts; FROM TABLE has one.
	Tuples [][]Value
	// Set and Match hold an UPDATE's assignments and its equality conditions.
	Set, Match []Value
	// MatchNulls is how the key that FROM TABLE matches by treats NULL.
	MatchNulls Nulls
	// Arbiter is set for an upsert whose server returns the rows in any order. It holds the inputs
	// of the key by which the writer must find each returned row's number.
	Arbiter []int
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
	// Stamp says that it is the time of the write, as an UpdatedAt field is. ONLY CHANGED does not compare it.
	Stamp bool
	// Null says that it is NULL in every row, and matches a stored NULL.
	Null bool
	// Presence, if not 0, is the input that is NULL where this one is absent. An absent cell
	// stands for the default in a new row, and for the stored value in an old one.
	Presence int
	// Unassigned says that an update must leave the column of an absent cell out, and not set it to itself.
	Unassigned bool
}

// MayDefault reports whether a new row may get the column's default in place of the input.
func (in Input) MayDefault() bool { return in.Defaults || in.Presence != 0 && in.HasDefault() }

// MayBeLeftOut reports whether some variant of an insert may not list the input's column.
func (in Input) MayBeLeftOut() bool { return in.Defaults || in.Presence != 0 && in.HiddenDefault }

// HasDefault reports whether a row without the column may get anything but NULL.
func (c *Column) HasDefault() bool { return c.Default != "" || c.HiddenDefault }

// Presences returns the inputs that tell where others are absent.
func (op *Op) Presences() (presences []int) {
	for _, in := range op.Inputs {
		if in.Presence != 0 && !slices.Contains(presences, in.Presence) {
			presences = append(presences, in.Presence)
		}
	}
	return presences
}

// CastMayFail reports whether the server's cast to the column's type can refuse a value that the client has accepted.
func (in Input) CastMayFail() bool {
	return in.AsText || in.Cast && !in.Padded && !in.Type.Kind.IsInteger()
}

// Value is a column with the input that fills it or, if Input is Computed, an expression.
type Value struct {
	Column, Input int
	Expr          sqltext.Expr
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

// IndexOf returns the index of a column's value, or -1.
func IndexOf(values []Value, column int) int {
	return slices.IndexFunc(values, func(v Value) bool { return v.Column == column })
}

// InputsOf returns the input of each value that is not Computed.
func InputsOf(values []Value) (inputs []int) {
	for _, v := range values {
		if v.Input != Computed {
			inputs = append(inputs, v.Input)
		}
	}
	return inputs
}

// Part returns one half of a MODIFY, or the inserting half of a MERGE.
func (op *Op) Part(verb sqltext.Verb) *Op {
	part := *op
	part.Verb = verb
	return &part
}

// Inserted returns the values of a set-based insert. DEFAULT cannot stand in a select list, so those columns are left out.
func (op *Op) Inserted() []Value {
	return slices.DeleteFunc(slices.Clone(op.Tuples[0]), func(v Value) bool { return v.Expr.IsDefault() })
}

// TakesDefault reports whether an inserted row may get a column's default.
func (op *Op) TakesDefault(column int) bool {
	i := IndexOf(op.Tuples[0], column)
	if i < 0 {
		return true
	}
	v := op.Tuples[0][i]
	return v.Expr.IsDefault() || v.Input != Computed && op.Inputs[v.Input].MayDefault()
}

// TakesExcluded reports whether an assignment of the conflict clause is c = excluded.c.
func (op *Op) TakesExcluded(a sqltext.Assignment) bool {
	name, rest := a.Value.CutName()
	isExcluded := len(name) == 2 && len(rest) == 0 && op.Dialect.Same(name[0], "excluded")
	return isExcluded && op.Shape.Find(op.Dialect, name[1]) == op.Shape.Find(op.Dialect, a.Column)
}

// FromSequence reports whether a column's inserted value may come from a sequence.
func (op *Op) FromSequence(column int) bool {
	written, byDefault := op.SequenceUses(column)
	return written > 0 || byDefault
}

// SequenceUses tells how a column's inserted value touches sequences: in the statement, or by its default.
func (op *Op) SequenceUses(column int) (written int, byDefault bool) {
	tuple := op.Tuples[0]
	if !op.TakesDefault(column) {
		return analyse.SequenceUses(tuple[IndexOf(tuple, column)].Expr), false
	}
	return 0, op.Shape.Columns[column].Sequence
}

// StoresAsGiven reports whether an insert stores an input in each of its columns, with no expression, text to read or clause that changes what is stored.
func (op *Op) StoresAsGiven() bool {
	s := op.Statement
	if len(s.Or)+len(s.Overriding)+len(s.Conflict) > 0 {
		return false
	}
	for _, v := range op.Inserted() {
		if v.Input == Computed || op.Inputs[v.Input].AsText || op.Inputs[v.Input].MayDefault() {
			return false
		}
	}
	return true
}

// HasSteadyDefault reports whether the rows of one statement all get the value of the column's Default, or else NULL.
func (in Input) HasSteadyDefault() bool {
	return in.HasFixedDefault() || in.Steady && !in.HiddenDefault
}

// InPlace returns an update by key without its assignments to the columns that have Reinserts set.
// It returns nil for any other statement, and if there is no such assignment.
func (op *Op) InPlace() *Op {
	if !op.Statement.FromTable || op.Verb == sqltext.Insert || !slices.ContainsFunc(op.Set, op.reinserts) {
		return nil
	}
	rest := *op
	rest.Set = slices.DeleteFunc(slices.Clone(op.Set), op.reinserts)
	return &rest
}

func (op *Op) reinserts(v Value) bool { return op.Shape.Columns[v.Column].Reinserts }

// PatternInputs returns the inputs for which a NULL may need other SQL than a value does: see render.ByPattern.
func (op *Op) PatternInputs() (inputs []int) {
	for i, in := range op.Inputs {
		if in.Defaults || op.matchesNull(i) {
			inputs = append(inputs, i)
		}
		if in.Presence == 0 || slices.Contains(inputs, in.Presence) {
			continue
		}
		if in.HiddenDefault || in.Unassigned && op.Verb != sqltext.Insert {
			inputs = append(inputs, in.Presence)
		}
	}
	return inputs
}

func (op *Op) matchesNull(input int) bool {
	in := op.Inputs[input]
	inMatch := slices.ContainsFunc(op.Match, func(m Value) bool { return m.Input == input })
	return op.Verb != sqltext.Insert && op.MatchNulls != NullsDistinct && inMatch && !in.NotNull && !in.Defaults
}
