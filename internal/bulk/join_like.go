package bulk

import (
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/convert"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/trace"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// likeColumns returns, as a table, the columns that a LIKE names.
func likeColumns(occurrence rewrite.TableArgument, tables *catalog) (*backend.Table, error) {
	tables.refresh()
	columns, err := tables.columns(occurrence.Like)
	all := &backend.Table{Columns: columns}
	if err != nil || occurrence.Columns == nil {
		return all, err
	}
	listed := &backend.Table{}
	for _, id := range occurrence.Columns {
		i := all.Find(tables.session.Traits().Dialect, id)
		if i < 0 {
			return nil, stateError(fault.NoColumn, "table %s has no column %s", occurrence.Like, rewrite.Name{id})
		}
		listed.Columns = append(listed.Columns, columns[i])
	}
	return listed, nil
}

// takeTypes gives each field the column of its name.
func (t *joined) takeTypes(like *backend.Table, name rewrite.Name) error {
	matched := false
	for i := range t.fields {
		column, err := t.input.Fields[i].Match(like.Names())
		if err != nil {
			return err
		}
		if len(t.fields) == 1 && len(like.Columns) == 1 {
			column = 0
		}
		if column >= 0 {
			t.fields[i].column, t.fields[i].like, matched = &like.Columns[column], true, true
		}
	}
	if !matched {
		return stateError(fault.NoColumn, "no field matches a column of %s; for single values write TABLE(? LIKE %[1]s(column))", name)
	}
	return nil
}

// assumeFields returns the fields that Explain shows for an occurrence: those
// that the statement names, or else those that it is likely to have.
func assumeFields(s *rewrite.Statement, occurrence int, tables *catalog) (names []string, fields []joinedField, err error) {
	dialect, argument, like := tables.session.Traits().Dialect, s.Tables()[occurrence], &backend.Table{}
	if argument.Like != nil {
		like, err = likeColumns(argument, tables)
		if err != nil {
			return nil, nil, err
		}
	}
	names, _ = trace.Spellings(dialect, s, occurrence)
	if len(names) == 0 && len(like.Columns) > 1 {
		names = like.Names()
	} else if len(names) == 0 {
		names = []string{dialect.Fold(convert.ScalarName)}
	}
	fields = make([]joinedField, len(names))
	for i, name := range names {
		f := &fields[i]
		f.target = convert.Target{Field: i, Column: vector.Column{Name: name, Type: vector.Type{Kind: vector.Varchar}}}
		column := slices.IndexFunc(like.Columns, func(c backend.Column) bool {
			return strings.EqualFold(c.Name, name) || len(like.Columns) == 1 && len(names) == 1
		})
		if column >= 0 {
			f.column, f.like = &like.Columns[column], true
			f.fill()
			f.castToColumn()
		}
	}
	return names, fields, nil
}
