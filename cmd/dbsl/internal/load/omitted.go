package load

import (
	"context"
	"database/sql"
	"fmt"
	"regexp"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/convert"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// A key that a JSON line omits keeps its stored value, or gets its default in a
// new row. A statement has one column list, so this file finds for each column
// the way to that outcome which takes the fewest statements.

// strategy is how a column is written although some rows omit it.
type strategy uint8

const (
	sendNull    strategy = iota // the rows send the NULL that the memory table holds
	sendDefault                 // they send the default, which is the same for all of them
	updateLater                 // the MODIFY leaves the column out, and an UPDATE of the rows that give it follows
	splitRows                   // rows with and without the column go in different statements
)

// omission is the rows that omit a slot, and how they are written.
type omission struct {
	rows     rowsource.Set
	strategy strategy
	// value holds the default for sendDefault.
	value *vector.Vector
}

// findOmissions chooses a strategy for each slot that some row omits.
func (w *writer) findOmissions(ctx context.Context) (err error) {
	w.omissions = make([]omission, len(w.columns))
	for slot := range w.omissions {
		w.omissions[slot].rows = w.in.rowsOmitting(slot)
	}
	if !slices.ContainsFunc(w.omissions, func(o omission) bool { return o.rows != nil }) {
		return nil
	}
	w.defaults, err = w.table.columnDefaults(ctx)
	for slot := 0; slot < len(w.omissions) && err == nil; slot++ {
		if w.omissions[slot].rows != nil {
			err = w.chooseStrategy(ctx, slot)
		}
	}
	return err
}

// rowsOmitting returns nil if every row gives the slot.
func (in *inputs) rowsOmitting(slot int) (rows rowsource.Set) {
	first := 0
	for _, src := range in.sources {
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

func (w *writer) chooseStrategy(ctx context.Context, slot int) error {
	o, index := &w.omissions[slot], w.columns[slot]
	column, primary := &w.table.Columns[index], w.table.PrimaryKey()
	value, err := w.table.constantValue(ctx, column, w.defaults[index])
	hasNoDefault := w.defaults[index] == ""
	// A new row may hold such a default until the UPDATE: it breaks no NOT NULL and uses up no sequence.
	canWait := value != nil || hasNoDefault && !column.NotNull
	switch {
	case !w.Modify && hasNoDefault:
		o.strategy = sendNull
	case !w.Modify && value != nil:
		o.strategy, o.value = sendDefault, value
	case w.Modify && (primary == nil || slices.Contains(primary.Columns, index)):
		o.strategy = sendNull // which the driver refuses, as it has no key to match by
	case w.Modify && canWait && w.table.isUnconstrained(index):
		o.strategy = updateLater
	default:
		o.strategy = splitRows
	}
	return err
}

// isUnconstrained reports whether no key, check, trigger or other column sees a column's value.
func (t *table) isUnconstrained(column int) bool {
	isKeyed := slices.ContainsFunc(t.Keys, func(k backend.Key) bool { return k.Opaque != "" || slices.Contains(k.Columns, column) })
	generates := slices.ContainsFunc(t.Columns, func(c backend.Column) bool { return c.Generated })
	return !isKeyed && !generates && !t.Checked && !t.Ordered()
}

// slotsWith returns the slots that have one of the strategies.
func (w *writer) slotsWith(strategies ...strategy) (slots []int) {
	for slot, o := range w.omissions {
		if slices.Contains(strategies, o.strategy) {
			slots = append(slots, slot)
		}
	}
	return slots
}

// laterUpdates returns a batch for each group of updateLater slots that the same
// rows give. It leaves out the rows that the MODIFY skipped.
func (w *writer) laterUpdates(skipped rowsource.Set) (updates []*batch) {
	for waiting := w.slotsWith(updateLater); len(waiting) > 0; {
		omitting := w.omissions[waiting[0]].rows
		isAlike := func(slot int) bool { return slices.Equal(w.omissions[slot].rows, omitting) }
		update := new(batch)
		for slot, column := range w.columns {
			if slices.Contains(w.table.PrimaryKey().Columns, column) || slices.Contains(waiting, slot) && isAlike(slot) {
				update.slots = append(update.slots, slot)
			}
		}
		for row := range w.rows.Len() {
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

// unknownDefault stands for a default whose expression the catalog does not give.
const unknownDefault = "?"

// The defaults of a view's columns may be those of the table behind it.
const postgresDefaults = `SELECT a.attname, CASE WHEN c.relkind NOT IN ('r', 'p') THEN $2
		ELSE coalesce(pg_catalog.pg_get_expr(d.adbin, d.adrelid), pg_catalog.pg_get_expr(t.typdefaultbin, 0), t.typdefault, '') END
	FROM pg_catalog.pg_attribute a
	JOIN pg_catalog.pg_class c ON c.oid = a.attrelid
	JOIN pg_catalog.pg_type t ON t.oid = a.atttypid
	LEFT JOIN pg_catalog.pg_attrdef d ON d.adrelid = a.attrelid AND d.adnum = a.attnum
	WHERE a.attrelid = $1::text::regclass AND a.attnum > 0`

// columnDefaults returns the expression of each column's default, or "" where an omitted column is NULL.
func (t *table) columnDefaults(ctx context.Context) ([]string, error) {
	catalog, err := t.catalogDefaults(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading the defaults of table %s: %w", t.name, err)
	}
	defaults := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		switch {
		case c.Generated:
			defaults[i] = unknownDefault
		case catalog[c.Name] != "":
			defaults[i] = catalog[c.Name]
		case c.Default != "":
			defaults[i] = c.Default
		case c.Sequence || t.dialect == rewrite.Db2 && t.HiddenKeys != "":
			defaults[i] = unknownDefault
		}
	}
	return defaults, nil
}

// catalogDefaults returns, by name, the defaults that PostgreSQL's description of a table leaves out.
func (t *table) catalogDefaults(ctx context.Context) (map[string]string, error) {
	if t.dialect != rewrite.Postgres {
		return nil, nil
	}
	rows, err := t.to().QueryContext(ctx, postgresDefaults, t.SQL, unknownDefault)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	defaults := map[string]string{}
	for rows.Next() {
		var name, expression string
		if err := rows.Scan(&name, &expression); err != nil {
			return nil, err
		}
		defaults[name] = expression
	}
	return defaults, rows.Err()
}

// constantDefault matches what has one value throughout a statement: a literal or the time, perhaps cast.
var constantDefault = regexp.MustCompile(
	`(?i)^(CAST\()?('([^']|'')*'|-?[\d.]+|true|false|null|now\(\)|current_timestamp|current_date)(::[\w ."]+(\[\])?| AS [\w ]+\))?$`)

// randomDefault matches what is drawn anew for each row, but in no order.
var randomDefault = regexp.MustCompile(`(?i)^(uuid|uuidv4|gen_random_uuid|random)\(\)$`)

// usesSequence reports whether a column's default may depend on how many rows came before, as nextval does.
func (w *writer) usesSequence(column int) bool {
	expression := w.defaults[column]
	return w.table.Columns[column].Sequence && !constantDefault.MatchString(expression) && !randomDefault.MatchString(expression)
}

// constantValue returns a vector that holds the one value of a column's default,
// or nil where the server has to fill each row.
func (t *table) constantValue(ctx context.Context, c *backend.Column, expression string) (*vector.Vector, error) {
	// The text of bytes is not their value, and Db2 has no cast to text of any length.
	if !constantDefault.MatchString(expression) || c.Type.Kind == vector.Blob || t.dialect == rewrite.Db2 {
		return nil, nil
	}
	var text sql.NullString
	err := t.to().QueryRowContext(ctx, "SELECT CAST("+c.Typed(expression)+" AS TEXT)").Scan(&text)
	if err != nil {
		return nil, fmt.Errorf("computing the default of column %s: %w", c.Name, err)
	}
	target := convert.Target{Column: c.Column, Rules: c.Rules}
	target.Exact = true
	value := new(vector.Vector)
	value.Reset(c.Type)
	if !text.Valid && !c.NotNull {
		value.AppendNull()
	} else if !text.Valid || target.StoreText(value, text.String) != nil {
		return nil, nil // the server knows what to make of it
	}
	return value, nil
}
