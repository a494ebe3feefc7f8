package bulk

import (
	"cmp"
	"context"
	"errors"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/progress"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// checkValues converts every value beforehand where there are no savepoints, and a bad
// one would cost the user's transaction or, under REJECT LIMIT, all the rows before it.
func (a *attempt) checkValues(ctx context.Context) error {
	if !a.plan.Policy.Fragile && !a.plan.Policy.Restarts || a.values.input.Streams() {
		return nil
	}
	var scratch vector.Vector
	var refused foreseen
	err := a.values.each(ctx, 0, a.values.len(), func(row int, inputs []any) error {
		err := a.values.bind(row, inputs, &scratch)
		if e, ok := errors.AsType[*fault.Error](err); ok && a.plan.Statement.Rejects && fault.BlamesRow(e.State) {
			refused, err = append(refused, e), nil
		}
		if len(refused) > a.plan.Statement.RejectLimit {
			return refused
		}
		a.unconverted = err != nil
		return cmp.Or(err, ctx.Err())
	})
	if err == nil && refused != nil {
		return refused
	}
	return err
}

func everyRow(int) bool { return true }

func (a *attempt) rowByRow(ctx context.Context, from, to int, wanted func(row int) bool) error {
	each := func(visit func(row int, values []any) error) error {
		if a.prechecksSingles {
			visit = a.prechecked(ctx, visit)
		}
		return a.eachBound(ctx, from, to, wanted, visit)
	}
	return a.plan.Singles.Write(ctx, a.unit, backend.Batch{Values: each}, a.out)
}

// prechecked rejects, in place of writing it, a row that the server would refuse as the table is by now.
func (a *attempt) prechecked(ctx context.Context, write func(row int, values []any) error) func(int, []any) error {
	return func(row int, values []any) error {
		bad, err := a.plan.Prechecker.Next(ctx, a.unit, values)
		switch {
		case err != nil:
			return err
		case bad == nil:
			return write(row, values)
		case bad.State == fault.DuplicateKey:
			a.out.Skip(row)
		default:
			a.out.Reject(row, bad)
		}
		return a.withinLimit()
	}
}

func (a *attempt) eachBound(ctx context.Context, from, to int, wanted func(row int) bool, visit func(row int, values []any) error) error {
	var scratch vector.Vector
	meter := progress.From(ctx)
	return a.values.each(ctx, from, to, func(row int, inputs []any) error {
		if !wanted(row) {
			return nil
		}
		if err := a.values.bind(row, inputs, &scratch); err != nil {
			a.unconverted = true
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		meter.AddSent(1)
		return visit(row, inputs)
	})
}
