package duckdb

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/render"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// askAll returns the refusals of some rows.
func (p previewer) askAll(ctx context.Context, u backend.Unit, rows rowsource.View) (refusals []refusal, err error) {
	err = u.Pieces(ctx, rows.Numbered(), backend.Delivery{Degree: 1}, &backend.Result{}, func(only backend.Piece) (err error) {
		p.source = only.Source
		refusals, err = p.ask(ctx, u, only.Args)
		return err
	})
	return refusals, err
}

// askOne returns the refusals of one row, whose markers take their values' types as in a single-row statement.
func (p previewer) askOne(ctx context.Context, u backend.Unit, row int, values []any) ([]refusal, error) {
	p.single, p.source.From = true, fmt.Sprintf("(SELECT %d::BIGINT AS dbsl_number)", row)
	for i := range values {
		p.source.Columns = append(p.source.Columns, sqltext.Slot(i))
	}
	p.source.Columns = append(p.source.Columns, "dbsl_number")
	return p.ask(ctx, u, values)
}

func (p previewer) ask(ctx context.Context, u backend.Unit, args []any) (refusals []refusal, err error) {
	if err := p.dropVolatileChecks(ctx); err != nil {
		return nil, err
	}
	for _, q := range p.queries() {
		if len(q.refusals) == 0 || q.copiesInsert && len(refusals) == 0 {
			continue
		}
		found, err := q.run(ctx, u, args)
		if err != nil {
			return nil, err
		}
		refusals = append(refusals, found...)
	}
	return refusals, nil
}

// faultQuery looks for some faults, in the order in which the engine would meet them in a row.
type faultQuery struct {
	// list and from make the rows, as dbsl_new, and alias is their name in the conditions.
	list        []string
	from, alias string
	conditions  []string
	refusals    []refusal
	// copiesInsert is the preview's.
	copiesInsert bool
}

func (q *faultQuery) add(condition string, shows when, column string, e *fault.Error) {
	e.Column = column
	q.conditions = append(q.conditions, fmt.Sprintf("WHEN %s THEN %d", condition, len(q.refusals)))
	q.refusals = append(q.refusals, refusal{fault: e, when: shows})
}

// column adds an expression to the rows, and returns its name there.
func (q *faultQuery) column(expression string) string {
	name := fmt.Sprint("dbsl_v", len(q.list))
	q.list = append(q.list, expression+" AS "+name)
	return name
}

// run returns the refusals that some row has. The query gives a row's number and its first fault as one number.
func (q *faultQuery) run(ctx context.Context, u backend.Unit, args []any) ([]refusal, error) {
	faults := len(q.refusals)
	query := fmt.Sprintf("SELECT dbsl_row * %d + dbsl_fault FROM (WITH dbsl_new AS (SELECT %s FROM %s)"+
		" SELECT dbsl_row, CASE %s END AS dbsl_fault FROM dbsl_new AS %s) WHERE dbsl_fault IS NOT NULL",
		faults, strings.Join(q.list, ", "), q.from, strings.Join(q.conditions, " "), q.alias)
	err := render.EachNumber(ctx, u, sqltext.DuckDB, query, args, func(n int) {
		r := &q.refusals[n%faults]
		r.rows = r.rows.With(n / faults)
	})
	return slices.DeleteFunc(q.refusals, func(r refusal) bool { return r.rows == nil }), err
}

func (p previewer) queries() (queries []*faultQuery) {
	everyRow := p.newQuery(p.source.From)
	// A set casts every value, and so does the query for a duplicate. A single update or delete casts its values only if it matches.
	s := p.op.Statement
	if !p.single || len(p.op.Tuples) > 0 || s.FromTable && (s.Rejects || s.AcceptDuplicates) {
		p.addCasts(everyRow)
	}
	queries = append(queries, everyRow)
	for _, rows := range p.previews() {
		q := everyRow
		if rows.from != everyRow.from {
			q = p.newQuery(rows.from)
			q.copiesInsert = rows.copiesInsert
			queries = append(queries, q)
		}
		p.addConstraints(q, rows)
	}
	return queries
}

func (p previewer) newQuery(from string) *faultQuery {
	return &faultQuery{list: []string{p.number() + " AS dbsl_row"}, from: from, alias: sqltext.Quote(p.shape.Name)}
}

func badCast(sqlType string) *fault.Error {
	return fault.New(fault.BadCast, "the value cannot be converted to %s", sqlType)
}

func (p previewer) addCasts(q *faultQuery) {
	for i, in := range p.op.Inputs {
		if in.CastMayFail() {
			value := q.column(p.source.Columns[i])
			// TRY_CAST would only put a NULL in a list for a bad element.
			q.add("TRY("+in.Typed(value)+" IS NULL) IS NULL", always, in.Name, badCast(in.SQLType))
		}
	}
}

func (p previewer) addConstraints(q *faultQuery, rows preview) {
	shows := ifChanged
	if rows.verb == sqltext.Insert {
		shows = ifInserted
	}
	p.addValues(q, rows, shows)
	p.addChildren(q, rows)
	for _, c := range p.checks {
		if rows.canCheck(c.columns) {
			failed := fault.New(fault.CheckViolated, "CHECK constraint failed on table %s with expression CHECK(%s)", p.shape.Name, c.expression)
			p.addConstraint(q, "TRY(CAST("+c.expression+" AS INTEGER) IS DISTINCT FROM 0) IS NOT TRUE", shows, c.columns, failed)
		}
	}
	for _, parent := range p.parents {
		p.addParent(q, rows, shows, parent)
	}
}

