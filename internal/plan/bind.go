package plan

import (
	"cmp"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// bind pairs a statement's markers or fields with the columns of its table.
func bind(facts *Facts) (*planner, error) {
	s := facts.Statement
	p := &planner{Facts: facts, Op: &backend.Op{Statement: s, Dialect: facts.Traits.Dialect, Verb: s.Verb}}
	for i := 0; !s.FromTable && i < s.Arguments; i++ {
		p.addInput(i)
	}
	if facts.Table == nil {
		return p, nil
	}
	p.Shape, p.unbound = facts.Table.Shape(), clashingName(append([]backend.Table{facts.Table}, facts.Read...))
	var err error
	switch {
	case p.Shape.Returning == backend.ReturnsNothing && len(s.Returning) > 0:
		err = fault.New(fault.NotSupported, "the server cannot return rows from a write to table %s", s.Table)
	case s.FromTable:
		err = p.bindFields()
	case s.Merge != nil:
		p.bindMerge()
	case s.Verb == sqltext.Insert:
		err = p.bindValues()
	default:
		p.bindSearched()
	}
	// Conversion refuses a NULL only if the row is sure to be stored. An UPDATE may match nothing, and a conflict clause may drop it.
	for i := range p.targets {
		p.targets[i].NotNull = p.targets[i].NotNull && len(p.Tuples) > 0 && !s.HasConflictClause()
	}
	return p, err
}

// clashingName returns an obstacle if a column is named like one in the driver's own SQL, which would then read the wrong one.
func clashingName(tables []backend.Table) string {
	for _, t := range tables {
		if t == nil {
			continue
		}
		names := t.Shape().Names()
		if i := slices.IndexFunc(names, sqltext.IsOwnName); i >= 0 {
			return "column " + names[i] + " has a name that the driver's own SQL uses"
		}
	}
	return ""
}

func (p *planner) addInput(field int) int {
	p.targets = append(p.targets, value.Target{Field: field})
	p.Inputs = append(p.Inputs, backend.Input{})
	return len(p.Inputs) - 1
}

func (p *planner) fill(input int, column *backend.Column) *value.Target {
	p.Inputs[input].Column = column
	t := &p.targets[input]
	t.Column, t.Rules = column.Column, column.Rules
	t.ServerParses = true
	return t
}

// pairer returns a function that pairs a column with its expression. A bare marker takes the
// column's type, unless the statement uses it twice and so may need two types.
func (p *planner) pairer() func(column int, expr sqltext.Expr) backend.Value {
	uses := make([]int, len(p.Inputs))
	for _, argument := range p.statement().Tokens.Arguments() {
		uses[argument]++
	}
	return func(column int, expr sqltext.Expr) backend.Value {
		argument, bare := expr.Marker()
		if !bare || uses[argument] > 1 {
			return backend.Value{Column: column, Input: backend.Computed, Expr: expr}
		}
		target, defaults := p.fill(argument, &p.Shape.Columns[column]), p.Arguments[argument].Defaults
		p.Inputs[argument].Defaults, target.NotNull = defaults, target.NotNull && !defaults
		return backend.Value{Column: column, Input: argument}
	}
}

func (p *planner) bindValues() error {
	s, pair := p.statement(), p.pairer()
	columns, err := p.columnsNamed(s.Columns)
	if err != nil {
		return err
	}
	mayBeShort := s.Columns == nil && p.Traits.ShortRows
	for _, row := range s.Values {
		if len(row) > len(columns) || len(row) < len(columns) && !mayBeShort {
			return fault.New(fault.Syntax, "%d values for %d columns of %s", len(row), len(columns), s.Table)
		}
		tuple := make([]backend.Value, len(row))
		for i, expr := range row {
			tuple[i] = pair(columns[i], expr)
		}
		p.Tuples = append(p.Tuples, tuple)
	}
	p.bindConstants()
	return nil
}

// bindConstants finds the arguments that are no slices and that only the conflict clause uses. They need no column of the rows.
func (p *planner) bindConstants() {
	s := p.statement()
	elsewhere := slices.Concat(slices.Concat(slices.Concat(s.Values...)...), s.Returning).Arguments()
	for _, i := range s.Conflict.Arguments() {
		if p.Arguments[i].Depth == 0 && !slices.Contains(elsewhere, i) && !slices.Contains(p.constants, i) {
			p.constants = append(p.constants, i)
			p.fill(i, &backend.Column{Column: vector.Column{Type: vector.Type{Kind: vector.Boolean}}}).Name = "constant"
		}
	}
}

// bindSearched is for UPDATE and DELETE … WHERE.
func (p *planner) bindSearched() {
	s, pair := p.statement(), p.pairer()
	for i, a := range slices.Concat(s.Set, s.Match) {
		column := p.find(a.Column)
		switch {
		case column < 0: // perhaps a system column
			p.unbound = cmp.Or(p.unbound, a.Column.Text+" is not among the table's columns")
		case i < len(s.Set):
			p.Set = append(p.Set, pair(column, a.Value))
		default:
			p.Match = append(p.Match, pair(column, a.Value))
		}
	}
	for _, m := range p.Match {
		if m.Input != backend.Computed {
			p.targets[m.Input].Policy = value.Exact
		}
	}
}

// bindMerge pairs ON's columns with their markers. The markers keep their own types.
func (p *planner) bindMerge() {
	for _, a := range p.statement().Match {
		argument, _ := a.Value.Marker()
		if column := p.find(a.Column); column >= 0 {
			p.Match = append(p.Match, backend.Value{Column: column, Input: argument})
		}
	}
}

func (p *planner) find(id sqltext.Ident) int { return p.Shape.Find(p.Dialect, id) }

// columnsNamed returns the columns of a list or, without one, the table's.
func (p *planner) columnsNamed(list []sqltext.Ident) (columns []int, err error) {
	for i, c := range p.Shape.Columns {
		if list == nil && !c.Implicit {
			columns = append(columns, i)
		}
	}
	for _, id := range list {
		i := p.find(id)
		if i < 0 {
			return nil, fault.New(fault.NoColumn, "table %s has no column %s", p.statement().Table, sqltext.Name{id})
		}
		if slices.Contains(columns, i) {
			return nil, fault.New(fault.DuplicateColumn, "column %s is listed twice", sqltext.Name{id})
		}
		columns = append(columns, i)
	}
	return columns, nil
}

// inputOf returns the input that alone fills a column, or backend.Computed.
func inputOf(values []backend.Value, column int) int {
	if i := backend.IndexOf(values, column); i >= 0 {
		return values[i].Input
	}
	return backend.Computed
}

// overlap reports whether two lists of columns share one.
func overlap(a, b []int) bool {
	return slices.ContainsFunc(a, func(column int) bool { return slices.Contains(b, column) })
}
