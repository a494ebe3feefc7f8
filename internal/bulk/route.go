package bulk

import (
	"fmt"
	"slices"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	"github.com/go-dbsl/go-dbsl/internal/analyse"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// chooseRoute sends a statement row by row unless a set-based one provably has the same outcome.
func (x *execution) chooseRoute() {
	reason := x.switchedOff()
	if reason == "" && x.plan.rowByRow == "" {
		reason = x.obstacle()
	}
	x.plan.goRowByRow(reason)
}

func (x *execution) switchedOff() string {
	switch {
	case !x.Settings.UseMemoryTable:
		return cli_ini.NameUseMemoryTable + " is 0"
	case !x.Settings.UseIgnoreDuplicates && x.Statement.AcceptDuplicates:
		return cli_ini.NameUseIgnoreDuplicates + " is 0"
	}
	return ""
}

func (x *execution) obstacle() string {
	s, p := x.Statement, x.plan
	switch {
	case p.table == nil:
		return "no set-based statement is known to have the same outcome"
	case p.table.RowByRow != "":
		return p.table.RowByRow
	case len(p.targets) == 0:
		return "the statement has no marker"
	case slices.Contains(p.origins, nil):
		return "the type of a marker in an expression is not known"
	case analyse.MayReadTables(s.Returning) || len(s.Returning.Arguments()) > 0:
		return "RETURNING has a subquery, an unknown function or a marker"
	case p.table.OrderedDeletes && (s.Verb == rewrite.Delete || s.Merge != nil && s.Merge.Deletes),
		p.table.OrderedKeyUpdates && x.changesReferencedKey():
		return "the actions of foreign keys to the table reach a trigger or meet each other, so the order of the rows matters"
	case s.Verb == rewrite.Insert:
		return x.insertObstacle()
	case s.Merge != nil:
		return x.mergeObstacle()
	case s.FromTable:
		return x.keyedObstacle()
	}
	return x.searchedObstacle()
}

func (x *execution) insertObstacle() string {
	s, p := x.Statement, x.plan
	switch {
	case len(p.tuples) > 1:
		return "VALUES has several rows"
	case slices.ContainsFunc(p.tuples[0], func(v value) bool { return analyse.MayReadTables(v.expr) }):
		return "a value has a subquery or an unknown function, which could see the rows before it"
	case len(s.Or) > 0 && slices.ContainsFunc(p.tuples[0], func(v value) bool { return v.expr.IsDefault() }):
		return "OR REPLACE resets a column to DEFAULT only from a VALUES list"
	case x.mayShareSequence():
		return "a row uses sequences in several places"
	case len(s.Returning) > 0 && p.table.Returning != backend.ReturnsInOrder:
		return "only single-row statements return their rows in order"
	case x.hasConflictClause() && (len(s.Conflict.Arguments()) > 0 || !analyse.IsRowLocal(s.Conflict)):
		return "the conflict clause has a marker, a subquery or a function"
	case x.hasConflictClause() && !x.traits.ConflictsInOrder:
		return x.conflictObstacle()
	case x.changesReferencedKey():
		return "the conflict clause changes a key that a foreign key may refer to"
	case x.hasConflictClause() && x.sequenceColumn() != "":
		_, unjudged := x.arbiters() // a set that fails for a repeated key would have drawn its values
		return unjudged
	case s.AcceptDuplicates && x.skipper(0) == nil && x.traits.SkippedRowsDraw && x.sequenceColumn() != "":
		return "skipped rows too must draw their sequence values"
	case s.AcceptDuplicates && x.skipper(0) == nil:
		_, unjudged := x.insertKeys(true)
		return unjudged
	}
	return ""
}

// assigned returns the columns that the statement's SET or FROM TABLE changes in a stored row.
func (x *execution) assigned() []int {
	columns := columnsOf(x.plan.set)
	for _, a := range x.Statement.Set {
		column := x.plan.table.Find(x.dialect, a.Column)
		if column < 0 {
			return allColumns(x.plan.table)
		}
		columns = append(columns, column)
	}
	return columns
}

func allColumns(table *backend.Table) []int {
	columns := make([]int, len(table.Columns))
	for i := range columns {
		columns[i] = i
	}
	return columns
}

// changesReferencedKey reports whether a foreign key could see each change, and not just a row's last.
func (x *execution) changesReferencedKey() bool {
	return x.plan.table.Referenced && slices.ContainsFunc(x.assigned(), x.plan.table.InKey)
}

// arbiters returns the keys on which two rows must not meet in one ON CONFLICT DO UPDATE,
// or why the client cannot tell which rows do.
func (x *execution) arbiters() (keys []judgedKey, unjudged string) {
	target, updates := x.Statement.UpdatesOnConflict()
	table, assigned := x.plan.table, x.assigned()
	for i := 0; updates && i < len(table.Keys); i++ {
		key := &table.Keys[i]
		if slices.ContainsFunc(target, func(id rewrite.Ident) bool { return !slices.Contains(key.Columns, table.Find(x.dialect, id)) }) {
			continue
		}
		if slices.ContainsFunc(key.Columns, func(c int) bool { return slices.Contains(assigned, c) }) {
			return nil, "the conflict clause may change the key"
		}
		judged, why := x.judge(key, x.plan.tuples[0])
		if why == "" {
			keys = append(keys, judged)
		} else if !x.drawn(key) {
			return nil, why
		}
	}
	return keys, ""
}

// drawn reports whether a key has a column from a sequence, and so is new in each row.
func (x *execution) drawn(key *backend.Key) bool {
	return key.Opaque == "" && slices.ContainsFunc(key.Columns, x.fromSequence)
}

func (x *execution) hasConflictClause() bool {
	return len(x.Statement.Or)+len(x.Statement.Conflict) > 0
}

// conflictObstacle is "" if rows with different keys cannot affect each other under the conflict clause.
func (x *execution) conflictObstacle() string {
	p := x.plan
	if len(p.table.Keys) != 1 || len(x.Statement.Returning) > 0 || x.sequenceColumn() != "" {
		return "with a conflict clause, the table needs exactly one unique key, no sequence and no RETURNING"
	}
	key := &p.table.Keys[0]
	for _, a := range x.Statement.Set {
		if column := p.table.Find(x.dialect, a.Column); column < 0 || slices.Contains(key.Columns, column) {
			return "the conflict clause may change the key"
		}
	}
	if reason := x.collated(key.Columns); reason != "" {
		return reason
	}
	_, unjudged := x.judge(key, p.tuples[0])
	return unjudged
}

// keyedObstacle is for MODIFY, UPDATE and DELETE … FROM TABLE.
func (x *execution) keyedObstacle() string {
	p := x.plan
	if _, unjudged := x.judge(p.table.PrimaryKey(), p.match); unjudged != "" {
		return unjudged
	}
	if p.table.Unprobed != "" {
		return p.table.Unprobed
	}
	_, unjudged := x.secondaryKeys()
	return unjudged
}

// searchedObstacle is for UPDATE and DELETE … WHERE.
func (x *execution) searchedObstacle() string {
	s, p := x.Statement, x.plan
	key := x.matchKey()
	switch {
	case len(p.match) == 0:
		return "WHERE compares no column with a marker"
	case len(s.Returning) > 0:
		return "only single-row statements return their rows in order"
	case touches(p.set, key.Columns) || slices.ContainsFunc(key.Columns, func(c int) bool { return p.table.Columns[c].Generated }):
		return "a row's change could alter which rows a later one matches"
	case slices.ContainsFunc(p.table.Keys, func(k backend.Key) bool { return touches(p.set, k.Columns) }):
		return "SET changes a unique key, so the order of the rows matters"
	case slices.ContainsFunc(p.set, func(v value) bool { return v.expr.IsDefault() || !analyse.IsRowLocal(v.expr) }),
		slices.ContainsFunc(s.Filter, func(e rewrite.Expr) bool { return !analyse.IsRowLocal(e) }):
		return "an expression may depend on more than its own row"
	}
	return x.matchObstacle(key)
}

// matchObstacle is "" if the client can tell which rows a statement's own = finds equal.
func (x *execution) matchObstacle(key *backend.Key) string {
	if reason := x.collated(key.Columns); reason != "" {
		return reason
	}
	_, unjudged := x.judge(key, x.plan.match)
	return unjudged
}

// matchKey treats the columns that WHERE compares as a key.
func (x *execution) matchKey() *backend.Key {
	key := &backend.Key{Name: "in WHERE"}
	for _, m := range x.plan.match {
		key.Columns = append(key.Columns, m.column)
	}
	return key
}

func (x *execution) collated(columns []int) string {
	for _, c := range columns {
		if column := &x.plan.table.Columns[c]; column.Collated {
			return fmt.Sprintf("column %s may compare by a collation", column.Name)
		}
	}
	return ""
}

// sequenceColumn names an inserted column whose value comes from a sequence, if there is one.
func (x *execution) sequenceColumn() string {
	for c := 0; len(x.plan.tuples) > 0 && c < len(x.plan.table.Columns); c++ {
		if x.fromSequence(c) {
			return x.plan.table.Columns[c].Name
		}
	}
	return ""
}

func (x *execution) fromSequence(column int) bool {
	written, byDefault := x.sequenceUses(column)
	return written > 0 || byDefault
}

// sequenceUses tells how a column's inserted value touches sequences: in the statement, or by its default.
func (x *execution) sequenceUses(column int) (written int, byDefault bool) {
	tuple := x.plan.tuples[0]
	if i := indexOf(tuple, column); i >= 0 && !tuple[i].expr.IsDefault() {
		return analyse.SequenceUses(tuple[i].expr), false
	}
	return 0, x.plan.table.Columns[column].Sequence
}

// mayShareSequence reports whether an expression could see another's use of a
// sequence, which a server that works a column at a time would put in another order.
func (x *execution) mayShareSequence() bool {
	written, defaults := 0, 0
	for column := range x.plan.table.Columns {
		n, byDefault := x.sequenceUses(column)
		if written += n; byDefault {
			defaults++
		}
	}
	return written > 0 && written+defaults > 1
}
