package sqltype

import (
	"cmp"
	"strings"
	"time"
)

// scalars holds every name that a catalog or a driver gives to a type without members.
var scalars = byName(map[string]Type{
	"VARCHAR,TEXT,CHAR,BPCHAR,CHARACTER,CHARACTER VARYING,NAME,ENUM":                                  {Kind: Text},
	"NCHAR,NVARCHAR,VARCHAR2,CLOB,DBCLOB,GRAPHIC,VARGRAPHIC,LONGVARCHAR,TINYTEXT,MEDIUMTEXT,LONGTEXT": {Kind: Text},

	"BLOB,BYTEA,BINARY,VARBINARY,TINYBLOB,MEDIUMBLOB,LONGBLOB": {Kind: Blob},

	"TINYINT":                    {Kind: Integer, Bits: 8},
	"SMALLINT,INT2":              {Kind: Integer, Bits: 16},
	"INTEGER,INT,INT4,MEDIUMINT": {Kind: Integer, Bits: 32},
	"BIGINT,INT8":                {Kind: Integer, Bits: 64},
	"HUGEINT":                    {Kind: Integer, Bits: 128},
	"UTINYINT":                   {Kind: Integer, Bits: 8, Unsigned: true},
	"USMALLINT":                  {Kind: Integer, Bits: 16, Unsigned: true},
	"UINTEGER":                   {Kind: Integer, Bits: 32, Unsigned: true},
	"UBIGINT":                    {Kind: Integer, Bits: 64, Unsigned: true},
	"UHUGEINT":                   {Kind: Integer, Bits: 128, Unsigned: true},
	"BIGNUM":                     {Kind: Integer},

	"DECIMAL,NUMERIC,NUMBER,DECFLOAT": {Kind: Decimal},
	"FLOAT,FLOAT4,REAL":               {Kind: Real},
	"DOUBLE,FLOAT8,DOUBLE PRECISION":  {Kind: Double},
	"MONEY":                           {Kind: Money},
	"BOOLEAN,BOOL":                    {Kind: Boolean},
	"UUID":                            {Kind: UUID},
	"JSON,JSONB":                      {Kind: JSON},
	"UNION,VARIANT":                   {Kind: Union},

	"DATE":                        {Kind: Date, Step: Day},
	"TIME,TIME WITHOUT TIME ZONE": {Kind: Time, Step: time.Microsecond},
	"TIME_NS":                     {Kind: Time, Step: time.Nanosecond},
	"TIME WITH TIME ZONE,TIMETZ":  {Kind: TimeTZ, Step: time.Microsecond},
	"TIMESTAMP_S":                 {Kind: Timestamp, Step: time.Second},
	"TIMESTAMP_MS":                {Kind: Timestamp, Step: time.Millisecond},
	"TIMESTAMP_NS":                {Kind: Timestamp, Step: time.Nanosecond},

	"TIMESTAMP,TIMESTAMP WITHOUT TIME ZONE,DATETIME,DATETIME2": {Kind: Timestamp, Step: time.Microsecond},
	"TIMESTAMP WITH TIME ZONE,TIMESTAMPTZ,DATETIMEOFFSET":      {Kind: TimestampTZ, Step: time.Microsecond},

	// An interval with fields, such as INTERVAL DAY TO HOUR, goes by the last of them.
	"INTERVAL,INTERVAL SECOND": {Kind: Interval, Step: time.Microsecond},
	"INTERVAL MINUTE":          {Kind: Interval, Step: time.Minute},
	"INTERVAL HOUR":            {Kind: Interval, Step: time.Hour},
	"INTERVAL DAY":             {Kind: Interval, Step: Day},
	"INTERVAL MONTH":           {Kind: Interval, Step: Day, Months: 1},
	"INTERVAL YEAR":            {Kind: Interval, Step: Day, Months: 12},
})

func byName(lists map[string]Type) map[string]Type {
	types := map[string]Type{}
	for list, t := range lists {
		for name := range strings.SplitSeq(list, ",") {
			types[name] = t
		}
	}
	return types
}

// duckDBNames holds DuckDB's names for the types that drivers name otherwise.
var duckDBNames = map[string]string{
	"INT2": "SMALLINT", "INT4": "INTEGER", "INT8": "BIGINT", "FLOAT4": "FLOAT", "REAL": "FLOAT", "FLOAT8": "DOUBLE", "BOOL": "BOOLEAN",
	"BYTEA": "BLOB", "BINARY": "BLOB", "VARBINARY": "BLOB", "JSONB": "JSON",
	"TIMESTAMPTZ": "TIMESTAMP WITH TIME ZONE", "TIMETZ": "TIME WITH TIME ZONE",
}

// InDuckDB returns a driver's name of a type as DuckDB's catalog writes it.
func InDuckDB(name string) string { return cmp.Or(duckDBNames[name], name) }

// unnamedByPgx holds the built-in types for which PostgreSQL's driver gives only a number.
var unnamedByPgx = map[string]string{"790": "MONEY", "791": "_MONEY", "1266": "TIMETZ", "1270": "_TIMETZ"}

// OfResult is Parse for the name that a driver gives a result's column, where _INT4 is PostgreSQL's INT4[].
func OfResult(name string) *Type {
	name = cmp.Or(unnamedByPgx[name], name)
	if element, isArray := strings.CutPrefix(name, "_"); isArray {
		name = element + "[]"
	}
	return Parse(name)
}
