package bulk

import (
	"cmp"
	"context"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/plan"
	"github.com/go-dbsl/go-dbsl/internal/progress"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sift"
)

func (a *attempt) skip(ctx context.Context, step *plan.Skip, rows rowsource.View) error {
	rows, err := a.sortedIfDistinct(ctx, rows)
	if err != nil {
		return err
	}
	batch := backend.Batch{Rows: rows.Metered(progress.From(ctx)), Delivery: a.route.Delivery, Last: a.endsWith(rows)}
	if a.plan.Statement.AcceptDuplicates {
		return step.Write.Write(ctx, a.unit, batch, a.out)
	}
	a.out.ListsSkipped = true
	err = step.Write.Write(ctx, a.unit, batch, a.out)
	if err == nil && a.out.Skips > 0 {
		return duplicateCause(a.plan).InRow(a.out.Skipped[0] - 1)
	}
	return err
}

// sortedIfDistinct sorts rows whose duplicates the server skips, if the client can tell that no two of them share a key.
// Overlapping batches then do not deadlock.
func (a *attempt) sortedIfDistinct(ctx context.Context, rows rowsource.View) (rowsource.View, error) {
	step, comparesKeys := a.plan.Step.(*plan.Sift)
	if !comparesKeys || a.plan.Order == nil || a.route.Window == 0 {
		return rows, nil
	}
	groups, err := a.group(ctx, rows, step.Keys)
	if err != nil || slices.ContainsFunc(groups, func(g *sift.Groups) bool { return !g.Distinct() }) {
		return rows, err
	}
	return a.sorted(rows, a.plan.Order), nil
}

func (a *attempt) sift(ctx context.Context, step *plan.Sift, rows rowsource.View) error {
	mayLag, err := a.mayLag(ctx, step.Ahead)
	if err != nil {
		return err
	}
	if mayLag {
		return a.fallBack(ctx, step.Duplicates, rows)
	}
	survivors := a.distinct
	if step.Probes {
		survivors = a.survivors
	}
	written, err := survivors(ctx, rows, step.Keys)
	if err != nil {
		return err
	}
	kept := rows.Only(written)
	skips := kept.Len() < rows.Len()
	if skips && step.Duplicates != nil && step.Drawing == nil {
		return a.fallBack(ctx, step.Duplicates, rows)
	}
	a.out.SkipAllBut(rows, written)
	if skips && step.Drawing != nil {
		return a.directly(ctx, kept, plan.KeysSifted, func() error {
			affected, err := a.send(ctx, plan.Writers{step.Drawing}, rows.Marked(written), a.route.Delivery)
			return cmp.Or(err, expect(affected, kept.Len()))
		})
	}
	if !step.Probes {
		affected, err := a.send(ctx, step.Write, kept, a.route.Delivery)
		a.out.Skips += kept.Len() - affected
		return err
	}
	err = a.insert(ctx, step.Write, kept)
	if err != nil || step.Recheck == nil || !skips {
		return err
	}
	var out backend.Result
	err = step.Recheck.Write(ctx, a.unit, backend.Batch{Rows: rows.Only(written.Complement()), Delivery: a.route.Delivery}, &out)
	return cmp.Or(err, expect(int(out.Affected), 0))
}

// mayLag reports whether a sequence is behind the stored keys, and could give one of them again. query is a Counter's Ahead, or "".
func (a *attempt) mayLag(ctx context.Context, query string) (bool, error) {
	if query == "" {
		return false, nil
	}
	ahead, err := a.unit.Exec(ctx, backend.Command{SQL: query, Numbers: func(int) {}})
	return ahead == 0, err
}

func (a *attempt) upsert(ctx context.Context, step *plan.Upsert, rows rowsource.View) error {
	groups, err := a.group(ctx, rows, step.Keys)
	if err != nil {
		return err
	}
	for _, key := range step.Hashes {
		hashed, err := a.groupByHash(ctx, rows, key)
		if err != nil {
			return err
		}
		if hashed == nil {
			return a.fallBack(ctx, plan.Unhashed, rows)
		}
		groups = append(groups, hashed)
	}
	asSet := a.sender(ctx, step.Write, a.route.Delivery)
	sortedSet := func(rows rowsource.View) error { return asSet(a.sorted(rows, a.plan.Order)) }
	if a.plan.Fold != nil {
		rows, err = a.fold(ctx, rows, groups[0], sortedSet)
	}
	switch {
	case err != nil:
		return err
	case !step.Consecutive:
		return a.inRounds(ctx, rows, groups[0], sortedSet)
	}
	return a.inSpans(ctx, rows, a.between(rows, sift.Repeats(rows, groups)), plan.KeyRepeats, asSet)
}
