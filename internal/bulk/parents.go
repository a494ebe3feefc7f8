package bulk

import (
	"context"
	"errors"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/plan"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sift"
	"github.com/go-dbsl/go-dbsl/internal/sqldriver"
)

// Under the hints AS_SET and PARENTS_FIRST, rows that refer to later ones are moved behind them before the first attempt.
// The job then numbers the rows by their new places. Only the outcome has the input's numbers again.

// reordering is the new order of the rows. It is nil while they are in input order.
type reordering struct {
	// inputRows holds the input's row for each place.
	inputRows []uint32
	// inCycle holds the places whose row is in one cycle of references with the row before it.
	inCycle rowsource.Set
}

func (j *job) putParentsFirst(ctx context.Context) error {
	if j.rows == nil || j.rows.Len() < 2 || len(j.plan.Hierarchy.Parents) == 0 {
		return nil
	}
	dependencies, err := j.dependencies(ctx)
	if err != nil || !dependencies.PointForward() {
		return err
	}
	order, inCycle := dependencies.Order()
	bytes, _ := j.rows.Size()
	reordered, err := rowsource.Reorder(j.rows, bytes, order, j.storeOptions())
	if err != nil {
		return err
	}
	if j.present != nil {
		j.present.own = j.rows // its keys are a view of them
	} else {
		_ = j.rows.Close() // the file has no name and nothing in it is wanted
	}
	j.rows, j.reordering = reordered, &reordering{order, inCycle}
	for place, row := range order {
		if i, omitted := j.omitted.Before(int(row)); omitted {
			j.rejected[i].Row = place + 1
		}
	}
	return j.reject()
}

func (j *job) dependencies(ctx context.Context) (found sift.Dependencies, err error) {
	rejected := rowsource.NewSet(j.rows.Len())
	for _, row := range j.omitted {
		rejected.Add(row)
	}
	all := rowsource.All(j.rows)
	rows := all.Only(rejected.Complement())
	for _, parent := range j.plan.Hierarchy.Parents {
		children, err := j.waitingForParents(ctx, rows, parent)
		if err == nil {
			err = found.AddParents(rows, children, parent.Inputs, parent.ParentInputs)
		}
		if err != nil {
			return nil, err
		}
	}
	for _, key := range j.plan.Hierarchy.Keys {
		groups, err := j.grouper.Group(ctx, all, key)
		if err != nil {
			return nil, err
		}
		found.AddRepeats(rows, groups)
	}
	return found, nil
}

// waitingForParents leaves out the rows whose parent is stored. They need not move, and may give up a unique value that a later row takes.
func (j *job) waitingForParents(ctx context.Context, rows rowsource.View, parent plan.Parent) (rowsource.View, error) {
	if !parent.MayBeStored {
		return rows, nil
	}
	a, orphans := j.newAttempt(), rowsource.NewSet(j.rows.Len())
	failed := j.dryRun(ctx, j.scope(), func(u backend.Unit) error {
		a.unit = u
		return a.addOrphans(ctx, rowsource.All(j.rows), parent.Match, orphans)
	})
	switch {
	case failed == nil:
		return rows.Among(orphans), nil
	case errors.Is(failed.Err, fault.ErrStale): // the first attempt will meet that too, and plan again
		return rows, nil
	}
	return rows, failed.Error
}

// outsideCycle moves the end of a range so that it divides no cycle, whose rows succeed only in one statement.
func (v values) outsideCycle(from, to int) int {
	divides := func(row int) bool { return v.reordering != nil && v.reordering.inCycle.Has(v.omitted.Original(row)) }
	for start := to; start > from; start-- {
		if !divides(start) {
			return start
		}
	}
	for divides(to) {
		to++
	}
	return to
}

// isCycle reports whether a range is several rows of one cycle, and no others.
func (v values) isCycle(from, to int) bool { return to-from > 1 && v.outsideCycle(from, from+1) == to }

// restore gives an outcome the input's row numbers and order. e and returned may be nil.
func (r *reordering) restore(report *Report, e *fault.Error, returned *sqldriver.Returned) {
	if r == nil {
		return
	}
	unwritten := rowsource.NewSet(len(r.inputRows))
	inInput := func(row *int) {
		unwritten.Add(*row - 1)
		*row = int(r.inputRows[*row-1]) + 1
	}
	for i := range report.Skipped {
		inInput(&report.Skipped[i])
	}
	for _, rejected := range report.Rejected {
		inInput(&rejected.Row)
	}
	if e != nil && e.Row > 0 && !errors.Is(e, errDeleting) {
		inInput(&e.Row)
	}
	slices.Sort(report.Skipped)
	byRow(report.Rejected)
	if returned == nil {
		return
	}
	var written []int
	for place, row := range r.inputRows {
		if !unwritten.Has(place) {
			written = append(written, int(row))
		}
	}
	returned.Renumber(written)
}
