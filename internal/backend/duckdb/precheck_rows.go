package duckdb

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/analyse"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/render"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// preview is the rows that a statement would insert, or those that it would change, as parts of a query.
type preview struct {
	verb sqltext.Verb
	// from is the FROM clause, which includes the source.
	from string
	// assigned holds the columns that are written.
	assigned []int
	// cells has an entry for each column whose new value can be told.
	cells map[int]cell
	// copiesInsert says that an update only copies the inserted values, so it needs no check if the insert has passed.
	copiesInsert bool
}

// cell is a column's new value.
type cell struct {
	sql string
	// computed and cast say that evaluating it, or storing the result, may fail.
	computed, cast bool
	// summed says that it is a window function, which TRY refuses. Only storing the result may fail.
	summed bool
	// nullable says that it may be NULL, and that conversion has not checked that against NOT NULL.
	nullable bool
}

// previewer renders the previews of a statement over a source, whose last column numbers the rows.
type previewer struct {
	prechecker
	source   sqltext.Source
	hasNulls func(input int) bool
	// totals says that each computed assignment is column ± operand, and is to include the earlier rows' operands.
	totals bool
	// single says that the source is one row's markers, and afterWrites that all earlier rows have been written.
	single, afterWrites bool
}

func (p previewer) previews() []preview {
	op := p.op
	switch {
	case op.Statement.Merge != nil || len(op.Tuples) > 1, p.totals && p.column(sqltext.Ident{Text: "rowid"}) >= 0:
		return nil
	case op.Verb == sqltext.Insert:
		return append([]preview{p.inserted()}, p.conflicting()...)
	case op.Verb != sqltext.Modify:
		return p.changed()
	}
	fresh := p.inserted()
	fresh.from += " ANTI JOIN " + p.target() + " ON " + p.matches()
	return append(p.changed(), fresh)
}

func (p previewer) number() string { return p.source.Columns[len(p.op.Inputs)] }

func (p previewer) read(input int) string {
	in, value := p.op.Inputs[input], p.source.Columns[input]
	if p.single && in.Name == "" { // a marker in an expression has its value's type
		return value
	}
	return render.Read(in, value)
}

func (p prechecker) target() string {
	if alias := p.op.Statement.Alias.Text; alias != "" {
		return p.shape.SQL + " AS " + sqltext.Quote(alias)
	}
	return p.shape.SQL
}

func (p prechecker) stored(column int) string {
	return sqltext.Quote(cmp.Or(p.op.Statement.Alias.Text, p.shape.Name), p.shape.Columns[column].Name)
}

func (p previewer) matches() string {
	terms := make([]string, len(p.op.Match))
	for i, m := range p.op.Match {
		in, value := p.op.Inputs[m.Input], p.source.Columns[m.Input]
		if in.AsText || in.Cast {
			value = "TRY_" + in.Typed(value)
		}
		terms[i] = render.Matches(in, value)
	}
	return strings.Join(terms, " AND ")
}

// assign replaces the cells of some columns.
func (p previewer) assign(cells map[int]cell, verb sqltext.Verb, values []backend.Value) {
	// Conversion has refused the NULLs of a row that is inserted unless it is a duplicate.
	nullsRefused := len(p.op.Tuples) > 0 && !p.op.Statement.HasConflictClause()
	for _, v := range values {
		switch {
		case v.Input != backend.Computed && p.op.Inputs[v.Input].Presence != 0:
			in := p.op.Inputs[v.Input]
			cells[v.Column] = cell{sql: render.Cell(p.op, verb, v.Input, p.read), cast: in.CastMayFail(), nullable: true}
			if verb == sqltext.Insert && !hasSteadyDefault(in.Column) {
				delete(cells, v.Column)
			}
		case v.Input != backend.Computed && p.op.Inputs[v.Input].Defaults && p.hasNulls(v.Input):
			in := p.op.Inputs[v.Input]
			cells[v.Column] = cell{sql: render.Stored(in, p.read(v.Input)), cast: in.CastMayFail(), nullable: in.Default == ""}
			if !hasSteadyDefault(in.Column) {
				delete(cells, v.Column)
			}
		case v.Input != backend.Computed:
			nullable := !nullsRefused && p.hasNulls(v.Input)
			cells[v.Column] = cell{sql: p.read(v.Input), cast: p.op.Inputs[v.Input].CastMayFail(), nullable: nullable}
		case p.totals:
			cells[v.Column] = cell{sql: p.total(v), summed: true, nullable: true}
		case analyse.CanTry(v.Expr) && !v.Expr.IsDefault():
			cells[v.Column] = cell{sql: v.Expr.Render(p.read), computed: true, cast: true, nullable: true}
		default:
			delete(cells, v.Column)
		}
	}
}

// total renders column ± operand after this row and the earlier ones that match the same stored row.
func (p previewer) total(v backend.Value) string {
	operand := v.Expr[2:].Render(p.read)
	soFar := " OVER (PARTITION BY rowid ORDER BY " + p.number() + ")"
	total := p.stored(v.Column) + " " + v.Expr[1].Text + " sum(" + operand + ")" + soFar
	if !slices.ContainsFunc(v.Expr.Arguments(), p.hasNulls) {
		return total
	}
	return "CASE WHEN count(" + operand + ")" + soFar + " = count(*)" + soFar + " THEN " + total + " END" // sum would pass over a NULL
}

func hasSteadyDefault(c *backend.Column) bool {
	return analyse.CanTry(sqltext.DuckDB.Tokens(c.Default))
}

func (p previewer) inserted() preview {
	rows := preview{verb: sqltext.Insert, from: p.source.From, cells: map[int]cell{}}
	for i := range p.shape.Columns {
		c := &p.shape.Columns[i]
		rows.assigned = append(rows.assigned, i)
		if !c.Generated && hasSteadyDefault(c) {
			rows.cells[i] = cell{sql: cmp.Or(c.Default, "NULL"), nullable: c.Default == ""}
		}
	}
	p.assign(rows.cells, sqltext.Insert, p.op.Inserted())
	return rows
}

// changed is for the rows that an UPDATE or a DELETE matches.
func (p previewer) changed() []preview {
	rows := preview{verb: p.op.Verb, from: p.source.From + " JOIN " + p.target() + " ON " + p.matches()}
	if p.op.Statement.OnlyChanged {
		rows.from += " AND NOT coalesce(TRY(" + render.Unchanged(p.op, p.read) + "), false)"
	}
	return p.change(rows, p.op.Set, p.op.Statement.Filter)
}

// change completes a preview of stored rows. It gives none if the filters cannot be foreseen.
func (p previewer) change(rows preview, set []backend.Value, filters []sqltext.Expr) []preview {
	rows.from += " WHERE true"
	for _, filter := range filters {
		if !analyse.CanTry(filter) {
			return nil
		}
		rows.from += " AND TRY((" + filter.Render(p.read) + "))"
	}
	rows.assigned, rows.cells = backend.ColumnsOf(set), map[int]cell{}
	for i := range p.shape.Columns {
		if !p.shape.Columns[i].Generated {
			rows.cells[i] = cell{sql: p.stored(i)}
		}
	}
	p.assign(rows.cells, sqltext.Update, set)
	return []preview{rows}
}

// tried renders an expression that is NULL where it would fail. Outside a CASE,
// the engine would take a part that occurs twice out of the TRY.
func (p previewer) tried(expression string) string {
	return "CASE WHEN " + p.number() + " >= 0 THEN TRY(" + expression + ") END"
}
