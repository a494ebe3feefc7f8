package db2

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/analyse"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/render"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// maxCachedTables bounds a session's descriptions in a program that makes up table names.
const maxCachedTables = 512

// table is a table as one session knows it.
type table struct {
	shape   backend.Shape
	session *session
	// header is the row of headerSQL, or nil for a table that the catalog does not show.
	header record
	// writable holds the columns that can be given a value.
	writable []string
	// clause is the server's verdict on IGNORE DUPLICATES for the table.
	clause verdict
	// clauseTriedIn is the transaction in which it was last tried. A trial without a verdict is not repeated there.
	clauseTriedIn *transaction
	// unlogged says that it is a temporary table which a failed write may empty.
	unlogged bool
	// hidesNotEnforcedKey says that it is a view over a table with a NOT ENFORCED key.
	hidesNotEnforcedKey bool
}

func (t *table) Shape() *backend.Shape { return &t.shape }

func (t *table) Writers(op *backend.Op) []backend.Writer {
	writers := []backend.Writer{&render.SetWriter{Op: op}}
	if t.clause == accepted {
		writers = append(writers, ignoringWriter(op))
	}
	return writers
}

func (s *session) Describe(ctx context.Context, inquiry backend.Inquiry) (_ backend.Table, err error) {
	t := s.tables.Get(inquiry.Name.String())
	if t == nil || inquiry.Age == backend.Current {
		t, err = s.describe(ctx, inquiry)
	}
	if err == nil && inquiry.Use == backend.Skipping {
		err = s.tryClauseOnce(ctx, t)
	}
	if err != nil {
		return nil, err
	}
	return t, nil
}

func (s *session) describe(ctx context.Context, inquiry backend.Inquiry) (t *table, err error) {
	name := inquiry.Name
	// The header is read first. After DDL during the other queries it then no longer matches, and the table is described again.
	header, err := s.header(ctx, name, sessionIsolation)
	if err != nil {
		return nil, err
	}
	cached, found := s.tables.Take(name.String())
	switch {
	case header == nil && s.mayBeDefinedByQuery(inquiry):
		err = fault.New(fault.NoTable, "table %s does not exist", name)
	case header == nil:
		t, err = s.describeUnlisted(ctx, name)
		if err == nil && found && cached.header == nil && t.sameUnlisted(cached) {
			t = cached
		}
	case found && maps.Equal(header, cached.header):
		t = cached
	default:
		t, err = s.describeListed(ctx, header)
	}
	if err != nil {
		return nil, err
	}
	t.session = s
	s.tables.Put(name.String(), t)
	return t, nil
}

// mayBeDefinedByQuery reports whether a name that the catalog lacks may be one that the query defines, as by WITH.
// Selecting from it would then fail, which must not happen in the user's transaction.
func (s *session) mayBeDefinedByQuery(inquiry backend.Inquiry) bool {
	hidden := s.verdicts.get(readTrial(catalogViews)) == refused
	return inquiry.Use == backend.Reading && len(inquiry.Name) == 1 && s.conn.inUsersTransaction() && !hidden
}

// columnNames asks the server for a table's visible columns.
func (s *session) columnNames(ctx context.Context, table string) ([]string, error) {
	result, err := s.conn.query(ctx, "SELECT * FROM "+table+" WHERE 1 = 0")
	if err != nil {
		return nil, err
	}
	return result.Columns(), result.Close()
}

// storedName returns a name's parts as the catalog holds them, and all of it quoted.
func storedName(name sqltext.Name) (parts []string, quoted string) {
	for _, part := range name {
		parts = append(parts, sqltext.Db2.Stored(part))
	}
	return parts, sqltext.Quote(parts...)
}

// describeUnlisted describes what only the server can resolve, such as a declared temporary table.
func (s *session) describeUnlisted(ctx context.Context, name sqltext.Name) (*table, error) {
	const reason = "the catalog does not describe the table"
	parts, quoted := storedName(name)
	t := &table{shape: backend.Shape{
		Name: parts[len(parts)-1], SQL: quoted, HiddenKeys: reason,
		Checked: true, ChecksFirst: true, Returning: backend.ReturnsPerRow,
	}}
	t.shape.Obstruct(backend.OnAnyEvent, reason)
	names, err := s.columnNames(ctx, quoted)
	switch state := State(err); {
	case err == nil:
	case isMissingTable(err):
		return nil, fault.New(fault.NoTable, "table %s does not exist: %w", name, err)
	case (state == "" || state == "HY090") && s.conn.ready(ctx) == nil:
		// The inner driver cannot read some column. A statement without FROM TABLE can still run as it is written.
		return nil, fault.New(fault.NoTable, "the columns of table %s cannot be read: %w", name, err)
	default:
		return nil, err
	}
	for _, name := range names {
		column, _ := declaredType{}.column()
		column.Name = name
		t.shape.Columns = append(t.shape.Columns, column)
	}
	t.unlogged, err = s.mayBeUnlogged(ctx, parts)
	return t, err
}

