package join

import (
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/convert"
	"github.com/go-dbsl/go-dbsl/internal/trace"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// Assume stands in for [New] where there are no arguments, as in Explain. With
// no Go types to go by, it takes for text each field that LIKE gives no type.
// The result has Occurrences, Columns and SQL, but no rows.
func Assume(s *rewrite.Statement, traits *backend.Traits, describe Catalog) (*Join, error) {
	j := &Join{statement: s, traits: traits}
	tables := &catalog{describe: describe, traits: traits}
	for i := range s.TableArguments {
		names, fields, err := assumeFields(s, i, tables)
		if err != nil {
			return nil, err
		}
		j.names = append(j.names, names)
		j.occurrences = append(j.occurrences, &argument{sent: fields})
	}
	return j, nil
}

// assumeFields returns the fields that Explain shows for an occurrence: those
// that the statement names, or else those that it is likely to have.
func assumeFields(s *rewrite.Statement, occurrence int, tables *catalog) (names []string, fields []field, err error) {
	dialect, table, like := tables.traits.Dialect, s.Tables()[occurrence], &backend.Shape{}
	if table.Like != nil {
		like, err = likeColumns(table, tables)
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
	fields = make([]field, len(names))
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
