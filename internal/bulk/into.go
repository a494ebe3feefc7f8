package bulk

import (
	"context"
	"errors"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/into"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
)

// runInto runs a statement with RETURNING … INTO ?.
func (r *Runner) runInto(ctx context.Context, call Call) *Outcome {
	destination, refused := into.Open(call.Args[call.Arguments], r.Mapper)
	if refused != nil {
		return &Outcome{Err: refused}
	}
	call.Args, call.destination, call.ListsSkipped = call.Args[:call.Arguments], destination, true
	outcome := r.runArray(ctx, call)
	if outcome.Err == nil {
		destination.Store()
	}
	return outcome
}

// write is the work of an attempt's unit.
func (j *job) write(ctx context.Context, a *attempt, u backend.Unit) (err error) {
	if j.destination == nil {
		return a.write(ctx, u)
	}
	if j.plan.Policy.Fragile { // a refusal after the write would end the transaction
		err = j.checkReturning(ctx, a, u)
	} else {
		err = j.checkDestination(a)
	}
	if err == nil {
		err = a.write(ctx, u)
	}
	if err == nil { // only now are an iterator's length and all kinds of columns known
		err = j.checkDestination(a)
	}
	if err != nil {
		return err
	}
	return j.stage(a)
}

// checkReturning asks for the columns of RETURNING without writing.
func (j *job) checkReturning(ctx context.Context, a *attempt, u backend.Unit) error {
	err := a.describeReturned(ctx, u)
	if err != nil || j.destination == nil {
		return err
	}
	return j.checkDestination(a)
}

// checkDestination refuses the slice of INTO by what is known so far.
func (j *job) checkDestination(a *attempt) (err error) {
	if !j.input.Streams() || j.input.Spent() {
		err = j.destination.CheckLength(j.input.Len())
	}
	if err != nil || a.lacksColumns() {
		return err
	}
	return j.destination.Fit(a.out.Returned)
}

// stage pairs the returned rows with those of the input, and converts them.
func (j *job) stage(a *attempt) error {
	written, returned := a.returningRows(), a.out.Returned
	if returned.Len() != len(written) {
		return fault.New(into.State, "INTO ? needs one returned row for each of the %d rows written, and got %d", len(written), returned.Len())
	}
	inputRows := make([]int, len(written))
	for i, row := range written {
		inputRows[i] = j.omitted.Original(row)
		if j.reordering != nil {
			inputRows[i] = int(j.reordering.inputRows[inputRows[i]])
		}
	}
	returned.Sort()
	err := j.destination.Stage(returned, inputRows, j.input.Len())
	if e, ok := errors.AsType[*fault.Error](err); ok {
		return e.InRow(written[e.Row-1])
	}
	return err
}

// returningRows returns the attempt's rows that were neither skipped, rejected nor dropped.
func (a *attempt) returningRows() []int {
	count := a.values.len()
	silent := rowsource.NewSet(count)
	for _, row := range a.out.Skipped {
		silent.Add(row - 1)
	}
	for _, rejected := range a.out.Rejected {
		silent.Add(rejected.Row - 1)
	}
	for _, row := range a.out.Dropped {
		silent.Add(row)
	}
	rows := make([]int, 0, count)
	for row := range count {
		if !silent.Has(row) {
			rows = append(rows, row)
		}
	}
	return rows
}
