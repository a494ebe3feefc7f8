package plan

import (
	"slices"
	"strconv"

	"github.com/go-dbsl/go-dbsl/internal/analyse"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/sift"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/internal/sqltype"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// This file recognises the assignments and conditions under which the rows of one key can be folded.

// assign gives the update its assignments. One that reads its own column then takes a running value.
func (f *folder) assign(set []sqltext.Assignment) {
	update := f.fold.Update
	for _, a := range set {
		column := f.find(a.Column)
		if column < 0 || a.Value.IsDefault() || backend.IndexOf(update.Set, column) >= 0 || !f.castChecks(column) {
			f.failed = true
			return
		}
		value := backend.Value{Column: column, Input: backend.Computed}
		if f.Verb == sqltext.Insert && f.TakesExcluded(a) { // however the column alters the value, it does so again
			value.Expr = f.proposed(column)
		} else {
			value.Expr = f.resolve(a.Value).Unwrapped()
		}
		update.Set = append(update.Set, value)
	}
	for i := range update.Set {
		v := &update.Set[i]
		if v.Input != backend.Computed {
			continue
		}
		input, bare := v.Expr.Marker()
		switch {
		case bare && f.Inputs[input].Column == &f.Shape.Columns[v.Column]:
			v.Input, v.Expr = input, nil
		case f.isIndependent(v.Expr):
		case v.Expr.Index("+") >= 0 || v.Expr.Index("-") >= 0:
			v.Expr = f.sum(v.Column, v.Expr)
		default:
			v.Expr = f.choice(v.Column, v.Expr)
		}
	}
}

// isIndependent reports whether an expression has the same value whatever earlier rows have assigned.
func (f *folder) isIndependent(e sqltext.Expr) bool {
	return !analyse.FollowsOrder(f.Dialect, e) && !slices.ContainsFunc(e, func(t sqltext.Token) bool {
		if t.Kind == sqltext.Marker && f.Verb == sqltext.Insert { // it stands for excluded.x, which has been through its column
			return altersValues(f.Inputs[t.Argument].Column)
		}
		column := f.column(sqltext.Expr{t})
		return column >= 0 && (f.Shape.Columns[column].Generated || backend.IndexOf(f.fold.Update.Set, column) >= 0)
	})
}

// sum is for n + x, x + n and n - x, where COALESCE(n, 0) may stand for n.
func (f *folder) sum(column int, e sqltext.Expr) sqltext.Expr {
	at := e.Index("+")
	if at < 0 || e.Index("-") > 0 && e.Index("-") < at {
		at = e.Index("-")
	}
	stored, sign, term := e[:at], e[at:at+1], e[at+1:].Unwrapped()
	if sign[0].Is("+") && f.isIndependent(stored) {
		stored, term = term, stored.Unwrapped()
	}
	rule, c := sift.Sum, &f.Shape.Columns[column]
	read := stored
	if name, arguments := stored.Call(); name == "COALESCE" && len(arguments) == 2 && arguments[1].String() == "0" {
		rule, read = sift.SumWithoutNulls, arguments[0]
	}
	f.failed = f.failed || f.column(read) != column || !addsExactly(&c.Declared)
	if f.isInteger(term) {
		return slices.Concat(stored, sign, f.cast(term, "BIGINT"), f.Dialect.Tokens("*"), f.running(sift.Running{Rule: sift.Count}))
	}
	input, ok := f.marker(term)
	if !ok {
		f.failed = true
		return e
	}
	t := f.Inputs[input].Type
	keepsScale := t.Kind == vector.Decimal && c.Type.Kind == vector.Decimal && t.Scale == c.Type.Scale && t.Scale <= sift.SumDigits
	f.failed = f.failed || f.Inputs[input].AsText || !t.Kind.IsInteger() && !keepsScale
	return slices.Concat(stored, sign, f.running(sift.Running{Rule: rule, Column: input}))
}

// addsExactly reports whether adding a BIGINT never rounds. It does with a float, with a negative
// scale, and with an unsigned integer so wide that only a float holds both operands.
func addsExactly(t *sqltype.Type) bool {
	return t.Kind.IsExact() && t.Scale >= 0 && (!t.Unsigned || t.Bits <= 64)
}

// choice is for GREATEST, LEAST and COALESCE of the column and a marker, in either order.
func (f *folder) choice(column int, e sqltext.Expr) sqltext.Expr {
	name, arguments := e.Call()
	rule, known := map[string]sift.Rule{"GREATEST": sift.Greatest, "LEAST": sift.Least, "COALESCE": sift.First}[name]
	if !known || len(arguments) != 2 {
		f.failed = true
		return e
	}
	stored, given, givenFirst := f.storedFirst(column, arguments[0], arguments[1])
	input, ok := f.marker(given)
	if !ok || f.column(stored) != column || !f.hasTypeOf(input, column) {
		f.failed = true
		return e
	}
	if rule != sift.First {
		f.compare(input, column)
	} else if givenFirst {
		rule = sift.Last
	}
	at := slices.IndexFunc(e, func(t sqltext.Token) bool { return t.Kind == sqltext.Marker })
	return slices.Concat(e[:at], f.running(sift.Running{Rule: rule, Column: input, LaterWinsTie: givenFirst}), e[at+1:])
}

// running adds an input for a running value, and returns its marker.
func (f *folder) running(r sift.Running) sqltext.Expr {
	update := f.fold.Update
	in := f.Inputs[r.Column]
	if r.Rule <= sift.Count {
		in = backend.Input{Column: &backend.Column{Column: vector.Column{Type: r.Type(in.Type)}}}
	}
	f.fold.Running, update.Inputs = append(f.fold.Running, r), append(update.Inputs, in)
	return markerFor(len(update.Inputs) - 1)
}

// filter gives the update a condition. At most one of its terms may read an assigned column, as a guard.
func (f *folder) filter(e sqltext.Expr) {
	e = e.Unwrapped()
	if terms := e.Conjuncts(); len(terms) > 1 && e.Index("OR") < 0 {
		for _, term := range terms {
			f.filter(term)
		}
		return
	}
	s := f.fold.Update.Statement
	s.Filter = append(s.Filter, e)
	if !f.isIndependent(e) {
		f.guard(e)
	} else if !f.fold.Indexed && len(e.Arguments()) > 0 { // the rows of one key could each pick another stored row
		f.failed = true
	}
}

// guard is for a condition that keeps older rows out, as in SET version = ? WHERE version < ?.
// "version IS NULL OR" may come with it.
func (f *folder) guard(e sqltext.Expr) {
	var missing sqltext.Expr
	if either := e.Split("OR"); len(either) == 2 {
		missing, e = either[0].Unwrapped(), either[1].Unwrapped()
		if e.Has("NULL") {
			missing, e = e, missing
		}
	}
	at := max(e.Index("<"), e.Index(">"))
	if at < 0 || f.fold.Guard != nil {
		f.failed = true
		return
	}
	guard := &sift.Running{Rule: sift.Greatest, LaterWinsTie: e.At(at + 1).Is("=")}
	left, right := e[:at], e[at+1:]
	if guard.LaterWinsTie {
		right = right[1:]
	}
	column := max(f.column(left), f.column(right))
	_, given, givenFirst := f.storedFirst(column, left, right)
	if givenFirst != e[at].Is(">") {
		guard.Rule = sift.Least
	}
	compared, isMarker := f.marker(given)
	assigned, assignsMarker := f.assignedMarker(column)
	asksMissing := len(missing) == 3 && f.column(missing[:1]) == column && missing[1:].StartsWith("IS", "NULL")
	if !isMarker || !assignsMarker || missing != nil && !asksMissing {
		f.failed = true
		return
	}
	f.compare(compared, column)
	f.failed = f.failed || !f.hasTypeOf(assigned, column) || f.Inputs[assigned].AsText || f.isZoned(assigned, column) != f.isZoned(compared, column)
	guard.Column, f.fold.Guard, f.fold.Assigned = compared, guard, assigned
}

// storedFirst returns two operands with the column first, and whether that has swapped them.
func (f *folder) storedFirst(column int, a, b sqltext.Expr) (stored, given sqltext.Expr, swapped bool) {
	if f.column(a) == column {
		return a, b, false
	}
	return b, a, true
}

// assignedMarker returns the input that the update stores in a column as it is.
func (f *folder) assignedMarker(column int) (input int, ok bool) {
	i := backend.IndexOf(f.fold.Update.Set, column)
	if i < 0 {
		return 0, false
	}
	if v := f.fold.Update.Set[i]; v.Input == backend.Computed {
		return f.marker(v.Expr)
	}
	return f.fold.Update.Set[i].Input, true
}

// column returns the one that an expression is, or -1.
func (f *folder) column(e sqltext.Expr) int {
	e = e.Unwrapped()
	if len(e) != 1 || !e[0].IsName() {
		return -1
	}
	return f.find(e[0].Ident())
}

// marker returns the input that an expression is, with at most a cast to the type that it has anyway.
func (f *folder) marker(e sqltext.Expr) (input int, ok bool) {
	e = e.Unwrapped()
	input, ok = e.TypedMarker()
	if !ok || len(e) == 1 {
		return input, ok
	}
	name := e[len(e)-1]
	if name.Is(")") {
		name = e[len(e)-2]
	}
	return input, sqltype.Parse(name.Text).Wire() == f.Inputs[input].Type
}

// isInteger reports whether an expression is a literal or a constant that is an integer, or its cast to one.
func (f *folder) isInteger(e sqltext.Expr) bool {
	if name, arguments := e.Call(); name == "CAST" && len(arguments) == 1 {
		operand, to, _ := arguments[0].Cut("AS")
		return sqltype.Parse(to.String()).Kind == sqltype.Integer && f.isInteger(operand)
	}
	if len(e) == 1 && sqltext.IsSlot(e[0].Text) {
		return f.Arguments[e[0].Argument].Kind.IsInteger()
	}
	_, err := strconv.ParseInt(e.String(), 10, 32)
	return err == nil
}

// hasTypeOf reports whether an input's values stay as they are in a column.
func (f *folder) hasTypeOf(input, column int) bool {
	in, c := f.Inputs[input], &f.Shape.Columns[column]
	areIntegers := in.Type.Kind.IsInteger() && c.Type.Kind.IsInteger()
	isPlain := !in.Cast && !c.Cast && !c.Inexact
	return in.Column == c || areIntegers || isPlain && (in.Type == c.Type || f.isZoned(input, column))
}

// isZoned reports whether an input has a time zone, which the column lacks. DuckDB types an open marker for a time.Time so.
func (f *folder) isZoned(input, column int) bool {
	return f.Inputs[input].Type.Kind == vector.TimestampTZ && f.Shape.Columns[column].Type.Kind == vector.Timestamp
}

// compare notes that the client orders an input's values in place of the server's column.
func (f *folder) compare(input, column int) {
	c := &f.Shape.Columns[column]
	hasOrder := c.Type.Width() > 0 && c.Type.Kind != vector.UUID || sortsByBytes(c)
	f.failed = f.failed || !hasOrder || !f.hasTypeOf(input, column) || c.Inexact || f.Inputs[input].AsText
	if f.isZoned(input, column) {
		f.fold.Zoned = append(f.fold.Zoned, input)
	}
}

func sortsByBytes(c *backend.Column) bool { return c.Collation != "" && !c.Collated }
