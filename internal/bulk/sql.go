package bulk

import (
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// reader returns the SQL for a target's value: a slot, or a column of a memory table.
type reader func(target int) string

func slot(target int) string { return sqltext.Slot(target) }

func (p *plan) from(source sqltext.Source) reader {
	return func(target int) string { return p.read(target, source.Columns[target]) }
}

// read casts a memory table's column, if its target needs that.
func (p *plan) read(target int, column string) string {
	if p.casts(target) {
		return p.origins[target].Typed(column)
	}
	return column
}

func (p *plan) render(values []value, read reader) (names, expressions []string) {
	for _, v := range values {
		names = append(names, p.table.Columns[v.column].Name)
		switch {
		case v.target != computed:
			expressions = append(expressions, read(v.target))
		case v.expr.IsNull(): // Db2 wants a type for it in a select list
			expressions = append(expressions, p.table.Columns[v.column].Typed("NULL"))
		default:
			expressions = append(expressions, v.expr.Render(read))
		}
	}
	return names, expressions
}

func columnsOf(values []value) []int {
	columns := make([]int, len(values))
	for i, v := range values {
		columns[i] = v.column
	}
	return columns
}

func (x *execution) target() rewrite.Target {
	target := rewrite.Target{Table: x.plan.table.SQL}
	if x.Statement.Alias.Text != "" {
		target.Alias = rewrite.Name{x.Statement.Alias}.String()
	}
	return target
}

func (x *execution) insertSQL(tuple []value, read reader, from string) rewrite.InsertSQL {
	s := x.Statement
	insert := rewrite.InsertSQL{
		Target: x.target(), From: from, Or: sqltext.WithSlots(s.Or), Overriding: sqltext.WithSlots(s.Overriding),
		Conflict: s.Conflict.Render(read), Returning: s.Returning.Render(read),
	}
	insert.Columns, insert.Values = x.plan.render(tuple, read)
	return insert
}

// setInsert describes the set-based insert of some rows.
func (x *execution) setInsert(rows rowsource.View) *backend.Insert {
	s, p := x.Statement, x.plan
	// DEFAULT cannot stand in a select list; a column that is left out gets it.
	tuple := slices.DeleteFunc(slices.Clone(p.tuples[0]), func(v value) bool { return v.expr.IsDefault() })
	bare := len(s.Or)+len(s.Overriding)+len(s.Conflict)+len(s.Returning) == 0
	for i, v := range tuple {
		bare = bare && v.target == i && !p.targets[i].AsText
	}
	return &backend.Insert{
		Table: p.table, Columns: columnsOf(tuple), Rows: rows, Bare: bare, Options: x.send,
		SQL: func(source sqltext.Source) rewrite.InsertSQL { return x.insertSQL(tuple, p.from(source), source.From) },
	}
}

// changeSQL renders the UPDATE or, without assignments, the DELETE.
func (x *execution) changeSQL(read reader, from string) rewrite.ChangeSQL {
	change := rewrite.ChangeSQL{Target: x.target(), From: from}
	change.Columns, change.Values = x.plan.render(x.plan.set, read)
	for _, m := range x.plan.match {
		value := read(m.target)
		// FROM TABLE means the row that an insert of the same key has written.
		if stored := x.plan.origins[m.target].StoredType; x.Statement.FromTable && from == "" && stored != "" {
			value = "CAST(" + value + " AS " + stored + ")"
		}
		change.Where = append(change.Where, x.equals(m.target, value))
	}
	for _, filter := range x.Statement.Filter {
		change.Where = append(change.Where, "("+filter.Render(read)+")")
	}
	return change
}

// step is one of a statement's two kinds of write; only MODIFY has both.
type step uint8

const (
	inserting step = iota
	changing
)

// reportSQL records the first statement of each step.
func (x *execution) reportSQL(of step, sql string) {
	if x.statements[of] != "" {
		return
	}
	x.statements[of], x.report.SQL = sql, sql
	if x.statements[inserting] != "" && x.statements[changing] != "" {
		x.report.SQL = x.statements[inserting] + "\n" + x.statements[changing]
	}
}

func (x *execution) reportPiece(piece backend.Piece) {
	if piece.Route != "" {
		x.report.Route = piece.Route
	}
	if piece.Reason != "" {
		x.report.RouteReason = piece.Reason
	}
}
