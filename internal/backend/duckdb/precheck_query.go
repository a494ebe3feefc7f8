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

// Vet only reads, and evaluates nothing outside a TRY: an error would abort the transaction.
func (u *unit) Vet(ctx context.Context, v backend.Vetting) (refusals []backend.Refusal, err error) {
	if u.table == nil {
		return nil, nil
	}
	if v.Missing != "" {
		return previewer{table: u.table, Vetting: v}.askMissing(ctx, u)
	}
	if err := u.table.dropVolatileChecks(ctx); err != nil {
		return nil, err
	}
	ask := func(source sqltext.Source, args []any) error {
		for _, q := range (previewer{u.table, v, source}).inquiries() {
			if q.echoes && len(refusals) == 0 {
				continue
			}
			found, err := q.ask(ctx, u, v.Rows, args)
			if err != nil {
				return err
			}
			refusals = append(refusals, found...)
		}
		return nil
	}
	if v.Values != nil {
		err = ask(oneRow(v), v.Values)
		return refusals, err
	}
	for piece, err := range u.Pieces(ctx, v.Rows.Numbered(), backend.Delivery{Degree: 1}, &backend.Result{}) {
		if err == nil {
			err = ask(piece.Source, piece.Args)
		}
		if err != nil {
			return nil, err
		}
	}
	return refusals, nil
}

// oneRow is a source of markers, which take their values' types as in a single-row statement.
func oneRow(v backend.Vetting) sqltext.Source {
	row, _ := v.Rows.Bounds()
	source := sqltext.Source{From: fmt.Sprintf("(SELECT %d::BIGINT AS dbsl_number)", row)}
	for i := range v.Values {
		source.Columns = append(source.Columns, sqltext.Slot(i))
	}
	source.Columns = append(source.Columns, "dbsl_number")
	return source
}

// inquiry is one query for some faults, in the order in which the engine would meet them in a row.
type inquiry struct {
	// list and from make the rows, as dbsl_new, and alias is their name in the conditions.
	list        []string
	from, alias string
	conditions  []string
	refusals    []backend.Refusal
	// echoes says that it finds nothing unless an earlier inquiry has.
	echoes bool
}

func (q *inquiry) add(condition string, when backend.When, column string, e *fault.Error) {
	e.Column = column
	q.conditions = append(q.conditions, fmt.Sprintf("WHEN %s THEN %d", condition, len(q.refusals)))
	q.refusals = append(q.refusals, backend.Refusal{Fault: e, When: when})
}

// column adds an expression to the rows, and returns its name there.
func (q *inquiry) column(expression string) string {
	name := fmt.Sprint("dbsl_v", len(q.list))
	q.list = append(q.list, expression+" AS "+name)
	return name
}

// ask returns the refusals that some row has.
func (q *inquiry) ask(ctx context.Context, u *unit, rows rowsource.View, args []any) ([]backend.Refusal, error) {
	faults := len(q.refusals)
	if faults == 0 {
		return nil, nil
	}
	query := fmt.Sprintf("SELECT dbsl_row * %d + dbsl_fault FROM (WITH dbsl_new AS (SELECT %s FROM %s)"+
		" SELECT dbsl_row, CASE %s END AS dbsl_fault FROM dbsl_new AS %s) WHERE dbsl_fault IS NOT NULL",
		faults, strings.Join(q.list, ", "), q.from, strings.Join(q.conditions, " "), q.alias)
	_, to := rows.Bounds()
	command := render.Bind(sqltext.DuckDB, backend.Reads, query, args)
	command.Numbers = func(n int) {
		refusal := &q.refusals[n%faults]
		if refusal.Rows == nil {
			refusal.Rows = rowsource.NewSet(to + 1) // a row of values may have no view
		}
		refusal.Rows.Add(n / faults)
	}
	_, err := u.Exec(ctx, command)
	return slices.DeleteFunc(q.refusals, func(r backend.Refusal) bool { return r.Rows == nil }), err
}

func (p previewer) inquiries() (inquiries []*inquiry) {
	everyRow := p.newInquiry(p.source.From)
	// A set reads every value, as the look for a duplicate does. A single row that inserts nothing reads only those of a row that it matches.
	s := p.Op.Statement
	if p.Values == nil || len(p.Op.Tuples) > 0 || s.FromTable && (s.Rejects || s.AcceptDuplicates) {
		p.addCasts(everyRow)
	}
	inquiries = append(inquiries, everyRow)
	for _, rows := range p.previews() {
		q := everyRow
		if rows.from != everyRow.from {
			q = p.newInquiry(rows.from)
			q.echoes = rows.echoes
			inquiries = append(inquiries, q)
		}
		p.addConstraints(q, rows)
	}
	return inquiries
}

func (p previewer) newInquiry(from string) *inquiry {
	return &inquiry{list: []string{p.number() + " AS dbsl_row"}, from: from, alias: sqltext.Quote(p.shape.Name)}
}

func badCast(sqlType string) *fault.Error {
	return fault.New(fault.BadCast, "the value cannot be converted to %s", sqlType)
}

func (p previewer) addCasts(q *inquiry) {
	for i, in := range p.Op.Inputs {
		if in.CastMayFail() {
			value := q.column(p.source.Columns[i])
			// TRY_CAST would only put a NULL in a list for a bad element.
			q.add("TRY("+in.Typed(value)+" IS NULL) IS NULL", backend.Always, in.Name, badCast(in.SQLType))
		}
	}
}

