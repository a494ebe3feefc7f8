package render

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// Question is a query about some rows, whose last column is a number.
type Question struct {
	op *backend.Op
	// sql renders it over a source with a column that numbers the rows.
	sql func(read reader, number, from string) string
}

// Ask sends the inputs that the question reads, and visits each number in the answer.
func (q *Question) Ask(ctx context.Context, u backend.Unit, batch backend.Batch, visit func(number int)) error {
	inputs := backend.InputsOf(q.op.Match) // by which the rows may be sorted
	q.sql(func(input int) string {
		if !slices.Contains(inputs, input) {
			inputs = append(inputs, input)
		}
		return ""
	}, "", "")
	batch.Delivery.FirstSlot = len(batch.Constants)
	return u.Pieces(ctx, batch.Rows.Select(inputs...).Numbered(), batch.Delivery, &backend.Result{}, func(piece backend.Piece) error {
		read := func(input int) string { return Read(q.op.Inputs[input], piece.Columns[slices.Index(inputs, input)]) }
		sql := q.sql(read, piece.Columns[len(inputs)], piece.From)
		return EachNumber(ctx, u, q.op.Dialect, sql, slices.Concat(batch.Constants, piece.Args), visit)
	})
}

// Matching asks which stored rows an UPDATE's rows match. For each, it gives n if row n meets the further conditions, and else -1-n.
func Matching(update *backend.Op) *Question {
	return &Question{update, func(read reader, number, from string) string {
		where, keys := changeParts(matchOnly(update), read, "source").Where, len(update.Match)
		list := "CASE WHEN " + allHold(where[keys:]) + " THEN " + number + " ELSE -1 - " + number + " END"
		return "SELECT " + list + " FROM " + from + " JOIN " + update.Shape.SQL + " ON " + strings.Join(where[:keys], " AND ")
	}}
}

// Locking only locks, by a clause, the stored rows that an UPDATE's rows would change.
func Locking(update *backend.Op, clause string) *Question {
	return &Question{update, func(read reader, _, from string) string {
		locked := "SELECT 1 FROM " + joinStored(update, read, from) + " " + clause + " OF " + sqltext.Quote(update.Shape.Name)
		return "SELECT COUNT(*) FROM (" + locked + ") AS dbsl_locked"
	}}
}

// joinStored pairs each of an UPDATE's rows with the stored ones that it would change.
func joinStored(update *backend.Op, read reader, from string) string {
	return from + " JOIN " + update.Shape.SQL + " ON " + strings.Join(changeParts(matchOnly(update), read, "source").Where, " AND ")
}

// matchOnly leaves out the assignments, so that their inputs are not sent.
func matchOnly(update *backend.Op) *backend.Op {
	op := *update
	op.Set = nil
	return &op
}

// The questions below evaluate what a write would, and so fail at an overflow or a bad cast as it does. Otherwise they
// give the first row that breaks a constraint, or -1. They are nil where no row can be at fault.

// FirstBadRow asks about what a statement evaluates whatever is stored: its casts, and the row that an upsert proposes.
// A zoned input is at fault too if it becomes another time by way of the session's wall clock.
func FirstBadRow(op *backend.Op, zoned []int, constraints []backend.Constraint, hasNulls func(input int) bool) *Question {
	t := trial{op: op}
	for i, input := range zoned {
		name := "dbsl_k" + strconv.Itoa(i)
		t.faults, t.cells = append(t.faults, name), append(t.cells, trialCell{name, func(read reader) string {
			return op.Inputs[input].Typed("CAST("+read(input)+" AS TIMESTAMP)") + " <> " + read(input)
		}})
	}
	for input, in := range op.Inputs {
		if in.CastMayFail() {
			t.cells = append(t.cells, trialCell{sqltext.SourceColumn(input), func(read reader) string { return asStored(in, read(input)) }})
		}
	}
	if op.Verb == sqltext.Insert {
		t.store(op.Inserted(), constraints, hasNulls)
	}
	return t.question(func(_ reader, from string) string { return from })
}

