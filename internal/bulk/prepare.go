package bulk

import (
	"errors"
	"reflect"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/memtable"
)

// prepare describes the table, plans the statement and converts its arguments.
// A cached description saves a query, but only the server's own may refuse anything.
func (x *execution) prepare() error {
	if x.Statement.FromTable {
		var err error
		if x.input, err = memtable.RowInput(x.Args[0]); err != nil {
			return err
		}
	}
	// An iterator has one try, and an empty batch never meets the check in a unit.
	fresh := x.input != nil && (x.input.Streams() || x.input.Len() == 0)
	table, err := x.describe(fresh)
	if err != nil {
		return err
	}
	if err = x.prepareFor(table); err == nil || fresh || x.ctx.Err() != nil {
		return err
	}
	current, describeErr := x.describe(true)
	if describeErr != nil {
		return describeErr
	}
	if current == table {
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
		return stateError(backend.StateConflict, "%w, after the iterator had been read; nothing was written", backend.ErrStale)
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
	if err != nil && !x.Statement.Extended() && x.explain(err).SQLState == backend.StateNoTable {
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
		if x.input, err = x.columnInput(); err != nil {
			return err
		}
	}
	if err := x.checkLength(); err != nil {
		return err
	}
	if len(x.plan.targets) > memtable.MaxColumns {
		return stateError("54011", "%d markers or fields are past the limit of %d", len(x.plan.targets), memtable.MaxColumns)
	}
	x.chooseRoute()
	// An iterator is always converted first, so that the write can be repeated.
	if x.plan.rowByRow != "" && !x.input.Streams() {
		return nil
	}
	x.rows, err = x.input.Encode(x.ctx, x.plan.targets, x.tableOptions())
	if errors.Is(err, memtable.ErrNeedsDriver) && !x.input.Spent() {
		e := x.explain(err)
		x.plan.goRowByRow("in column " + e.Column + ", " + e.Err.Error())
		return nil
	}
	if err == nil {
		x.chooseRoute() // a key column may have turned to text
	}
	return err
}

// columnInput tells the slices that are columns from those that are one value.
func (x *execution) columnInput() (*memtable.Input, error) {
	columns, possible, certain := make([]any, len(x.Args)), []int(nil), false
	for i, arg := range x.Args {
		columns[i] = memtable.Repeat{Value: arg}
		if !memtable.IsColumn(arg) || x.Statement.TakesList(i) {
			continue
		}
		depth := 0
		if origin := x.plan.origins[i]; origin != nil {
			depth = origin.Depth
		} else if x.plan.markersAsked && !x.Statement.TakesScalar(i) {
			depth = backend.AnyDepth
		}
		deeper := depth != backend.AnyDepth && sliceDepth(reflect.ValueOf(arg), depth) > depth
		switch {
		case deeper && (depth == 0 || !x.traits.NestedArrays):
			columns[i], certain = arg, true
		case deeper || depth == backend.AnyDepth:
			possible = append(possible, i)
		}
	}
	if !certain && !x.Statement.AcceptDuplicates {
		return nil, ErrPassThrough
	}
	// Beside a column, the statement cannot be one that the inner driver runs.
	for i := 0; certain && i < len(possible); i++ {
		columns[possible[i]] = x.Args[possible[i]]
	}
	return memtable.ColumnInput(columns...)
}

// sliceDepth counts the slices nested in a value, up to one more than limit.
func sliceDepth(v reflect.Value, limit int) int {
	for v.Kind() == reflect.Interface || v.Kind() == reflect.Pointer {
		v = v.Elem()
	}
	if !v.IsValid() || limit < 0 || v.Kind() != reflect.Array && !memtable.IsColumn(v.Interface()) {
		return 0
	}
	element := reflect.Zero(v.Type().Elem())
	if element.Kind() == reflect.Uint8 {
		return 0
	}
	for i := 0; limit > 0 && i < v.Len(); i++ {
		if candidate := v.Index(i); !candidate.IsZero() {
			element = candidate
			break
		}
	}
	return 1 + sliceDepth(element, limit-1)
}
