package bulk

import (
	"context"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/plan"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sift"
)

// stretch is the rows [from, to).
type stretch struct{ from, to int }

// inStretches runs a range in order: the stretches as sets, and the rows between them by another step.
func (a *attempt) inStretches(ctx context.Context, rows rowsource.View, stretches []stretch, between *plan.RowByRow, asSet func(rowsource.View) error) error {
	done, to := rows.Bounds()
	for _, s := range append(stretches, stretch{to, to}) {
		if done < s.from {
			if err := a.detour(ctx, between, rows.Range(done, s.from)); err != nil {
				return err
			}
		}
		if s.from < s.to {
			if err := asSet(rows.Range(s.from, s.to)); err != nil {
				return err
			}
		}
		done = s.to
	}
	return nil
}

// cut returns the stretches of a range between cuts, as far as they pay for a statement of their own.
func (a *attempt) cut(rows rowsource.View, cuts []int) (stretches []stretch) {
	from, to := rows.Bounds()
	for _, end := range append(cuts, to) {
		if end-from >= a.plan.Traits.Thresholds.Set || len(cuts) < sift.FewStatements {
			stretches = append(stretches, stretch{from, end})
		}
		from = end
	}
	return stretches
}

// around returns the stretches of a range that hold no member of a set, as far as they pay for a statement of their own.
func (a *attempt) around(rows rowsource.View, set rowsource.Set) (stretches []stretch) {
	from, to := rows.Bounds()
	for start, end := range set.Runs(from, to) {
		stretches, from = append(stretches, stretch{from, start}), end
	}
	least := min(a.plan.Traits.Thresholds.Set, rows.Len())
	return slices.DeleteFunc(append(stretches, stretch{from, to}), func(s stretch) bool { return s.to-s.from < least })
}

// inRounds writes rows so that no statement meets a key twice, and returns the number affected.
// The few keys that occur most often go on row by row.
func (a *attempt) inRounds(ctx context.Context, rows rowsource.View, groups *sift.Groups, writers plan.Writers, delivery backend.Delivery) (int, error) {
	before := a.out.Affected
	for round := range groups.Rounds(rows, a.plan.Traits.Thresholds.Set) {
		var err error
		if round.Repeats {
			err = a.detour(ctx, plan.KeyRepeats, round.Rows)
		} else {
			_, err = a.send(ctx, writers, round.Rows, delivery)
		}
		if err != nil {
			return 0, err
		}
	}
	return int(a.out.Affected - before), nil
}

// unrelated calls asSet with stretches of a range in which the server judges foreign keys to the table itself as for single rows.
func (a *attempt) unrelated(ctx context.Context, rows rowsource.View, asSet func(rowsource.View) error) error {
	references := a.plan.References
	unlinked := asSet
	if len(references.Links) > 0 {
		unlinked = func(rows rowsource.View) error {
			cuts, err := sift.Links(rows, references.Links)
			if err != nil {
				return err
			}
			return a.inStretches(ctx, rows, a.cut(rows, cuts), plan.Related, asSet)
		}
	}
	if len(references.Unseen) == 0 {
		return unlinked(rows)
	}
	_, to := rows.Bounds()
	orphans := rowsource.NewSet(to)
	for _, reference := range references.Unseen {
		if err := a.addOrphans(ctx, rows, reference, orphans); err != nil {
			return err
		}
	}
	return a.inStretches(ctx, rows, a.around(rows, orphans), plan.Related, unlinked)
}

// addOrphans adds the rows that refer to one that is not stored. It asks once for each value.
func (a *attempt) addOrphans(ctx context.Context, rows rowsource.View, reference plan.Match, orphans rowsource.Set) error {
	groups, err := a.grouper.Group(ctx, rows, sift.Key{Columns: reference.Inputs, Padded: make([]bool, len(reference.Inputs))})
	if err != nil {
		return err
	}
	from, to := rows.Bounds()
	stored, leaders := rowsource.NewSet(to), sift.Survivors(from, to, groups.Exempt, []*sift.Groups{groups})
	err = a.probe(ctx, rows.Only(leaders), probe{key: reference.Inputs, columns: reference.Columns}, groups, stored)
	for row := range rows.Numbers() {
		if !groups.Exempt.Has(row) && !stored.Has(groups.Leader(row)) {
			orphans.Add(row)
		}
	}
	return err
}