func (p previewer) addConstraints(q *inquiry, rows preview) {
	when := backend.Changed
	if rows.verb == sqltext.Insert {
		when = backend.Inserted
	}
	p.addValues(q, rows, when)
	for _, c := range p.checks {
		if rows.decides(c.columns) {
			failed := fault.New(fault.CheckViolated, "CHECK constraint failed on table %s with expression CHECK(%s)", p.shape.Name, c.expression)
			q.add("TRY(CAST("+c.expression+" AS INTEGER) IS DISTINCT FROM 0) IS NOT TRUE", when, p.soleColumn(c.columns), failed)
		}
	}
	for _, parent := range p.parents {
		p.addParent(q, rows, when, parent)
	}
	for _, child := range p.children {
		// Earlier rows may have removed the children in the same table.
		if child.other != p.shape.SQL && (rows.verb == sqltext.Delete || when == backend.Changed && p.reinserts(rows.assigned)) {
			referred := p.isReferred(child, func(c int) string { return q.column(p.stored(c)) })
			if p.Op.InPlace() != nil {
				referred += " AND NOT " + q.column(p.tried(render.StaysInPlace(p.Op, p.read)))
			}
			q.add(referred, when, "", stillReferred(child))
		}
	}
}

func stillReferred(child reference) *fault.Error {
	return fault.New(fault.ForeignKey, "the row is still referenced by a foreign key in %s: %s", child.other, child.text)
}

// askMissing returns the refusal for a missing row that another table refers to.
func (p previewer) askMissing(ctx context.Context, u *unit) (refusals []backend.Refusal, err error) {
	for _, child := range p.children {
		if err != nil || child.other == p.shape.SQL {
			continue
		}
		query := "SELECT 0::BIGINT FROM " + p.target() + " WHERE " + p.Missing + " AND " + p.isReferred(child, p.stored) + " LIMIT 1"
		command := render.Bind(sqltext.DuckDB, backend.Reads, query, p.Values)
		command.Numbers = func(int) { refusals = append(refusals, backend.Refusal{Fault: stillReferred(child)}) }
		_, err = u.Exec(ctx, command)
	}
	return refusals, err
}

// soleColumn names a constraint's column, if it has just one.
func (p previewer) soleColumn(columns []int) string {
	if len(columns) == 0 || slices.Min(columns) != slices.Max(columns) {
		return ""
	}
	return p.shape.Columns[columns[0]].Name
}

// decides reports whether a constraint over these columns is checked, and can be foreseen.
func (rows preview) decides(columns []int) (checked bool) {
	for _, c := range columns {
		if _, known := rows.cells[c]; !known {
			return false
		}
		checked = checked || slices.Contains(rows.assigned, c)
	}
	return checked
}

// addValues gives the rows their columns, and asks for the values that cannot be stored.
func (p previewer) addValues(q *inquiry, rows preview, when backend.When) {
	fails := func(expression string) string {
		return q.column(p.tried("("+expression+") IS NULL")) + " IS NULL"
	}
	evaluated := when
	if when == backend.Inserted {
		evaluated = backend.Always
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
			q.add(q.column(c.sql+" IS NOT NULL AND "+value+" IS NULL"), when, column.Name, badCast(column.SQLType))
		}
		if c.nullable && column.NotNull || p.constrains(i) {
			q.list = append(q.list, value+" AS "+sqltext.Quote(column.Name))
		}
		if c.computed {
			q.add(fails(c.sql), evaluated, column.Name, fault.New(fault.BadValue, "the expression overflows or is invalid for this row"))
		}
		// An input that is inserted is among the casts already.
		if c.computed || c.cast && len(p.Op.Tuples) == 0 {
			q.add(fails(column.Typed(c.sql)), evaluated, column.Name, badCast(column.SQLType))
		}
		if c.nullable && column.NotNull {
			required = append(required, column.Name)
		}
	}
	for _, name := range required {
		q.add(sqltext.Quote(name)+" IS NULL", when, name, fault.New(fault.NullValue, "NOT NULL constraint failed"))
	}
}

func (p previewer) addParent(q *inquiry, rows preview, when backend.When, parent reference) {
	if !rows.decides(parent.columns) {
		return
	}
	ours := func(c int) string { return q.alias + "." + sqltext.Quote(p.shape.Columns[c].Name) }
	missing := "NOT EXISTS (FROM " + parent.other + p.joins(parent, ours) + ")"
	s := p.Op.Statement
	showsEarlierRows := p.Next || p.Op.Verb == sqltext.Insert && len(s.Or)+len(s.Conflict) == 0 && p.Values == nil
	switch writesKey := rows.decides(p.find(parent.theirs)); {
	case parent.other != p.shape.SQL, p.Next && !writesKey:
	case !showsEarlierRows || !writesKey: // the parent may be one of them
		return
	default:
		missing += " AND NOT EXISTS (FROM dbsl_new" + p.joins(parent, ours) + " AND dbsl_other.dbsl_row <= " + q.alias + ".dbsl_row)"
	}
	for _, c := range parent.columns {
		missing += " AND " + ours(c) + " IS NOT NULL"
	}
	q.add(missing, when, p.soleColumn(parent.columns), fault.New(fault.ForeignKey, "the key does not exist in the referenced table: %s", parent.text))
}
