package bulk

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/analyse"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/convert"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// planOtherMarkers asks the server about the markers that do not stand for a column.
func (x *execution) planOtherMarkers(p *plan) error {
	if !slices.Contains(p.origins, nil) {
		return nil
	}
	sql, arguments := sqltext.Number(x.dialect, sqltext.WithSlots(x.Statement.Tokens))
	markers, err := x.Session.Markers(x.ctx, sql)
	if err != nil || len(markers) != len(arguments) {
		return err
	}
	p.markersAsked = true
	fixed := slices.Clone(p.origins)
	for i, argument := range arguments {
		m, earlier := &markers[i], p.origins[argument]
		if fixed[argument] != nil {
			continue
		}
		if m.Known && m.SQLType == "" || slices.Index(arguments, argument) < i && (earlier == nil || earlier.SQLType != m.SQLType) {
			p.goRowByRow(fmt.Sprintf("argument %d has no one memory-table type", argument+1))
		}
		if m.Known {
			p.fillMarker(argument, &m.Column)
		}
	}
	return nil
}

// fillMarker gives a marker in an expression its type. No value may be rounded on the way there.
func (p *plan) fillMarker(argument int, origin *backend.Column) {
	p.fill(argument, origin)
	t := &p.targets[argument]
	t.Name, t.Exact, t.NotNull = fmt.Sprintf("of argument %d", argument+1), true, false
}

// typeOpenMarkers gives the markers that the server left open the types of
// their Go values, as the inner driver would.
func (x *execution) typeOpenMarkers() {
	for i, origin := range x.plan.origins {
		if origin != nil || !x.plan.markersAsked {
			continue
		}
		kind := x.boundKind(i)
		if kind == 0 {
			return
		}
		x.plan.fillMarker(i, &backend.Column{Column: vector.Column{Type: vector.Type{Kind: kind}}, SQLType: kind.String()})
		x.plan.guessed = true
	}
}

// boundKind returns the one kind that database/sql makes of an argument's values, or 0.
func (x *execution) boundKind(argument int) vector.Kind {
	if x.input == nil { // Explain has no values
		if _, operand := analyse.Operand(x.Statement, argument); operand || x.plan.matchesScalar(argument) {
			return vector.BigInt
		}
		return vector.Varchar
	}
	if x.input.Fields[argument].Dynamic() {
		return 0
	}
	switch t, _ := x.input.NaturalType(argument); {
	case t.Kind.IsInteger():
		return vector.BigInt
	case t.Kind.IsFloat():
		return vector.Double
	case t.Kind != vector.Decimal && t.Kind != vector.UUID:
		return t.Kind
	}
	return 0
}

// surelyBinds reports whether every marker in an expression is a number in arithmetic on numbers.
func (x *execution) surelyBinds() bool {
	p := x.plan
	numeric := func(t vector.Type) bool {
		return t.Kind.IsInteger() || t.Kind.IsFloat() || t.Kind == vector.Decimal
	}
	expressions := slices.Clone(x.Statement.Filter)
	for _, v := range slices.Concat(p.set, slices.Concat(p.tuples...)) {
		expressions = append(expressions, v.expr)
	}
	return x.Statement.Merge == nil && !slices.ContainsFunc(expressions, func(e rewrite.Expr) bool {
		names, ok := analyse.Arithmetic(e)
		return len(e.Arguments()) > 0 && (!ok ||
			slices.ContainsFunc(e.Arguments(), func(i int) bool { return !numeric(p.targets[i].Type) }) ||
			slices.ContainsFunc(names, func(name rewrite.Ident) bool {
				column := p.table.Find(x.dialect, name)
				return column < 0 || !numeric(p.table.Columns[column].Type)
			}))
	})
}

// matchesScalar reports whether a MERGE's ON compares an argument with a scalar column.
func (p *plan) matchesScalar(argument int) bool {
	return slices.ContainsFunc(p.match, func(m value) bool { return m.target == argument && p.table.Columns[m.column].Depth == 0 })
}

