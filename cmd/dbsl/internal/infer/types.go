package infer

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/spelling"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/internal/sqltype"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// What Db2 allows.
const (
	db2Precision = 31
	db2Varchar   = 32672
)

// column returns the column for the profile, with the given type if there is one.
func (p *profile) column(d sqltext.Dialect, name, given string) Column {
	if strings.EqualFold(given, "text") {
		given = p.textType(d)
	}
	column := Column{Name: name, Type: cmp.Or(given, p.sqlType(d))}
	if isText := column.Type == p.textType(d); !isText && p.undeclared {
		column.Reading = p.reading
	} else if isText && p.misfit != "" {
		column.Reading = fmt.Sprintf("text because of %.50q%s", p.misfit, spelling.NullAdvice(p.misfit))
	}
	return column
}

func (p *profile) sqlType(d sqltext.Dialect) string {
	return cmp.Or(p.kept, p.declaredType(d), p.inferredType(d), p.textType(d))
}

func (p *profile) isBinary() bool { return p.declared == "BLOB" && !p.undeclared }

func maxPrecision(d sqltext.Dialect) int {
	if d == sqltext.Db2 {
		return db2Precision
	}
	return vector.MaxPrecision
}

// inferredType returns the narrowest kind of type that keeps every value, or "" for text.
func (p *profile) inferredType(d sqltext.Dialect) string {
	isDb2, digits, mostDigits := d == sqltext.Db2, p.whole+p.scale, maxPrecision(d)
	switch isNumber := p.family == familyNumber; {
	case isDb2 && p.isBinary() && p.room > 0:
		return fmt.Sprintf("VARBINARY(%d)", p.room)
	case isDb2 && p.isBinary():
		return fmt.Sprintf("BLOB(%dM)", db2Megabytes(p.longest))
	case p.family == familyBoolean:
		return "BOOLEAN"
	case isNumber && p.notFinite == "" && p.scale == 0 && !p.pastBigInt:
		return "BIGINT"
	case isNumber && !p.pastFloat && (p.exponent || p.notFinite != "" || digits > mostDigits):
		return "DOUBLE PRECISION"
	case isNumber && digits <= int64Digits:
		return fmt.Sprintf("DECIMAL(%d,%d)", int64Digits, p.scale)
	case isNumber && digits <= mostDigits:
		return fmt.Sprintf("DECIMAL(%d,%d)", mostDigits, p.scale)
	case p.family == familyDate && p.hasClock:
		return "TIMESTAMP"
	case p.family == familyDate:
		return "DATE"
	case isDb2: // which has no JSON type, no zones and no fractions in a TIME
		return ""
	}
	return map[family]string{familyTime: "TIME", familyInstant: "TIMESTAMP WITH TIME ZONE", familyJSON: "JSON"}[p.family]
}

func (p *profile) textType(d sqltext.Dialect) string {
	switch {
	case d == sqltext.DuckDB:
		return "VARCHAR"
	case d == sqltext.Postgres:
		return "TEXT"
	case p.longest > db2Varchar && p.room == 0:
		return fmt.Sprintf("CLOB(%dM OCTETS)", db2Megabytes(p.longest))
	}
	return fmt.Sprintf("VARCHAR(%d OCTETS)", p.db2Length())
}

func (p *profile) db2Length() int {
	const leastLength = 64 // with twice the longest value, this leaves room for later loads
	return cmp.Or(p.room, min(max(2*p.longest, leastLength), db2Varchar))
}

// db2Megabytes sizes a LOB column for twice its longest value. go_ibm_db allocates a
// column's declared length for each query, and cannot read a CLOB of 1 GB at all.
func db2Megabytes(longest int) int {
	const megabyte, most = 1 << 20, 1023
	return min(2*longest/megabyte+1, most)
}

// portableTypes gives a declared type on PostgreSQL and on Db2. Where there is none, the values decide.
var portableTypes = map[string]struct{ postgres, db2 string }{
	"BOOLEAN": {"BOOLEAN", "BOOLEAN"}, "TINYINT": {"SMALLINT", "SMALLINT"}, "UTINYINT": {"SMALLINT", "SMALLINT"},
	"SMALLINT": {"SMALLINT", "SMALLINT"}, "USMALLINT": {"INTEGER", "INTEGER"}, "INTEGER": {"INTEGER", "INTEGER"},
	"UINTEGER": {"BIGINT", "BIGINT"}, "BIGINT": {"BIGINT", "BIGINT"}, "UBIGINT": {"DECIMAL(20,0)", "DECIMAL(20,0)"},
	"FLOAT": {"REAL", "REAL"}, "DOUBLE": {"DOUBLE PRECISION", "DOUBLE"}, "BLOB": {"BYTEA", ""}, "VARCHAR": {"TEXT", ""},
	"DATE": {"DATE", "DATE"}, "TIMESTAMP": {"TIMESTAMP", "TIMESTAMP"}, "TIME": {"TIME", ""}, "INTERVAL": {"INTERVAL", ""},
	"TIMESTAMP WITH TIME ZONE": {"TIMESTAMP WITH TIME ZONE", ""}, "UUID": {"UUID", ""}, "JSON": {"JSON", ""},
	"TIMESTAMP_S": {"TIMESTAMP(0)", "TIMESTAMP(0)"}, "TIMESTAMP_MS": {"TIMESTAMP(3)", "TIMESTAMP(3)"}, "TIME WITH TIME ZONE": {"TIME WITH TIME ZONE", ""},
}

func (p *profile) declaredType(d sqltext.Dialect) string {
	t := sqltype.Parse(p.declared)
	switch {
	case p.undeclared || p.declared == `"NULL"`:
		return ""
	case d == sqltext.Postgres && t.Kind.IsNested():
		return "JSON"
	case d == sqltext.DuckDB, t.Precision > 0 && (d == sqltext.Postgres || t.Precision <= db2Precision):
		return p.declared
	case d == sqltext.Db2:
		return portableTypes[p.declared].db2
	}
	return portableTypes[p.declared].postgres
}
