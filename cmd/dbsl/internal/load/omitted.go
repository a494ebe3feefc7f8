package load

import (
	"context"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/memtable"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// A key that a JSON line omits keeps its stored value, or gets its default in a
// new row. A statement has one column list, so this file finds for each column
// the way to that outcome which takes the fewest statements.

// remedy is how a column is written although some rows omit it.
type remedy uint8

const (
	sendNull     remedy = iota // as the memory table holds it
	sendDefault                // the default's one value stands in
	updateLater                // an UPDATE of the rows that give it follows the MODIFY
	splitByShape               // rows with and without it go in different statements
)

// gap is what is known about the rows that omit a slot.
type gap struct {
	rows   rowsource.Set
	remedy remedy
	// value holds the default for sendDefault.
	value *vector.Vector
}

// delivery is all the rows on their way to a table.
type delivery struct {
	table *backend.Shape
	rows  *memtable.Table
	// columns holds the table's column for each slot, and gaps its gap.
	columns []int
	gaps    []gap
	// defaults holds each of the table's columns' default, if any row omits a slot.
	defaults []string
}

// findGaps chooses a remedy for each slot that some row omits.
func (l *loader) findGaps(ctx context.Context, d *delivery) (err error) {
	d.gaps = make([]gap, len(d.columns))
	for slot := range d.gaps {
		d.gaps[slot].rows = l.rowsOmitting(slot)
	}
	if !slices.ContainsFunc(d.gaps, func(g gap) bool { return g.rows != nil }) {
		return nil
	}
	d.defaults, err = l.columnDefaults(ctx, d.table)
	for slot := 0; slot < len(d.gaps) && err == nil; slot++ {
		if d.gaps[slot].rows != nil {
			err = l.chooseRemedy(ctx, d, slot)
		}
	}
	return err
}

// rowsOmitting returns nil if every row gives the slot.
func (l *loader) rowsOmitting(slot int) (rows rowsource.Set) {
	first := 0
	for _, src := range l.sources {
		i := src.fieldAt(slot)
		for row := 0; src.sparse && row < src.rows; row++ {
			if i < 0 || src.fields[i].omitted.Has(row) {
				rows = withRow(rows, first+row)
			}
		}
		first += src.rows
	}
	return rows
}

// withRow adds a row to a set that may have no room for it yet.
func withRow(rows rowsource.Set, row int) rowsource.Set {
	for len(rows)*64 <= row {
		rows = append(rows, 0)
	}
	rows.Add(row)
	return rows
}

func (l *loader) chooseRemedy(ctx context.Context, d *delivery, slot int) error {
	g, index := &d.gaps[slot], d.columns[slot]
	column, primary := &d.table.Columns[index], d.table.PrimaryKey()
	value, err := l.steadyValue(ctx, column, d.defaults[index])
	hasNoDefault := d.defaults[index] == ""
	// Such a column can do without the file's value for a while, and nothing is drawn for it.
	canWait := value != nil || hasNoDefault && !column.NotNull
	switch {
	case !l.Modify && hasNoDefault:
		g.remedy = sendNull
	case !l.Modify && value != nil:
		g.remedy, g.value = sendDefault, value
	case l.Modify && (primary == nil || slices.Contains(primary.Columns, index)):
		g.remedy = sendNull // which the driver refuses, as it has no key to match by
	case l.Modify && canWait && isUnwatched(d.table, index):
		g.remedy = updateLater
	default:
		g.remedy = splitByShape
	}
	return err
}

// isUnwatched reports whether no key, check, trigger or other column sees a column's value.
func isUnwatched(table *backend.Shape, column int) bool {
	isKeyed := slices.ContainsFunc(table.Keys, func(k backend.Key) bool { return k.Opaque != "" || slices.Contains(k.Columns, column) })
	generates := slices.ContainsFunc(table.Columns, func(c backend.Column) bool { return c.Generated })
	return !isKeyed && !generates && !table.Checked && !isOrderBound(table)
}

// isOrderBound reports whether any row may affect any other in ways that the table's keys do not show.
func isOrderBound(table *backend.Shape) bool { return table.RowByRow != "" || table.HiddenKeys != "" }

// slotsWith returns the slots that have one of the remedies.
func (d *delivery) slotsWith(remedies ...remedy) (slots []int) {
	for slot, g := range d.gaps {
		if slices.Contains(remedies, g.remedy) {
			slots = append(slots, slot)
		}
	}
	return slots
}

// laterUpdates returns a batch for each group of updateLater slots that the same
// rows give. It leaves out the rows that the MODIFY skipped.
func (d *delivery) laterUpdates(skipped rowsource.Set) (updates []*batch) {
	for waiting := d.slotsWith(updateLater); len(waiting) > 0; {
		omitting := d.gaps[waiting[0]].rows
		isAlike := func(slot int) bool { return slices.Equal(d.gaps[slot].rows, omitting) }
		update := new(batch)
		for slot, column := range d.columns {
			if slices.Contains(d.table.PrimaryKey().Columns, column) || slices.Contains(waiting, slot) && isAlike(slot) {
				update.slots = append(update.slots, slot)
			}
		}
		for row := range d.rows.Len() {
			if !omitting.Has(row) && !skipped.Has(row) {
				update.add(row, row+1)
			}
		}
		if update.size > 0 {
			updates = append(updates, update)
		}
		waiting = slices.DeleteFunc(waiting, isAlike)
	}
	return updates
}
