package tablearg

import (
	"context"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/input"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/internal/tablearg/fielduse"
)

func (t *argument) holdsMaps() bool { return t.source.Records != nil && t.source.Records.AreMaps() }

// usage is how a statement refers to the fields of an argument.
type usage struct {
	qualified, bare []string
	// whole says that it reads fields without naming them.
	whole bool
}

// spreadMaps turns the keys of maps into fields, unless the statement takes each map as one value.
func (ts *Tables) spreadMaps(ctx context.Context) error {
	if !slices.ContainsFunc(ts.arguments, (*argument).holdsMaps) {
		return nil
	}
	asValues := ts.chooseTypes() // an error that has nothing to do with maps comes again
	if ts.catalog.err != nil {
		return ts.catalog.err
	}
	for _, table := range ts.arguments {
		if !table.holdsMaps() {
			continue
		}
		used := ts.usageOf(table)
		if asValues == nil && table.isOneValue(used) {
			continue
		}
		if err := ts.spread(ctx, table, used); err != nil {
			return err
		}
	}
	return nil
}

func (ts *Tables) usageOf(table *argument) (used usage) {
	whole := ts.follow(table, []string{input.ScalarName}, noTables).Whole
	for i, occurrence := range ts.occurrences {
		if occurrence == table {
			qualified, bare := fielduse.NamesUsed(ts.traits.Dialect, ts.statement, i)
			used = usage{append(used.qualified, qualified...), append(used.bare, bare...), used.whole || whole[i]}
		}
	}
	return used
}

// follow traces the statement as if one argument had fields of these names, and the others none.
func (ts *Tables) follow(table *argument, names []string, describe func(sqltext.Name) []fielduse.CatalogColumn) fielduse.Trace {
	all := make([][]string, len(ts.occurrences))
	for i, occurrence := range ts.occurrences {
		if occurrence == table {
			all[i] = names
		}
	}
	return fielduse.Follow(ts.traits.Dialect, ts.statement, all, describe)
}

// isOneValue reports whether each map is one value: the statement uses only k.value, beside a column that takes a map.
func (t *argument) isOneValue(used usage) bool {
	f := &t.fields[0]
	namesOthers := slices.ContainsFunc(used.qualified, func(name string) bool { return !matches(input.ScalarName, []string{name}) })
	return f.used && f.column != nil && t.source.FillsAlone(f.column) && !namesOthers
}

func matches(key string, names []string) bool {
	found, err := input.Label{Name: key}.Match(names)
	return found >= 0 || err != nil
}

func (ts *Tables) spread(ctx context.Context, table *argument, used usage) error {
	keys, err := table.source.Records.FirstKeys(ctx)
	switch {
	case err != nil:
		return err
	case keys == nil:
		keys = ts.likelyKeys(table, used)
	case !used.whole:
		keys = slices.DeleteFunc(keys, func(key string) bool { return !matches(key, used.qualified) && !matches(key, used.bare) })
	case ts.statement.Verb == sqltext.Insert && len(keys) > 1:
		return fault.New(fault.AmbiguousColumn, "a map's keys have no order; name them in place of *, or use FROM TABLE ?")
	}
	if len(keys) > 0 {
		table.input, err = table.source.Records.ByKeys(input.Keys{Names: keys, Only: used.whole})
	}
	return err
}

// likelyKeys guesses the fields from the statement, for an empty input.
func (ts *Tables) likelyKeys(table *argument, used usage) []string {
	if used.whole && table.like != nil && len(used.qualified) == 0 {
		return table.like.Names()
	}
	names := slices.Compact(slices.Sorted(slices.Values(slices.Concat(used.qualified, used.bare))))
	traced := ts.follow(table, names, ts.catalog.forTrace)
	likely := make([]bool, len(names))
	for field := range traced.Named {
		likely[field.Index] = !ts.catalog.hasColumn(names[field.Index])
	}
	for _, m := range traced.Meetings {
		inUsing := m.Site == fielduse.Site{} && m.Manner == fielduse.Compared
		likely[m.Field.Index] = likely[m.Field.Index] || inUsing
	}
	var keys []string
	for i, name := range names {
		if likely[i] || slices.Contains(used.qualified, name) {
			keys = append(keys, name)
		}
	}
	return keys
}

// hasColumn reports whether a table that the statement reads has a column of the name.
func (c *catalog) hasColumn(name string) bool {
	for table, columns := range c.tables {
		if c.read[table] && matches(name, (&backend.Shape{Columns: columns}).Names()) {
			return true
		}
	}
	return false
}
