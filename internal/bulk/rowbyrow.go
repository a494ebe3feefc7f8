package bulk

import (
	"database/sql/driver"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/convert"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// singleRows is the classic route: one prepared statement per row.
type singleRows struct {
	inserts []*rowStatement // one per VALUES row
	change  *rowStatement
	all     []*rowStatement
	// values holds each target's value and then those that a clash query has evaluated.
	values  []any
	scratch vector.Vector
}

type rowStatement struct {
	sql      string
	slots    []int
	yields   bool
	prepared backend.Prepared
	args     []any
	// clash, if set, finds a duplicate before the statement would meet it.
	clash *rowStatement
}

func (x *execution) newRowStatement(sql string, yields bool) *rowStatement {
	r := &rowStatement{yields: yields}
	r.sql, r.slots = sqltext.Number(x.dialect, sql)
	r.args = make([]any, len(r.slots))
	x.single.all = append(x.single.all, r)
	return r
}

// planSingleRows renders the statements of the classic route, once for a unit.
func (x *execution) planSingleRows() {
	if x.single != nil {
		return
	}
	s, p := x.Statement, x.plan
	x.single = &singleRows{values: make([]any, len(p.targets))}
	asWritten := p.table == nil || len(p.tuples) > 1 && !s.AcceptDuplicates
	for _, tuple := range p.tuples {
		if asWritten {
			break
		}
		insert := x.insertSQL(tuple, slot, "")
		clash, evaluated := x.clashQuery(tuple, insert.Values, "")
		for i, c := range evaluated {
			column, value := &p.table.Columns[c], p.table.Columns[c].Typed(slot(len(p.targets)+i))
			if given := indexOf(tuple, c); given >= 0 {
				insert.Values[given] = value
			} else {
				insert.Columns, insert.Values = append(insert.Columns, column.Name), append(insert.Values, value)
			}
		}
		r := x.newRowStatement(x.dialect.Insert(insert), len(s.Returning) > 0)
		r.clash, x.single.inserts = clash, append(x.single.inserts, r)
		x.reportSQL(inserting, r.sql)
	}
	if s.Verb != rewrite.Insert || asWritten {
		x.single.change = x.singleChange()
		x.reportSQL(changing, x.single.change.sql)
	}
}

func (x *execution) singleChange() *rowStatement {
	s := x.Statement
	if !s.FromTable {
		return x.newRowStatement(sqltext.WithSlots(s.Tokens), len(s.Returning) > 0 || s.Yields() && x.Query)
	}
	change := x.changeSQL(slot, "")
	where := strings.Join(change.Where, " AND ")
	if s.Verb != rewrite.Delete && len(x.plan.set) == 0 { // nothing to assign, so only look the row up
		return x.newRowStatement("SELECT 1 FROM "+change.Table+" WHERE "+where, true)
	}
	r := x.newRowStatement(x.dialect.Change(change), false)
	if s.Verb != rewrite.Delete {
		r.clash, _ = x.clashQuery(x.plan.set, change.Values, where)
	}
	return r
}

// clashQuery returns nil unless duplicates are forgiven and the back end is a Guard.
func (x *execution) clashQuery(values []value, expressions []string, where string) (query *rowStatement, evaluated []int) {
	guard, ok := x.Session.(backend.Guard)
	if !ok || !x.Statement.AcceptDuplicates {
		return nil, nil
	}
	sql, evaluated := guard.ClashQuery(x.plan.table, columnsOf(values), expressions, where)
	return x.newRowStatement(sql, true), evaluated
}

func (x *execution) closeSingleRows() {
	if x.single == nil {
		return
	}
	for _, r := range x.single.all {
		if r.prepared != nil {
			_ = r.prepared.Close() // a broken connection shows in the commit or rollback that follows
		}
	}
	x.single = nil
}

// singly is rowByRow for rows that were planned to go as a set.
func (x *execution) singly(rows rowsource.View, reason string) error {
	if x.report.RouteReason = reason; rows.Len() == x.rows.Len() {
		x.reportRowByRow(reason)
	}
	return x.rowByRow(rows.Bounds())
}

// allSingly is rowByRow for the whole input. Where a failure after the first
// write would cost the transaction, every value is checked before it.
func (x *execution) allSingly() error {
	x.planSingleRows()
	if !x.unit.Undoable() && !x.input.Streams() {
		if err := x.eachRow(0, x.input.Len(), x.bindRow); err != nil {
			return err
		}
	}
	return x.rowByRow(0, x.input.Len())
}

func (x *execution) bindRow(row int, field func(int) any) (err error) {
	for i := 0; err == nil && i < len(x.plan.targets); i++ {
		x.single.values[i], err = x.bind(i, row, field(i))
	}
	if err != nil {
		return err
	}
	return x.ctx.Err()
}

// eachRow visits the input's rows in [from, to), with the Go value for each target.
func (x *execution) eachRow(from, to int, visit func(row int, field func(target int) any) error) error {
	input, converted := x.input, x.input.Spent() && x.rows != nil
	if converted {
		var err error
		if input, err = convert.RowInput(x.rows); err != nil {
			return err
		}
	}
	var values []any
	field := func(target int) any {
		if converted {
			return values[target]
		}
		return values[x.plan.targets[target].Field]
	}
	return input.Each(x.ctx, from, to, func(row int, current []any) error {
		values = current
		return visit(row, field)
	})
}

// rowByRow runs the statement once for each input row in [from, to).
func (x *execution) rowByRow(from, to int) error {
	x.planSingleRows()
	x.report.ObservedDegree = max(x.report.ObservedDegree, 1)
	return x.eachRow(from, to, func(row int, field func(int) any) error {
		if err := x.bindRow(row, field); err != nil {
			return err
		}
		if x.single.change != nil {
			return x.changeRow(row)
		}
		for i, insert := range x.single.inserts {
			if err := x.insertRow(insert, row*len(x.single.inserts)+i); err != nil {
				return err
			}
		}
		return nil
	})
}

// bind converts a value that is stored in a column, and leaves any other to the inner driver.
func (x *execution) bind(target, row int, value any) (any, error) {
	if origin := x.plan.origins[target]; origin != nil && origin.Name != "" {
		return x.plan.targets[target].Bind(row, value, &x.single.scratch)
	}
	if b, ok := value.([]byte); ok && b == nil {
		return nil, nil // some drivers would store it as empty
	}
	return value, nil
}

func (x *execution) insertRow(insert *rowStatement, row int) error {
	n, duplicate, err := x.runRow(insert, row)
	if duplicate {
		x.skip(row)
	}
	x.written += n
	x.insertClashed = err != nil
	return err
}

func (x *execution) changeRow(row int) error {
	n, duplicate, err := x.runRow(x.single.change, row)
	switch {
	case err != nil:
	case !x.Statement.FromTable:
		x.written += n
	case n > 0:
		x.written++
	case x.Statement.Verb == rewrite.Modify && !duplicate:
		return x.insertRow(x.single.inserts[0], row)
	default:
		x.skip(row)
	}
	return err
}

// ready prepares a statement on first use, and gives it the current values.
func (x *execution) ready(r *rowStatement) (err error) {
	if r.prepared == nil {
		r.prepared, err = x.Session.Prepare(x.ctx, r.sql)
	}
	for i, target := range r.slots {
		r.args[i] = x.single.values[target]
	}
	return err
}

// runRow runs a statement with the current values. It reports a duplicate that is forgiven.
func (x *execution) runRow(r *rowStatement, row int) (affected int64, duplicate bool, err error) {
	if r.clash != nil {
		if duplicate, err = x.clashes(r.clash, row); duplicate || err != nil {
			return 0, duplicate, err
		}
	}
	if err := x.ready(r); err != nil {
		return 0, false, err
	}
	run := func() (err error) {
		affected, err = x.execute(r.yields,
			func() (int64, error) { return r.prepared.Exec(x.ctx, r.args...) },
			func() (driver.Rows, error) { return r.prepared.Query(x.ctx, r.args...) })
		return err
	}
	_, guarded := x.Session.(backend.Guard)
	forgiving := x.Statement.AcceptDuplicates && !guarded
	if forgiving {
		err = x.unit.Try(run)
	} else {
		err = run()
	}
	if err == nil {
		return max(affected, 0), false, nil
	}
	if e := x.inRow(row, err); !forgiving || e.SQLState != fault.DuplicateKey {
		return 0, false, e
	}
	return 0, true, nil
}

func (x *execution) clashes(query *rowStatement, row int) (clash bool, err error) {
	if err := x.ready(query); err != nil {
		return false, err
	}
	rows, err := query.prepared.Query(x.ctx, query.args...)
	if err == nil {
		err = backend.EachRow(rows, func(values []driver.Value) error {
			clash, x.single.values = values[0] == true, x.single.values[:len(x.plan.targets)]
			for _, evaluated := range values[1:] {
				x.single.values = append(x.single.values, evaluated)
			}
			return nil
		})
	}
	if err != nil {
		return false, x.inRow(row, err)
	}
	return clash, nil
}
