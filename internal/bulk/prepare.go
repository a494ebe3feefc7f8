package bulk

import (
	"errors"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/convert"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// prepare describes the table, plans the statement and converts its arguments.
// A cached description saves a query, but only the server's own may refuse anything.
func (x *execution) prepare() error {
	if x.Statement.FromTable {
		var err error
		if x.input, err = convert.RowInput(x.Args[0]); err != nil {
			return err
		}
	}
	// An iterator has one try, and an empty batch never meets the check in a unit.
	fresh := x.input != nil && (x.input.Streams() || x.input.Len() == 0)
	table, err := x.describe(fresh)
	if err != nil && !x.Refused {
		return err
	}
	if x.Refused {
		err = ErrPassThrough
	} else if err = x.prepareFor(table); err == nil || err == ErrPassThrough || fresh || x.ctx.Err() != nil {
		return err
	}
	current, describeErr := x.describe(true)
	if describeErr != nil && !x.Refused {
		return describeErr
	}
	if describeErr != nil || current == table {
		return err
	}
	return x.prepareFor(current)
}

// prepareAgain starts over after the table has changed.
func (x *execution) prepareAgain() error {
	table, err := x.describe(true)
	if err != nil {
		return err
	}
	if !x.input.Spent() {
		return x.prepareFor(table)
	}
	// The iterator's rows were converted for the old table. They still serve
	// if the columns that they fill have not changed.
	old := x.plan
	if x.plan, err = x.newPlan(table); err != nil {
		return err
	}
	if x.rows == nil || !old.convertsLike(x.plan) {
		return stateError(fault.Conflict, "%w, after the iterator had been read; nothing was written", fault.ErrStale)
	}
	x.plan.targets = old.targets
	x.chooseRoute()
	return nil
}

// describe returns nil for a statement that runs as it is written.
func (x *execution) describe(fresh bool) (*backend.Table, error) {
	if x.Statement.Table == nil {
		return nil, nil
	}
	table, err := x.Session.Describe(x.ctx, x.Statement.Table, fresh)
	if err != nil && !x.Statement.Extended() && x.explain(err).SQLState == fault.NoTable {
		return nil, nil // the server may know the name as something else
	}
	return table, err
}

func (x *execution) prepareFor(table *backend.Table) (err error) {
	x.dropRows()
	if x.plan, err = x.newPlan(table); err != nil {
		return err
	}
	if !x.Statement.FromTable {
		input, err := x.columnInput()
		if err != nil {
			return err
		}
		x.input = input
		x.typeOpenMarkers()
	}
	if err := x.checkLength(); err != nil {
		return err
	}
	if len(x.plan.targets) > vector.MaxColumns {
		return stateError(fault.TooManyColumns, "%d markers or fields are past the limit of %d", len(x.plan.targets), vector.MaxColumns)
	}
	x.chooseRoute()
	// An iterator is always converted first, so that the write can be repeated.
	if x.plan.rowByRow != "" && !x.input.Streams() {
		return nil
	}
	x.rows, x.plan.targets, err = x.input.Encode(x.ctx, x.plan.targets, x.openStore)
	if errors.Is(err, convert.ErrNeedsDriver) && !x.input.Spent() {
		e := x.explain(err)
		x.plan.goRowByRow("in column " + e.Column + ", " + e.Err.Error())
		// An iterator that is read as it is written has no second attempt.
		x.contended = x.contended || x.input.Streams() && len(table.Keys) > 0
		return nil
	}
	if err == nil {
		x.chooseRoute() // a key column may have turned to text
	}
	return err
}
