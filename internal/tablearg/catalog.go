package tablearg

import (
	"errors"
	"strings"
	"time"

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

// noTables stands in for forTrace where only the statement's own text matters.
func noTables(sqltext.Name) []fielduse.CatalogColumn { return nil }

// columnOf returns the column that a meeting is with, as a marker there would see it. It is nil if that is not known.
func (c *catalog) columnOf(m fielduse.Meeting) *backend.Column {
	if m.Type != "" {
		return c.ofType(m.Type)
	}
	if m.Table == "" {
		return nil
	}
	switch column := &c.tables[m.Table][m.Column]; {
	case column.Declared.Name == "":
		return nil
	case m.Manner == fielduse.Stored:
		return column
	case column.Cast && isTime(castKind(sqltype.Parse(column.SQLType))): // an operator takes a domain's base type
		return c.ofType(strings.ToUpper(column.SQLType))
	case column.Declared.IsAmong("ENUM"): // an enum without a name of its own compares as text
		text := c.ofType("VARCHAR")
		text.Type.Kind = vector.Varchar
		return text
	default:
		return column
	}
}

// ofType returns a column of a type that the statement names.
func (c *catalog) ofType(name string) *backend.Column {
	column := &backend.Column{SQLType: name, Declared: *sqltype.Parse(name)}
	column.Type.Kind = castKind(&column.Declared)
	column.WallClock, column.InUTC = c.traits.Typing.WallClock, c.traits.Typing.InUTC
	return column
}

// castKind returns how a field travels where the statement names a type, or 0 if the type does not decide that.
func castKind(t *sqltype.Type) vector.Kind {
	switch {
	case t.IsAmong("DECIMAL", "NUMERIC"): // not DECFLOAT, which takes a float as it is
		return vector.Decimal
	case t.Kind.IsDateTime() && (t.Step == time.Microsecond || t.Step == sqltype.Day):
		return t.Wire().Kind
	}
	return 0
}

// isDecimal also holds for a UBIGINT, which travels as a decimal.
func isDecimal(c *backend.Column) bool {
	return c.Type.Kind == vector.Decimal || castKind(&c.Declared) == vector.Decimal
}

func isTime(k vector.Kind) bool { return k >= vector.Date && k <= vector.TimestampTZ }

// timeType names the dates or times that a column holds, also in a list or as text, or returns "".
func timeType(c *backend.Column) string {
	switch element := c.Declared.Element(); {
	case isTime(c.Type.Kind):
		return c.Type.Kind.String()
	case element.Kind == sqltype.TimestampTZ:
		return vector.TimestampTZ.String()
	case element.Kind.IsDateTime():
		return strings.ToUpper(element.Name)
	}
	return ""
}
