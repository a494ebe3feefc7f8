package bulk

import (
	"cmp"
	"context"
	"fmt"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/plan"
	"github.com/go-dbsl/go-dbsl/internal/render"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sift"
)

// To fold is to write many rows with one key as one. Under SET n = n + ?, rows that add 1, 2 and 3 become one that adds 6.
// A query still checks each step on the way, 1, 3 and 6, since a constraint might have refused one of them.

// inFolds folds the rows that it can, and writes the others in rounds.
func (a *attempt) inFolds(ctx context.Context, rows rowsource.View, groups *sift.Groups, asSet setWriter) error {
	rows, err := a.fold(ctx, rows, groups, asSet)
	if err != nil {
		return err
	}
	return a.inRounds(ctx, rows, groups, asSet)
}

// fold writes rows whose keys repeat often with two statements: the user's own for each key's first row, and one
// update for all its further rows. It returns the rows that are left, which are all where that does not apply or pay.
func (a *attempt) fold(ctx context.Context, rows rowsource.View, groups *sift.Groups, asSet setWriter) (rowsource.View, error) {
	fold := a.plan.Fold
	if fold == nil || groups.Distinct() || fold.Drawing != nil && groups.WithNull != nil {
		return rows, nil
	}
	first, most := groups.Firsts(rows)
	if most < a.plan.Traits.Thresholds.Fold {
		return rows, nil
	}
	for _, withNull := range groups.WithNull { // the folded update joins by =, which misses a NULL in a key
		rows.Among(withNull).AddTo(first)
	}
	end, err := a.firstMisfit(ctx, rows.Except(first))
	if err != nil {
		return rows, err
	}
	rows, left := rows.Cut(end)
	before := a.out.Affected
	if fold.Drawing != nil {
		_, err = a.send(ctx, plan.Writers{fold.Drawing}, rows.Marked(first), a.route.Delivery)
	} else {
		err = a.inRounds(ctx, rows.Among(first), groups, asSet)
	}
	further := rows.Except(first)
	if err != nil || fold.Write == nil && fold.Evaluated == nil || further.Len() == 0 {
		return left, err
	}
	// Without a condition, a further row updates the one row that its key's first has written.
	if fold.Indexed && len(fold.Update.Statement.Filter) == 0 && int(a.out.Affected-before) == rows.Among(first).Len() {
		return left, a.foldFurther(ctx, further, groups, candidates{first.Complement(), func(int) int { return 1 }})
	}
	found, err := a.findCandidates(ctx, further)
	if err != nil {
		return left, err
	}
	return left, a.foldFurther(ctx, further, groups, found)
}

// candidates are the rows that match a stored row, and meet the conditions as that row is now. No other can come to meet them.
type candidates struct {
	rows rowsource.Set
	// matches counts the stored rows that one would update.
	matches func(row int) int
}

// firstMisfit returns the first row that the client cannot fold or that the server may refuse, or else the rows' end.
func (a *attempt) firstMisfit(ctx context.Context, rows rowsource.View) (int, error) {
	end, err := a.plan.Fold.FirstMisfit(rows)
	if err != nil {
		return 0, err
	}
	question := render.FirstBadRow(a.plan.Op, a.plan.Fold.Zoned, a.plan.Fold.Proposed, a.values.rows.HasNulls)
	return a.firstBad(ctx, question, backend.Batch{Rows: rows.Range(0, end), Delivery: a.route.Delivery})
}

// firstBad returns the row that a question, which may be nil, names, or else the rows' end.
func (a *attempt) firstBad(ctx context.Context, question *render.Question, batch backend.Batch) (int, error) {
	_, first := batch.Rows.Bounds()
	if question == nil || batch.Rows.Len() == 0 {
		return first, nil
	}
	err := question.Ask(ctx, a.unit, batch, func(row int) {
		if row >= 0 {
			first = min(first, row)
		}
	})
	return first, err
}

// foldFurther writes the rows that follow their key's first. Each that takes effect counts.
func (a *attempt) foldFurther(ctx context.Context, rows rowsource.View, groups *sift.Groups, found candidates) error {
	fold := a.plan.Fold
	folded, err := fold.Fold(rows, groups, found.rows, a.storeOptions)
	if err != nil {
		return err
	}
	defer func() { _ = folded.Close() }() // its file has no name, so nothing can be left
	if err := a.checkFolded(ctx, folded); err != nil || fold.Write == nil {
		return err
	}
	place, written := 0, 0
	for row := range rows.Numbers() {
		if folded.Last.Has(place) {
			written += found.matches(row)
		} else if folded.Effective.Has(place) {
			a.out.Affected += int64(found.matches(row))
		}
		place++
	}
	last := a.foldJoin(rowsource.All(folded).Only(folded.Last))
	affected, err := a.send(ctx, fold.Write, last.Rows, last.Delivery)
	return cmp.Or(err, expect(affected, written))
}

func (a *attempt) findCandidates(ctx context.Context, rows rowsource.View) (candidates, error) {
	if fold := a.plan.Fold; fold.Lock != "" {
		err := render.Locking(fold.Update, fold.Lock).Ask(ctx, a.unit, a.foldJoin(rows), func(int) {})
		if err != nil {
			return candidates{}, err
		}
	}
	from, to := rows.Bounds()
	stored, passing, matches := rowsource.NewSet(to), rowsource.NewSet(to), make([]int32, to-from)
	err := render.Matching(a.plan.Fold.Update).Ask(ctx, a.unit, a.foldJoin(rows), func(number int) {
		row, passes := render.Unflag(number)
		stored.Add(row)
		if passes {
			passing.Add(row)
			matches[row-from]++
		}
	})
	if err == nil && a.plan.Fold.Inserts { // another writer may have deleted a row that the first statement left alone
		err = expect(rows.Only(stored).Len(), rows.Len())
	}
	return candidates{passing, func(row int) int { return int(matches[row-from]) }}, err
}

// checkFolded fails if the statement of some row would, although that row is not written.
func (a *attempt) checkFolded(ctx context.Context, folded sift.Folded) error {
	fold, all := a.plan.Fold, rowsource.All(folded)
	if _, err := a.firstBad(ctx, render.Evaluation(fold.Update, fold.Evaluated), a.foldJoin(all)); err != nil {
		return err
	}
	question := render.FirstBadUpdate(fold.Update, fold.Constraints, a.values.rows.HasNulls)
	bad, err := a.firstBad(ctx, question, a.foldJoin(all.Only(folded.Effective)))
	if err != nil || bad == all.Len() {
		return err
	}
	_, err = a.send(ctx, fold.Write, all.Range(bad, bad+1), a.route.Delivery) // so that the server refuses it in its own words
	return cmp.Or(err, fmt.Errorf("%w: a row that breaks a constraint was stored", errMiscount))
}

// foldJoin readies rows for a join by the folded update's key.
func (a *attempt) foldJoin(rows rowsource.View) backend.Batch {
	batch := backend.Batch{Rows: rows, Delivery: a.route.Delivery, Constants: a.values.constants()}
	if a.plan.Fold.Indexed && !a.plan.Fold.Filtered {
		batch.Rows, batch.Delivery = a.joining(rows, backend.InputsOf(a.plan.Fold.Update.Match))
	}
	return batch
}
