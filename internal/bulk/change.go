package bulk

import (
	"context"

	"github.com/go-dbsl/go-dbsl/internal/plan"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sift"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// change runs MODIFY, UPDATE, DELETE or MERGE over a range. Rows whose fate depends
// on their neighbours go one by one, and the stretches between them as sets.
func (a *attempt) change(ctx context.Context, step *plan.Change, rows rowsource.View) error {
	dependent, err := a.dependentRows(ctx, step, rows)
	if err != nil {
		return err
	}
	done, to := rows.Bounds()
	rowByRowUpTo := func(end int) error {
		if done == end {
			return nil
		}
		return a.detour(ctx, plan.MayClash, rows.Range(done, end))
	}
	for _, gap := range gaps(dependent, done, to) {
		start, end := gap[0], gap[1]
		if end-start < a.plan.Traits.Thresholds.Set && end-start < rows.Len() {
			continue // too short to pay for a statement of its own
		}
		if err := rowByRowUpTo(start); err != nil {
			return err
		}
		if err := a.changeSet(ctx, step, rows.Range(start, end)); err != nil {
			return err
		}
		done = end
	}
	return rowByRowUpTo(to)
}

// gaps returns the stretches of [from, to) that hold no member of a set.
func gaps(set rowsource.Set, from, to int) (found [][2]int) {
	for start, end := range set.Runs(from, to) {
		if from < start {
			found = append(found, [2]int{from, start})
		}
		from = end
	}
	if from < to {
		found = append(found, [2]int{from, to})
	}
	return found
}

// dependentRows returns the rows that may clash on a unique key other than the
// primary one, or that fail only if they match. No other row can do either, in any order.
func (a *attempt) dependentRows(ctx context.Context, step *plan.Change, rows rowsource.View) (rowsource.Set, error) {
	_, to := rows.Bounds()
	dependent := rowsource.NewSet(to)
	for _, key := range step.Others {
		groups, err := a.grouper.Group(ctx, rows, key)
		if err == nil {
			err = a.probe(ctx, rows, probe{key: key.Columns, except: step.Match.Columns}, groups, dependent)
		}
		if err == nil && !groups.Distinct() {
			err = a.addContested(ctx, step, rows, groups, dependent)
		}
		if err != nil {
			return nil, err
		}
	}
	for _, input := range step.Required {
		if a.values.rows.HasNulls(input) {
			if err := addNulls(rows.Select(input), dependent); err != nil {
				return nil, err
			}
		}
	}
	return dependent, nil
}

// addContested adds the rows that repeat a key, from the first that does so under another primary key.
func (a *attempt) addContested(ctx context.Context, step *plan.Change, rows rowsource.View, key *sift.Groups, set rowsource.Set) error {
	owners, err := a.grouper.Group(ctx, rows, step.Match)
	from, to := rows.Bounds()
	contested := rowsource.NewSet(to)
	for row := from; err == nil && row < to; row++ {
		leader := key.Leader(row)
		if contested.Has(leader) || owners.Leader(row) != owners.Leader(leader) {
			contested.Add(leader)
			set.Add(row)
		}
	}
	return err
}

// addNulls adds the rows of a range whose first column is NULL.
func addNulls(rows rowsource.View, set rowsource.Set) error {
	first, _ := rows.Bounds()
	for block, err := range rows.Blocks() {
		if err != nil {
			return err
		}
		for i := range block.Rows() {
			if block.Vectors[0].IsNull(i) {
				set.Add(first + i)
			}
		}
		first += block.Rows()
	}
	return nil
}

// changeSet runs the statement over rows that affect each other only through the key that they match by.
func (a *attempt) changeSet(ctx context.Context, step *plan.Change, rows rowsource.View) error {
	groups, err := a.grouper.Group(ctx, rows, step.Match)
	if err != nil {
		return err
	}
	byKey := a.plan.Statement.FromTable
	if step.Probes || byKey && !groups.Distinct() {
		return a.changeProbed(ctx, step, rows, groups)
	}
	rounds, delivery := a.rounds(groups, rows, rows), a.route.Delivery
	if rounds == nil {
		return a.detour(ctx, plan.KeyRepeats, rows)
	}
	if byKey {
		delivery = a.joining(step.Match.Columns)
	}
	for _, round := range rounds {
		affected, err := a.send(ctx, step.Write, round, delivery)
		if err != nil {
			return err
		}
		if byKey {
			a.out.Skips += round.Len() - affected
		}
	}
	return nil
}

// changeProbed asks which keys are stored, and so knows each row's fate beforehand.
func (a *attempt) changeProbed(ctx context.Context, step *plan.Change, rows rowsource.View, groups *sift.Groups) error {
	from, to := rows.Bounds()
	stored := rowsource.NewSet(to)
	if err := a.probe(ctx, rows, probe{key: step.Match.Columns}, groups, stored); err != nil {
		return err
	}
	verb := a.plan.Op.Verb
	fresh, matching := rowsource.NewSet(to), rowsource.NewSet(to)
	for row := from; row < to; row++ {
		switch first := groups.Leader(row) == row; {
		case stored.Has(row) && (first || verb != rewrite.Delete), verb == rewrite.Modify && !first:
			matching.Add(row)
		case verb == rewrite.Modify:
			fresh.Add(row)
		}
	}
	matched := rows.Only(matching)
	var rounds []rowsource.View
	switch {
	case step.Write == nil || matched.Len() == 0:
	case step.LastWins:
		rounds = []rowsource.View{groups.Last(matched)}
	default:
		rounds = a.rounds(groups, matched, rows)
		if rounds == nil {
			return a.detour(ctx, plan.KeyRepeats, rows)
		}
	}
	if verb != rewrite.Modify {
		a.out.SkipAllBut(rows, matching)
	} else if err := a.writeAll(ctx, step.Insert, rows.Only(fresh), a.route.Delivery); err != nil {
		return err
	}
	affected := a.out.Affected + int64(matched.Len()) // also the rows that a later one has overwritten
	for _, round := range rounds {
		if err := a.writeAll(ctx, step.Write, round, a.joining(step.Match.Columns)); err != nil {
			return err
		}
	}
	a.out.Affected = affected
	return nil
}
