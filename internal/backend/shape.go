package backend

import (
	"context"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/internal/sqltype"
	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// Shape describes a table or view as far as writing to it needs. It is read-only.
type Shape struct {
	Schema, Name string
	// SQL is the full name, quoted.
	SQL string
	// BeforeStar, if set, stands for the table before .* where the server takes no full name there.
	BeforeStar string
	Columns    []Column
	// Keys holds every unique key.
	Keys []Key
	// Obstacles holds what sends statements row by row, such as a trigger.
	Obstacles []Obstacle
	// References holds the foreign keys to the table itself, unless they are an obstacle to inserts.
	References []Reference
	// ChecksReferencesEarly says that a row cannot refer by these to another row of its own statement.
	ChecksReferencesEarly bool
	// Triggers holds the events that fire any trigger, whether or not that is an obstacle.
	Triggers Events
	// DropsRows says that a trigger may leave an inserted row out.
	DropsRows bool
	// RowLock is set if a trigger or a rule may drop an update, so that its count does not tell whether
	// the row exists. It is the clause with which a query locks that row first.
	RowLock string
	// FindKeys is set if a trigger may store a row under another key than it was given. It renders a query for the
	// position, from 1, of the first key in a list that the table holds. Its slots take an array of text for each
	// column of the Op's match, and nulls has a bit for each column that is NULL.
	FindKeys func(op *Op, nulls uint64) string
	// HashKeys, if set, renders a query for a number for each row of a source, in order. Rows that an insert would
	// give equal keys get the same, or 0 if a NULL exempts them. It needs only the inputs behind the key's columns.
	HashKeys func(op *Op, key Key, source sqltext.Source) string
	// ReadyJoin is set if a policy hides rows, which can mislead the server's planner. It readies the unit in progress to join
	// so many of an Op's total rows to the table, and returns the fewest for which a join is faster than single rows.
	ReadyJoin func(ctx context.Context, op *Op, rows, total int) (fewest int, err error)
	// Beside, if set, is a table of one row that steers the server's plan for DELETING MISSING. It stands
	// beside this one, and BesideTerm, which is always true, in each lookup of a key.
	Beside, BesideTerm string
	// Stores names the tables that hold its rows, such as its partitions. It is nil if a query on it may read any other.
	Stores []string
	// Checked says that the server can refuse values that pass the columns'
	// rules: there is a CHECK, a domain, a foreign key, a policy or the like.
	Checked bool
	// Constraints holds the CHECKs and foreign keys. ListsConstraints says that nothing else but a trigger can refuse an update.
	Constraints      []Constraint
	ListsConstraints bool
	// ChecksFirst says that it can do so before it checks the keys, so that a duplicate may fail instead of being skipped.
	ChecksFirst bool
	// Referenced says that a foreign key refers to the table.
	Referenced bool
	// HiddenKeys, if set, is why a SELECT may not find every stored key.
	HiddenKeys string
	// Returning says how INSERT … RETURNING can run.
	Returning Returning
}

// Returning is a table's support for INSERT … RETURNING.
type Returning uint8

// The degrees of support.
const (
	ReturnsInOrder Returning = iota // a serial INSERT … SELECT returns its rows in order
	ReturnsPerRow                   // only single-row statements keep the order
	ReturnsNothing
)

// Column describes a column.
type Column struct {
	// Type is the type that values travel in.
	vector.Column
	// Rules are how the server stores a value. NotNull is left unset where a
	// trigger could still fill the column.
	value.Rules
	// SQLType is the type to cast to. A cast to it must not cut a value that
	// an assignment to the column would refuse.
	SQLType string
	// Declared is the column's own type, with its domains taken off.
	Declared sqltype.Type
	// StoredType, if set, is the type whose cast rounds a value as storing it does.
	StoredType string
	// Inspect is set if only the server can tell that type's members, or how it reads money. A SET or an ALTER TYPE can change the answer.
	Inspect func(context.Context) (*sqltype.Type, error)
	// Cast says that values always need that cast.
	Cast bool
	// TypesOnlyMarkers says that an expression of its values needs no cast, unless it is a bare marker or NULL.
	TypesOnlyMarkers bool
	// Coerce, if set, stands in for the cast where the role may not name the type.
	Coerce func(expression string) string
	// Depth is how deep a slice can be nested and still be one value of the
	// column: 0 for a scalar, 1 for a list, AnyDepth for JSON.
	Depth int
	// MoreDimensions says that a deeper slice can be one value too, as an array may have any number of dimensions.
	MoreDimensions bool
	// Inexact says that the client cannot tell equal values: two that differ in the memory table may be
	// equal on the server. That leaves out signed zeros, NaNs and Padded, which the client knows about.
	Inexact bool
	// Padded says that trailing blanks do not count.
	Padded bool
	// KeepsBlanks says that they are stored as given all the same.
	KeepsBlanks bool
	// Collation, if set, is the clause that makes = compare as the unique keys do.
	// Collated says that without it = may call more values equal.
	Collation string
	Collated  bool
	// EqualsOperator, if set, compares as the unique keys do, where = would be another type's.
	EqualsOperator string
	// Identical renders whether storing a value would leave the stored one as it is. It may be false or
	// NULL in doubt, and is never true of two values that only a collation or a type's own = calls equal.
	Identical func(c *Column, stored, value string) string
	// Default is the default's expression, if there is one. HiddenDefault says that only the keyword DEFAULT gives its value.
	Default       string
	HiddenDefault bool
	// TypeDefault is set where only the column's type hides the default: it is the type's, or NULL. It may be out of date.
	TypeDefault string
	// Restricted says that the role lacks one of the privileges to select, insert and update the column.
	Restricted bool
	// Sequence says that the default draws from a sequence.
	Sequence bool
	// Counter is set if it does nothing else.
	Counter *Counter
	// DefaultCalls says that it calls a function of the user's, which may do that and more.
	DefaultCalls bool
	// Generates says that the default makes a value up: from a sequence, a random number or the clock.
	Generates bool
	// FollowsOrder says that the default's values may depend on the order of the rows, as a running clock's do.
	FollowsOrder bool
	// ShowsGeneratedKey says that a view's column shows a key's column whose default makes a value up.
	ShowsGeneratedKey bool
	// Generated says that the server computes the value from other columns.
	Generated bool
	// Triggered holds the events at which a trigger may set the value, from nothing but its own row.
	Triggered Events
	// Reinserts says that assigning the column makes an update a delete and an insert, which a foreign key to the row refuses.
	Reinserts bool
	// NeedsEveryWrite says that a value can matter although a later row replaces it, as when it breaks an index's expression.
	NeedsEveryWrite bool
	// Implicit says that an INSERT without a column list leaves the column out.
	Implicit bool
}

// Counter is a default that does nothing but draw from a sequence.
type Counter struct {
	// Ahead is a query that gives a row if the sequence is past all of the column's stored values.
	Ahead string
	// Overriding is the clause, if any, that lets an insert give the column a value.
	Overriding string
}

// AnyDepth is the Depth of a column that takes any slice as one value.
const AnyDepth = -1

// Key is a unique key.
type Key struct {
	Name    string
	Primary bool
	// Columns holds the key's columns; for an Opaque key, all that it depends on.
	Columns []int
	Nulls   Nulls
	// Opaque, if set, is why equal column values do not decide the key: it is
	// partial, say, or on an expression.
	Opaque string
	// Parts, if set, holds the columns and expressions, in SQL, that are equal in any two rows which clash.
	// It is only for a key that is partial or on an expression, so that no foreign key can refer to it.
	Parts []string
	// NotEnforced says that the server would store a duplicate, and may hold some. The back
	// end's writers skip one all the same if asked to, and it keeps other writers out meanwhile.
	NotEnforced bool
}

// Nulls is how a key treats NULL.
type Nulls uint8

// The treatments of NULL.
const (
	NullsDistinct   Nulls = iota // a key with any NULL clashes with none
	NullsEqual                   // NULL equals NULL
	AllNullDistinct              // NULL equals NULL, but a key of only NULLs clashes with none
)

// Find returns the index of the column that an identifier means, or -1.
func (t *Shape) Find(d sqltext.Dialect, id sqltext.Ident) int {
	return slices.IndexFunc(t.Columns, func(c Column) bool { return d.Same(id, c.Name) })
}

// FindAll is Find for each of a list.
func (t *Shape) FindAll(d sqltext.Dialect, list []sqltext.Ident) (columns []int) {
	for _, id := range list {
		columns = append(columns, t.Find(d, id))
	}
	return columns
}

// Names returns the names of the columns.
func (t *Shape) Names() []string {
	names := make([]string, len(t.Columns))
	for i := range t.Columns {
		names[i] = t.Columns[i].Name
	}
	return names
}

// NamesOf returns the names of some columns.
func (t *Shape) NamesOf(columns []int) (names []string) {
	for _, column := range columns {
		names = append(names, t.Columns[column].Name)
	}
	return names
}

// PrimaryKey returns the primary key, or nil.
func (t *Shape) PrimaryKey() *Key {
	if i := slices.IndexFunc(t.Keys, func(k Key) bool { return k.Primary }); i >= 0 {
		return &t.Keys[i]
	}
	return nil
}

// FullType returns the declared type with all that a value's text is checked against.
func (c *Column) FullType(ctx context.Context) (*sqltype.Type, error) {
	if c.Inspect != nil {
		return c.Inspect(ctx)
	}
	return &c.Declared, nil
}

// KeyOn returns the unique key by which rows can match on some columns. If there is none,
// why names the indexes on them that do not count, each after a semicolon.
func (t *Shape) KeyOn(columns []int) (found *Key, why string) {
	wanted := slices.Sorted(slices.Values(columns))
	for i := range t.Keys {
		key := &t.Keys[i]
		switch {
		case key.Opaque != "" && !key.Primary:
			// Its columns include those of its condition.
			if slices.ContainsFunc(key.Columns, func(column int) bool { return slices.Contains(wanted, column) }) {
				why += "; " + key.Name + " does not count, as " + key.Opaque
			}
		case !slices.Equal(slices.Compact(slices.Sorted(slices.Values(key.Columns))), wanted):
		case found == nil || found.Nulls == NullsDistinct && !found.Primary: // of two, the stricter one decides
			found = key
		}
	}
	return found, why
}

// HasFixedDefault reports whether Default, or else NULL, is what every row gets.
func (c *Column) HasFixedDefault() bool { return !c.Generates && !c.HiddenDefault }

// Typed returns an expression cast to the column's type.
func (c *Column) Typed(expression string) string {
	if c.TypesOnlyMarkers && !sqltext.IsSlot(expression) && expression != "NULL" {
		return expression
	}
	if c.Coerce != nil {
		return c.Coerce(expression)
	}
	return "CAST(" + expression + " AS " + c.SQLType + ")"
}

// AsStored casts a value as storing it would round it.
func (c *Column) AsStored(expression string) string {
	if c.StoredType == "" {
		return expression
	}
	return "CAST(" + expression + " AS " + c.StoredType + ")"
}

// InKey reports whether a column is part of a unique key.
func (t *Shape) InKey(column int) bool {
	return slices.ContainsFunc(t.Keys, func(k Key) bool { return slices.Contains(k.Columns, column) })
}
