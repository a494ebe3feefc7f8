package bulk

import (
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/analyse"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// planMerge pairs ON's columns with their markers. The markers keep their own types.
func (x *execution) planMerge(p *plan) {
	for _, a := range x.Statement.Match {
		argument, _ := a.Value.Marker()
		if column := p.table.Find(x.dialect, a.Column); column >= 0 {
			p.match = append(p.match, value{column: column, target: argument})
		}
	}
}

// mergeObstacle is "" if rows with different values for ON cannot affect each other.
func (x *execution) mergeObstacle() string {
	s, p, key := x.Statement, x.plan, x.matchKey()
	if slices.ContainsFunc(s.Merge.Expressions, func(e rewrite.Expr) bool { return !analyse.IsRowLocal(e) }) {
		return "no set-based statement is known to have the same outcome"
	}
	if len(p.match) != len(s.Match) || len(s.Returning) > 0 || slices.ContainsFunc(p.table.Columns, func(c backend.Column) bool { return c.Sequence }) {
		return "the order of a MERGE's rows shows in RETURNING or a sequence"
	}
	for _, m := range p.match {
		column, marker := &p.table.Columns[m.column], p.origins[m.target]
		if column.Generated || marker.Inexact || column.Type != marker.Type && (!column.Type.Kind.IsInteger() || !marker.Type.Kind.IsInteger()) {
			return "ON compares column " + column.Name + " with a value of another type"
		}
		for _, insert := range s.Merge.Inserts {
			if argument, ok := s.Merge.Argument(x.insertedInto(insert, m.column)); !ok || argument != m.target {
				return "an inserted row could match another row's ON"
			}
		}
	}
	for _, a := range s.Set {
		changed := []value{{column: p.table.Find(x.dialect, a.Column)}}
		if touches(changed, key.Columns) || slices.ContainsFunc(p.table.Keys, func(k backend.Key) bool { return touches(changed, k.Columns) }) {
			return "SET changes a key, so the order of the rows matters"
		}
	}
	if s.Merge.Deletes && len(s.Merge.Inserts) > 0 && slices.ContainsFunc(p.table.Keys, func(k backend.Key) bool { return !k.Primary || !slices.Equal(k.Columns, key.Columns) }) {
		return "a deleted row could free a key for an inserted one"
	}
	return x.matchObstacle(key)
}

// insertedInto returns what an INSERT action gives a column, or nil.
func (x *execution) insertedInto(insert rewrite.MergeInsert, column int) rewrite.Expr {
	columns, err := x.columnsNamed(x.plan.table, insert.Columns)
	if i := slices.Index(columns, column); err == nil && i >= 0 && i < len(insert.Values) {
		return insert.Values[i]
	}
	return nil
}
