package bulk

import (
	"errors"
	"fmt"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/convert"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// plan is a statement laid against one description of its table.
type plan struct {
	table *backend.Table // nil for a statement that runs as it is written
	// targets has an entry for each marker or each field used. It is also the
	// memory table's column of that number, and that slot of a single-row statement.
	targets []convert.Target
	// origins holds what each target is stored in or compared with, or nil if that is not known.
	origins []*backend.Column
	// markersAsked says that the server told what it could about the other markers.
	markersAsked bool
	// guessed says that a marker was given its Go value's type, with which the
	// set-based statement may turn out not to bind.
	guessed bool

	// tuples holds what each VALUES row inserts; FROM TABLE has one.
	tuples [][]value
	// set and match hold an UPDATE's assignments and its equality conditions.
	set, match []value

	// rowByRow is why the rows go one by one, or "".
	rowByRow string
}

// value is a column with the target that fills it or, if target is computed, an expression.
type value struct {
	column, target int
	expr           rewrite.Expr
}

const computed = -1

func (p *plan) goRowByRow(reason string) {
	if p.rowByRow == "" {
		p.rowByRow = reason
	}
}

func (x *execution) newPlan(table *backend.Table) (*plan, error) {
	p := &plan{table: table}
	if x.hasConflictClause() {
		defer p.allowNulls()
	}
	if table != nil && table.Returning == backend.ReturnsNothing && len(x.Statement.Returning) > 0 {
		return nil, stateError(fault.NotSupported, "the server cannot return rows from a write to table %s", x.Statement.Table)
	}
	if x.Statement.FromTable {
		return p, x.planFields(p)
	}
	p.targets = make([]convert.Target, x.Statement.Arguments)
	p.origins = make([]*backend.Column, x.Statement.Arguments)
	for i := range p.targets {
		p.targets[i].Field = i
	}
	if table != nil && x.Statement.Merge != nil {
		x.planMerge(p)
	} else if table != nil {
		if err := x.planColumns(p); err != nil {
			return nil, err
		}
	}
	return p, x.planOtherMarkers(p)
}

// planColumns pairs the columns that a statement names with their values.
func (x *execution) planColumns(p *plan) (err error) {
	s := x.Statement
	uses := make([]int, s.Arguments)
	for _, argument := range s.Tokens.Arguments() {
		uses[argument]++
	}
	pair := func(column int, expr rewrite.Expr) value {
		argument, bare := expr.Marker()
		if !bare || uses[argument] > 1 {
			return value{column, computed, expr}
		}
		p.fill(argument, &p.table.Columns[column])
		return value{column, argument, nil}
	}
	if s.Verb == rewrite.Insert {
		columns, err := x.columnsNamed(p.table, s.Columns)
		if err != nil {
			return err
		}
		for _, row := range s.Values {
			// PostgreSQL gives the columns past a short row their defaults.
			if len(row) > len(columns) || len(row) < len(columns) && (s.Columns != nil || x.dialect != rewrite.Postgres) {
				return stateError(fault.Syntax, "%d values for %d columns of %s", len(row), len(columns), s.Table)
			}
			tuple := make([]value, len(row))
			for i, expr := range row {
				tuple[i] = pair(columns[i], expr)
			}
			p.tuples = append(p.tuples, tuple)
		}
		return nil
	}
	for i, a := range slices.Concat(s.Set, s.Match) {
		column := p.table.Find(x.dialect, a.Column)
		switch {
		case column < 0: // perhaps a system column
			p.goRowByRow(fmt.Sprintf("%s is not among the table's columns", a.Column.Text))
		case i < len(s.Set):
			p.set = append(p.set, pair(column, a.Value))
		default:
			p.match = append(p.match, pair(column, a.Value))
		}
	}
	p.allowNulls()
	for _, m := range p.match {
		if m.target != computed {
			p.targets[m.target].Exact = true
		}
	}
	return nil
}

func (p *plan) fill(target int, origin *backend.Column) {
	t := &p.targets[target]
	t.Column, t.Rules, p.origins[target] = origin.Column, origin.Rules, origin
	t.ServerParses = true
}

// allowNulls leaves NOT NULL to the server: a NULL is no error in a row that
// matches nothing, or that a conflict clause takes.
func (p *plan) allowNulls() {
	for i := range p.targets {
		p.targets[i].NotNull = false
	}
}

// columnsNamed returns the columns of an INSERT's list or, without one, the table's.
func (x *execution) columnsNamed(table *backend.Table, list []rewrite.Ident) (columns []int, err error) {
	for i, c := range table.Columns {
		if list == nil && !c.Implicit {
			columns = append(columns, i)
		}
	}
	for _, id := range list {
		i := table.Find(x.dialect, id)
		if i < 0 {
			return nil, stateError(fault.NoColumn, "table %s has no column %s", x.Statement.Table, rewrite.Name{id})
		}
		if slices.Contains(columns, i) {
			return nil, stateError(fault.DuplicateColumn, "column %s is listed twice", rewrite.Name{id})
		}
		columns = append(columns, i)
	}
	return columns, nil
}

// planFields matches the fields of FROM TABLE's argument with the table's columns.
func (x *execution) planFields(p *plan) error {
	s, key := x.Statement, p.table.PrimaryKey()
	if key == nil && s.Verb != rewrite.Insert {
		return stateError("42P10", "table %s has no primary key to match rows by", s.Table)
	}
	wanted, err := x.columnsNamed(p.table, s.Columns)
	if err != nil {
		return err
	}
	if s.Verb == rewrite.Delete {
		wanted = key.Columns
	}
	fields, err := x.fieldColumns(p.table, wanted)
	if err != nil {
		return err
	}
	var tuple []value
	for field, column := range fields {
		if (s.Columns != nil || s.Verb == rewrite.Delete) && !slices.Contains(wanted, column) {
			continue
		}
		if c := &p.table.Columns[column]; c.Generated && (s.Verb == rewrite.Insert || !slices.Contains(key.Columns, column)) {
			return &Error{Column: c.Name, SQLState: fault.GeneratedColumn, Err: errors.New("the column is generated and takes no value")}
		}
		v := value{column: column, target: len(p.targets)}
		p.targets, p.origins = append(p.targets, convert.Target{Field: field}), append(p.origins, nil)
		p.fill(v.target, &p.table.Columns[column])
		p.targets[v.target].NotZero = x.mayBeUnset(field) && p.table.Columns[column].Generates && p.table.InKey(column)
		tuple = append(tuple, v)
		switch {
		case s.Verb == rewrite.Insert:
		case slices.Contains(key.Columns, column):
			p.match = append(p.match, v)
		default:
			p.set = append(p.set, v)
		}
	}
	for i := 0; s.Verb != rewrite.Insert && i < len(key.Columns); i++ {
		name := p.table.Columns[key.Columns[i]].Name
		if s.Columns != nil && !slices.Contains(wanted, key.Columns[i]) {
			return stateError(fault.NoColumn, "the column list lacks the primary key's column %s, by which rows are matched", name)
		}
		if !slices.Contains(fields, key.Columns[i]) {
			return stateError(fault.NoColumn, "no field holds the primary key's column %s", name)
		}
	}
	if len(tuple) == 0 {
		return stateError(fault.NoColumn, "no field matches a listed column of %s", s.Table)
	}
	if s.Verb == rewrite.Insert || s.Verb == rewrite.Modify {
		p.tuples = [][]value{tuple}
	} else {
		p.allowNulls()
	}
	return nil
}

// mayBeUnset reports whether a zero in an inserted field could be one that nobody has filled in.
func (x *execution) mayBeUnset(field int) bool {
	s := x.Statement
	if s.Columns != nil || s.Verb != rewrite.Insert && s.Verb != rewrite.Modify || s.Overriding.Has("USER") {
		return false
	}
	return x.input != nil && !x.input.Scalars() && !x.input.Fields[field].Optional
}

// fieldColumns returns the column of each field of the input. Explain has no
// input, and assumes a field for each wanted column.
func (x *execution) fieldColumns(table *backend.Table, wanted []int) ([]int, error) {
	if x.input == nil {
		return slices.DeleteFunc(slices.Clone(wanted), func(c int) bool { return table.Columns[c].Generated }), nil
	}
	if x.input.Scalars() && len(wanted) == 1 {
		return wanted, nil
	}
	return convert.MatchColumns(x.input.Labels(), table.Names(), "table "+x.Statement.Table.String())
}

// convertsLike reports whether rows converted for p would be the same for other.
func (p *plan) convertsLike(other *plan) bool {
	return slices.EqualFunc(p.origins, other.origins, func(a, b *backend.Column) bool {
		return a.Column == b.Column && a.SQLType == b.SQLType && a.MaxLength == b.MaxLength && a.Tick == b.Tick
	})
}

// targetOf returns the target that alone fills a column, or computed.
func targetOf(values []value, column int) int {
	if i := indexOf(values, column); i >= 0 {
		return values[i].target
	}
	return computed
}

func indexOf(values []value, column int) int {
	return slices.IndexFunc(values, func(v value) bool { return v.column == column })
}

// touches reports whether any of the values is for one of the columns.
func touches(values []value, columns []int) bool {
	return slices.ContainsFunc(values, func(v value) bool { return slices.Contains(columns, v.column) })
}

// casts reports whether the server has to cast a target's values.
func (p *plan) casts(target int) bool { return p.targets[target].AsText || p.origins[target].Cast }

// castMayFail reports whether that cast can refuse a value that conversion accepted.
func (p *plan) castMayFail(target int) bool {
	origin := p.origins[target]
	return p.targets[target].AsText || origin.Cast && !origin.Padded && !origin.Type.Kind.IsInteger()
}
