package bulk

import (
	"context"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/plan"
	"github.com/go-dbsl/go-dbsl/internal/render"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sift"
)

// These are the direct path's checks of the rows as a set. They run before any row is written, so they draw no id.

// missingParents names a foreign key for which some row has no parent. The server then has to judge each row.
type missingParents string

func (key missingParents) Error() string {
	return "some row has no parent yet for foreign key " + string(key)
}

// checkParents asks once for each distinct parent.
func (a *attempt) checkParents(ctx context.Context, rows rowsource.View, check plan.ParentCheck, locking backend.ParentLocking) (err error) {
	if check.Values == nil {
		return nil
	}
	inputs, op := check.Inputs(), a.plan.Op
	from, _ := rows.Bounds()
	asked := rows.Only(nil).Range(from, from+1).Select(rowsource.RowNumber) // one row serves where all get the same defaults
	if len(inputs) > 0 {
		asked, _, err = a.firstOfEachValue(ctx, rows.Select(inputs...), inputs)
	}
	if err != nil {
		return err
	}
	found := 0
	err = a.unit.Pieces(ctx, a.sorted(asked, inputs), a.route.Delivery, &backend.Result{}, func(piece backend.Piece) error {
		values := make([]string, len(check.Values))
		for i, v := range check.Values {
			values[i] = v.Default
			if v.Input != backend.Computed {
				values[i] = render.Read(op.Inputs[v.Input], piece.Columns[slices.Index(inputs, v.Input)])
			}
		}
		sql := check.CountParents(piece.From, values, locking)
		return render.EachNumber(ctx, a.unit, op.Dialect, sql, piece.Args, func(count int) { found += count })
	})
	if err == nil && found != asked.Len() {
		return missingParents(check.Name)
	}
	return err
}

// findDuplicates returns why a unique index may be needed to refuse a row, or "".
func (a *attempt) findDuplicates(ctx context.Context, rows rowsource.View, rebuild plan.Rebuild, stored int) (string, error) {
	const duplicates = "the rows may hold a duplicate"
	mayLag, err := a.mayLag(ctx, rebuild.Ahead)
	if mayLag || err != nil {
		return "its sequence may be behind the stored values", err
	}
	if len(rebuild.Key.Columns) == 0 {
		return "", nil
	}
	groups, err := a.groupRange(ctx, rows, rebuild.Key)
	if err != nil || !groups.Distinct() {
		return duplicates, err
	}
	reason := ""
	if stored > 0 {
		err = a.probe(ctx, rows, probe{key: rebuild.Key.Columns}, groups, func(int) { reason = duplicates })
	}
	return reason, err
}

// estimateNew tells how many rows are not stored, from a sample of them where the keys can be seen.
// Setting anything aside for rows that only meet stored ones would be a loss.
func (a *attempt) estimateNew(ctx context.Context, rows rowsource.View, stored int) (int, error) {
	const sampleSize = 200
	if !a.plan.Direct.SeesKeys {
		return max(rows.Len()-stored, 0), nil
	}
	from, to := rows.Bounds()
	sample, clashing := rowsource.NewSet(to), rowsource.NewSet(to)
	for row := from; row < to; row += 1 + (to-from)/sampleSize {
		sample.Add(row)
	}
	asked := rows.Among(sample)
	for _, key := range a.plan.Search.Keys {
		err := a.probe(ctx, asked, probe{key: key.Columns}, sift.NewGroups(from), clashing.Add)
		if err != nil {
			return 0, err
		}
	}
	return rows.Len() - rows.Len()*asked.Among(clashing).Len()/max(asked.Len(), 1), nil
}
