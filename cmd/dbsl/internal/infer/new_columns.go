package infer

import (
	"context"
	"slices"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/colname"
	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/source"
	"github.com/go-dbsl/go-dbsl/internal/backend"
)

// NewColumns returns the columns that the sources have and a table lacks, with the types that [Table] would give them.
// The values of the other columns are looked at too, since they may show how a file writes its numbers and dates.
func NewColumns(ctx context.Context, sources *source.Set, table *backend.Shape, types Types) (columns []Column, err error) {
	in := &inference{Set: sources, Options: Options{Types: types}, stored: table, tails: map[*source.Source][][]string{}}
	if err := sources.FindAllFields(ctx); err != nil {
		return nil, err
	}
	if err := in.findNames(); err != nil {
		return nil, err
	}
	isNew := func(name string) bool { return in.storedColumn(name) == nil }
	if !slices.ContainsFunc(in.names, isNew) {
		return nil, nil
	}
	if err := in.findProfiles(ctx, nil); err != nil {
		return nil, err
	}
	if err := in.settleSizes(ctx, nil); err != nil {
		return nil, err
	}
	for position, name := range in.names {
		if isNew(name) {
			columns = append(columns, in.profiles[position].column(in.Dialect, in.folded(name), types.Of(name)))
		}
	}
	return columns, nil
}

// storedColumn returns the table's column of some name, or nil.
func (in *inference) storedColumn(name string) *backend.Column {
	if in.stored == nil {
		return nil
	}
	found, unclear := colname.Match(in.stored.Names(), name)
	switch {
	case unclear != nil:
		return &backend.Column{} // it is one of several, which the load reports
	case found < 0:
		return nil
	}
	return &in.stored.Columns[found]
}

// showsNoLocale reports whether a column, which may be nil, is stored and holds neither numbers nor dates.
func showsNoLocale(c *backend.Column) bool {
	return c != nil && !c.Declared.Kind.IsExact() && !c.Declared.Kind.IsFloat() && !c.Declared.Kind.IsDateTime()
}
