package bulk

import (
	"context"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/plan"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sift"
)

// forecast is what can be told of a range of rows before any is written.
type forecast struct {
	// refused holds rows that fail unless an earlier one does. Only REJECT LIMIT wants more than the first.
	refused foreseen
	// unsure says that the fate of some earlier row is open.
	unsure bool
	// suspect is the first row, from 1, that the back end has doubts about, or 0.
	suspect int
	// breaksSets says that a value which single rows may never evaluate would fail a set.
	breaksSets bool
}

// fates tells how far the rows before it decide what becomes of a row.
type fates struct {
	// inserted holds the rows that are certainly no duplicates, and open those that an earlier row may affect.
	inserted, open rowsource.Set
}

// foresee has the back end judge each row against the table as it is, and keeps the verdicts that no earlier row can overturn.
func (a *attempt) foresee(ctx context.Context, rows rowsource.View) (f forecast, err error) {
	vetting := a.vetting(rows)
	totals, err := a.runningTotals(ctx, rows)
	if err != nil {
		return f, err
	}
	vetting.Sums = totals != nil
	refusals, err := a.unit.Vet(ctx, vetting)
	if err != nil || len(refusals) == 0 {
		return f, err
	}
	fates, err := a.fates(ctx, rows)
	wanted := 1
	if s := a.plan.Statement; s.Rejects {
		wanted += min(s.RejectLimit, rows.Len())
	}
	from, to := rows.Bounds()
	spoilt := rowsource.NewSet(to) // the totals that count a refused row, by leader
	for row := from; err == nil && row < to && len(f.refused) < wanted; row++ {
		if totals != nil && spoilt.Has(totals.Leader(row)) {
			continue
		}
		i := slices.IndexFunc(refusals, func(r backend.Refusal) bool { return r.Rows.Has(row) })
		if i >= 0 {
			if f.suspect == 0 {
				f.suspect = row + 1
			}
			f.breaksSets = f.breaksSets || fault.IsDataException(refusals[i].Fault.State)
			var refused *fault.Error
			refused, err = a.verdict(ctx, rows.Range(row, row+1), refusals, fates)
			if refused != nil {
				f.refused = append(f.refused, refused)
			}
			if refused != nil && totals != nil {
				spoilt.Add(totals.Leader(row))
			}
		}
		f.unsure = f.unsure || f.refused == nil && fates.open.Has(row)
	}
	return f, err
}

// runningTotals returns the rows that add to one total, if such totals are needed, and enough, to judge them. Otherwise it returns nil.
func (a *attempt) runningTotals(ctx context.Context, rows rowsource.View) (*sift.Groups, error) {
	if !a.plan.Search.Adds {
		return nil, nil
	}
	groups, err := a.group(ctx, rows, a.plan.Search.Builds)
	if err != nil || groups[0].Distinct() {
		return nil, err
	}
	return groups[0], nil
}

func (a *attempt) vetting(rows rowsource.View) backend.Vetting {
	return backend.Vetting{Op: a.plan.Op, Rows: rows, HasNulls: a.values.rows.HasNulls}
}

// verdict returns the fault that one row certainly has, or nil.
func (a *attempt) verdict(ctx context.Context, one rowsource.View, refusals []backend.Refusal, fates fates) (*fault.Error, error) {
	row, _ := one.Bounds()
	refused := fates.firstCertain(row, refusals)
	if refused == nil || !fault.IsDataException(refused.State) {
		return refused, nil
	}
	if search := a.plan.Search; search.Adds || len(a.plan.Op.Tuples) > 0 && !search.Computes {
		return refused, nil
	}
	// A single row computes in its values' own types, and not at all unless it matches.
	err := a.eachBound(ctx, row, row+1, everyRow, func(_ int, values []any) (err error) {
		vetting := a.vetting(one)
		vetting.Values = values
		refusals, err = a.unit.Vet(ctx, vetting)
		return err
	})
	return fates.firstCertain(row, refusals), err
}

func (f fates) firstCertain(row int, refusals []backend.Refusal) *fault.Error {
	for _, r := range refusals {
		spared := r.When == backend.Inserted && !f.inserted.Has(row) || r.When == backend.Changed && f.open.Has(row)
		if r.Rows.Has(row) && !spared {
			refused := *r.Fault
			refused.Row = row + 1
			return &refused
		}
	}
	return nil
}

func (a *attempt) fates(ctx context.Context, rows rowsource.View) (f fates, err error) {
	from, to := rows.Bounds()
	search, accepts := a.plan.Search, a.plan.Statement.AcceptDuplicates
	if a.rejectsDuplicates() { // being one spares no row
		search.Inserts, accepts = plan.InsertsAll, false
	}
	f.open = rowsource.NewSet(to)
	if change, ok := a.plan.Step.(*plan.Change); ok && accepts && len(change.Others) > 0 {
		f.open, err = a.dependentRows(ctx, change, rows) // they may be skipped
	}
	if err == nil && !search.Adds {
		err = a.addRepeats(ctx, rows, search.Builds, f.open)
	}
	switch {
	case err != nil:
	case search.Inserts == plan.InsertsSurvivors:
		f.inserted, err = a.survivors(ctx, rows, search.Keys)
	case search.Inserts == plan.InsertsAll:
		f.inserted = rowsource.NewSet(to)
		for row := from; row < to; row++ {
			if !f.open.Has(row) {
				f.inserted.Add(row)
			}
		}
	default:
		for row := from; row < to; row++ {
			f.open.Add(row)
		}
	}
	return f, err
}

// addRepeats adds the rows that share one of some keys with an earlier row.
func (a *attempt) addRepeats(ctx context.Context, rows rowsource.View, keys []sift.Key, set rowsource.Set) error {
	groups, err := a.group(ctx, rows, keys)
	if err != nil {
		return err
	}
	for _, g := range groups {
		for row, to := rows.Bounds(); row < to; row++ {
			if g.Leader(row) != row {
				set.Add(row)
			}
		}
	}
	return nil
}

// refuse returns the error for a forecast that has refused a row.
func (a *attempt) refuse(ctx context.Context, rows rowsource.View, f forecast) error {
	from, _ := rows.Bounds()
	refused := f.refused[0]
	upTo := refused.Row // the server meets a row's duplicate after its values, and before its constraints
	if fault.IsDataException(refused.State) {
		upTo--
	}
	row, found, err := a.firstDuplicate(ctx, rows.Range(from, upTo))
	switch {
	case err != nil:
		return err
	case found:
		return a.duplicateIn(row)
	case f.unsure && len(a.plan.Search.Builds) > 0:
		// An earlier row may fail too, by what it adds to those before it.
		return fault.New(refused.State, "in or before %w", refused)
	}
	return refused
}

// firstDuplicate finds the row that a plain insert would refuse for a key that the client can compare.
func (a *attempt) firstDuplicate(ctx context.Context, rows rowsource.View) (row int, found bool, err error) {
	if a.plan.Search.Write == nil || a.plan.Statement.AcceptDuplicates || rows.Len() == 0 {
		return 0, false, nil
	}
	written, err := a.survivors(ctx, rows, a.plan.Search.Keys)
	row, found = firstMissing(rows, written)
	return row, found && err == nil, err
}
