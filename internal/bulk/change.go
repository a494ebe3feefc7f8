package bulk

import (
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sift"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

const tooManyRounds = "one key repeats too often for set-based rounds"

func (x *execution) roundLimit(rows rowsource.View) int {
	return min(max(4, rows.Len()/x.traits.Thresholds.Set), 256)
}

// change runs MODIFY, UPDATE or DELETE over a range. Rows whose fate depends
// on their neighbours go singly, and the stretches between them as sets.
func (x *execution) change(rows rowsource.View) error {
	delicate, err := x.delicateRows(rows)
	if err != nil {
		return err
	}
	from, to := rows.Bounds()
	single := from // the rows in [single, from) wait to go singly
	flush := func(end int) error {
		if end-from < x.traits.Thresholds.Set && (end < to || single < from) {
			return nil
		}
		if single < from {
			x.report.RouteReason = "rows that may clash on another unique key or hold a refused NULL went one by one"
			if err := x.rowByRow(single, from); err != nil {
				return err
			}
		}
		single = end
		return x.changeSet(rows.Range(from, end))
	}
	for start, end := range delicate.Runs(from, to) {
		if err := flush(start); err != nil {
			return err
		}
		from = end
	}
	if err := flush(to); err != nil || single == to {
		return err
	}
	if first, _ := rows.Bounds(); single == first {
		return x.singly(rows, "rows may clash on another unique key or hold a refused NULL")
	}
	return x.rowByRow(single, to)
}

// delicateRows returns the rows that may clash on a unique key other than the
// primary one, or that fail only if they match. No other row can do either, in any order.
func (x *execution) delicateRows(rows rowsource.View) (rowsource.Set, error) {
	from, to := rows.Bounds()
	delicate := rowsource.NewSet(to)
	if x.Statement.FromTable && x.Statement.Verb != rewrite.Delete {
		keys, _ := x.secondaryKeys()
		for _, key := range keys {
			groups, err := x.grouper.Group(x.ctx, rows, key.Key)
			if err == nil {
				err = x.probe(rows, key, groups, true, delicate)
			}
			if err == nil && !groups.Distinct() {
				err = x.addRivals(rows, groups, delicate)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	for _, v := range x.plan.set {
		if v.target == computed || !x.plan.origins[v.target].NotNull || !x.rows.HasNulls(v.target) {
			continue
		}
		row := from
		for block, err := range rows.Select(v.target).Blocks() {
			if err != nil {
				return nil, err
			}
			for i := range block.Rows() {
				if block.Vectors[0].IsNull(i) {
					delicate.Add(row + i)
				}
			}
			row += block.Rows()
		}
	}
	return delicate, nil
}

// addRivals adds the rows that repeat a key, from the first that does so under another primary key.
func (x *execution) addRivals(rows rowsource.View, key *sift.Groups, rivals rowsource.Set) error {
	primary, _ := x.judge(x.matchKey(), x.plan.match)
	owners, err := x.grouper.Group(x.ctx, rows, primary.Key)
	from, to := rows.Bounds()
	contested := rowsource.NewSet(to)
	for row := from; err == nil && row < to; row++ {
		if leader := key.Leader(row); contested.Has(leader) || owners.Leader(row) != owners.Leader(leader) {
			contested.Add(leader)
			rivals.Add(row)
		}
	}
	return err
}

// changeSet runs the statement over rows that affect each other only through the key that they match by.
func (x *execution) changeSet(rows rowsource.View) error {
	key, _ := x.judge(x.matchKey(), x.plan.match)
	groups, err := x.grouper.Group(x.ctx, rows, key.Key)
	if err != nil {
		return err
	}
	s, idle := x.Statement, x.Statement.Verb != rewrite.Delete && len(x.plan.set) == 0
	if s.FromTable && (s.Verb == rewrite.Modify || x.ListSkipped || !groups.Distinct() || idle) {
		return x.changeProbed(rows, key, groups)
	}
	rounds := groups.Rounds(rows, x.roundLimit(rows))
	if rounds == nil {
		return x.singly(rows, tooManyRounds)
	}
	for _, round := range rounds {
		n, err := x.write(changing, round, x.changeText)
		if err != nil {
			return err
		}
		if x.written += n; s.FromTable {
			x.skips += round.Len() - int(n)
		}
	}
	return nil
}

func (x *execution) changeText(source sqltext.Source) string {
	if merge := x.Statement.Merge; merge != nil {
		return merge.Over(source.From, x.plan.from(source))
	}
	return x.dialect.Change(x.changeSQL(x.plan.from(source), source.From))
}

// changeProbed asks which primary keys are stored, and so knows each row's fate beforehand.
func (x *execution) changeProbed(rows rowsource.View, key judgedKey, groups *sift.Groups) error {
	from, to := rows.Bounds()
	stored := rowsource.NewSet(to)
	if err := x.probe(rows, key, groups, false, stored); err != nil {
		return err
	}
	verb := x.Statement.Verb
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
	case verb != rewrite.Delete && len(x.plan.set) == 0:
	case !x.plan.table.Checked && !x.changesReferencedKey() && !slices.ContainsFunc(x.plan.set, func(v value) bool { return x.plan.castMayFail(v.target) }):
		rounds = []rowsource.View{groups.Last(matched)} // what it overwrites could not have failed
	default:
		if rounds = groups.Rounds(matched, x.roundLimit(rows)); rounds == nil {
			return x.singly(rows, tooManyRounds)
		}
	}
	if verb != rewrite.Modify {
		x.skipAllBut(rows, matching)
	} else if err := x.insertAll(rows.Only(fresh), false); err != nil {
		return err
	}
	for _, round := range rounds {
		n, err := x.write(changing, round, x.changeText)
		if err := expect(round, n, err); err != nil {
			return err
		}
	}
	x.written += int64(matched.Len())
	return nil
}
