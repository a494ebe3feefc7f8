package duckdb

import (
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

var excluded = sqltext.Ident{Text: "excluded"}

// conflicting is for the stored rows that ON CONFLICT (columns) DO UPDATE changes.
func (p previewer) conflicting() []preview {
	s, proposed := p.op.Statement, p.inserted()
	target, updates := s.UpdatesOnConflict()
	if !updates || len(s.Conflict.Arguments()) > 0 { // the source does not hold those
		return nil
	}
	var set []backend.Value
	for _, a := range s.Set {
		set = append(set, backend.Value{Column: p.column(a.Column), Input: backend.Computed, Expr: a.Value})
	}
	read := append(p.excludedColumns(), p.shape.FindAll(sqltext.DuckDB, target)...)
	if len(target) == 0 || !proposed.canCheck(read) || slices.Contains(backend.ColumnsOf(set), -1) || !p.canPackExcluded() {
		return nil
	}

	var fields, on []string
	slices.Sort(read)
	for _, i := range slices.Compact(read) {
		c := &p.shape.Columns[i]
		fields = append(fields, sqltext.Quote(c.Name)+" := "+p.tried(c.Typed(proposed.cells[i].sql)))
	}
	for _, id := range target {
		on = append(on, p.stored(p.column(id))+" = "+sqltext.Quote(excluded.Text, id.Text))
	}
	// As a struct's fields, the proposed values do not make a bare name ambiguous.
	from := "(SELECT *, struct_pack(" + strings.Join(fields, ", ") + ") AS excluded FROM " + p.source.From + ")"
	from += " JOIN " + p.target() + " ON " + strings.Join(on, " AND ")
	return p.change(preview{verb: sqltext.Update, from: from, copiesInsert: p.onlyCopiesInsert(set)}, set, s.ConflictFilter)
}

func (p prechecker) column(id sqltext.Ident) int { return p.shape.Find(sqltext.DuckDB, id) }

func isExcluded(t sqltext.Token) bool {
	return t.IsName() && sqltext.DuckDB.Same(t.Ident(), excluded.Text)
}

// excludedColumn returns the column of the excluded.name that an expression starts with, or -1.
func (p previewer) excludedColumn(e sqltext.Expr) int {
	if !isExcluded(e.At(0)) || !e.At(1).Is(".") || !e.At(2).IsName() {
		return -1
	}
	return p.column(e[2].Ident())
}

// excludedColumns has an entry for each mention of excluded in the conflict clause.
func (p previewer) excludedColumns() (columns []int) {
	clause := p.op.Statement.Conflict
	for i, token := range clause {
		if isExcluded(token) {
			columns = append(columns, p.excludedColumn(clause[i:]))
		}
	}
	return columns
}

// canPackExcluded reports whether a struct named excluded can hold the proposed values.
// It cannot if a column would take the struct's name, or lose its collation in it.
func (p previewer) canPackExcluded() bool {
	return p.column(excluded) < 0 && !slices.ContainsFunc(p.shape.Columns, func(c backend.Column) bool { return c.Collated })
}

// onlyCopiesInsert reports whether the assignments only copy proposed values, and no constraint mixes those with stored ones.
func (p previewer) onlyCopiesInsert(set []backend.Value) bool {
	assigned := backend.ColumnsOf(set)
	isAssigned := func(c int) bool { return slices.Contains(assigned, c) }
	isKept := func(c int) bool { return !isAssigned(c) }
	mixes := func(columns []int) bool {
		return slices.ContainsFunc(columns, isAssigned) && slices.ContainsFunc(columns, isKept)
	}
	computes := func(a sqltext.Assignment) bool { return !p.op.TakesExcluded(a) }
	switch {
	case slices.ContainsFunc(p.op.Statement.Set, computes), len(p.children) > 0 && p.reinserts(assigned):
		return false
	case slices.ContainsFunc(p.checks, func(c check) bool { return mixes(c.columns) }):
		return false
	}
	return !slices.ContainsFunc(p.parents, func(r reference) bool { return mixes(r.columns) })
}
