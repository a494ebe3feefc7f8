package load

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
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

// omission is how the rows that omit a slot are written.
type omission struct {
	strategy strategy
	// value holds the default for sendDefault.
	value *vector.Vector
}

// findOmissions chooses a strategy for each slot that some row omits.
func (w *writer) findOmissions(ctx context.Context) (err error) {
	w.omissions = make([]omission, len(w.columns))
	err = w.readDefaults(ctx)
	for slot := 0; slot < len(w.omissions) && err == nil; slot++ {
		if w.omitted[slot] != nil {
			err = w.chooseStrategy(ctx, slot)
		}
	}
	return err
}

func (w *writer) chooseStrategy(ctx context.Context, slot int) (err error) {
	t, o, index := w.table, &w.omissions[slot], w.columns[slot]
	o.value, err = w.constantDefault(ctx, slot)
	hasNoDefault := w.defaults[index] == ""
	// A new row may hold such a default until the UPDATE: it breaks no NOT NULL and uses up no sequence.
	canWait := o.value != nil || hasNoDefault && !t.Columns[index].NotNull
	// No key, check, trigger or other column may see it meanwhile.
	isSeen := t.Checked || t.Ordered() || t.InKey(index) || slices.ContainsFunc(t.Keys, func(k backend.Key) bool { return k.Opaque != "" }) ||
		slices.ContainsFunc(t.Columns, func(c backend.Column) bool { return c.Generated })
	// Nor may a row be rejected, or found unchanged, by halves.
	isSeen = isSeen || w.RejectLimit > 0 || w.OnlyChanged
	switch {
	case !w.Modify && hasNoDefault:
		o.strategy = sendNull
	case !w.Modify && o.value != nil:
		o.strategy = sendDefault
	case w.Modify && (t.match == nil || slices.Contains(t.match.Columns, index) && (t.match.Primary || hasNoDefault)):
		o.strategy = sendNull // which the driver refuses, unless the key takes a NULL
	case w.Modify && canWait && !isSeen && t.match.Primary:
		o.strategy = updateLater
	default:
		o.strategy = splitRows
	}
	return err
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

// omits reports whether a row has no value for one of the table's columns.
func (w *writer) omits(column, row int) bool {
	slot := slices.Index(w.columns, column)
	return slot < 0 || w.omitted[slot].Has(row)
}

func (w *writer) isEverOmitted(column int) bool {
	slot := slices.Index(w.columns, column)
	return slot < 0 || w.omitted[slot] != nil
}

// laterUpdates returns a batch for each group of updateLater slots that the same
// rows give. It leaves out the rows that the MODIFY skipped.
func (w *writer) laterUpdates(skipped rowsource.Set) (updates []*batch) {
	for waiting := w.slotsWith(updateLater); len(waiting) > 0; {
		omitting := w.omitted[waiting[0]]
		isAlike := func(slot int) bool { return slices.Equal(w.omitted[slot], omitting) }
		update := w.listed(batch{verb: verbUpdate})
		update.rows = slices.Clone(slices.DeleteFunc(update.rows, func(row int) bool { return omitting.Has(row) || skipped.Has(row) }))
		for slot, column := range w.columns {
			if slices.Contains(w.table.PrimaryKey().Columns, column) || slices.Contains(waiting, slot) && isAlike(slot) {
				update.slots = append(update.slots, slot)
			}
		}
		if len(update.rows) > 0 {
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

// readDefaults adds to PostgreSQL's description of a table the defaults that it leaves out.
func (w *writer) readDefaults(ctx context.Context) (err error) {
	t := w.table
	var catalog [][]string
	if t.dialect == sqltext.Postgres && slices.ContainsFunc(w.omitted, func(rows rowsource.Set) bool { return rows != nil }) {
		catalog, err = t.queryTexts(ctx, postgresDefaults, t.SQL, unknownDefault)
	}
	for _, c := range t.Columns {
		expression := c.Default
		if i := slices.IndexFunc(catalog, func(row []string) bool { return row[0] == c.Name }); i >= 0 {
			expression = cmp.Or(catalog[i][1], expression)
		}
		if c.Generated || expression == "" && (c.Sequence || t.dialect == sqltext.Db2 && t.HiddenKeys != "") {
			expression = unknownDefault
		}
		w.defaults = append(w.defaults, expression)
	}
	return err
}

var (
	// constantExpression matches what has one value throughout a statement: a literal or the time, perhaps cast.
	constantExpression = regexp.MustCompile(
		`(?i)^(CAST\()?('([^']|'')*'|-?[\d.]+|true|false|null|now\(\)|current_timestamp|current_date)(::[\w ."]+(\[\])?| AS [\w ]+\))?$`)
	// randomExpression matches what is drawn anew for each row, but in no order.
	randomExpression = regexp.MustCompile(`(?i)^(uuid|uuidv4|gen_random_uuid|random)\(\)$`)
)

// usesSequence reports whether a column's default may depend on how many rows came before, as nextval does.
func (w *writer) usesSequence(column int) bool {
	expression := w.defaults[column]
	return w.table.Columns[column].Sequence && !constantExpression.MatchString(expression) && !randomExpression.MatchString(expression)
}

// constantDefault returns a vector that holds the one value of a slot's default,
// or nil where the server has to fill each row.
func (w *writer) constantDefault(ctx context.Context, slot int) (*vector.Vector, error) {
	c, expression := &w.table.Columns[w.columns[slot]], w.defaults[w.columns[slot]]
	// The text of bytes is not their value, and Db2 has no cast to text of any length.
	if !constantExpression.MatchString(expression) || c.Type.Kind == vector.Blob || w.table.dialect == sqltext.Db2 {
		return nil, nil
	}
	var text *string
	if err := w.table.QueryRowContext(ctx, "SELECT CAST("+c.Typed(expression)+" AS TEXT)").Scan(&text); err != nil {
		return nil, fmt.Errorf("computing the default of column %s: %w", c.Name, err)
	}
	target, given := value.Target{Column: w.rows.Columns()[slot], Rules: c.Rules}, new(vector.Vector)
	target.Policy = value.Exact
	given.Reset(target.Type)
	if text == nil && !c.NotNull {
		given.AppendNull()
	} else if text == nil || target.PutText(given, *text) != nil {
		return nil, nil // the server knows what to make of it
	}
	return given, nil
}
