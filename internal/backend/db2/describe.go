package db2

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/analyse"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// maxCachedTables bounds a session's descriptions in a program that makes up table names.
const maxCachedTables = 512

// table is a table as one session knows it.
type table struct {
	shape     backend.Shape
	diagnoser backend.Diagnoser
	// header is nil for a table that the catalog does not show.
	header record
	// writable holds the columns that can be given a value.
	writable []string
	// clauseKnown says that takesClause, which is about IGNORE DUPLICATES, has been found out.
	clauseKnown, takesClause bool
}

func (t *table) Shape() *backend.Shape { return &t.shape }

func (t *table) Writers(op *backend.Op) []backend.Writer {
	writers := []backend.Writer{&backend.SetWriter{Op: op}}
	if t.takesClause {
		writers = append(writers, ignoringWriter(op))
	}
	return writers
}

// Singles needs no savepoint for a row, since Db2 undoes a failed statement by itself.
func (t *table) Singles(op *backend.Op) backend.Writer {
	return backend.NewSingles(op, t.diagnoser, backend.Forgiver{Try: func(run func() error) error { return run() }})
}

func (s *session) Describe(ctx context.Context, inquiry backend.Inquiry) (_ backend.Table, err error) {
	t := s.tables.Get(inquiry.Name.String())
	if t == nil || inquiry.Age == backend.Current {
		t, err = s.describe(ctx, inquiry.Name)
	}
	if err == nil && inquiry.Use == backend.Skipping {
		err = s.learnClause(ctx, t)
	}
	if err != nil {
		return nil, err
	}
	return t, nil
}

