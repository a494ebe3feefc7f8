package render

import (
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// RouteRowByRow is the route of single-row statements.
const RouteRowByRow = "row by row"

// Skipper is how a back end skips a duplicate among single rows: by trying the row, or by asking first.
type Skipper struct {
	// Try runs one statement so that the unit can go on after its failure.
	Try func(run func() error) error
	// Clash renders a query of one row, whose first value is true or 1 if a unique key would refuse the values.
	// where selects the row to update, or is empty for an insert. If the query has to evaluate some defaults,
	// it returns them next, as text. The insert then stores those, so that no default is evaluated twice.
	Clash func(columns []int, values []string, where string) (query string, evaluated []int)
}

// Singles is the Writer that runs one prepared statement per row.
type Singles struct {
	op        *backend.Op
	diagnoser backend.Diagnoser
	skipper   Skipper
	// Inserts holds a statement for each VALUES row, and Change any other. MODIFY has both.
	Inserts []*RowStatement
	Change  *RowStatement
	// Unchanged, if set, finds the stored row if Change would leave it as it is.
	Unchanged *RowStatement
	// Lock, if set, finds and locks the row whose Change a trigger may drop. Run after
	// Change, it could find a row that another writer has inserted meanwhile.
	Lock *RowStatement
	// stored, if set, selects RETURNING's values from the row that a MODIFY has matched.
	stored *RowStatement
	// stays, if set, finds a row that can be updated by inPlace instead of Change: see Op.InPlace.
	stays, inPlace *RowStatement
}

// RowStatement is a statement for one row.
type RowStatement struct {
	numbered
	// Slotted is its SQL with a slot for each input.
	Slotted string
	// counts says that it is a query whose rows are only counted.
	counts bool
	// clash, if set, finds a duplicate before the statement would meet it.
	clash *RowStatement
}

// NewSingles renders an Op's single-row statements.
func NewSingles(op *backend.Op, diagnoser backend.Diagnoser, skipper Skipper) *Singles {
	s := op.Statement
	w := &Singles{op: op, diagnoser: diagnoser}
	if s.AcceptDuplicates {
		w.skipper = skipper
	}
	if op.Shape == nil || len(op.Tuples) > 1 && !s.AcceptDuplicates || !s.FromTable && s.Verb != sqltext.Insert {
		w.Change = w.Statement(backend.Writes, sqltext.WithSlots(op.Statement.Tokens))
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

// Statement makes a RowStatement of SQL with a slot for each input.
func (w *Singles) Statement(effect backend.Effect, sql string) *RowStatement {
	return &RowStatement{numbered: number(w.op.Dialect, effect, sql), Slotted: sql}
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
		if w.op.Verb == sqltext.Modify && w.op.Shape.RowLock != "" {
			w.Lock = w.counting("SELECT 1" + from + " " + w.op.Shape.RowLock)
		}
	}
	w.Change.Silent = true
	if rest := w.op.InPlace(); rest != nil && w.op.Shape.Referenced {
		w.stays, w.inPlace = w.counting("SELECT 1"+from+" AND "+StaysInPlace(w.op, sqltext.Slot)), NewSingles(rest, w.diagnoser, Skipper{}).Change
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
	if w.skipper.Clash == nil {
		return nil, nil
	}
	sql, evaluated := w.skipper.Clash(backend.ColumnsOf(values), expressions, where)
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

// RetriesDuplicates reports whether a MODIFY's row runs once more if its insert meets a duplicate. Another
// writer may have stored the key between its update and its insert, and the row must not be rejected for that.
func (w *Singles) RetriesDuplicates() bool {
	return w.op.Verb == sqltext.Modify && w.op.Statement.Rejects && w.skipper.Try != nil
}

// InRow gives an error the number of its row, which counts from 0.
func (w *Singles) InRow(row int, err error) *fault.Error {
	failure := backend.Diagnose(w.diagnoser, err)
	failure.Row = row + 1
	return failure
}
