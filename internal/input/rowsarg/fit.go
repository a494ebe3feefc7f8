package rowsarg

import (
	"context"
	"errors"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/input"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// fitting decides how the maps, slices or result of a FROM TABLE fill a table's columns.
type fitting struct {
	*Argument
	statement *sqltext.Statement
	table     *backend.Shape
	names     []string
	// wanted holds the columns that the rows may fill. chosen says that the statement has picked them, by a
	// column list or as a DELETE's key. The rows must then fill them all, and their other values are ignored.
	wanted []int
	chosen bool
}

// Fit returns the input for a statement with FROM TABLE. It returns one even with an error.
func (a *Argument) Fit(ctx context.Context, s *sqltext.Statement, table *backend.Shape, traits *backend.Traits) (*input.Input, error) {
	if a.Result == nil && a.Records == nil || a.Input.Spent() {
		return a.Input, nil
	}
	f := &fitting{Argument: a, statement: s, table: table, names: table.Names()}
	f.findWanted(traits.Dialect)
	if len(f.wanted) == 0 || slices.Contains(f.wanted, -1) {
		return a.Input, nil // the planner says what is wrong with the statement
	}
	if a.Result != nil {
		return a.Input, f.convertResult(traits)
	}
	input, err := f.spread(ctx)
	if err == nil {
		a.Input = input
	}
	return a.Input, err
}

// list returns the columns that the statement names for its rows, or nil.
func (f *fitting) list() []sqltext.Ident {
	if f.statement.Verb == sqltext.Delete {
		return f.statement.Key
	}
	return f.statement.Columns
}

func (f *fitting) findWanted(d sqltext.Dialect) {
	s := f.statement
	f.chosen = s.Columns != nil || s.Verb == sqltext.Delete
	f.wanted = f.table.FindAll(d, f.list())
	if key := f.table.PrimaryKey(); s.Verb == sqltext.Delete && s.Key == nil && key != nil {
		f.wanted = key.Columns
	}
	for i := 0; !f.chosen && i < len(f.names); i++ {
		if !f.table.Columns[i].Implicit {
			f.wanted = append(f.wanted, i)
		}
	}
}

func (f *fitting) convertResult(traits *backend.Traits) error {
	labels := f.Input.Labels()
	for field, label := range labels {
		if column, _ := label.Match(f.names); column >= 0 { // the planner reports the others
			f.Result.StoreIn(field, &f.table.Columns[column], traits)
		}
	}
	if missing := f.unfilled(labels); missing != "" {
		return fault.New(fault.NoColumn, "the query has no column %s; its columns are matched by name, so use AS", missing)
	}
	return nil
}

// unfilled names a chosen column that no label matches, or is "".
func (f *fitting) unfilled(labels []input.Label) string {
	for _, column := range f.wanted {
		fills := func(label input.Label) bool {
			found, err := label.Match(f.names)
			return found == column || err != nil
		}
		if f.chosen && !slices.ContainsFunc(labels, fills) {
			return f.names[column]
		}
	}
	return ""
}

func (f *fitting) spread(ctx context.Context) (*input.Input, error) {
	switch {
	case len(f.wanted) == 1 && f.FillsAlone(&f.table.Columns[f.wanted[0]]):
		return f.Records.Whole, nil
	case f.Records.AreMaps():
		return f.spreadMaps(ctx)
	case f.list() != nil || f.chosen && len(f.wanted) == 1:
		return f.Records.ByPosition(f.wantedNames())
	case f.fillsValueColumn():
		return f.Records.Whole, nil
	case f.chosen:
		return nil, fault.New(fault.NoColumn, "rows that are slices need the key's columns in their order, as in KEY (a, b)")
	}
	return nil, fault.New(fault.NoColumn, "rows that are slices need a column list, as in %s (a, b) FROM TABLE ?", f.statement.Table)
}

func (f *fitting) wantedNames() (names []string) {
	for _, column := range f.wanted {
		if f.chosen || !f.table.Columns[column].Generated {
			names = append(names, f.names[column])
		}
	}
	return names
}

// fillsValueColumn reports whether an insert can put each record in a column named value, as it would a scalar.
func (f *fitting) fillsValueColumn() bool {
	column, _ := input.Label{Name: input.ScalarName}.Match(f.names)
	return f.statement.Verb == sqltext.Insert && !f.chosen && column >= 0 && f.FillsAlone(&f.table.Columns[column])
}

// namesValueAndOthers reports whether all the keys name columns, of which value is one of several.
func (f *fitting) namesValueAndOthers(keys []string) bool {
	_, err := input.MatchColumns(input.NamedLabels(keys), f.names, "")
	value, _ := input.Label{Name: input.ScalarName}.Match(keys)
	return err == nil && value >= 0 && len(keys) > 1
}

func (f *fitting) spreadMaps(ctx context.Context) (*input.Input, error) {
	keys, err := f.Records.FirstKeys(ctx)
	switch {
	case err != nil:
		return nil, err
	case keys == nil:
		return f.Records.ByKeys(input.Keys{Names: f.wantedNames()})
	case f.fillsValueColumn() && !f.Records.HaveMethods() && !f.namesValueAndOthers(keys):
		return f.Records.Whole, nil
	case f.chosen:
		keys = slices.DeleteFunc(keys, func(key string) bool { return !input.Label{Name: key}.MatchesAny(f.names, f.wanted) })
	case len(keys) == 0:
		return nil, &fault.Error{Row: 1, State: fault.BadValue, Err: errors.New("the map has no keys")}
	}
	if missing := f.unfilled(input.NamedLabels(keys)); missing != "" {
		refusal := input.MissingKey(missing)
		refusal.Row = 1
		return nil, refusal
	}
	return f.Records.ByKeys(input.Keys{Names: keys, Only: !f.chosen})
}
