package bulk

import (
	"context"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/plan"
	"github.com/go-dbsl/go-dbsl/internal/render"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sift"
)

// span is the rows [from, to).
type span struct{ from, to int }

// setWriter writes some rows with set-based statements.
type setWriter func(rowsource.View) error

// inSpans writes a range in order: the spans as sets, and the rows between them by another step.
func (a *attempt) inSpans(ctx context.Context, rows rowsource.View, spans []span, between *plan.RowByRow, asSet setWriter) (err error) {
	done, to := rows.Bounds()
	for _, s := range append(spans, span{to, to}) {
		if done < s.from {
			err = a.fallBack(ctx, between, rows.Range(done, s.from))
		}
		if err == nil && rows.Range(s.from, s.to).Len() > 0 {
			err = asSet(rows.Range(s.from, s.to))
		}
		if err != nil {
			return err
		}
		done = s.to
	}
	return nil
}

// between returns the spans of a range between cuts, as far as they pay for a statement of their own.
func (a *attempt) between(rows rowsource.View, cuts []int) (spans []span) {
	from, to := rows.Bounds()
	for _, end := range append(cuts, to) {
		if end-from >= a.plan.Traits.Thresholds.Set || len(cuts) < sift.FewStatements {
			spans = append(spans, span{from, end})
		}
		from = end
	}
	return spans
}

// around returns the spans of a range that hold no member of a set, as far as they pay for a statement of their own.
func (a *attempt) around(rows rowsource.View, set rowsource.Set) (spans []span) {
	from, to := rows.Bounds()
	for start, end := range set.Runs(from, to) {
		spans, from = append(spans, span{from, start}), end
	}
	least := min(a.plan.Traits.Thresholds.Set, rows.Len())
	return slices.DeleteFunc(append(spans, span{from, to}), func(s span) bool { return s.to-s.from < least })
}

// inRounds writes rows so that no set has a key twice. The few keys that occur most often go on row by row.
func (a *attempt) inRounds(ctx context.Context, rows rowsource.View, groups *sift.Groups, asSet setWriter) (err error) {
	for round := range groups.Rounds(rows, a.plan.Traits.Thresholds.Set) {
		if round.Repeats {
			err = a.fallBack(ctx, plan.KeyRepeats, round.Rows)
		} else {
			err = asSet(round.Rows)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// apply runs the route's set-based step over a range of the rows. With a foreign key to the table
// itself, it cuts the range so that the server judges each row's parent as it would for single rows.
func (a *attempt) apply(ctx context.Context, rows rowsource.View) error {
	references := a.plan.References
	asSet := func(rows rowsource.View) error { return a.run(ctx, a.route.Step, rows) }
	cutAtLinks := func(rows rowsource.View) error {
		if len(references.Links) == 0 {
			return asSet(rows)
		}
		cuts, err := sift.Links(rows, references.Links)
		if err != nil {
			return err
		}
		return a.inSpans(ctx, rows, a.between(rows, cuts), plan.Related, asSet)
	}
	if len(references.Unseen) == 0 && !references.Reinserts {
		return cutAtLinks(rows)
	}
	_, to := rows.Bounds()
	single := rowsource.NewSet(to)
	if step, ok := a.route.Step.(*plan.Change); ok && references.Reinserts {
		staying, err := a.findStaying(ctx, step, rows, single)
		if err == nil {
			err = a.changeSet(ctx, step, rows.Only(staying))
		}
		if err != nil {
			return err
		}
		rows = rows.Among(staying.Complement())
	}
	for _, reference := range references.Unseen {
		if err := a.addOrphans(ctx, rows, reference, single); err != nil {
			return err
		}
	}
	return a.inSpans(ctx, rows, a.around(rows, single), plan.Related, cutAtLinks)
}

// findStaying returns the rows whose stored row is only ever updated in place. No key or reference changes
// with them, so they can go first. It adds to a set all other rows that may update one.
func (a *attempt) findStaying(ctx context.Context, step *plan.Change, rows rowsource.View, moving rowsource.Set) (rowsource.Set, error) {
	owners, err := a.groupRange(ctx, rows, step.Match)
	if err != nil {
		return nil, err
	}
	_, to := rows.Bounds()
	stored, moved, staying := rowsource.NewSet(to), rowsource.NewSet(to), rowsource.NewSet(to)
	err = a.probe(ctx, rows, probe{key: step.Match.Columns, compares: render.StaysInPlace}, owners, func(number int) {
		stored.Add(max(number, -1-number))
		if number < 0 {
			moved.Add(owners.Leader(-1 - number))
		}
	})
	for row := range rows.Numbers() {
		switch owner := owners.Leader(row); {
		case stored.Has(row) && !moved.Has(owner):
			staying.Add(row)
		case stored.Has(row) || owner != row:
			moving.Add(row)
		}
	}
	return staying, err
}

// addOrphans adds the rows that refer to one that is not stored. It asks once for each value.
func (a *attempt) addOrphans(ctx context.Context, rows rowsource.View, reference plan.Match, orphans rowsource.Set) error {
	groups, err := a.groupRange(ctx, rows, sift.Key{Columns: reference.Inputs, Padded: make([]bool, len(reference.Inputs))})
	if err != nil {
		return err
	}
	from, to := rows.Bounds()
	stored, leaders := rowsource.NewSet(to), sift.Survivors(from, to, groups.Exempt, []*sift.Groups{groups})
	err = a.probe(ctx, rows.Only(leaders), probe{key: reference.Inputs, columns: reference.Columns}, groups, stored.Add)
	for row := range rows.Numbers() {
		if !groups.Exempt.Has(row) && !stored.Has(groups.Leader(row)) {
			orphans.Add(row)
		}
	}
	return err
}
