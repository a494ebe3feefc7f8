package load

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sift"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// Within one statement the driver moves a row behind the one that it refers to. This file does the same for a load of several.

// parentsFirst returns the rows that are not rejected, in input order unless one refers to a later one.
func (w *writer) parentsFirst(ctx context.Context) ([]int, error) {
	order := w.listed(batch{}).rows
	wanted := rowsource.NewSet(w.rows.Len())
	for _, row := range order {
		wanted.Add(row)
	}
	dependencies, err := w.dependencies(ctx, rowsource.All(w.rows).Only(wanted))
	if err != nil || !dependencies.PointForward() {
		return order, err
	}
	moved, _ := dependencies.Order()
	order = order[:0]
	for _, row := range moved {
		if wanted.Has(int(row)) {
			order = append(order, int(row))
		}
	}
	return order, nil
}

func (w *writer) dependencies(ctx context.Context, rows rowsource.View) (found sift.Dependencies, err error) {
	for _, r := range w.table.References {
		child, parent := w.slotsOf(r.Columns), w.slotsOf(r.Parent)
		if len(child) < len(r.Columns) || len(parent) < len(r.Parent) {
			continue
		}
		children, err := w.waitingForParents(ctx, rows, r)
		if err == nil {
			err = found.AddParents(rows, children, child, parent)
		}
		if err != nil {
			return nil, err
		}
	}
	if !found.PointForward() {
		return found, nil
	}
	var grouper sift.Grouper
	for _, key := range w.table.Keys {
		slots := w.slotsOf(key.Columns)
		if len(slots) == 0 || len(slots) > sift.MaxKeyColumns {
			continue
		}
		groups, err := grouper.Group(ctx, rowsource.All(w.rows), sift.Key{Columns: slots, Padded: make([]bool, len(slots)), Nulls: key.Nulls})
		if err != nil {
			return nil, err
		}
		found.AddRepeats(rows, groups)
	}
	return found, nil
}

// slotsOf returns the slots of those of the table's columns that are loaded.
func (w *writer) slotsOf(columns []int) (slots []int) {
	for _, column := range columns {
		if slot := slices.Index(w.columns, column); slot >= 0 {
			slots = append(slots, slot)
		}
	}
	return slots
}

// waitingForParents leaves out the rows whose parent is stored. They need not move, and may give up a unique value that a later row takes.
func (w *writer) waitingForParents(ctx context.Context, rows rowsource.View, r backend.Reference) (rowsource.View, error) {
	t, slots := w.table, w.slotsOf(r.Columns)
	// The cast of a bad value would fail the query, and with it a load that could reject the row.
	mayFail := slices.ContainsFunc(r.Columns, func(column int) bool {
		c := &t.Columns[column]
		return c.Type.Kind == vector.Varchar && !c.Declared.MayBeText()
	})
	if !w.Modify || len(t.Keys) < 2 || mayFail && w.RejectLimit > 0 {
		return rows, nil
	}
	children := rows.Select(slots...).Numbered()
	columns := slices.Clone(children.Columns())
	var matches []string
	for i := range columns {
		columns[i].Name = fmt.Sprint("C", i)
	}
	for i, column := range r.Parent {
		parent := &t.Columns[column]
		matches = append(matches, "p."+sqltext.Quote(parent.Name)+" = "+t.Columns[r.Columns[i]].Typed("k."+sqltext.Quote(columns[i].Name)))
	}
	numbered, err := rowsource.NewStore(columns, w.Spill)
	if err != nil {
		return rows, err
	}
	defer func() { _ = numbered.Close() }() // it has been read, or is not wanted
	for block, err := range children.Blocks() {
		if err == nil {
			err = numbered.Put(numbered.Len(), block)
		}
		if err != nil {
			return rows, err
		}
	}
	query := fmt.Sprintf("SELECT k.%s FROM TABLE(?) AS k WHERE NOT EXISTS (SELECT 1 FROM %s AS p WHERE %s)",
		sqltext.Quote(columns[len(slots)].Name), t.SQL, strings.Join(matches, " AND "))
	found, err := t.queryTexts(ctx, query, argumentOf(numbered))
	orphans := rowsource.NewSet(w.rows.Len())
	for _, number := range found {
		row, _ := strconv.Atoi(number[0]) // it is one of those sent
		orphans.Add(row)
	}
	return rows.Among(orphans), err
}
