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

// described is the Private of this back end's tables.
type described struct {
	// header is nil for a table that the catalog does not show.
	header record
	// writable holds the columns that can be given a value.
	writable []string
	// clauseKnown says that takesClause has been found out.
	clauseKnown, takesClause bool
}

func private(table *backend.Table) *described { return table.Private.(*described) }

func (s *session) Describe(ctx context.Context, name rewrite.Name, fresh bool) (*backend.Table, error) {
	cached := s.tables[name.String()]
	if cached != nil && !fresh {
		return cached, nil
	}
	// The header comes first, so that DDL during the other queries leaves the description stale.
	header, err := s.header(ctx, name, false)
	if err != nil {
		return nil, err
	}
	var table *backend.Table
	switch {
	case header == nil:
		table, err = s.describeUnlisted(ctx, name)
		if err == nil && cached != nil && private(cached).header == nil && slices.Equal(table.Names(), cached.Names()) {
			table = cached
		}
	case cached != nil && maps.Equal(header, private(cached).header):
		table = cached
	default:
		table, err = s.describeListed(ctx, header)
	}
	if delete(s.tables, name.String()); err != nil {
		return nil, err
	}
	if len(s.tables) >= maxCachedTables {
		clear(s.tables)
	}
	s.tables[name.String()] = table
	return table, nil
}

// hold fails with ErrStale unless the name still means the table, and keeps it so.
func (s *session) hold(ctx context.Context, name rewrite.Name, table *backend.Table) error {
	header, err := s.header(ctx, name, true)
	if err != nil {
		return err
	}
	current := maps.Equal(header, private(table).header)
	if current && header == nil {
		now, err := s.describeUnlisted(ctx, name)
		if err != nil && stateOf(err) != fault.NoTable {
			return err
		}
		current = err == nil && slices.Equal(now.Names(), table.Names())
	}
	if !current {
		delete(s.tables, name.String())
		return fault.ErrStale
	}
	return nil
}

// columnNames asks the server for a table's visible columns.
func (s *session) columnNames(ctx context.Context, table string) ([]string, error) {
	result, err := s.Query(ctx, "SELECT * FROM "+table+" WHERE 1 = 0")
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
func (s *session) describeUnlisted(ctx context.Context, name rewrite.Name) (*backend.Table, error) {
	const reason = "the catalog does not describe the table"
	parts, quoted := storedName(name)
	table := &backend.Table{
		Name: parts[len(parts)-1], SQL: quoted, RowByRow: reason, Unprobed: reason,
		Checked: true, ChecksFirst: true, Returning: backend.ReturnsPerRow, Private: &described{},
	}
	names, err := s.columnNames(ctx, quoted)
	// Db2 has one state for a missing table, and its client makes another of it.
	if inClass(stateOf(err), fault.NoObject, "42S02") {
		return nil, fault.New(fault.NoTable, "table %s does not exist: %w", name, err)
	}
	for _, name := range names {
		column, _ := declaredType{}.column()
		column.Name = name
		table.Columns = append(table.Columns, column)
	}
	return table, err
}

func (s *session) describeListed(ctx context.Context, header record) (*backend.Table, error) {
	schema, name := header["TABSCHEMA"], header["TABNAME"]
	columns, err := s.records(ctx, columnsSQL, schema, name)
	if err != nil {
		return nil, err
	}
	keys, err := s.records(ctx, keysSQL, schema, name)
	if err != nil {
		return nil, err
	}
	table := newTable(header, columns, keys)
	if _, err := s.columnNames(ctx, table.SQL); stateOf(err) == fault.NoPrivilege {
		table.Unprobed = "the user may not read the table"
	} else if err != nil {
		return nil, err
	}
	return table, nil
}

// newTable makes a description of the catalog's rows.
func newTable(header record, columns, keys []record) *backend.Table {
	table := &backend.Table{Schema: header["TABSCHEMA"], Name: header["TABNAME"], Returning: backend.ReturnsPerRow, Private: &described{header: header}}
	table.SQL = rewrite.Quote(table.Schema, table.Name)
	// A created temporary table (G) has its indexes in the catalog like a base table (T).
	isTable := header["TYPE"] == "T" || header["TYPE"] == "G"
	switch {
	case !isTable:
		table.RowByRow, table.Unprobed = "it is not a base table", "it is not a base table"
	case header.number("TRIGGERS") > 0:
		table.RowByRow = "the table has a trigger"
	case header.number("SELFREFS") > 0:
		table.RowByRow = "the table has a foreign key to itself"
	case header["TEMPORALTYPE"] != "N":
		table.RowByRow = "the table is temporal"
	}
	if header["CONTROL"] != "" || header.number("SECPOLICYID") > 0 {
		table.Unprobed = "access control may hide rows of the table"
	}
	if header["TABLEORG"] == "C" {
		table.Returning = backend.ReturnsNothing
	}
	table.ChecksFirst = table.RowByRow != "" || table.Unprobed != "" || header.number("CHECKCOUNT") > 0
	table.Checked = table.ChecksFirst || header.number("PARENTS") > 0
	table.Referenced = header.number("CHILDREN") > 0
	for _, row := range columns {
		addColumn(table, row, isTable && header.number("TRIGGERS") == 0)
	}
	for i, row := range keys {
		if i == 0 || row["INDSCHEMA"] != keys[i-1]["INDSCHEMA"] || row["INDNAME"] != keys[i-1]["INDNAME"] {
			table.Keys = append(table.Keys, newKey(row))
		}
		addKeyColumn(&table.Keys[len(table.Keys)-1], row, table.Columns)
	}
	return table
}

// addColumn appends a row of columnsSQL. Stored says that nothing changes a value on its way to the table.
func addColumn(table *backend.Table, row record, stored bool) {
	declared := declaredType{
		length: cmp.Or(row.number("STRINGUNITSLENGTH"), row.number("LENGTH")), scale: row.number("SCALE"),
		units: row["TYPESTRINGUNITS"], collation: row["COLLATIONNAME"], codePage: row.number("CODEPAGE"),
	}
	if row["TYPESCHEMA"] == "SYSIBM" {
		declared.name = row["TYPENAME"]
	}
	c, known := declared.column()
	c.Name, c.Default = row["COLNAME"], row["DEFAULT_TEXT"]
	c.NotNull = row["NULLS"] == "N" && stored
	c.Sequence, c.Implicit = row["IDENTITY"] == "Y", row["HIDDEN"] == "I"
	c.Generates = c.Sequence || analyse.Generates(rewrite.Db2, c.Default)
	c.Generated = row["GENERATED"] != "" && !c.Sequence
	if !known {
		table.RowByRow = cmp.Or(table.RowByRow, "column "+c.Name+" has the type "+row["TYPENAME"])
	}
	if c.Padded && private(table).header.number("PADS") == 0 {
		c.Padded, c.Inexact = false, true
	}
	if row["GENERATED"] != "A" {
		private(table).writable = append(private(table).writable, c.Name)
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
