package bulk

import (
	"context"
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sift"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// group finds, for each key, the rows that share it.
func (a *attempt) group(ctx context.Context, rows rowsource.View, keys []sift.Key) (groups []*sift.Groups, err error) {
	groups = make([]*sift.Groups, len(keys))
	for i := 0; err == nil && i < len(keys); i++ {
		groups[i], err = a.grouper.Group(ctx, rows, keys[i])
	}
	return groups, err
}

// distinct returns the rows of a range that single-row inserts would write into an empty table.
func (a *attempt) distinct(ctx context.Context, rows rowsource.View, keys []sift.Key) (rowsource.Set, error) {
	groups, err := a.group(ctx, rows, keys)
	if err != nil {
		return nil, err
	}
	from, to := rows.Bounds()
	return sift.Survivors(from, to, nil, groups), nil
}

// survivors returns the rows of a range that single-row inserts would write.
func (a *attempt) survivors(ctx context.Context, rows rowsource.View, keys []sift.Key) (rowsource.Set, error) {
	groups, err := a.group(ctx, rows, keys)
	from, to := rows.Bounds()
	stored := rowsource.NewSet(to)
	for i := 0; err == nil && i < len(keys); i++ {
		err = a.probe(ctx, rows, probe{key: keys[i].Columns}, groups[i], stored)
	}
	if err != nil {
		return nil, err
	}
	return sift.Survivors(from, to, stored, groups), nil
}

// probe asks for the rows whose key the table holds, in a row that differs in the inputs of except, if there are any.
type probe struct {
	key, except []int
	// columns, if set, holds what the key's inputs are compared with, in place of their own columns.
	columns []int
	// nulls has a bit for each of the key's inputs that is NULL in the rows asked about.
	nulls uint64
}

func (p probe) sql(op *backend.Op, source sqltext.Source) string {
	inputs := slices.Concat(p.key, p.except)
	terms := make([]string, len(inputs))
	for i, input := range inputs {
		in := op.Inputs[input]
		value := in.Read(source.Columns[i])
		if p.columns != nil {
			in.Column = &op.Shape.Columns[p.columns[i]]
		}
		terms[i] = in.Equals(value)
		if i < len(p.key) && p.nulls&(1<<i) != 0 {
			terms[i] = rewrite.Quote(in.Name) + " IS NULL"
		}
	}
	on := strings.Join(terms[:len(p.key)], " AND ")
	if len(p.except) > 0 {
		on += " AND NOT (" + strings.Join(terms[len(p.key):], " AND ") + ")"
	}
	return "SELECT " + source.Columns[len(inputs)] + " FROM " + source.From + " JOIN " + op.Shape.SQL + " ON " + on
}

// probe adds the rows that it finds to a set.
func (a *attempt) probe(ctx context.Context, rows rowsource.View, p probe, groups *sift.Groups, found rowsource.Set) error {
	op := a.plan.Op
	rows = rows.Select(slices.Concat(p.key, p.except)...).Numbered()
	ask := func(rows rowsource.View, p probe) error {
		query := func(source sqltext.Source) string { return p.sql(op, source) }
		return backend.FindRows(ctx, a.unit, op.Dialect, rows, a.joining(p.key), query, found.Add)
	}
	// Each pattern of NULLs gets a plain join of its own, which a server can hash.
	for nulls, set := range groups.WithNull {
		if err := ask(rows.Only(set), probe{p.key, p.except, p.columns, nulls}); err != nil {
			return err
		}
	}
	return ask(rows, p)
}

// joining returns the delivery of rows that are joined by the inputs of a unique key.
func (a *attempt) joining(key []int) backend.Delivery {
	delivery := a.route.Delivery
	for _, input := range key {
		delivery.Key = append(delivery.Key, a.plan.Targets[input].Type)
	}
	return delivery
}