// addChildren asks for the stored rows that would be deleted, if only to be inserted again, while another refers to them.
func (p previewer) addChildren(q *faultQuery, rows preview) {
	if rows.verb == sqltext.Insert || rows.verb != sqltext.Delete && !p.reinserts(rows.assigned) {
		return
	}
	for _, child := range p.children {
		// Earlier rows may remove children in the same table, but the engine overlooks that unless its transaction has added them.
		if child.other == p.shape.SQL && !p.afterWrites && p.session.inTransaction {
			continue
		}
		referred := p.isReferred(child, func(c int) string { return q.column(p.stored(c)) })
		if p.op.InPlace() != nil {
			referred += " AND NOT " + q.column(p.tried(render.StaysInPlace(p.op, p.read)))
		}
		q.add(referred, ifMatched, "", stillReferred(child))
	}
}

// addConstraint asks for the rows that break a constraint. One that gives all of its columns does so whatever is stored.
func (p previewer) addConstraint(q *faultQuery, broken string, shows when, columns []int, e *fault.Error) {
	if p.op.Verb == sqltext.Modify && p.op.Presences() != nil && !p.afterWrites {
		condition := broken
		for _, v := range p.op.Set {
			if in := p.op.Inputs[v.Input]; in.Presence != 0 && slices.Contains(columns, v.Column) {
				condition += " AND " + q.column(p.read(in.Presence)) + " IS NOT NULL"
			}
		}
		q.add(condition, ifWritten, p.soleColumn(columns), e)
	}
	q.add(broken, shows, p.soleColumn(columns), e)
}

func stillReferred(child reference) *fault.Error {
	return fault.New(fault.ForeignKey, "the row is still referenced by a foreign key in %s: %s", child.other, child.text)
}

// soleColumn names a constraint's column, if it has just one.
func (p previewer) soleColumn(columns []int) string {
	if len(columns) == 0 || slices.Min(columns) != slices.Max(columns) {
		return ""
	}
	return p.shape.Columns[columns[0]].Name
}

// canCheck reports whether the statement writes one of these columns, and all their new values are known.
func (rows preview) canCheck(columns []int) (checked bool) {
	for _, c := range columns {
		if _, known := rows.cells[c]; !known {
			return false
		}
		checked = checked || slices.Contains(rows.assigned, c)
	}
	return checked
}

// addValues selects the new values that constraints read, and asks for the values that cannot be stored.
func (p previewer) addValues(q *faultQuery, rows preview, shows when) {
	fails := func(expression string) string {
		return q.column(p.tried("("+expression+") IS NULL")) + " IS NULL"
	}
	if shows == ifChanged && p.op.Verb != sqltext.Insert {
		shows = ifMatched
	}
	evaluated := shows
	if shows == ifInserted {
		evaluated = always
	}
	var required []string
	for i := range p.shape.Columns {
		column := &p.shape.Columns[i]
		c, known := rows.cells[i]
		if !known {
			continue
		}
		value := p.tried(column.Typed(c.sql))
		if c.summed {
			value = "TRY_" + column.Typed(c.sql)
			q.add(q.column(c.sql+" IS NOT NULL AND "+value+" IS NULL"), shows, column.Name, badCast(column.SQLType))
		}
		if c.nullable && column.NotNull || p.constrains(i) {
			q.list = append(q.list, value+" AS "+sqltext.Quote(column.Name))
		}
		if c.computed {
			q.add(fails(c.sql), evaluated, column.Name, fault.New(fault.BadValue, "the expression overflows or is invalid for this row"))
		}
		// An input that is inserted is among the casts already.
		if c.computed || c.cast && len(p.op.Tuples) == 0 {
			q.add(fails(column.Typed(c.sql)), evaluated, column.Name, badCast(column.SQLType))
		}
		if c.nullable && column.NotNull {
			required = append(required, column.Name)
		}
	}
	for _, name := range required {
		q.add(sqltext.Quote(name)+" IS NULL", shows, name, fault.New(fault.NullValue, "NOT NULL constraint failed"))
	}
}

func (p previewer) addParent(q *faultQuery, rows preview, shows when, parent reference) {
	if !rows.canCheck(parent.columns) {
		return
	}
	missing, keys := p.lacksParent(parent), p.find(parent.theirs)
	orphan := func() *fault.Error {
		return fault.New(fault.ForeignKey, "the key does not exist in the referenced table: %s", parent.text)
	}
	if parent.other == p.shape.SQL && rows.canCheck(slices.Concat(parent.columns, keys)) {
		q.add(p.isOwnParent(parent), shows, p.soleColumn(parent.columns), orphan())
	}
	changesKey := slices.ContainsFunc(keys, func(c int) bool { return backend.IndexOf(p.op.Set, c) >= 0 })
	showsEarlierRows := p.afterWrites || rows.verb == sqltext.Insert && !p.op.Statement.HasConflictClause() && !changesKey && !p.single
	switch writesKey := rows.canCheck(keys); {
	case parent.other != p.shape.SQL, p.afterWrites && !writesKey:
	case !showsEarlierRows || !writesKey: // the parent may be one of them
		return
	default:
		missing += " AND NOT EXISTS (FROM dbsl_new" + p.joins(parent, p.newValue) + " AND dbsl_other.dbsl_row < " + q.alias + ".dbsl_row)"
	}
	p.addConstraint(q, missing, shows, parent.columns, orphan())
}
