package bulk

import (
	"context"

	"github.com/go-dbsl/go-dbsl/internal/plan"
	"github.com/go-dbsl/go-dbsl/internal/render"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sift"
)

// findStored returns the rows whose key the table holds and, for ONLY CHANGED, those of them that differ from it. One join tells both.
func (a *attempt) findStored(ctx context.Context, step *plan.Change, rows rowsource.View, groups *sift.Groups) (stored, changed rowsource.Set, err error) {
	_, to := rows.Bounds()
	stored, changed = rowsource.NewSet(to), rowsource.NewSet(to)
	p := probe{key: step.Match.Columns}
	if a.plan.Statement.OnlyChanged && step.Write != nil {
		p.compares = render.Unchanged
		rows, err = a.worthComparing(ctx, rows, p.key, groups)
		if err != nil {
			return nil, nil, err
		}
	}
	err = a.probe(ctx, rows, p, groups, func(number int) {
		if number < 0 {
			number = -1 - number
			changed.Add(number)
		}
		stored.Add(number)
	})
	return stored, changed, err
}

// worthComparing leaves out the new rows if most of a sample is new, as on a first load.
// Comparing sends every column, which is wasted on a row that is not stored.
func (a *attempt) worthComparing(ctx context.Context, rows rowsource.View, key []int, groups *sift.Groups) (rowsource.View, error) {
	const sampleRows, leastRows = 100, 5000
	if rows.Len() < leastRows {
		return rows, nil
	}
	from, to := rows.Bounds()
	sample, stored := rows.Range(from, from+sampleRows), rowsource.NewSet(to)
	err := a.probe(ctx, sample, probe{key: key}, groups, stored.Add)
	if err != nil || 2*sample.Among(stored).Len() >= sample.Len() {
		return rows, err
	}
	err = a.probe(ctx, rows, probe{key: key}, groups, stored.Add)
	return rows.Among(stored), err
}
