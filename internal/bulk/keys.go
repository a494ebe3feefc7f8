package bulk

import (
	"context"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/plan"
	"github.com/go-dbsl/go-dbsl/internal/render"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sift"
)

// group finds, for each key, the rows that share it.
func (a *attempt) group(ctx context.Context, rows rowsource.View, keys []sift.Key) (groups []*sift.Groups, err error) {
	groups = make([]*sift.Groups, len(keys))
	for i := 0; err == nil && i < len(keys); i++ {
		groups[i], err = a.grouper.Group(ctx, rows, keys[i])
	}
	return groups, err
}

// groupRange groups all the rows within a view's bounds, so a key's leader need not be among the view's own.
func (a *attempt) groupRange(ctx context.Context, rows rowsource.View, key sift.Key) (*sift.Groups, error) {
	return a.grouper.Group(ctx, rows.Only(nil), key)
}

// firstOfEachValue returns one row for each distinct value of some inputs, but for those with a NULL.
func (a *attempt) firstOfEachValue(ctx context.Context, rows rowsource.View, inputs []int) (rowsource.View, *sift.Groups, error) {
	groups, err := a.groupRange(ctx, rows, sift.Key{Columns: inputs})
	if err != nil {
		return rows, nil, err
	}
	firsts, _ := groups.Firsts(rows)
	return rows.Only(firsts).Except(groups.Exempt), groups, nil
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
	return a.noDuplicates(ctx, rows, keys, nil)
}

// noDuplicates is survivors if some rows fail once they have passed their keys.
func (a *attempt) noDuplicates(ctx context.Context, rows rowsource.View, keys []sift.Key, failing rowsource.Set) (rowsource.Set, error) {
	groups, err := a.group(ctx, rows, keys)
	from, to := rows.Bounds()
	stored := rowsource.NewSet(to)
	for i := 0; err == nil && i < len(keys); i++ {
		if i > 0 { // one stored key is enough to skip a row
			rows = rows.Except(stored)
		}
		err = a.probe(ctx, rows, probe{key: keys[i].Columns}, groups[i], stored.Add)
	}
	if err != nil {
		return nil, err
	}
	return sift.NoDuplicates(from, to, stored, failing, groups), nil
}

// groupByHash has the server tell which rows of a range may share a key. It returns no groups where single rows
// are better: they are few, or the query is refused, as when a row outside a partial index breaks its expression.
func (a *attempt) groupByHash(ctx context.Context, rows rowsource.View, key plan.Hash) (*sift.Groups, error) {
	if rows.Len() < a.plan.Traits.Thresholds.Set {
		return nil, nil
	}
	hashes := make([]int, 0, rows.Len())
	ask := func(piece backend.Piece) error {
		add := func(hash int) { hashes = append(hashes, hash) }
		return render.EachNumber(ctx, a.unit, a.plan.Op.Dialect, key.SQL(piece.Source), piece.Args, add)
	}
	err := a.unit.Nest(func() error {
		return a.unit.Pieces(ctx, rows.Select(key.Inputs...), a.route.Delivery, &backend.Result{}, ask)
	})
	if err == nil {
		from, _ := rows.Bounds()
		return a.grouper.ByHash(from, hashes), nil
	}
	state := backend.Diagnose(a.diagnoser, err).State
	if fault.IsDataError(state) || fault.BlamesStatement(state) {
		return nil, nil
	}
	return nil, err
}
