package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/analyse"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/sift"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// This file says what a statement allows the direct path to set aside, and direct_costs.go what of that pays.
// A foreign key or a unique index is set aside only if the rows can be checked against it before they are written.
// So a bad row always meets the server's own check, and gives the same error and ids as without the hint.

// Direct is what the hint APPEND may do for a statement.
type Direct struct {
	// Obstacle, if set, is why it changes nothing.
	Obstacle string
	// SeesKeys says that a probe can tell which rows are new.
	SeesKeys bool

	planner *planner
}

// notAnArrayInsert is the Obstacle of any statement but an array INSERT or MODIFY.
const notAnArrayInsert = "only an INSERT with VALUES or FROM TABLE, or a MODIFY, takes the direct path"

// direct returns nil without the hint.
func (p *planner) direct(step Step) *Direct {
	if !p.statement().Direct {
		return nil
	}
	d := &Direct{planner: p}
	_, isRowByRow := step.(*RowByRow)
	_, overwrites := step.(*Overwrite)
	switch {
	case p.Traits.Thresholds.Direct == backend.DirectCosts{}:
		d.Obstacle = "the hint changes nothing on this back end"
	case p.Shape == nil || !p.inserts():
		d.Obstacle = notAnArrayInsert
	case isRowByRow:
		d.Obstacle = goesRowByRow
	case overwrites:
		d.Obstacle = "the new rows are written in one statement with the stored ones"
	case p.runsUsersCode():
		d.Obstacle = "a trigger or a default calls a function that may rely on the table's indexes and foreign keys"
	default:
		d.SeesKeys = p.probedKeys().obstacle == ""
	}
	return d
}

const goesRowByRow = "the rows go one by one"

// runsUsersCode reports whether a function that may read or write tables runs among the rows.
func (p *planner) runsUsersCode() bool {
	waived := func(o backend.Obstacle) bool { return o.Waivable && o.Events&p.events() != 0 }
	return p.Shape.DropsRows || p.callsByDefault() || slices.ContainsFunc(p.Shape.Obstacles, waived)
}

// upserts reports whether the insert itself may change stored rows. MODIFY does that after all is back in place.
func (p *planner) upserts() bool { return len(p.statement().Set) > 0 }

// cannotSkipChecks returns why the statement needs the server's checks switched on, or "".
func (p *planner) cannotSkipChecks() string {
	events := backend.OnInsert
	if p.upserts() {
		events |= backend.OnUpdate
	}
	if p.Shape.Triggers&events != 0 {
		return "switching the checks off would silence a trigger"
	}
	return ""
}

// ParentCheck asks whether the rows' parents exist.
type ParentCheck struct {
	backend.ForeignKey
	// Values holds the source of each column's value. It is nil if one is always NULL, so that no row needs a parent.
	Values []KeyValue
}

// KeyValue is an input or, if Input is backend.Computed, a default that every row gets.
type KeyValue struct {
	Input   int
	Default string
}

func (v KeyValue) isNull() bool { return v.Input == backend.Computed && v.Default == "" }

// Inputs returns those among the check's values.
func (c ParentCheck) Inputs() (inputs []int) {
	for _, v := range c.Values {
		if v.Input != backend.Computed {
			inputs = append(inputs, v.Input)
		}
	}
	return inputs
}

// parentCheck returns the check of a foreign key, or why only the server knows its values.
func (p *planner) parentCheck(key backend.ForeignKey) (check ParentCheck, obstacle string) {
	check.ForeignKey = key
	isUpdated := p.upserts() && overlap(key.Columns, p.assigned())
	hasNull := false
	for _, column := range key.Columns {
		value, isKnown := p.insertedValue(column)
		if !isKnown || isUpdated && !p.assignsExcluded(column) {
			return check, fmt.Sprintf("only the server knows the values of column %s", p.Shape.Columns[column].Name)
		}
		hasNull = hasNull || value.isNull()
		check.Values = append(check.Values, value)
	}
	if hasNull {
		check.Values = nil
	}
	if hasNull && len(key.Columns) == 1 {
		return check, ""
	}
	return check, key.CannotCheck
}

// insertedValue returns where a column's value comes from, if that is the same for every row.
func (p *planner) insertedValue(column int) (value KeyValue, isKnown bool) {
	c, input := &p.Shape.Columns[column], inputOf(p.Tuples[0], column)
	value = KeyValue{Input: input}
	switch {
	case c.Generated || p.isTriggered(column):
		return value, false
	case input != backend.Computed:
		return value, !p.Inputs[input].MayDefault() || !c.HasDefault()
	case !p.TakesDefault(column):
		expr := p.Tuples[0][backend.IndexOf(p.Tuples[0], column)].Expr
		if !expr.IsNull() {
			value.Default = expr.String()
		}
		return value, len(expr) == 1 && (expr.IsNull() || expr[0].Kind == sqltext.Literal)
	}
	if !analyse.IsNullDefault(c.Default) {
		value.Default = c.Default
	}
	return value, !c.HiddenDefault && !c.Sequence && (!c.Generates || analyse.IsSteadyDefault(p.Dialect, c.Default))
}

// assignsExcluded reports whether the conflict clause has column = excluded.column.
func (p *planner) assignsExcluded(column int) bool {
	return slices.ContainsFunc(p.statement().Set, func(a sqltext.Assignment) bool {
		return p.find(a.Column) == column && p.TakesExcluded(a)
	})
}

// Rebuild is an index to set aside. If it is unique, a check has to show first that the rows hold no duplicate.
type Rebuild struct {
	backend.Index
	// Key, if it has columns, must be distinct among the rows, and no stored row's.
	Key sift.Key
	// Ahead, if set, is a backend.Counter's query, which must give a row.
	Ahead string
	// ascending says that the rows would arrive in the index's order.
	ascending bool
}

// rebuild returns how an index is set aside, or why the statement needs it.
func (p *planner) rebuild(index backend.Index, load Load) (r Rebuild, obstacle string) {
	r = Rebuild{Index: index, ascending: index.Ascending}
	found := slices.IndexFunc(p.Shape.Keys, func(k backend.Key) bool { return k.Name == index.Name })
	switch {
	case !index.Unique:
		return r, ""
	case found < 0 || load.Keys == KeysLeftToServer:
		return r, "the server needs it to find the duplicates"
	case p.Verb == sqltext.Modify && load.Stored > 0:
		return r, "MODIFY keeps the unique indexes of a table that may have rows"
	}
	key := &p.Shape.Keys[found]
	for _, column := range key.Columns {
		c := &p.Shape.Columns[column]
		if key.Opaque != "" || p.isTriggered(column) || inputOf(p.Tuples[0], column) != backend.Computed || !p.TakesDefault(column) {
			continue
		}
		value, isKnown := p.insertedValue(column)
		if isKnown && value.isNull() && key.Nulls == backend.NullsDistinct {
			return r, ""
		}
		if c.Counter != nil {
			r.Ahead, r.ascending = c.Counter.Ahead, column == key.Columns[0]
			return r, p.Shape.HiddenKeys
		}
		if c.Type.Kind == vector.UUID && analyse.IsRandomUUID(c.Default) {
			return r, ""
		}
	}
	compared, obstacle := p.clientKey(key, p.Tuples[0])
	if p.generatesPartOf(compared.Columns) {
		obstacle = "the server generates some of its values"
	}
	if load.Keys == KeysUnchecked {
		r.Key = compared
	}
	r.ascending = r.ascending || slices.Equal(compared.Columns, load.SortedBy)
	return r, cmp.Or(p.Shape.HiddenKeys, obstacle)
}
