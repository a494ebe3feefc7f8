package postgres

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/analyse"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/render"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// description is a table as one session knows it.
type description struct {
	shape   backend.Shape
	session *session
	// name is how statements write it.
	name  string
	facts *tableFacts
	// fingerprint is the catalog's when it last gave these facts, or "".
	fingerprint string
	// checkDeferred makes the deferrable keys immediate. It is "" without any.
	checkDeferred string
	guard         guard
	kept          statements
	// retried says that an error has had the statements prepared afresh since the
	// last commit. If it comes again, stale statements were not its cause.
	retried bool
}

func (d *description) Shape() *backend.Shape { return &d.shape }

func (d *description) Writers(op *backend.Op) (writers []backend.Writer) {
	inserts := op.Verb == sqltext.Insert && op.Statement.Merge == nil
	// PgBouncer can lose track of a COPY, and then never frees its server connection.
	if inserts && !d.session.behindPooler && d.copiesLikeInsert(op) {
		writers = copyWriter{d, op}.withReturning()
	}
	if inserts && d.skipsLikeSingleRows() {
		writers = append(writers, newSkipWriter(d, op))
	}
	if inserts && d.takesOverwrite(op) {
		writers = append(writers, newOverwriter(op))
	}
	set := &render.SetWriter{Op: op, Promised: backend.Promise{InOrder: true}}
	if inserts && op.Statement.Into && d.mayDropRows(op.Statement) {
		return append(writers, droppingWriter{set})
	}
	return append(writers, set)
}

const rowLock = "FOR NO KEY UPDATE"

func (s *session) newDescription(name string, facts *tableFacts) *description {
	d := &description{session: s, name: name, facts: facts, kept: statements{}}
	d.shape = backend.Shape{
		Schema: facts.Schema, Name: facts.Name, SQL: sqltext.Quote(facts.Schema, facts.Name),
		Stores: facts.stores(), HiddenKeys: facts.whyKeysAreHidden(),
		ChecksFirst: facts.Checks || facts.RowSecurity || facts.Exclusion || facts.Encoding != "UTF8",
		Referenced:  len(facts.Referenced) > 0,
		Beside:      hundredfold, BesideTerm: "dbsl_estimate.dbsl_one > 0",
		HashKeys: hashKeys,
	}
	if facts.RowSecurity && !facts.Remote {
		d.shape.ReadyJoin = d.readyJoin
	}
	if facts.Rules || facts.Inherited || facts.Altered { // a child's triggers, and those newer than the snapshot, are not known
		d.shape.RowLock = rowLock
	}
	// A trigger or a rule may fill a NULL, and a foreign table only declares NOT NULL.
	keepsNulls := !facts.hasBeforeRowTrigger() && !facts.Rules && !facts.Remote && !facts.Altered
	for i := range facts.Columns {
		c := &facts.Columns[i]
		column := s.newColumn(c)
		if facts.Encoding == "SQL_ASCII" && column.MaxLength > 0 { // the server counts bytes
			column.MaxLength, column.Inexact = 0, true
		}
		column.NotNull = c.NotNull && keepsNulls
		column.NeedsEveryWrite = c.InExpression
		column.Restricted = !c.Readable || !c.Writable
		if facts.Kind == kindView || facts.Outdated {
			column.HiddenDefault = true
		} else if !c.Type.Hidden {
			column.TypeDefault = c.TypeDefault
		}
		if c.Type.Hidden {
			d.avoidTypeName(&column)
		}
		column.Counter = d.counter(&column, c)
		d.shape.Columns = append(d.shape.Columns, column)
		d.shape.ChecksFirst = d.shape.ChecksFirst || c.Type.Domain || c.Generated
	}
	d.shape.Checked = d.shape.ChecksFirst || facts.ForeignKeys || facts.Remote || len(facts.Tree) > 1
	d.addObstacles()
	d.addConstraints()
	// Only RETURNING shows a rewritten key, and a rule may forbid that.
	if (d.shape.Triggers&^backend.OnDelete != 0 || facts.Altered) && !facts.Rules {
		d.shape.FindKeys = findKeys
	}
	if !facts.Outdated {
		d.addKeys()
	}
	return d
}

