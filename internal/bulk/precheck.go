package bulk

import (
	"context"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/plan"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sift"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// foreseen holds bad rows that were found without writing them, for REJECT LIMIT to leave out.
type foreseen []*fault.Error

func (f foreseen) Error() string { return f[0].Error() }

// precheck looks for bad rows before the first write, where a failure would abort the user's transaction.
func (a *attempt) precheck(ctx context.Context) error {
	found, err := a.foresee(ctx, a.values.all())
	switch {
	case err != nil:
		return err
	case found.Bad != nil && a.plan.Statement.Rejects:
		return foreseen(found.Bad)
	case found.Bad != nil && found.Doubtful != nil:
		return fault.New(found.Bad[0].State, "in or before %w", found.Bad[0])
	case found.Bad != nil:
		return found.Bad[0]
	case found.NeedsSingles:
		a.route = a.route.With(plan.BadCast)
	}
	return nil
}

// foresee returns the bad rows that can be told without writing: by the back end, and an insert's duplicates.
func (a *attempt) foresee(ctx context.Context, rows rowsource.View) (found backend.Findings, err error) {
	if a.plan.Prechecker != nil {
		found, err = a.plan.Prechecker.Rows(ctx, a.unit, a.pending(ctx, rows))
	}
	switch {
	case err != nil || !a.countsDuplicates():
		return found, err
	case found.Bad == nil:
	case a.plan.Statement.Rejects: // a rejected row makes no other a duplicate
		return found, nil
	case fault.IsDataException(found.Bad[0].State): // the server meets a row's duplicate after its values, and before its constraints
		rows = rows.Range(0, found.Bad[0].Row-1)
	default:
		rows = rows.Range(0, found.Bad[0].Row)
	}
	duplicates, err := a.tooManyDuplicates(ctx, rows)
	if duplicates != nil {
		found.Bad = duplicates
	}
	return found, err
}

// countsDuplicates reports whether duplicates can fail an insert, and the client has to find them.
func (a *attempt) countsDuplicates() bool {
	_, serverFinds := a.plan.Step.(*plan.Skip)
	switch {
	case a.plan.Op.Verb != sqltext.Insert || len(a.plan.Search.Keys) == 0:
		return false
	case a.plan.Statement.Rejects: // otherwise it is enough to count them as they are skipped
		return a.rejectsDuplicates() && a.plan.Policy.Fragile
	}
	return a.plan.Search.Duplicates == plan.DuplicatesFail && !serverFinds
}

// tooManyDuplicates returns the duplicates up to the first that REJECT LIMIT, if any, has no room for. Without such a one it returns nil.
func (a *attempt) tooManyDuplicates(ctx context.Context, rows rowsource.View) (duplicates []*fault.Error, err error) {
	room := a.plan.Statement.RejectLimit - len(a.values.omitted)
	if rows.Len() <= room {
		return nil, nil
	}
	written, err := a.survivors(ctx, rows, a.plan.Search.Keys)
	if err != nil {
		return nil, err
	}
	cause := duplicateCause(a.plan)
	for row := range rows.Only(written.Complement()).Numbers() {
		duplicates = append(duplicates, cause.InRow(row))
		if len(duplicates) > room {
			return duplicates, nil
		}
	}
	return nil, nil
}

func (a *attempt) pending(ctx context.Context, rows rowsource.View) backend.Pending {
	return backend.Pending{
		Rows: rows, HasNulls: a.values.rows.HasNulls,
		Values: func(row int, visit func(int, []any) error) error {
			return a.eachBound(ctx, row, row+1, everyRow, visit)
		},
		Leaders: func() (func(int) int, error) { return a.leaders(ctx, rows) },
		Duplicates: func(failing rowsource.Set) (certain, possible rowsource.Set, err error) {
			return a.forgiven(ctx, rows, failing)
		},
	}
}

// leaders is Pending.Leaders.
func (a *attempt) leaders(ctx context.Context, rows rowsource.View) (func(row int) int, error) {
	keys, err := a.group(ctx, rows, a.plan.Search.Keys)
	if err != nil {
		return nil, err
	}
	keys = slices.DeleteFunc(keys, (*sift.Groups).Distinct)
	if len(keys) == 0 {
		return nil, nil
	}
	return func(row int) int {
		leader := row
		for _, key := range keys {
			leader = min(leader, key.Leader(row))
		}
		return leader
	}, nil
}

// forgiven is Pending.Duplicates.
func (a *attempt) forgiven(ctx context.Context, rows rowsource.View, failing rowsource.Set) (certain, possible rowsource.Set, err error) {
	change, isChange := a.plan.Step.(*plan.Change)
	_, to := rows.Bounds()
	switch {
	case a.rejectsDuplicates(): // under REJECT LIMIT a duplicate is rejected too, so check every row
	case isChange && a.plan.Statement.AcceptDuplicates && len(change.Others) > 0:
		possible, err = a.mayClash(ctx, change, rows, failing)
	case a.plan.Search.Duplicates == plan.DuplicatesKnown:
		var written rowsource.Set
		written, err = a.noDuplicates(ctx, rows, a.plan.Search.Keys, failing)
		certain = written.Complement()
	case a.plan.Search.Duplicates == plan.DuplicatesUnknown:
		possible = rowsource.NewSet(to).Complement()
	}
	return certain, possible, err
}
