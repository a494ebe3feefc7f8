package bulk

import (
	"database/sql/driver"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/memtable"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// singleRows is the classic route: one prepared statement per row.
type singleRows struct {
	inserts []*rowStatement // one per VALUES row
	change  *rowStatement
	// guarded says that a statement writes nothing instead of meeting a duplicate.
	guarded bool
	values  []any
	scratch memtable.Vector
}

type rowStatement struct {
	sql      string
	slots    []int
	yields   bool
	prepared backend.Prepared
	args     []any
}

func (x *execution) newRowStatement(of step, sql string, yields bool) *rowStatement {
	r := &rowStatement{yields: yields}
	r.sql, r.slots = x.dialect.Number(sql)
	r.args = make([]any, len(r.slots))
	x.reportSQL(of, r.sql)
	return r
}

func (x *execution) newSingleRows() *singleRows {
	s, p := x.Statement, x.plan
	single := &singleRows{values: make([]any, len(p.targets))}
	if p.table == nil || !s.FromTable && s.Verb != rewrite.Insert {
		single.change = x.newRowStatement(changing, s.Tokens.String(), len(s.Returning) > 0 || s.Yields() && x.Query)
		return single
	}
	guard, ok := x.Session.(backend.Guard)
	single.guarded = ok && s.AcceptDuplicates && len(p.table.Keys) > 0
	for _, tuple := range p.tuples {
		insert := x.insertSQL(tuple, slot, "")
		sql := x.dialect.Insert(insert)
		if single.guarded {
			sql = guard.GuardInsert(p.table, columnsOf(tuple), insert)
		}
		single.inserts = append(single.inserts, x.newRowStatement(inserting, sql, len(s.Returning) > 0))
	}
	switch change := x.changeSQL(slot, ""); {
	case s.Verb == rewrite.Insert:
	case s.Verb != rewrite.Delete && len(p.set) == 0: // nothing to assign, so only look the row up
		single.change = x.newRowStatement(changing, "SELECT 1 FROM "+change.Table+" WHERE "+strings.Join(change.Where, " AND "), true)
	case single.guarded && s.Verb != rewrite.Delete:
		single.change = x.newRowStatement(changing, guard.GuardUpdate(p.table, columnsOf(p.set), change), false)
	default:
		single.change = x.newRowStatement(changing, x.dialect.Change(change), false)
	}
	return single
}

func (x *execution) closeSingleRows() {
	if x.single == nil {
		return
	}
	for _, r := range append(x.single.inserts, x.single.change) {
		if r != nil && r.prepared != nil {
			_ = r.prepared.Close() // a broken connection shows in the commit or rollback that follows
		}
	}
	x.single = nil
}

// singly is rowByRow for rows that were planned to go as a set.
func (x *execution) singly(rows memtable.View, reason string) error {
	if x.report.RouteReason = reason; rows.Len() == x.rows.Len() {
		x.reportRowByRow(reason)
	}
	return x.rowByRow(rows.Bounds())
}

// allSingly is rowByRow for the whole input. Where a failure after the first
// write would cost the transaction, every value is checked before it.
func (x *execution) allSingly() error {
	x.single = x.newSingleRows()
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
		if input, err = memtable.RowInput(x.rows); err != nil {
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
	return input.Each(from, to, func(row int, current []any) error {
		values = current
		return visit(row, field)
	})
}

// rowByRow runs the statement once for each input row in [from, to).
func (x *execution) rowByRow(from, to int) error {
	if x.single == nil {
		x.single = x.newSingleRows()
	}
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
	if duplicate || x.single.guarded && n == 0 {
		x.skip(row)
	}
	x.written += n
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

// runRow runs a statement with the current values. It reports a duplicate that is forgiven.
func (x *execution) runRow(r *rowStatement, row int) (affected int64, duplicate bool, err error) {
	if r.prepared == nil {
		if r.prepared, err = x.Session.Prepare(x.ctx, r.sql); err != nil {
			return 0, false, err
		}
	}
	for i, target := range r.slots {
		r.args[i] = x.single.values[target]
	}
	run := func() (err error) {
		affected, err = x.execute(r.yields,
			func() (int64, error) { return r.prepared.Exec(x.ctx, r.args...) },
			func() (driver.Rows, error) { return r.prepared.Query(x.ctx, r.args...) })
		return err
	}
	forgiving := x.Statement.AcceptDuplicates && !x.single.guarded
	if forgiving {
		err = x.unit.Try(run)
	} else {
		err = run()
	}
	if err == nil {
		return max(affected, 0), false, nil
	}
	e := x.inRow(row, err)
	if _, cannotGoOn := x.Session.(backend.Guard); forgiving && !cannotGoOn && e.SQLState == backend.StateDuplicateKey {
		return 0, true, nil
	}
	return 0, false, e
}
