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
