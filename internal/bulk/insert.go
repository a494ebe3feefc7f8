package bulk

import (
	"context"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/plan"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sift"
)

func (a *attempt) skip(ctx context.Context, step *plan.Skip, rows rowsource.View) error {
	batch := backend.Batch{Rows: rows, Delivery: a.route.Delivery, Last: a.final && a.out.Returned == nil}
	return step.Write.Write(ctx, a.unit, batch, a.out)
}

func (a *attempt) sift(ctx context.Context, step *plan.Sift, rows rowsource.View) error {
	survivors := a.distinct
	if step.Probes {
		survivors = a.survivors
	}
	written, err := survivors(ctx, rows, step.Keys)
	if err != nil {
		return err
	}
	kept := rows.Only(written)
	if step.Duplicates != nil && kept.Len() < rows.Len() {
		return a.detour(ctx, step.Duplicates, rows)
	}
	a.out.SkipAllBut(rows, written)
	if step.Probes {
		return a.writeAll(ctx, step.Write, kept, a.route.Delivery)
	}
	affected, err := a.send(ctx, step.Write, kept, a.route.Delivery)
	a.out.Skips += kept.Len() - affected
	return err
}

func (a *attempt) check(ctx context.Context, step *plan.Check, rows rowsource.View) error {
	if step.Server != nil {
		a.out.ListsSkipped = true
		err := a.detour(ctx, step.Server, rows)
		if err == nil && a.out.Skips > 0 {
			return a.duplicateIn(a.out.Skipped[0] - 1)
		}
		return err
	}
	written, err := a.survivors(ctx, rows, step.Keys)
	if err != nil {
		return err
	}
	if row, found := firstMissing(rows, written); found {
		return a.duplicateIn(row)
	}
	return a.writeAll(ctx, step.Write, rows, a.route.Delivery)
}

func (a *attempt) duplicateIn(row int) error {
	e := fault.New(fault.DuplicateKey, "%w: table %s or an earlier row has this row's key", fault.ErrDuplicateKey, a.plan.Statement.Table)
	e.Row = row + 1
	return e
}

// firstMissing returns the first row of a range that is not in a set.
func firstMissing(rows rowsource.View, set rowsource.Set) (row int, found bool) {
	row, to := rows.Bounds()
	for row < to && set.Has(row) {
		row++
	}
	return row, row < to
}

func (a *attempt) upsert(ctx context.Context, step *plan.Upsert, rows rowsource.View) error {
	groups, err := a.group(ctx, rows, step.Keys)
	if err != nil {
		return err
	}
	var parts []rowsource.View
	switch {
	case step.Consecutive:
		parts = sift.Stretches(rows, groups, a.statementLimit(rows))
	case step.NullsClash && groups[0].Exempt != nil:
		return a.detour(ctx, plan.NullKey, rows)
	default:
		parts = a.rounds(groups[0], rows, rows)
	}
	if parts == nil {
		return a.detour(ctx, plan.KeyRepeats, rows)
	}
	for _, part := range parts {
		if _, err := a.send(ctx, step.Write, part, a.route.Delivery); err != nil {
			return err
		}
	}
	return nil
}

// statementLimit is the most set-based statements that beat single rows.
func (a *attempt) statementLimit(rows rowsource.View) int {
	return max(4, rows.Len()/a.plan.Traits.Thresholds.Set)
}

// rounds deals out some of a range's rows so that no round holds a key twice. It returns nil if single rows are faster.
func (a *attempt) rounds(groups *sift.Groups, some, all rowsource.View) []rowsource.View {
	const most = 256 // each round reads all the rows
	return groups.Rounds(some, min(a.statementLimit(all), most))
}
