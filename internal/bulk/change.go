package bulk

import (
	"cmp"
	"context"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/plan"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sift"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// change runs MODIFY, UPDATE, DELETE or MERGE over a range. Rows whose outcome depends
// on their neighbours go one by one, and the spans between them as sets.
func (a *attempt) change(ctx context.Context, step *plan.Change, rows rowsource.View) error {
	if ready := a.plan.Op.Shape.ReadyJoin; ready != nil {
		fewest, err := ready(ctx, a.plan.Op, rows.Len(), a.values.len())
		if err != nil {
			return err
		}
		if rows.Len() < fewest {
			return a.fallBack(ctx, plan.SlowJoin, rows)
		}
		a.fewestJoined = fewest
	}
	dependent, err := a.dependentRows(ctx, step, rows)
	if err == nil && a.settles(step, rows.Among(dependent)) {
		rows, err = a.settle(ctx, step, rows, dependent)
	}
	if err != nil {
		return err
	}
	asSet := func(rows rowsource.View) error { return a.changeSet(ctx, step, rows) }
	return a.inSpans(ctx, rows, a.around(rows, dependent), plan.MayClash, asSet)
}

// dependentRows returns the rows that may clash on a unique key other than the
// one they match by, or that fail only if they match. No other row can do either, in any order.
func (a *attempt) dependentRows(ctx context.Context, step *plan.Change, rows rowsource.View) (rowsource.Set, error) {
	dependent := rows.NewSet()
	for _, key := range step.Others {
		groups, err := a.groupRange(ctx, rows, key)
		if err == nil {
			err = a.probe(ctx, rows, probe{key: key.Columns, except: step.Match.Columns}, groups, dependent.Add)
		}
		if err == nil && !groups.Distinct() {
			err = a.addContested(ctx, step, rows, groups, dependent)
		}
		if err != nil {
			return nil, err
		}
	}
	nullable := a.nullable(step)
	for _, input := range nullable {
		if err := rows.Select(input).AddNulls(dependent); err != nil {
			return nil, err
		}
	}
	if len(step.Others) == 0 || len(nullable) == 0 {
		return dependent, nil
	}
	return dependent, a.addFollowers(ctx, step, rows, dependent)
}

// nullable returns the required inputs that may be NULL in some row.
func (a *attempt) nullable(step *plan.Change) []int {
	return slices.DeleteFunc(slices.Clone(step.Required), func(input int) bool { return !a.values.rows.HasNulls(input) })
}

// addFollowers adds the rows that match what an earlier one of a set does. They may give up a unique value that no probe has seen.
func (a *attempt) addFollowers(ctx context.Context, step *plan.Change, rows rowsource.View, set rowsource.Set) error {
	owners, err := a.groupRange(ctx, rows, step.Match)
	from, to := rows.Bounds()
	followed := rowsource.NewSet(to)
	for row := from; err == nil && row < to; row++ {
		if leader := owners.Leader(row); set.Has(row) || followed.Has(leader) {
			followed.Add(leader)
			set.Add(row)
		}
	}
	return err
}

// addContested adds the rows that compete for a value of another unique key: once
// two rows that match different stored rows share that value, all later rows with it.
func (a *attempt) addContested(ctx context.Context, step *plan.Change, rows rowsource.View, key *sift.Groups, set rowsource.Set) error {
	owners, err := a.groupRange(ctx, rows, step.Match)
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

// changeSet runs the statement over rows that affect each other only through the key that they match by.
func (a *attempt) changeSet(ctx context.Context, step *plan.Change, rows rowsource.View) error {
	groups, err := a.groupRange(ctx, rows, step.Match)
	if err != nil {
		return err
	}
	switch {
	case a.plan.Statement.Merge != nil && step.Insert != nil:
		return a.mergeInOrder(ctx, step, rows, groups)
	case !a.plan.Statement.FromTable:
		return a.changeSearched(ctx, step, rows, groups)
	case a.plan.Statement.OnlyChanged || len(a.plan.Statement.Returning) > 0:
		// What a row does or returns then depends on the row before it with its key.
		return a.inRounds(ctx, rows, groups, func(rows rowsource.View) error { return a.changeProbed(ctx, step, rows, groups.Apart()) })
	case step.Probes || !groups.Distinct():
		return a.changeProbed(ctx, step, rows, groups)
	}
	rows, delivery := a.joining(rows, step.Match.Columns)
	affected, err := a.send(ctx, step.Write, rows, delivery)
	a.out.Skips += rows.Len() - affected
	return err
}

// changeSearched is for a statement with its own WHERE or ON.
func (a *attempt) changeSearched(ctx context.Context, step *plan.Change, rows rowsource.View, groups *sift.Groups) error {
	return a.inFolds(ctx, rows, groups, func(rows rowsource.View) error {
		delivery := a.route.Delivery
		if step.Indexed {
			rows, delivery = a.joining(rows, step.Match.Columns)
		}
		if step.Filtered {
			delivery.Key = nil
		}
		return a.sender(ctx, step.Write, delivery)(rows)
	})
}

// mergeInOrder draws sequence values in input order. Unless the join can keep that, it first inserts the rows that match none.
func (a *attempt) mergeInOrder(ctx context.Context, step *plan.Change, rows rowsource.View, groups *sift.Groups) error {
	if step.Indexed && a.plan.Traits.JoinsByIndex && groups.Distinct() {
		delivery := a.route.Delivery
		delivery.InOrder = true
		_, err := a.send(ctx, step.Write, rows, delivery)
		return err
	}
	from, to := rows.Bounds()
	matches := probe{key: step.Match.Columns, columns: backend.ColumnsOf(a.plan.Op.Match), unindexed: !step.Indexed}
	stored, err := a.found(ctx, rows, matches, groups)
	if err != nil {
		return err
	}
	fresh := sift.Survivors(from, to, stored, []*sift.Groups{groups})
	err = a.insert(ctx, step.Insert, rows.Only(fresh))
	if err != nil {
		return err
	}
	return a.changeSearched(ctx, step, rows.Only(fresh.Complement()), groups)
}

// changeProbed asks which keys are stored, and so knows beforehand which rows are inserted, changed or skipped.
func (a *attempt) changeProbed(ctx context.Context, step *plan.Change, rows rowsource.View, groups *sift.Groups) error {
	stored, changed, err := a.findStored(ctx, step, rows, groups)
	if err != nil {
		return err
	}
	verb := a.plan.Op.Verb
	fresh, matching := rows.NewSet(), rows.NewSet()
	firsts, _ := groups.Firsts(rows)
	for row := range rows.Numbers() {
		switch first := firsts.Has(row); {
		case stored.Has(row) && (first || verb != sqltext.Delete), verb == sqltext.Modify && !first:
			matching.Add(row)
		case verb == sqltext.Modify:
			fresh.Add(row)
		default:
			a.out.Miss(row)
		}
	}
	if err := a.insertFresh(ctx, step, rows.Only(fresh)); err != nil {
		return err
	}
	written := rows.Only(matching)
	if a.plan.Statement.OnlyChanged {
		a.out.Unchanged += int64(written.Len() - rows.Only(changed).Len())
		written = rows.Only(changed)
	}
	others := a.out.Affected - a.out.Matched
	err = a.changeMatched(ctx, step, written, groups)
	a.out.Matched = a.out.Affected - others
	if err != nil {
		return err
	}
	return a.returnStored(ctx, rows.Only(matching), step.Match.Columns, groups)
}

func (a *attempt) insertFresh(ctx context.Context, step *plan.Change, fresh rowsource.View) error {
	if a.out.Returned != nil {
		for row := range fresh.Numbers() {
			a.out.Returned.Number(row)
		}
	}
	end := 0
	for _, to := range fresh.Runs() {
		end = to
	}
	return a.insertDrawing(ctx, step, fresh, end)
}

// changeMatched runs the rows that are known to match. Those that need no writing count too.
func (a *attempt) changeMatched(ctx context.Context, step *plan.Change, matched rowsource.View, groups *sift.Groups) error {
	written := matched
	if step.Write == nil {
		a.out.Affected += int64(matched.Len())
		return nil
	}
	if step.LastWins && !groups.Distinct() {
		lasting, err := a.lastingRows(matched, groups)
		if err != nil {
			return err
		}
		written = written.Only(lasting)
		a.out.Affected += int64(matched.Len() - written.Len())
	}
	settled := func() int { return int(a.out.Affected) + len(a.out.Rejected) } // rows that go one by one may be rejected
	before := settled()
	err := a.inFolds(ctx, written, groups, func(rows rowsource.View) error {
		rows, delivery := a.joining(rows, step.Match.Columns)
		return a.sender(ctx, step.Write, delivery)(rows)
	})
	return cmp.Or(err, expect(settled()-before, written.Len()))
}

// lastingRows returns the rows of which something is left in the end: for each key, the last to give each cell.
func (a *attempt) lastingRows(rows rowsource.View, groups *sift.Groups) (rowsource.Set, error) {
	lasting := rows.NewSet()
	groups.AddLast(rows, lasting)
	for _, presence := range a.plan.Op.Presences() {
		absent := rows.NewSet()
		if err := rows.Select(presence).AddNulls(absent); err != nil {
			return nil, err
		}
		groups.AddLast(rows.Except(absent), lasting)
	}
	return lasting, nil
}