func (s *session) describe(ctx context.Context, name rewrite.Name) (t *table, err error) {
	// The header comes first, so that DDL during the other queries leaves the description stale.
	header, err := s.header(ctx, name, sessionIsolation)
	if err != nil {
		return nil, err
	}
	cached, found := s.tables.Take(name.String())
	switch {
	case header == nil:
		t, err = s.describeUnlisted(ctx, name)
		if err == nil && found && cached.header == nil && slices.Equal(t.shape.Names(), cached.shape.Names()) {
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
	t.diagnoser = s
	s.tables.Put(name.String(), t)
	return t, nil
}

// hold fails with ErrStale unless the scope's name still means its table, and keeps it so.
func (s *session) hold(ctx context.Context, scope backend.Scope, u *unit) error {
	t := s.tables.Get(scope.Name.String())
	if t == nil || t.Shape() != scope.Table.Shape() {
		return fault.ErrStale
	}
	// In the user's transaction the lock would outlast the statement.
	if scope.Contended && u.savepoint == "" && t.shape.HiddenKeys == "" {
		if err := s.conn.run(ctx, "LOCK TABLE "+t.shape.SQL+" IN EXCLUSIVE MODE"); err != nil {
			return err
		}
	}
	header, err := s.header(ctx, scope.Name, readStability)
	if err != nil {
		return err
	}
	current := maps.Equal(header, t.header)
	if current && header == nil {
		now, err := s.describeUnlisted(ctx, scope.Name)
		if err != nil && stateOf(err) != fault.NoTable {
			return err
		}
		current = err == nil && slices.Equal(now.shape.Names(), t.shape.Names())
	}
	if !current {
		s.tables.Drop(scope.Name.String())
		return fault.ErrStale
	}
	return nil
}

// columnNames asks the server for a table's visible columns.
func (s *session) columnNames(ctx context.Context, table string) ([]string, error) {
	result, err := s.Query(ctx, backend.Command{SQL: "SELECT * FROM " + table + " WHERE 1 = 0"})
	if err != nil {
		return nil, err
	}
	return result.Columns(), result.Close()
}

// storedName returns a name's parts as the catalog holds them, and all of it quoted.
func storedName(name rewrite.Name) (parts []string, quoted string) {
	for _, part := range name {
		parts = append(parts, rewrite.Db2.Stored(part))
	}
	return parts, rewrite.Quote(parts...)
}

// describeUnlisted describes what only the server can resolve, such as a declared temporary table.
func (s *session) describeUnlisted(ctx context.Context, name rewrite.Name) (*table, error) {
	const reason = "the catalog does not describe the table"
	parts, quoted := storedName(name)
	t := &table{shape: backend.Shape{
		Name: parts[len(parts)-1], SQL: quoted, HiddenKeys: reason,
		Checked: true, ChecksFirst: true, Returning: backend.ReturnsPerRow,
	}}
	t.shape.Obstruct(backend.OnAnyEvent, reason)
	names, err := s.columnNames(ctx, quoted)
	// Db2 has one state for a missing table, and its client makes another of it.
	if inClass(stateOf(err), fault.NoObject, "42S02") {
		return nil, fault.New(fault.NoTable, "table %s does not exist: %w", name, err)
	}
	for _, name := range names {
		column, _ := declaredType{}.column()
		column.Name = name
		t.shape.Columns = append(t.shape.Columns, column)
	}
	return t, err
}

func (s *session) describeListed(ctx context.Context, header record) (*table, error) {
	schema, name := header["TABSCHEMA"], header["TABNAME"]
	columns, err := s.records(ctx, columnsSQL, schema, name)
	if err != nil {
		return nil, err
	}
	keys, err := s.records(ctx, keysSQL, schema, name)
	if err != nil {
		return nil, err
	}
	t := newTable(header, columns, keys)
	if _, err := s.columnNames(ctx, t.shape.SQL); stateOf(err) == fault.NoPrivilege {
		t.shape.HiddenKeys = "the user may not read the table"
	} else if err != nil {
		return nil, err
	}
	return t, nil
}

// newTable makes a description of the catalog's rows.
func newTable(header record, columns, keys []record) *table {
	t := &table{header: header, shape: backend.Shape{Schema: header["TABSCHEMA"], Name: header["TABNAME"], Returning: backend.ReturnsPerRow}}
	table := &t.shape
	table.SQL = rewrite.Quote(table.Schema, table.Name)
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
	for i, row := range keys {
		if i == 0 || row["INDSCHEMA"] != keys[i-1]["INDSCHEMA"] || row["INDNAME"] != keys[i-1]["INDNAME"] {
			table.Keys = append(table.Keys, newKey(row))
		}
		addKeyColumn(&table.Keys[len(table.Keys)-1], row, table.Columns)
	}
	return t
}

// addTriggers takes the header's bits. The fourth event is that of a trigger for several.
func (t *table) addTriggers(bits int) {
	events := []backend.Events{backend.OnInsert, backend.OnUpdate, backend.OnDelete, backend.OnAnyEvent}
	for i, event := range events {
		if bits>>len(events)&(1<<i) != 0 {
			t.shape.Obstruct(event, "the table has a BEFORE trigger, which in a set sees none of its rows")
		}
		if bits&(1<<i) != 0 {
			t.shape.Obstacles = append(t.shape.Obstacles, backend.AfterTrigger(event))
		}
	}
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
	c.NotNull = row["NULLS"] == "N" && t.header.isBaseTable() && t.header.number("TRIGGERS") == 0 // a trigger may fill a NULL
	c.Sequence, c.Implicit = row["IDENTITY"] == "Y", row["HIDDEN"] == "I"
	c.Generates = c.Sequence || analyse.Generates(rewrite.Db2, c.Default)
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

func newKey(row record) backend.Key {
	key := backend.Key{Name: row["INDNAME"], Primary: row["UNIQUERULE"] == "P", Nulls: backend.NullsEqual}
	if row["NULLKEYS"] == "N" {
		key.Nulls = backend.AllNullDistinct
	}
	return key
}

// addKeyColumn adds a row of keysSQL to its key.
func addKeyColumn(key *backend.Key, row record, columns []backend.Column) {
	i := slices.IndexFunc(columns, func(c backend.Column) bool { return c.Name == row["COLNAME"] })
	switch {
	case key.Opaque != "":
		return
	case i < 0 || row["VIRTUAL"] != "N":
		key.Opaque = "it is on an expression"
	case columns[i].Generated:
		key.Opaque = "it is on a generated column"
	default:
		key.Columns = append(key.Columns, i)
		return
	}
	key.Columns = make([]int, len(columns)) // the catalog does not say which of them it depends on
	for i := range key.Columns {
		key.Columns[i] = i
	}
}

// isBaseTable includes a created temporary table (G), which has its indexes in the catalog like a base table (T).
func (r record) isBaseTable() bool { return r["TYPE"] == "T" || r["TYPE"] == "G" }