// FirstBadUpdate asks about what each row of an UPDATE would make of the table as it is now.
func FirstBadUpdate(update *backend.Op, constraints []backend.Constraint, hasNulls func(input int) bool) *Question {
	t := trial{op: update}
	t.store(update.Set, constraints, hasNulls)
	return t.question(func(read reader, from string) string { return joinStored(update, read, from) })
}

// Evaluation only computes some values for each row of an UPDATE, whether or not it matches and meets the conditions.
func Evaluation(update *backend.Op, values []backend.Value) *Question {
	t := trial{op: update}
	for i, v := range values {
		if len(v.Expr.Arguments()) > 0 {
			t.cells = append(t.cells, trialCell{"dbsl_v" + strconv.Itoa(i), t.stored(v)})
		}
	}
	return t.question(func(read reader, from string) string {
		on := changeParts(matchOnly(update), read, "source").Where[:len(update.Match)]
		return from + " LEFT JOIN " + update.Shape.SQL + " ON " + strings.Join(on, " AND ")
	})
}

// trial is the new values of a row, and the conditions on them that a write would refuse.
type trial struct {
	op     *backend.Op
	cells  []trialCell
	faults []string
}

type trialCell struct {
	name string
	sql  func(read reader) string
}

// store tries some constraints, and those values that can differ from row to row and that conversion has not checked.
func (t *trial) store(values []backend.Value, constraints []backend.Constraint, hasNulls func(input int) bool) {
	for _, constraint := range constraints {
		t.faults = append(t.faults, "("+constraint.Broken+")")
		for _, c := range constraint.Columns {
			t.show(c, values)
		}
	}
	for _, v := range values {
		column, computed := &t.op.Shape.Columns[v.Column], len(v.Expr.Arguments()) > 0
		name := sqltext.Quote(column.Name)
		refusesNull := column.NotNull && (computed || v.Input != backend.Computed && hasNulls(v.Input))
		if computed || refusesNull {
			t.show(v.Column, values)
		}
		if refusesNull {
			t.faults = append(t.faults, name+" IS NULL")
		}
		if computed && column.MaxLength > 0 {
			t.faults = append(t.faults, "CHAR_LENGTH(RTRIM("+name+")) > "+strconv.Itoa(column.MaxLength))
		}
	}
}

// show adds a column's new value or, if it gets none, the stored one.
func (t *trial) show(c int, values []backend.Value) {
	name, given := sqltext.Quote(t.op.Shape.Columns[c].Name), backend.IndexOf(values, c)
	switch {
	case slices.ContainsFunc(t.cells, func(cell trialCell) bool { return cell.name == name }):
	case given < 0:
		t.cells = append(t.cells, trialCell{name, func(reader) string { return name }})
	default:
		t.cells = append(t.cells, trialCell{name, t.stored(values[given])})
	}
}

// stored renders a value as its column would hold it.
func (t *trial) stored(v backend.Value) func(read reader) string {
	column := &t.op.Shape.Columns[v.Column]
	return func(read reader) string {
		_, sql := assigned(t.op, sqltext.Update, []backend.Value{v}, read)
		return "CAST(" + sql[0] + " AS " + cmp.Or(column.StoredType, column.SQLType) + ")"
	}
}

func (t *trial) question(rows func(read reader, from string) string) *Question {
	if t.cells == nil {
		return nil
	}
	return &Question{t.op, func(read reader, number, from string) string {
		var list, counts string
		for _, cell := range t.cells {
			list += cell.sql(read) + " AS " + cell.name + ", "
			counts += "COUNT(" + cell.name + "), " // or the server would not evaluate it
		}
		first := "COALESCE(MIN(CASE WHEN " + cmp.Or(strings.Join(t.faults, " OR "), "1 = 0") + " THEN dbsl_row END), -1)"
		return "SELECT " + counts + first + " FROM (SELECT " + list + number + " AS dbsl_row FROM " + rows(read, from) + ") AS " + sqltext.Quote(t.op.Shape.Name)
	}}
}
