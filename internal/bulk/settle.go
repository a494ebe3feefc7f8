package bulk

import (
	"cmp"
	"context"
	"database/sql/driver"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/plan"
	"github.com/go-dbsl/go-dbsl/internal/render"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sift"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// Where each join scans the table, a set between any two rows that may clash would take quadratic time.
// So the client works out which of them do, and the others go in a few sets.

// settles reports whether there are dependent rows whose fate the client can work out.
func (a *attempt) settles(step *plan.Change, dependent rowsource.View) bool {
	return step.Settles && len(a.nullable(step)) == 0 && dependent.Len() > 0
}

// mayClash returns the rows that may clash on another key. If that decides whether a row fails, it returns just those that do, where it can.
func (a *attempt) mayClash(ctx context.Context, step *plan.Change, rows rowsource.View, failing rowsource.Set) (rowsource.Set, error) {
	dependent, err := a.dependentRows(ctx, step, rows)
	if err != nil || !a.settles(step, rows.Among(dependent).Among(failing)) {
		return dependent, err
	}
	contest, err := a.contest(ctx, step, rows, dependent)
	if err != nil {
		return nil, err
	}
	contest.Failing = failing
	return contest.Settle(rows).Clashing, nil
}

// settle writes the rows up to the first clash that cannot just be skipped, and returns the rest.
func (a *attempt) settle(ctx context.Context, step *plan.Change, rows rowsource.View, dependent rowsource.Set) (rowsource.View, error) {
	contest, err := a.contest(ctx, step, rows, dependent)
	if err != nil {
		return rows, err
	}
	settled := contest.Settle(rows)
	end, err := a.firstUnskipped(ctx, step, rows, settled)
	if err != nil {
		return rows, err
	}
	rows, left := rows.Cut(end)
	for row := range rows.Among(settled.Clashing).Numbers() {
		a.out.Skip(row)
	}
	if step.Drawing != nil {
		a.undrawn = slices.Collect(rows.Among(settled.Uninserted).Numbers())
		defer func() { a.undrawn = nil }()
	}
	if err := a.inWaves(ctx, step, rows, settled.Waves); err != nil {
		return rows, err
	}
	return left, a.insertDrawing(ctx, step, rows.Only(rowsource.Set{}), end)
}

// contest asks which rows are stored, and who holds the values that the dependent rows want.
func (a *attempt) contest(ctx context.Context, step *plan.Change, rows rowsource.View, dependent rowsource.Set) (*sift.Contest, error) {
	owners, err := a.groupRange(ctx, rows, step.Match)
	if err != nil {
		return nil, err
	}
	contest := &sift.Contest{Owners: owners, Stored: rows.NewSet(), Inserts: step.Insert != nil, InOrder: a.plan.Draws != ""}
	if err := a.probe(ctx, rows, probe{key: step.Match.Columns}, owners, contest.Stored.Add); err != nil {
		return nil, err
	}
	matching, _ := owners.Firsts(rows.Among(contest.Stored))
	for _, key := range step.Others {
		values, err := a.groupRange(ctx, rows, key)
		if err != nil {
			return nil, err
		}
		contested := rows.NewSet()
		for row := range rows.Among(dependent).Numbers() {
			contested.Add(values.Leader(row))
		}
		claims, wanting := sift.NewClaims(values, contested), rows.Only(contested)
		claims.Absent, err = a.absentIn(rows, key.Columns)
		if err == nil {
			err = a.probe(ctx, wanting, probe{key: key.Columns}, values, func(value int) { claims.Hold(value, sift.Outsider) })
		}
		if err == nil {
			err = a.findHolders(ctx, wanting, key, rows.Only(matching), step.Match, func(value, row int) { claims.Hold(value, owners.Leader(row)) })
		}
		if err != nil {
			return nil, err
		}
		contest.Keys = append(contest.Keys, claims)
	}
	return contest, nil
}

// absentIn returns the rows that lack a cell of some inputs.
func (a *attempt) absentIn(rows rowsource.View, inputs []int) (absent rowsource.Set, err error) {
	absent = rows.NewSet()
	for _, input := range inputs {
		if presence := a.plan.Op.Inputs[input].Presence; presence != 0 && err == nil {
			err = rows.Select(presence).AddNulls(absent)
		}
	}
	return absent, err
}

// findHolders pairs each wanting row with the row, if any, that matches the stored row which has its value of a key.
func (a *attempt) findHolders(ctx context.Context, wanting rowsource.View, key sift.Key, rows rowsource.View, match sift.Key, visit func(wants, holds int)) error {
	op := a.plan.Op
	list := sqltext.QuoteList(op.Shape.NamesOf(backend.ColumnsOf(op.Match)))
	holders := probe{key: key.Columns, list: list}
	return holders.question(op).Each(ctx, a.unit, backend.Batch{Rows: wanting}, func(sql string, args []any) error {
		pairs := probe{key: match.Columns, list: "dbsl_row", table: "(" + sql + ") AS dbsl_holder (" + list + ", dbsl_row)"}
		return pairs.question(op).Each(ctx, a.unit, backend.Batch{Rows: rows, Constants: args}, func(sql string, args []any) error {
			return render.QueryEach(ctx, a.unit, render.Bind(op.Dialect, backend.Reads, sql, args), func(pair []driver.Value) error {
				visit(int(pair[0].(int64)), int(pair[1].(int64)))
				return nil
			})
		})
	})
}

// firstUnskipped returns the first clashing row that its own statement has to judge, or else the rows' end.
func (a *attempt) firstUnskipped(ctx context.Context, step *plan.Change, rows rowsource.View, settled sift.Settlement) (int, error) {
	clashing := rows.Among(settled.Clashing)
	end, _ := clashing.Skip(0).Bounds()
	if !a.plan.Statement.AcceptDuplicates || clashing.Len() == 0 {
		return end, nil
	}
	_, end = rows.Bounds()
	if a.plan.Draws != "" && step.Drawing == nil {
		end, _ = rows.Among(settled.Uninserted).Skip(0).Bounds()
	}
	// Such a row may fail before it meets the clash, as by a bad cast.
	pending := a.pending(ctx, clashing)
	pending.Leaders = func() (func(int) int, error) { return nil, nil }
	pending.Duplicates = func(rowsource.Set) (certain, possible rowsource.Set, err error) { return nil, settled.Clashing, nil }
	found, err := a.plan.Prechecker.Rows(ctx, a.unit, pending)
	if found.Bad != nil {
		end = min(end, found.Bad[0].Row-1)
	}
	return end, err
}

// inWaves writes those of each wave's rows that are in a view. Once the waves are too short for sets, the rest go one by one.
func (a *attempt) inWaves(ctx context.Context, step *plan.Change, rows rowsource.View, waves [][]uint32) error {
	_, to := rows.Bounds()
	count := 0
	for i, wave := range waves {
		within, _ := slices.BinarySearch(wave, uint32(to))
		waves[i] = wave[:within]
		count += within
	}
	for i, wave := range waves {
		if len(wave) == 0 {
			continue
		}
		members, more := rowsource.NewSet(to), len(waves)-i
		if more > sift.FewStatements && count < more*a.plan.Traits.Thresholds.Set && len(a.undrawn) == 0 {
			members.AddAll(slices.Concat(waves[i:]...))
			return a.fallBack(ctx, plan.MayClash, rows.Only(members))
		}
		count -= members.AddAll(wave)
		if err := a.changeSet(ctx, step, rows.Range(int(wave[0]), int(wave[len(wave)-1])+1).Only(members)); err != nil {
			return err
		}
	}
	return nil
}

// insertDrawing inserts new rows, and uses up a sequence value for each skipped one before an end, in input order.
func (a *attempt) insertDrawing(ctx context.Context, step *plan.Change, fresh rowsource.View, end int) error {
	due, _ := slices.BinarySearch(a.undrawn, end)
	if due == 0 {
		return a.insert(ctx, step.Insert, fresh)
	}
	marked, drawing := fresh.AddTo(rowsource.NewSet(end)), fresh.AddTo(rowsource.NewSet(end))
	for _, row := range a.undrawn[:due] {
		drawing.Add(row)
	}
	a.undrawn = a.undrawn[due:]
	affected, err := a.send(ctx, plan.Writers{step.Drawing}, a.values.all().Range(0, end).Only(drawing).Marked(marked), a.route.Delivery)
	return cmp.Or(err, expect(affected, fresh.Len()))
}
