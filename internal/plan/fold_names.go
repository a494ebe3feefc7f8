package plan

import (
	"cmp"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/analyse"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/internal/sqltype"
)

// This file respells the expressions of an upsert or a MERGE as those of an UPDATE, so that one set of rules serves all three.

// resolve returns an expression in which each bare name is a stored column, and each marker an input.
func (f *folder) resolve(e sqltext.Expr) (resolved sqltext.Expr) {
	for len(e) > 0 {
		name, rest := e.CutName()
		part, last := e[:1], resolved.At(len(resolved)-1)
		isType := last.Is("AS") || last.Is(":") && resolved.At(len(resolved)-2).Is(":")
		switch {
		case e[0].Kind == sqltext.Marker && slices.Contains(f.constants, e[0].Argument):
			part, rest = sqltext.Expr{{Kind: sqltext.Literal, Text: sqltext.Slot(e[0].Argument), Argument: e[0].Argument}}, e[1:]
		case name == nil || rest.StartsWith("(") || isType:
			f.failed, rest = f.failed || e[0].Is("."), e[1:]
		default:
			part = f.named(name, e[:len(e)-len(rest)])
		}
		start := len(resolved)
		resolved = append(resolved, part...)
		resolved[start].Lead, e = e[0].Lead, rest
	}
	return resolved
}

// named returns what stands for a name, which is written as these tokens.
func (f *folder) named(name sqltext.Name, written sqltext.Expr) sqltext.Expr {
	s, column := f.statement(), f.find(name[len(name)-1])
	var source sqltext.Expr
	if s.Merge != nil {
		source = s.Merge.Value(name)
	}
	switch {
	case source != nil && (len(name) > 1 || column < 0):
		return source
	case source == nil && s.IsOwnColumn(name) && (column >= 0 || len(name) == 1 && !f.isWholeRow(name[0])):
		return written[len(written)-1:]
	case f.Verb == sqltext.Insert && len(name) == 2 && f.Dialect.Same(name[0], "excluded") && column >= 0:
		e := f.proposed(column)
		_, isMarker := f.marker(e) // isIndependent judges a marker
		f.failed = f.failed || !isMarker && altersValues(&f.Shape.Columns[column])
		return e
	}
	f.failed = true
	return written
}

// isWholeRow reports whether a name is that of the stored row or the given one, as in to_json(t).
func (f *folder) isWholeRow(id sqltext.Ident) bool {
	s := f.statement()
	rows := []string{f.Shape.Name, f.Dialect.Stored(s.Alias), "excluded"}
	if s.Merge != nil {
		rows = append(rows, f.Dialect.Stored(s.Merge.Source))
	}
	return slices.ContainsFunc(rows, func(row string) bool { return f.Dialect.Same(id, row) })
}

// proposed returns the value of excluded.column.
func (f *folder) proposed(column int) sqltext.Expr {
	c := &f.Shape.Columns[column]
	e := f.Dialect.Tokens(cmp.Or(c.Default, "NULL"))
	if f.TakesDefault(column) {
		f.failed = f.failed || c.HiddenDefault || c.Generated
	} else if v := f.Tuples[0][backend.IndexOf(f.Tuples[0], column)]; v.Input == backend.Computed {
		e = v.Expr
	} else {
		return markerFor(v.Input)
	}
	if input, ok := f.marker(e); ok && f.hasTypeOf(input, column) && c.Type == f.Inputs[input].Type {
		return e
	}
	// A random value would be drawn anew at each mention.
	f.failed = f.failed || analyse.MayBeVolatile(e) != nil || analyse.SequenceUses(e) > 0
	return f.cast(e, cmp.Or(c.StoredType, c.SQLType))
}

// altersValues reports whether a column may round, pad or collate a value otherwise than a cast to its type does.
func altersValues(c *backend.Column) bool {
	return c.Inexact && c.StoredType != c.SQLType || c.Declared.Kind == sqltype.Text && !sortsByBytes(c)
}

func (f *folder) cast(e sqltext.Expr, to string) sqltext.Expr {
	before, after := f.Dialect.Tokens("CAST("), f.Dialect.Tokens("AS "+to+")")
	before[0].Lead, after[0].Lead = " ", " "
	return slices.Concat(before, e, after)
}

func markerFor(input int) sqltext.Expr {
	return sqltext.Expr{{Kind: sqltext.Marker, Lead: " ", Text: "?", Argument: input}}
}