func (t *table) sameUnlisted(other *table) bool {
	return t.unlogged == other.unlogged && slices.Equal(t.shape.Names(), other.shape.Names())
}

func (s *session) describeListed(ctx context.Context, header record) (_ *table, err error) {
	read := func(query string) (rows []record) {
		if err == nil {
			rows, err = s.conn.records(ctx, query, header["TABSCHEMA"], header["TABNAME"])
		}
		return rows
	}
	t := newTable(header, read(columnsSQL), read(indexesSQL))
	if header.number("NOT_ENFORCED") > 0 {
		t.addKeys(read(constraintsSQL))
	}
	if header.hasBeforeTriggers() {
		for _, trigger := range read(beforeTriggersSQL) {
			t.markTriggered(trigger)
		}
	}
	if err == nil && header["TYPE"] == "V" {
		t.hidesNotEnforcedKey, err = s.readsNotEnforcedKey(ctx, header)
	}
	if err != nil {
		return nil, err
	}
	readable, err := s.mayRead(ctx, t.shape.SQL, header.version())
	if !readable {
		t.shape.HiddenKeys = "the user may not read the table"
	}
	return t, err
}

// newTable describes a table from its rows in the catalog.
func newTable(header record, columns, keys []record) *table {
	t := &table{header: header, shape: backend.Shape{Schema: header["TABSCHEMA"], Name: header["TABNAME"], Returning: backend.ReturnsPerRow}}
	table := &t.shape
	table.SQL = sqltext.Quote(table.Schema, table.Name)
	switch {
	case !header.isBaseTable():
		table.HiddenKeys = "it is not a base table"
		table.Obstruct(backend.OnAnyEvent, table.HiddenKeys)
	case header.number("SELFREFS") > 0:
		table.Obstruct(backend.OnAnyEvent, "the table has a foreign key to itself")
	case header["TEMPORALTYPE"] != "N":
		table.Obstruct(backend.OnAnyEvent, "the table is temporal")
	}
	t.addTriggers(header.number("TRIGGERS"))
	if header["CONTROL"] != "" || header.number("SECPOLICYID") > 0 {
		table.HiddenKeys = "access control may hide rows of the table"
	}
	if header["TABLEORG"] == "C" {
		table.Returning = backend.ReturnsNothing
	}
	table.ChecksFirst = len(table.Obstacles) > 0 || table.HiddenKeys != "" || header.number("CHECKCOUNT") > 0
	table.Checked = table.ChecksFirst || header.number("PARENTS") > 0
	table.Referenced = header.number("CHILDREN") > 0
	for _, row := range columns {
		t.addColumn(row)
	}
	t.addKeys(keys)
	t.unlogged = header["TYPE"] == "G" && header["LOGGED"] != "Y"
	return t
}

// addColumn appends a row of columnsSQL.
func (t *table) addColumn(row record) {
	table := &t.shape
	declared := declaredType{
		length: cmp.Or(row.number("STRINGUNITSLENGTH"), row.number("LENGTH")), scale: row.number("SCALE"),
		units: row["TYPESTRINGUNITS"], collation: row["COLLATIONNAME"], codePage: row.number("CODEPAGE"),
	}
	if row["TYPESCHEMA"] == "SYSIBM" {
		declared.name = row["TYPENAME"]
	}
	c, known := declared.column()
	c.Name, c.Default = row["COLNAME"], row["DEFAULT_TEXT"]
	c.NotNull = row["NULLS"] == "N" && t.header.isBaseTable() && table.Triggers == 0 // a trigger may fill a NULL
	c.Sequence, c.Implicit = row["IDENTITY"] == "Y", row["HIDDEN"] == "I"
	c.HiddenDefault = c.HiddenDefault || c.Sequence || !t.header.isBaseTable()
	c.KeepsBlanks = strings.Contains(declared.name, "VAR")
	c.Generates = c.Sequence || analyse.Generates(sqltext.Db2, c.Default)
	c.Generated = row["GENERATED"] != "" && !c.Sequence
	if !known {
		table.Obstruct(backend.OnAnyEvent, "column "+c.Name+" has the type "+row["TYPENAME"])
	}
	if c.Padded && t.header.number("PADS") == 0 {
		c.Padded, c.Inexact = false, true
	}
	if row["GENERATED"] != "A" {
		t.writable = append(t.writable, c.Name)
	}
	table.Columns = append(table.Columns, c)
}

// isBaseTable includes a created temporary table (G), which has its indexes in the catalog like a base table (T).
func (r record) isBaseTable() bool { return r["TYPE"] == "T" || r["TYPE"] == "G" }
