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

// Question is a query about some of the input's rows. Only the inputs that it reads are sent.
type Question struct {
	Op *backend.Op
	// Key holds inputs that are sent in any case, since the rows may be sorted by them.
	Key []int
	// SQL renders the query, given the SQL for an input, for the row's number and for the source.
	SQL func(read func(input int) string, number, from string) string
}

// about returns a question whose rows may be sorted by the key that an Op matches by.
func about(op *backend.Op, sql func(read reader, number, from string) string) *Question {
	return &Question{op, backend.InputsOf(op.Match), sql}
}

// Each sends the rows, and calls run with the query over each piece of them and with the values for its slots.
func (q *Question) Each(ctx context.Context, u backend.Unit, batch backend.Batch, run func(sql string, args []any) error) error {
	inputs := slices.Clone(q.Key)
	q.SQL(func(input int) string {
		if !slices.Contains(inputs, input) {
			inputs = append(inputs, input)
		}
		return ""
	}, "", "")
	batch.Delivery.FirstSlot = len(batch.Constants)
	return u.Pieces(ctx, batch.Rows.Select(inputs...).Numbered(), batch.Delivery, &backend.Result{}, func(piece backend.Piece) error {
		read := func(input int) string { return Read(q.Op.Inputs[input], piece.Columns[slices.Index(inputs, input)]) }
		return run(q.SQL(read, piece.Columns[len(inputs)], piece.From), slices.Concat(batch.Constants, piece.Args))
	})
}

// Ask visits the number that ends each row of the answer.
func (q *Question) Ask(ctx context.Context, u backend.Unit, batch backend.Batch, visit func(number int)) error {
	return q.Each(ctx, u, batch, func(sql string, args []any) error {
		return EachNumber(ctx, u, q.Op.Dialect, sql, args, visit)
	})
}

// Flagged renders a row's number and whether the row meets a condition, as one number: n if it does, and else -1-n.
func Flagged(number, condition string) string {
	return "CASE WHEN " + condition + " THEN " + number + " ELSE -1 - " + number + " END"
}

// Unflag takes such a number apart.
func Unflag(number int) (row int, meets bool) { return max(number, -1-number), number >= 0 }

// Matching asks which stored rows an UPDATE's rows match. Each number is Flagged by the further conditions.
func Matching(update *backend.Op) *Question {
	return about(update, func(read reader, number, from string) string {
		key, further := conditions(update, read)
		return "SELECT " + Flagged(number, allHold(further)) + " FROM " + from + joinOn(update, key)
	})
}

// Locking only locks, by a clause, the stored rows that an UPDATE's rows would change.
func Locking(update *backend.Op, clause string) *Question {
	return about(update, func(read reader, _, from string) string {
		locked := "SELECT 1 FROM " + joinStored(update, read, from) + " " + clause + " OF " + sqltext.Quote(update.Shape.Name)
		return "SELECT COUNT(*) FROM (" + locked + ") AS dbsl_locked"
	})
}

// joinStored pairs each of an UPDATE's rows with the stored ones that it would change.
func joinStored(update *backend.Op, read reader, from string) string {
	key, further := conditions(update, read)
	return from + joinOn(update, append(key, further...))
}

func joinOn(op *backend.Op, conditions []string) string {
	return " JOIN " + op.Shape.SQL + " ON " + strings.Join(conditions, " AND ")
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
			t.cells = append(t.cells, trialCell{sqltext.SourceColumn(input), func(read reader) string { return in.AsStored(read(input)) }})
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
		key, _ := conditions(update, read)
		return from + " LEFT" + joinOn(update, key)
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
	return about(t.op, func(read reader, number, from string) string {
		var list, counts string
		for _, cell := range t.cells {
			list += cell.sql(read) + " AS " + cell.name + ", "
			counts += "COUNT(" + cell.name + "), " // or the server would not evaluate it
		}
		first := "COALESCE(MIN(CASE WHEN " + cmp.Or(strings.Join(t.faults, " OR "), "1 = 0") + " THEN dbsl_row END), -1)"
		newRows := "SELECT " + list + number + " AS dbsl_row FROM " + rows(read, from)
		return "SELECT " + counts + first + " FROM (" + newRows + ") AS " + sqltext.Quote(t.op.Shape.Name)
	})
}
