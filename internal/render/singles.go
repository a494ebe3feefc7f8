package render

import (
	"context"
	"database/sql/driver"
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/sqldriver"

	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// RouteRowByRow is the route of single-row statements.
const RouteRowByRow = "row by row"

// Forgiver is how a back end skips a duplicate among single rows: by trying the row, or by asking first.
type Forgiver struct {
	// Try runs one statement so that the unit can go on after its failure.
	Try func(run func() error) error
	// Clash renders a query of one row, whose first value is true or 1 if a unique key would
	// refuse the values. where selects the row to update, or is empty for an insert. The next
	// values are, as text, those of the evaluated columns: no default may be evaluated twice.
	Clash func(columns []int, values []string, where string) (query string, evaluated []int)
}

// Singles is the Writer that runs one prepared statement per row.
type Singles struct {
	op        *backend.Op
	diagnoser backend.Diagnoser
	forgiver  Forgiver
	// Inserts holds a statement for each VALUES row, and Change any other. MODIFY has both.
	Inserts []*RowStatement
	Change  *RowStatement
	// Unchanged, if set, finds the stored row if Change would leave it as it is, and stored gives RETURNING's values for it.
	Unchanged, stored *RowStatement
	// Lock, if set, finds the row whose Change the server may drop. It runs first, or it could find another writer's new row.
	Lock *RowStatement
	// stays, if set, finds a row for which inPlace takes the place of Change: see Op.InPlace.
	stays, inPlace *RowStatement
}

// RowStatement is a statement for one row.
type RowStatement struct {
	backend.Command
	// Slotted is its SQL with a slot for each input.
	Slotted string
	slots   []int
	// counts says that its rows are only counted.
	counts bool
	// clash, if set, finds a duplicate before the statement would meet it.
	clash *RowStatement
}

// NewSingles renders an Op's single-row statements.
func NewSingles(op *backend.Op, diagnoser backend.Diagnoser, forgiver Forgiver) *Singles {
	s := op.Statement
	w := &Singles{op: op, diagnoser: diagnoser}
	if s.AcceptDuplicates {
		w.forgiver = forgiver
	}
	if op.Shape == nil || len(op.Tuples) > 1 && !s.AcceptDuplicates || !s.FromTable && s.Verb != sqltext.Insert {
		w.Change = w.Statement(backend.Writes, Single(op))
		return w
	}
	for _, tuple := range op.Tuples {
		w.Inserts = append(w.Inserts, w.insert(tuple))
	}
	if s.Verb != sqltext.Insert {
		w.byKey()
	}
	return w
}

// With returns the command for a row's values.
func (r *RowStatement) With(values []any) backend.Command {
	command := r.Command
	command.Args = make([]any, len(r.slots))
	for i, slot := range r.slots {
		command.Args[i] = values[slot]
	}
	return command
}

// Statement numbers the slots in sql.
func (w *Singles) Statement(effect backend.Effect, sql string) *RowStatement {
	r := &RowStatement{Slotted: sql}
	r.Effect = effect
	r.SQL, r.slots = sqltext.Number(w.op.Dialect, sql)
	return r
}

func (w *Singles) insert(tuple []backend.Value) *RowStatement {
	insert := insertParts(w.op, tuple, sqltext.Slot, "")
	clash, evaluated := w.clash(tuple, insert.Values, "")
	for i, c := range evaluated {
		column := &w.op.Shape.Columns[c]
		value := column.Typed(sqltext.Slot(len(w.op.Inputs) + i))
		if given := slices.Index(backend.ColumnsOf(tuple), c); given >= 0 {
			insert.Values[given] = value
		} else {
			insert.Columns, insert.Values = append(insert.Columns, column.Name), append(insert.Values, value)
		}
	}
	r := w.Statement(backend.Writes, w.op.Dialect.Insert(insert))
	r.clash = clash
	s := w.op.Statement
	r.Stores = len(s.Conflict.Arguments())+len(s.Returning.Arguments()) == 0 &&
		!slices.ContainsFunc(tuple, func(v backend.Value) bool { return len(v.Expr.Arguments()) > 0 })
	return r
}

// byKey renders the statements that find a stored row for FROM TABLE.
func (w *Singles) byKey() {
	change := changeParts(w.op, sqltext.Slot, "")
	where := strings.Join(change.Where, " AND ")
	from := " FROM " + change.Table + " WHERE " + where
	switch {
	case w.op.Verb == sqltext.Delete:
		w.Change = w.Statement(backend.Writes, w.op.Dialect.Change(change))
	case len(w.op.Set) == 0: // nothing to assign, so only look the row up
		w.Change = w.counting("SELECT 1" + from)
	default:
		w.Change = w.Statement(backend.Writes, w.op.Dialect.Change(change))
		w.Change.clash, _ = w.clash(w.op.Set, change.Values, where)
		if w.op.Verb == sqltext.Modify && w.op.Shape.DropsUpdates {
			w.Lock = w.counting("SELECT 1" + from + " FOR NO KEY UPDATE")
		}
	}
	w.Change.Silent = true
	if rest := w.op.InPlace(); rest != nil {
		w.stays, w.inPlace = w.counting("SELECT 1"+from+" AND "+StaysInPlace(w.op, sqltext.Slot)), NewSingles(rest, w.diagnoser, Forgiver{}).Change
	}
	if w.op.Statement.OnlyChanged {
		w.Unchanged = w.counting(w.unchangedQuery(from))
	}
	if len(w.op.Statement.Returning) > 0 {
		w.stored = w.Statement(backend.Reads, "SELECT "+ReturnedList(w.op)+from)
	}
}

// unchangedQuery gives a row if no stored one would change. A key that is not enforced may match several.
func (w *Singles) unchangedQuery(from string) string {
	unchanged := Unchanged(w.op, sqltext.Slot)
	if slices.ContainsFunc(w.op.Shape.Keys, func(key backend.Key) bool { return key.NotEnforced }) {
		return "SELECT COUNT(*)" + from + " HAVING MIN(CASE WHEN " + unchanged + " THEN 1 ELSE 0 END) = 1"
	}
	return "SELECT 1" + from + " AND " + unchanged
}

func (w *Singles) counting(query string) *RowStatement {
	r := w.Statement(backend.Reads, query)
	r.counts = true
	return r
}

func (w *Singles) clash(values []backend.Value, expressions []string, where string) (query *RowStatement, evaluated []int) {
	if w.forgiver.Clash == nil {
		return nil, nil
	}
	sql, evaluated := w.forgiver.Clash(backend.ColumnsOf(values), expressions, where)
	return w.Statement(backend.Reads, sql), evaluated
}

// Promise implements Writer.
func (w *Singles) Promise() backend.Promise {
	return backend.Promise{Route: RouteRowByRow, Skips: backend.SkipsLikeSingleRows}
}

// SQL implements Writer.
func (w *Singles) SQL(sqltext.Source) (statements []string) {
	if len(w.Inserts) > 0 {
		statements = append(statements, w.Inserts[0].Slotted)
	}
	for _, r := range []*RowStatement{w.Unchanged, w.Lock, w.Change, w.stored} {
		if r != nil {
			statements = append(statements, r.Slotted)
		}
	}
	return statements
}

// Note records the statements in a result.
func (w *Singles) Note(out *backend.Result) {
	out.Threads = max(out.Threads, 1)
	if len(w.Inserts) > 0 {
		out.NoteSQL(sqltext.Insert, w.Inserts[0].SQL)
	}
	if w.Change != nil {
		out.NoteSQL(sqltext.Update, w.Change.SQL)
	}
}

// CountChange records what Change has affected for a row. It reports whether MODIFY has to insert that row.
func (w *Singles) CountChange(out *backend.Result, row int, affected int64) (missing bool) {
	switch {
	case !w.op.Statement.FromTable:
		out.Affected += affected
	case affected > 0:
		out.Affected++
		out.Matched++
	case w.op.Verb == sqltext.Modify:
		return true
	default:
		out.Miss(row)
	}
	return false
}

// LooksAgain reports whether a row whose insert meets a duplicate is run once more. Another
// writer may have stored its key since its update, and that is no fault to reject it for.
func (w *Singles) LooksAgain() bool {
	return w.op.Verb == sqltext.Modify && w.op.Statement.Rejects && w.forgiver.Try != nil
}

// Write implements Writer.
func (w *Singles) Write(ctx context.Context, u backend.Unit, batch backend.Batch, out *backend.Result) error {
	w.Note(out)
	r := &rowRunner{Singles: w, unit: u, out: out, prepared: map[*RowStatement]backend.Prepared{}}
	defer r.close()
	return batch.Values(func(row int, values []any) error {
		r.values = append(r.values[:0], values...)
		if w.Change != nil {
			return r.changeRow(ctx, row)
		}
		for i, insert := range w.Inserts {
			if err := r.insertRow(ctx, insert, row*len(w.Inserts)+i); err != nil {
				return err
			}
		}
		return nil
	})
}

// rowRunner is one Write of single rows.
type rowRunner struct {
	*Singles
	unit     backend.Unit
	out      *backend.Result
	prepared map[*RowStatement]backend.Prepared
	// values holds each input's value, and then those that a clash query has evaluated.
	values, args []any
	// repeated is the last row, from 1, that has been run again.
	repeated int
}

func (r *rowRunner) close() {
	for _, prepared := range r.prepared {
		_ = prepared.Close() // a broken connection shows in the commit or rollback that follows
	}
}

func (r *rowRunner) insertRow(ctx context.Context, insert *RowStatement, row int) error {
	affected, duplicate, err := r.run(ctx, insert, row)
	if duplicate && r.LooksAgain() && r.repeated != row+1 {
		r.repeated = row + 1
		return r.changeRow(ctx, row)
	}
	if duplicate {
		r.out.Skip(row)
	}
	r.out.Affected += affected
	r.out.InsertFailed = err != nil
	r.number(row, affected)
	return err
}

// number notes whose rows MODIFY has just returned.
func (r *rowRunner) number(row int, returned int64) {
	for i := int64(0); r.stored != nil && i < returned; i++ {
		r.out.Returned.Number(row)
	}
}

// returnStored reads RETURNING's values from the row that a MODIFY has matched.
func (r *rowRunner) returnStored(ctx context.Context, row int) error {
	if r.stored == nil || !r.out.Returned.Keep {
		return nil
	}
	returned, _, err := r.run(ctx, r.stored, row)
	r.number(row, returned)
	return err
}

func (r *rowRunner) changeRow(ctx context.Context, row int) error {
	same, err := r.finds(ctx, r.Unchanged, row)
	if err != nil {
		return err
	}
	if same {
		return r.leaveAlone(ctx, row)
	}
	locked, err := r.finds(ctx, r.Lock, row)
	if err != nil {
		return err
	}
	stays, err := r.finds(ctx, r.stays, row)
	if err != nil {
		return err
	}
	change := r.Change
	if stays {
		change = r.inPlace
	}
	affected, duplicate, err := r.run(ctx, change, row)
	switch {
	case err != nil:
	case duplicate:
		r.out.Skip(row)
	case locked && affected == 0:
		return r.leaveAlone(ctx, row)
	case r.CountChange(r.out, row, affected):
		return r.insertRow(ctx, r.Inserts[0], row)
	default:
		return r.returnStored(ctx, row)
	}
	return err
}

// finds reports whether a query, which may be nil, gives a row.
func (r *rowRunner) finds(ctx context.Context, query *RowStatement, row int) (bool, error) {
	if query == nil {
		return false, nil
	}
	found, _, err := r.run(ctx, query, row)
	return found > 0, err
}

func (r *rowRunner) leaveAlone(ctx context.Context, row int) error {
	r.out.Unchanged++
	return r.returnStored(ctx, row)
}

// ready prepares a statement on first use, and sets its arguments.
func (r *rowRunner) ready(ctx context.Context, statement *RowStatement) (backend.Prepared, error) {
	r.args = statement.With(r.values).Args
	if prepared, ok := r.prepared[statement]; ok {
		return prepared, nil
	}
	prepared, err := r.unit.Prepare(ctx, statement.Command)
	if err == nil {
		r.prepared[statement] = prepared
	}
	return prepared, err
}

// run runs a statement with the current values. It reports a duplicate that is forgiven.
func (r *rowRunner) run(ctx context.Context, statement *RowStatement, row int) (affected int64, duplicate bool, err error) {
	if statement.clash != nil {
		duplicate, err = r.clashes(ctx, statement.clash, row)
		if duplicate || err != nil {
			return 0, duplicate, err
		}
	}
	prepared, err := r.ready(ctx, statement)
	if err != nil {
		return 0, false, err
	}
	query := func() (driver.Rows, error) { return prepared.Query(ctx, r.args...) }
	execute := func() (err error) {
		switch {
		case statement.counts:
			affected, err = new(sqldriver.Returned).Collect(query, nil)
		case r.out.Returned != nil && !statement.Silent:
			affected, err = r.out.Returned.Collect(query, nil)
		default:
			affected, err = prepared.Exec(ctx, r.args...)
		}
		return err
	}
	if r.forgiver.Try != nil {
		err = r.forgiver.Try(execute)
	} else {
		err = execute()
	}
	if err == nil {
		return max(affected, 0), false, nil
	}
	failure := r.InRow(row, err)
	if r.forgiver.Try != nil && failure.State == fault.DuplicateKey {
		return 0, true, nil
	}
	return 0, false, failure
}

func (r *rowRunner) clashes(ctx context.Context, query *RowStatement, row int) (clash bool, err error) {
	prepared, err := r.ready(ctx, query)
	if err != nil {
		return false, err
	}
	rows, err := prepared.Query(ctx, r.args...)
	if err == nil {
		err = sqldriver.EachRow(rows, func(values []driver.Value) error {
			clash, r.values = values[0] == true || values[0] == int32(1), r.values[:len(r.op.Inputs)]
			for _, evaluated := range values[1:] {
				r.values = append(r.values, evaluated)
			}
			return nil
		})
	}
	if err != nil {
		return false, r.InRow(row, err)
	}
	return clash, nil
}

// InRow gives an error the number of its row, which counts from 0.
func (w *Singles) InRow(row int, err error) *fault.Error {
	failure := backend.Diagnose(w.diagnoser, err)
	failure.Row = row + 1
	return failure
}
