package duckdb

import (
	"context"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/analyse"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/engine"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// Markers reads the types that the binder gives a statement's parameters, and guesses those that it leaves open.
func (s *session) Markers(ctx context.Context, statement *sqltext.Statement, arguments []backend.Argument) ([]backend.Marker, error) {
	sql, order := sqltext.Number(sqltext.DuckDB, sqltext.WithSlots(statement.Tokens))
	prepared, err := s.prepare(uninterrupted(ctx), sql)
	if err != nil {
		return nil, err
	}
	defer closeStatement(prepared)
	names, err := engine.ParameterTypes(prepared)
	if err != nil {
		return nil, err
	}
	markers := make([]backend.Marker, len(names))
	for i, name := range names {
		if name != "" {
			markers[i] = backend.Marker{Known: true, Column: columnOfType(name)}
		}
		if markers[i].Cast {
			markers[i].SQLType = "" // these names are not the engine's
		}
	}
	g := guesser{statement: statement, table: &backend.Shape{}, markers: backend.ByArgument(statement, markers, order)}
	if statement.Written != nil && slices.Contains(names, "") {
		table, err := s.describe(uninterrupted(ctx), statement.Written)
		if err == nil { // otherwise running the statement will say what is wrong
			g.table = &table.shape
		}
	}
	g.guess(arguments)
	return g.markers, nil
}

// guesser follows DuckDB's binder, which gives an open marker the type of its Go value.
type guesser struct {
	statement *sqltext.Statement
	// table has no columns if it is not known.
	table   *backend.Shape
	markers []backend.Marker
}

func (g *guesser) guess(arguments []backend.Argument) {
	lists := analyse.Lists(g.statement)
	var guessed []*backend.Marker
	for i := range g.markers {
		m, a := &g.markers[i], arguments[i]
		if m.Known {
			continue
		}
		m.Depth = g.depth(i)
		if a.Assumed {
			a.Kind = vector.Varchar
			if g.isScalar(i) {
				a.Kind = vector.BigInt
			}
		}
		// A slice's kind is that of its elements. So it is not the marker's type where the slice is one list.
		isList := a.Depth > 0 && (m.Depth > 0 || lists.TakesList(i))
		if a.Kind != 0 && !isList {
			m.Known, m.Type.Kind, m.SQLType = true, a.Kind, a.Kind.String()
			guessed = append(guessed, m)
		}
	}
	doubtful := len(guessed) > 0 && !g.surelyBinds()
	for _, m := range guessed {
		m.Doubtful = doubtful
	}
}

// isScalar reports whether an argument is an operand, or what a MERGE's ON compares with a scalar column.
func (g *guesser) isScalar(argument int) bool {
	_, isOperand := analyse.Operand(g.statement, argument)
	return isOperand || slices.ContainsFunc(g.statement.Match, func(a sqltext.Assignment) bool {
		marker, _ := a.Value.Marker()
		column := g.table.Find(sqltext.DuckDB, a.Column)
		return marker == argument && column >= 0 && g.table.Columns[column].Depth == 0
	})
}

// depth guesses, from the SQL around an open marker, how many levels of a slice make one value: 0 for a scalar.
func (g *guesser) depth(argument int) int {
	depth := backend.AnyDepth
	if g.isScalar(argument) {
		depth = 0
	}
	if g.table.Columns == nil || depth != 0 && !analyse.InSourceRow(g.statement, argument) {
		return depth
	}
	other, _ := analyse.Operand(g.statement, argument)
	if column := g.table.Find(sqltext.DuckDB, other); column >= 0 {
		return g.table.Columns[column].Depth
	}
	if slices.ContainsFunc(g.table.Columns, func(c backend.Column) bool { return c.Depth != 0 || c.SQLType == "JSON" }) {
		return depth
	}
	return 0
}

// surelyBinds reports whether every marker in an expression is a number in arithmetic on numbers.
func (g *guesser) surelyBinds() bool {
	s := g.statement
	expressions := slices.Concat(s.Filter, slices.Concat(s.Values...))
	for _, a := range s.Set {
		expressions = append(expressions, a.Value)
	}
	return s.Merge == nil && !slices.ContainsFunc(expressions, func(e sqltext.Expr) bool {
		_, bare := e.Marker()
		return !bare && len(e.Arguments()) > 0 && !g.isArithmetic(e)
	})
}

func (g *guesser) isArithmetic(e sqltext.Expr) bool {
	isNumber := func(c *backend.Column) bool {
		return c.Type.Kind.IsInteger() || c.Type.Kind.IsFloat() || c.Type.Kind == vector.Decimal
	}
	names, ok := analyse.Arithmetic(e)
	for _, argument := range e.Arguments() {
		ok = ok && isNumber(&g.markers[argument].Column)
	}
	for _, name := range names {
		column := g.table.Find(sqltext.DuckDB, name)
		ok = ok && column >= 0 && isNumber(&g.table.Columns[column])
	}
	return ok
}
