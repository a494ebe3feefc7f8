package tablearg

import (
	"errors"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/internal/sqltype"
	"github.com/go-dbsl/go-dbsl/internal/tablearg/fielduse"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// Catalog returns the columns of a table or view as the server has them now.
// Its errors are *fault.Error with a State.
type Catalog func(sqltext.Name) ([]backend.Column, error)

// catalog describes the tables that one statement reads, each once.
type catalog struct {
	describe Catalog
	traits   *backend.Traits
	tables   map[string][]backend.Column
	// read holds the tables that the tracer has asked about; LIKE alone names the others.
	read map[string]bool
	// err is the first failure that says more than that a name is not known.
	err error
}

func (c *catalog) columns(name sqltext.Name) ([]backend.Column, error) {
	columns, known := c.tables[name.String()]
	if known {
		return columns, nil
	}
	columns, err := c.describe(name)
	if err != nil {
		return nil, err
	}
	c.tables[name.String()] = columns
	return columns, nil
}

// forTrace answers the tracer's questions. A name that cannot be described is left to the server.
func (c *catalog) forTrace(name sqltext.Name) (names []fielduse.CatalogColumn) {
	if c.err != nil {
		return nil
	}
	c.read[name.String()] = true
	columns, err := c.columns(name)
	if err != nil && (!fault.BlamesStatement(fault.StateOf(err)) || errors.Is(err, fault.ErrTransactionLost)) {
		c.err = err
	}
	for i := range columns {
		names = append(names, fielduse.CatalogColumn{Name: columns[i].Name, Implicit: columns[i].Implicit})
	}
	return names
}

// castKinds holds the types that tell a field how to travel where a statement names them.
var castKinds = map[string]vector.Kind{
	"DATE": vector.Date, "TIME": vector.Time, "TIME WITHOUT TIME ZONE": vector.Time,
	"TIMESTAMP": vector.Timestamp, "TIMESTAMP WITHOUT TIME ZONE": vector.Timestamp, "DATETIME": vector.Timestamp,
	fielduse.Instant: vector.TimestampTZ, "TIMESTAMP WITH TIME ZONE": vector.TimestampTZ,
	"DECIMAL": vector.Decimal, "NUMERIC": vector.Decimal,
}

// columnOf returns the column that a meeting is with. It is nil if that is not
// known, and has no kind for a named type that is none of castKinds.
func (c *catalog) columnOf(m fielduse.Meeting) *backend.Column {
	typing := c.traits.Typing
	if m.Type != "" {
		return namedType(m.Type, typing)
	}
	if m.Table == "" {
		return nil
	}
	column := &c.tables[m.Table][m.Column]
	isTimeDomain := column.Cast && column.Depth == 0 && isTime(castKinds[strings.ToUpper(column.SQLType)])
	switch {
	case typing.Opaque != nil && typing.Opaque(column):
		return nil
	case isTimeDomain && m.Manner != fielduse.Stored:
		return namedType(strings.ToUpper(column.SQLType), typing) // an operator takes a domain's base type
	case typing.ComparesAsText != nil && m.Manner == fielduse.Compared && typing.ComparesAsText(column):
		return &backend.Column{SQLType: "VARCHAR", Declared: *sqltype.Parse("VARCHAR"), Column: vector.Column{Type: vector.Type{Kind: vector.Varchar}}}
	}
	return column
}

func namedType(sqlType string, typing backend.Typing) *backend.Column {
	column := &backend.Column{SQLType: sqlType, Declared: *sqltype.Parse(sqlType)}
	column.Type.Kind, column.WallClock, column.InUTC = castKinds[sqlType], typing.WallClock, typing.InUTC
	return column
}

func isTime(k vector.Kind) bool { return k >= vector.Date && k <= vector.TimestampTZ }

// timeType returns the type of a column that holds dates or times, without its
// parameters and dimensions, or "". Some such columns travel as text.
func timeType(c *backend.Column) string {
	name := strings.ToUpper(strings.TrimRight(c.SQLType, "[] "))
	switch kind := c.Type.Kind; {
	case isTime(kind):
		return kind.String()
	case castKinds[name] == vector.TimestampTZ:
		return vector.TimestampTZ.String()
	case strings.HasPrefix(name, "TIME") || name == "DATE":
		return name
	}
	return ""
}