// columnInput tells the slices that are columns from those that are one value.
func (x *execution) columnInput() (*convert.Input, error) {
	columns, possible, certain := make([]any, len(x.Args)), []int(nil), false
	for i, arg := range x.Args {
		columns[i] = convert.Repeat{Value: arg}
		if !convert.IsColumn(arg) || analyse.Lists(x.Statement).TakesList(i) {
			continue
		}
		depth := 0
		if origin := x.plan.origins[i]; origin != nil {
			depth = origin.Depth
		} else if x.plan.markersAsked {
			depth = x.guessDepth(i)
		}
		deeper := depth != backend.AnyDepth && sliceDepth(reflect.ValueOf(arg), depth) > depth
		switch {
		case deeper && (depth == 0 || !x.traits.NestedArrays):
			columns[i], certain = arg, true
		case deeper || depth == backend.AnyDepth || reflect.TypeOf(arg).Elem().Kind() == reflect.Interface:
			possible = append(possible, i)
		}
	}
	if !certain && !x.Statement.AcceptDuplicates {
		return nil, ErrPassThrough
	}
	// Beside a column, the statement cannot be one that the inner driver runs.
	for i := 0; certain && i < len(possible); i++ {
		columns[possible[i]] = x.Args[possible[i]]
	}
	for i, column := range columns {
		if convert.IsColumn(column) && analyse.Lists(x.Statement).InNegatedList(i) {
			return nil, stateError(fault.Syntax, "argument %d is a slice in NOT IN (?), which would run once for each element and so match the rows of all the others; "+
				"write NOT IN (SELECT value FROM TABLE(?) AS k)", i+1)
		}
	}
	return convert.ColumnInput(columns...)
}

// guessDepth tells from its neighbours what a marker that the server left open takes.
func (x *execution) guessDepth(argument int) int {
	s := x.Statement
	other, operand := analyse.Operand(s, argument)
	guess := backend.AnyDepth
	if operand || x.plan.matchesScalar(argument) {
		guess = 0
	}
	if s.Written == nil || guess != 0 && !analyse.InSourceRow(s, argument) {
		return guess
	}
	table, err := x.Session.Describe(x.ctx, s.Written, true)
	if err != nil {
		return guess // the server has the last word
	}
	if column := table.Find(x.dialect, other); column >= 0 {
		return table.Columns[column].Depth
	}
	if slices.ContainsFunc(table.Columns, func(c backend.Column) bool { return c.Depth != 0 || c.SQLType == "JSON" }) {
		return guess
	}
	return 0
}

// sliceDepth counts the lists nested in a value, up to one more than limit.
func sliceDepth(v reflect.Value, limit int) int {
	v = pointee(v)
	if !v.IsValid() || limit < 0 {
		return 0
	}
	if _, isArray := v.Type().MethodByName("Dimensions"); isArray && v.Kind() == reflect.Struct {
		return 1 // pgx's Array
	}
	if v.Kind() != reflect.Array && v.Kind() != reflect.Slice || v.Type().Elem().Kind() == reflect.Uint8 {
		return 0
	}
	element := reflect.Zero(v.Type().Elem())
	for i := 0; limit > 0 && i < v.Len(); i++ {
		if candidate := v.Index(i); !candidate.IsZero() {
			element = candidate
			break
		}
	}
	return 1 + sliceDepth(element, limit-1)
}

// pointee looks through interfaces, pointers and sql.Null. For a nil pointer it returns the zero value of its element.
func pointee(v reflect.Value) reflect.Value {
	const deepest = 16 // a pointer type can lead back to itself
	for range deepest {
		switch {
		case v.Kind() == reflect.Pointer && v.IsNil():
			v = reflect.Zero(v.Type().Elem())
		case v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface:
			v = v.Elem()
		case v.Kind() == reflect.Struct && v.Type().PkgPath() == "database/sql" && v.Type().Field(0).Name == "V":
			v = v.Field(0)
		default:
			return v
		}
	}
	return reflect.Value{}
}