// avoidTypeName is for a type that the role may not name. Its values get their type from the table's row type.
func (d *description) avoidTypeName(column *backend.Column) {
	noRow, field := "(NULL::"+d.shape.SQL+")", "."+sqltext.Quote(column.Name)
	// Given a row of NULLs, json_populate_record does not run the other columns' domain checks. Given NULL, it would.
	nulls := "ROW(" + noRow + ".*)::" + d.shape.SQL
	key := "E'" + strings.NewReplacer(`\`, `\\`, `'`, `''`).Replace(column.Name) + "'"
	column.Coerce = func(expression string) string {
		if sqltext.IsSlot(expression) {
			return "COALESCE(" + expression + ", " + noRow + field + ")"
		}
		return "(json_populate_record(" + nulls + ", json_build_object(" + key + ", CAST(" + expression + " AS text))))" + field
	}
	if column.Default != "" { // its text names the type
		column.Default, column.HiddenDefault = "", true
	}
}

func (d *description) counter(column *backend.Column, facts *columnFacts) *backend.Counter {
	name, isCast := analyse.NextValueOf(column.Default)
	if name == "" || isCast || !column.Type.Kind.IsInteger() || !d.facts.Insertable || !facts.Readable {
		return nil
	}
	sequence := sqltext.QuoteText(name) + "::regclass"
	counter := &backend.Counter{Ahead: "SELECT 1 FROM pg_catalog.pg_sequence, (SELECT max(" + sqltext.Quote(column.Name) + ") AS top FROM " + d.shape.SQL + ") AS stored" +
		" WHERE seqrelid = " + sequence + " AND seqincrement > 0 AND NOT seqcycle AND (top IS NULL OR top <= pg_sequence_last_value(" + sequence + "))"}
	if facts.AlwaysIdentity {
		counter.Overriding = "OVERRIDING SYSTEM VALUE"
	}
	return counter
}

// addObstacles needs the shape's columns.
func (d *description) addObstacles() {
	const (
		allButInserts = backend.OnAnyEvent &^ backend.OnInsert
		cycle         = "a foreign key leads back to the table, so the order of the rows matters"
		actions       = "the actions of foreign keys to the table reach a trigger or meet each other, so the order of the rows matters"
	)
	f, referenced := d.facts, d.indexes(d.facts.Referenced)
	if slices.ContainsFunc(referenced, func(c int) bool { return d.shape.Columns[c].Generated }) {
		referenced = nil
	}
	for _, o := range []struct {
		holds   bool
		events  backend.Events
		columns []int
		reason  string
	}{
		{f.Altered, backend.OnAnyEvent, nil, "the table has changed since the transaction took its snapshot"},
		{f.Kind == kindView, backend.OnAnyEvent, nil, "it is a view, whose table's keys and triggers are not known"},
		{f.Rules, backend.OnAnyEvent, nil, "the table has a rule, which runs once per statement"},
		{f.Queries, backend.OnAnyEvent, nil, "a default, a check or a policy may read the rows before its own"},
		{f.DefaultWrites, backend.OnMerge, nil, "a default calls a function that writes, which a skipped row must undo"},
		{f.PartsRefer, backend.OnAnyEvent, nil, cycle},
		{f.Cycle, backend.OnUpdate | backend.OnDelete, referenced, cycle},
		{f.OrderedDeletes, backend.OnDelete, nil, actions},
		{f.OrderedKeyUpdates, backend.OnUpdate, referenced, actions},
		{f.Exclusion, allButInserts, nil, "the table has an exclusion constraint, so the order of the rows matters"},
		{f.Inherited, allButInserts, nil, "other tables inherit from the table, and its keys do not cover them"},
	} {
		if o.holds {
			d.shape.Obstacles = append(d.shape.Obstacles, backend.Obstacle{Events: o.events, Columns: o.columns, Reason: o.reason})
		}
	}
	for i := range f.Triggers {
		d.addTrigger(&f.Triggers[i])
	}
	for _, r := range f.References {
		d.shape.References = append(d.shape.References, backend.Reference{Columns: d.indexes(r.Columns), Parent: d.indexes(r.Parent), HasDefault: r.HasDefault})
	}
}

// stores is Shape.Stores. It is nil if the table's rows come from elsewhere, or pass a policy.
func (f *tableFacts) stores() (oids []string) {
	if f.Kind == kindView || f.Remote || f.RowSecurity {
		return nil
	}
	for _, oid := range f.Tree {
		oids = append(oids, fmt.Sprint(oid))
	}
	return oids
}

func (f *tableFacts) whyKeysAreHidden() string {
	switch {
	case f.Remote:
		return "the keys are on another server"
	case f.RowSecurity:
		return "row-level security may hide stored rows"
	case f.Inherited:
		return "other tables inherit from the table, and a query would find their rows too"
	case f.Exclusion:
		return "the table has an exclusion constraint"
	case !f.Readable && !slices.ContainsFunc(f.Columns, func(c columnFacts) bool { return c.Readable }):
		return "the role may not read the table"
	}
	return ""
}

func (d *description) addKeys() {
	var deferrable []string
	for _, k := range d.facts.Keys {
		key := backend.Key{Name: k.Name, Primary: k.Primary, Columns: d.indexes(k.Columns), Opaque: k.whyOpaque(), Parts: k.Parts}
		if k.NullsEqual {
			key.Nulls = backend.NullsEqual
		}
		reads := slices.Concat(k.Columns, k.Reads)
		for _, c := range d.indexes(reads) {
			column := &d.facts.Columns[c]
			if !column.Readable {
				key.Opaque = "the role may not read its column " + column.Name
			}
			if column.Generated {
				key.Opaque, reads = "it is on a generated column", append(reads, column.Reads...)
			}
		}
		if all := d.indexes(reads); len(all) > len(key.Columns) {
			if key.Primary { // rows are still matched by its own columns
				d.shape.Keys, key.Primary = append(d.shape.Keys, key), false
			}
			key.Columns = all
		}
		d.shape.Keys = append(d.shape.Keys, key)
		if k.Deferrable {
			deferrable = append(deferrable, sqltext.Quote(k.Schema, k.Name))
		}
	}
	if d.facts.Remote {
		d.shape.Keys = append(d.shape.Keys, backend.Key{Name: "of a foreign table", Columns: d.allColumns(), Opaque: "it is on another server"})
	}
	if len(deferrable) > 0 {
		d.checkDeferred = "SET CONSTRAINTS " + strings.Join(deferrable, ", ") + " IMMEDIATE"
	}
}

// indexes returns the named columns, each once.
func (d *description) indexes(names []string) (columns []int) {
	for _, name := range names {
		i := slices.IndexFunc(d.shape.Columns, func(c backend.Column) bool { return c.Name == name })
		if i >= 0 && !slices.Contains(columns, i) {
			columns = append(columns, i)
		}
	}
	return columns
}

func (d *description) allColumns() []int { return d.indexes(d.shape.Names()) }

func (k *keyFacts) whyOpaque() string {
	switch {
	case k.Partial:
		return "it is partial"
	case k.Expression:
		return "it is on an expression"
	case k.OnOnePart:
		return "only one partition has it"
	case k.Invalid:
		return "its index is not valid yet"
	case k.OwnCollation:
		return "its index has a collation of its own"
	case k.OwnOperators:
		return "its index has an operator class of its own"
	}
	return ""
}
