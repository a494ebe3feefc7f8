package db2

import (
	"database/sql/driver"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/sqltype"
	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/db2blob"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

const (
	maxPrecision = 31
	utf8CodePage = 1208
	// maxVargraphic counts UTF-16 units.
	maxVargraphic = 16336
	// A string's type names its unit because a database can make another the default.
	longestClob = "CLOB(2G OCTETS)"
	longestBlob = "BLOB(2G)"
)

// declaredType is a column's type as SYSCAT.COLUMNS gives it.
type declaredType struct {
	name string
	// length counts units, for a string.
	length, scale    int
	units, collation string
	// codePage is 0 for binary data.
	codePage int
}

// column returns how values reach a column of the type. If the type is not
// known, it reports false and a column that leaves every value to the driver.
func (t declaredType) column() (c backend.Column, known bool) {
	c.Rules = value.Rules{Rounding: value.Truncate, WallClock: true, BytesAreText: true, Finite: true}
	c.SQLType, c.Identical = t.name, identical
	switch t.name {
	case "SMALLINT", "INTEGER", "BIGINT", "REAL", "DOUBLE", "BOOLEAN", "DATE":
		c.Type = sqltype.Parse(t.name).Wire()
	case "TIME":
		c.Type.Kind, c.Tick = vector.Time, time.Second
	case "DECIMAL":
		c.Type = vector.Type{Kind: vector.Decimal, Precision: uint8(t.length), Scale: uint8(t.scale)}
		c.SQLType = c.Type.String()
	case "DECFLOAT":
		travelsAsText(&c, map[int]string{8: "DECFLOAT(16)", 16: "DECFLOAT(34)"}[t.length], formatInteger)
	case "TIMESTAMP":
		c.SQLType = fmt.Sprintf("TIMESTAMP(%d)", t.scale)
		if t.scale > 6 {
			travelsAsText(&c, c.SQLType, formatNanoseconds)
		} else {
			c.Type.Kind, c.Tick = vector.Timestamp, sqltype.Parse(c.SQLType).Step
		}
	case "CHARACTER", "VARCHAR", "LONG VARCHAR":
		if t.codePage == 0 {
			// Long enough that a cut value fits no column, and short enough for a temporary page.
			t.binary(&c, fmt.Sprintf("VARCHAR(%d OCTETS) FOR BIT DATA", max(t.length+1, 255)))
			c.Cast = true // so that it compares as a padded string
		} else {
			t.text(&c, fmt.Sprintf("VARCHAR(%d OCTETS)", min(t.mostBytes()+1, db2blob.MaxVarchar)))
			c.TypesOnlyMarkers = true // each cast of a long text would widen the row
		}
		c.Padded = true
	case "GRAPHIC", "VARGRAPHIC", "LONG VARGRAPHIC":
		t.text(&c, fmt.Sprintf("VARGRAPHIC(%d CODEUNITS16)", min(2*t.length+1, maxVargraphic)))
		c.Padded = true
	case "CLOB", "DBCLOB":
		// The server judges the length: unlike other strings, a LOB does not shed blanks to fit.
		c.Type.Kind, c.SQLType = vector.Varchar, longestClob
	case "BINARY", "VARBINARY":
		t.binary(&c, fmt.Sprintf("VARBINARY(%d)", t.length+1))
		c.Inexact = t.name == "BINARY" // padded with zeros
	case "BLOB":
		t.binary(&c, longestBlob)
	}
	c.Inexact = c.Inexact || strings.HasPrefix(t.name, "LONG ") // = does not take them
	if c.Type.Kind != 0 {
		c.Declared = *sqltype.Parse(c.SQLType)
		c.Declared.Step = max(c.Declared.Step, c.Tick)
		return c, true
	}
	// Without the type, no expression can choose between a value and the default.
	c = backend.Column{SQLType: longestClob, Inexact: true, HiddenDefault: true, Identical: identical}
	c.Type.Kind, c.Format = vector.Varchar, func(any) (string, bool) { return "", false }
	return c, false
}

// mostBytes returns the length of the longest text that the client lets through to a column.
func (t declaredType) mostBytes() int {
	if t.codePage == utf8CodePage && !strings.HasPrefix(t.units, "CODEUNITS") {
		return t.length
	}
	return t.length * utf8.UTFMax
}

// text sets up a string column. Its SQLType is longer than any value, because a cast
// cuts with only a warning, but not by much, so that a row still fits a temporary page.
func (t declaredType) text(c *backend.Column, sqlType string) {
	c.Type.Kind, c.SQLType, c.MaxLength = vector.Varchar, sqlType, t.length
	switch {
	case t.units == "CODEUNITS16":
		c.LengthUnit = value.UTF16Units
	case t.units == "CODEUNITS32":
	case t.codePage == utf8CodePage:
		c.LengthUnit = value.Octets
	default:
		c.Inexact = true // characters outside the code page all become one substitute
	}
	if t.collation != "" && !strings.HasPrefix(t.collation, "IDENTITY") && !strings.HasPrefix(t.collation, "SYSTEM") && t.collation != "BINARY" {
		c.Inexact = true
	}
}

func (t declaredType) binary(c *backend.Column, sqlType string) {
	c.Type.Kind, c.SQLType, c.MaxLength = vector.Blob, sqlType, t.length
	if t.length >= db2blob.MaxVarchar {
		c.SQLType = longestBlob // a value cut to the longest string would fit the column
	}
}

// travelsAsText sets up a column of a type that memtable lacks, whose values travel as text.
func travelsAsText(c *backend.Column, sqlType string, format func(driver.Value) (string, bool)) {
	c.Type.Kind, c.SQLType, c.Cast, c.Inexact = vector.Varchar, sqlType, true, true
	c.Format = func(value any) (string, bool) {
		converted, err := scalar(value)
		if err != nil {
			return "", false
		}
		return format(converted)
	}
}

// formatInteger leaves floats to the server, which has its own way to make decimals of them.
func formatInteger(value driver.Value) (string, bool) {
	n, ok := value.(int64)
	return strconv.FormatInt(n, 10), ok
}

func formatNanoseconds(value driver.Value) (string, bool) {
	at, ok := value.(time.Time)
	return at.Format(time.DateTime + ".999999999"), ok
}

// adaptNatural gives a value without a column a type that Db2 has.
func adaptNatural(t *value.Target) {
	t.WallClock = true
	switch {
	case t.Type.Kind == vector.TimestampTZ:
		t.Type.Kind = vector.Timestamp
	case t.Type.Kind == vector.Time:
		t.Tick = time.Second
	case t.Type.Precision > maxPrecision:
		t.Type.Precision, t.Type.Scale, t.Policy = maxPrecision, min(t.Type.Scale, maxPrecision), value.Exact
	}
}

// identical is each Column's Identical.
func identical(c *backend.Column, stored, value string) string {
	same := func(a, b string) string { return "(" + a + " = " + b + " OR " + a + " IS NULL AND " + b + " IS NULL)" }
	isString := c.Type.Width() == 0 && c.Format == nil
	switch {
	case c.Declared.Name == "": // the type is not known, and so neither is a cast that its values take
		return "1 = 0"
	case !isString:
		return same(stored, value)
	case c.Inexact && c.Type.Kind == vector.Varchar, strings.Contains(c.SQLType, "LOB"):
		return "(" + stored + " IS NULL AND " + value + " IS NULL)" // the server cannot compare them byte for byte
	case c.KeepsBlanks: // = overlooks them, and so may LENGTH
		return same(stored, value) + " AND " + same("OCTET_LENGTH("+stored+")", "OCTET_LENGTH("+value+")")
	}
	return same(stored, value)
}
