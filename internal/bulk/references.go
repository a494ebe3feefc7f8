package bulk

import (
	"context"

	"github.com/go-dbsl/go-dbsl/internal/plan"
	"github.com/go-dbsl/go-dbsl/internal/render"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sift"
)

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
	single := rows.NewSet()
	if step, ok := a.route.Step.(*plan.Change); ok && references.Reinserts {
		staying, moving, err := a.findStaying(ctx, step, rows, single)
		if err == nil {
			err = a.addAllButLeaves(ctx, rows.Only(moving), single)
		}
		if err == nil {
			err = a.changeSet(ctx, step, rows.Only(staying))
		}
		if err != nil {
			return err
		}
		rows = rows.Except(staying)
	}
	for _, reference := range references.Unseen {
		if err := a.addOrphans(ctx, rows, reference, single); err != nil {
			return err
		}
	}
	return a.inSpans(ctx, rows, a.around(rows, single), plan.Related, cutAtLinks)
}

// findStaying sorts the rows for a server that runs some updates as a delete and an insert. No row with a staying row's key
// needs that, so no reference changes with them and they can go first. A moving row is the first with any other
// stored key. The further rows with such a key, or with a new one, are added to repeats.
func (a *attempt) findStaying(ctx context.Context, step *plan.Change, rows rowsource.View, repeats rowsource.Set) (staying, moving rowsource.Set, err error) {
	owners, err := a.groupRange(ctx, rows, step.Match)
	if err != nil {
		return nil, nil, err
	}
	stored, moved := rows.NewSet(), rows.NewSet()
	staying, moving = rows.NewSet(), rows.NewSet()
	err = a.probe(ctx, rows, probe{key: step.Match.Columns, compares: render.StaysInPlace}, owners, func(number int) {
		row, stays := render.Unflag(number)
		stored.Add(row)
		if !stays {
			moved.Add(owners.Leader(row))
		}
	})
	for row := range rows.Numbers() {
		switch owner := owners.Leader(row); {
		case stored.Has(row) && !moved.Has(owner):
			staying.Add(row)
		case owner != row:
			repeats.Add(row)
		case stored.Has(row):
			moving.Add(row)
		}
	}
	return staying, moving, err
}

// addAllButLeaves adds the moving rows to those that go singly, except any that is known to have a stored parent and no children.
// Only another input row can refer to such a leaf, and sift.Links finds that.
func (a *attempt) addAllButLeaves(ctx context.Context, moving rowsource.View, set rowsource.Set) error {
	edges := a.plan.References.Edges
	if len(edges) < len(a.plan.Op.Shape.References) {
		moving.AddTo(set)
		return nil
	}
	for _, edge := range edges {
		children := probe{key: edge.Down.Inputs, columns: edge.Down.Columns, unindexed: true}
		if err := a.probe(ctx, moving, children, &sift.Groups{}, set.Add); err != nil {
			return err
		}
		if err := a.addOrphans(ctx, moving, edge.Up, set); err != nil {
			return err
		}
	}
	return nil
}

// addOrphans adds the rows that refer to one that is not stored. It asks once for each value.
func (a *attempt) addOrphans(ctx context.Context, rows rowsource.View, reference plan.Match, orphans rowsource.Set) error {
	asked, groups, err := a.firstOfEachValue(ctx, rows, reference.Inputs)
	if err != nil {
		return err
	}
	stored := rows.NewSet()
	err = a.probe(ctx, asked, probe{key: reference.Inputs, columns: reference.Columns}, groups, func(row int) {
		stored.Add(groups.Leader(row))
	})
	for row := range rows.Numbers() {
		if !groups.Exempt.Has(row) && !stored.Has(groups.Leader(row)) {
			orphans.Add(row)
		}
	}
	return err
}
