package transfer

import (
	"cmp"
	"context"
	"database/sql"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/sqltype"
	"github.com/go-dbsl/go-dbsl/internal/typename"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// kind is what a type's values mean, on any database.
type kind uint8

const (
	unknownKind kind = iota
	openKind         // stands for a column where there is none, and takes any Go value
	textKind
	blobKind
	booleanKind
	integerKind
	decimalKind
	realKind
	doubleKind
	uuidKind
	dateKind
	clockKind
	zonedClockKind
	timestampKind
	instantKind
	intervalKind
	jsonKind
	moneyKind
	listKind
	structKind
	mapKind
	unionKind
	compositeKind
	rangeKind
	multirangeKind
)

// kindNames holds the names that drivers give their results' types, and catalogs their columns'.
var kindNames = [...]string{
	textKind: "VARCHAR,TEXT,CHAR,BPCHAR,CHARACTER,CHARACTER VARYING,NAME,NCHAR,NVARCHAR,VARCHAR2,CLOB,DBCLOB," +
		"GRAPHIC,VARGRAPHIC,LONGVARCHAR,TINYTEXT,MEDIUMTEXT,LONGTEXT,ENUM",
	blobKind:    "BLOB,BYTEA,BINARY,VARBINARY,TINYBLOB,MEDIUMBLOB,LONGBLOB",
	booleanKind: "BOOL,BOOLEAN",
	integerKind: "INT2,INT4,INT8,INT,TINYINT,SMALLINT,MEDIUMINT,INTEGER,BIGINT,UTINYINT,USMALLINT,UINTEGER," + longIntegers,
	decimalKind: "DECIMAL,NUMERIC,NUMBER,DECFLOAT",
	realKind:    "FLOAT4,FLOAT,REAL", doubleKind: "FLOAT8,DOUBLE,DOUBLE PRECISION",
	uuidKind: "UUID", dateKind: "DATE", clockKind: "TIME,TIME_NS,TIME WITHOUT TIME ZONE", zonedClockKind: "TIMETZ,TIME WITH TIME ZONE",
	timestampKind: "TIMESTAMP,TIMESTAMP_S,TIMESTAMP_MS,TIMESTAMP_NS,TIMESTAMP WITHOUT TIME ZONE,DATETIME,DATETIME2",
	instantKind:   "TIMESTAMPTZ,TIMESTAMP WITH TIME ZONE,DATETIMEOFFSET",
	intervalKind:  "INTERVAL", jsonKind: "JSON,JSONB", moneyKind: "MONEY",
}

const longIntegers = "UBIGINT,HUGEINT,UHUGEINT,BIGNUM"

func isAmong(name, list string) bool {
	return name != "" && slices.Contains(strings.Split(list, ","), name)
}

// steps holds those of the types whose name says it, as its last word.
var steps = map[string]time.Duration{
	"TIMESTAMP_S": time.Second, "TIMESTAMP_MS": time.Millisecond, "TIMESTAMP_NS": time.Nanosecond, "TIME_NS": time.Nanosecond,
	"MINUTE": time.Minute, "HOUR": time.Hour,
}

const anyScale = math.MaxInt

// sqlType is the type of a result's column or of a table's, or one inside such a type.
type sqlType struct {
	// sql is its whole name, and base that in upper case without parameters.
	sql, base string
	kind      kind
	// members and names are as in typename.Parts.
	members []*sqlType
	names   []string
	// A number keeps scale decimals and, unless that is 0, so many digits. A time is kept in steps.
	scale, digits int
	step          time.Duration
	// spelled says that a column's values travel as text.
	spelled bool
	// padded says that it is PostgreSQL's char(n), whose blanks at the end are no part of the value.
	padded bool
	// zoned says that PostgreSQL writes instants inside it, in the session's zone.
	zoned bool
	// money is how the session of a money column reads an amount.
	money *backend.Money
}

var (
	parameters  = regexp.MustCompile(`\((\d+)(?:, ?(-?\d+))?\)`)
	nestedKinds = map[typename.Form]kind{
		typename.List: listKind, typename.Struct: structKind, typename.Map: mapKind, typename.Union: unionKind,
		typename.Composite: compositeKind, typename.Range: rangeKind, typename.Multirange: multirangeKind,
	}

	unknownType = parseType("")
	openType    = &sqlType{kind: openKind, scale: anyScale, step: time.Microsecond}
	textType    = parseType("TEXT")
	doubleType  = parseType("DOUBLE")
	decimalType = parseType("DECIMAL")
)

func parseType(name string) *sqlType { return typeOf(typename.Parse(name), nil) }

// resultType takes the name that a driver gives.
func resultType(name string) *sqlType {
	t := parseType(typename.OfResult(name))
	element := t.innermost()
	element.padded = element.base == "BPCHAR" // other servers' casts keep the blanks
	t.zoned = isAmong(element.base, instantRanges) || strings.HasPrefix(name, "_") && element.kind == instantKind
	return t
}

// typeOf takes the money of a column's session, or nil for a result's type.
func typeOf(tree typename.Tree, money *backend.Money) *sqlType {
	t := &sqlType{sql: tree.Name, kind: nestedKinds[tree.Form], names: tree.Names, scale: anyScale, step: time.Microsecond, spelled: true}
	for _, member := range tree.Members {
		t.members = append(t.members, typeOf(member, money))
	}
	if tree.Form == typename.Scalar {
		t.parseScalar()
	}
	switch {
	case t.kind != moneyKind || money == nil:
	case *money == backend.Money{}: // a user's type of that name
		t.kind = unknownKind
	default:
		t.money, t.scale = money, money.Scale
	}
	return t
}

func (t *sqlType) parseScalar() {
	t.base = typename.Base(parameters.ReplaceAllString(t.sql, ""))
	t.kind = kind(max(0, slices.IndexFunc(kindNames[:], func(list string) bool { return isAmong(t.base, list) })))
	if strings.HasPrefix(t.base, "INTERVAL ") {
		t.kind = intervalKind
	}
	t.step = cmp.Or(steps[t.lastWord()], t.step)
	switch t.kind {
	case integerKind:
		t.scale = 0
	case textKind, jsonKind, unknownKind:
		t.step = time.Nanosecond
	}
	t.padded = t.base == "BPCHAR" || t.base == "CHARACTER"
	given := parameters.FindStringSubmatch(t.sql)
	if given == nil {
		return
	}
	precision, _ := strconv.Atoi(given[1]) // the pattern has matched digits
	switch {
	case t.base == "DECFLOAT":
		t.digits = precision
	case t.kind == decimalKind:
		t.scale, _ = strconv.Atoi(given[2]) // without one it is 0
	case t.kind >= clockKind && t.kind <= intervalKind:
		t.step = time.Second / time.Duration(math.Pow10(min(precision, 9)))
	}
}

func (t *sqlType) lastWord() string { return t.base[strings.LastIndexByte(t.base, ' ')+1:] }

// member returns the type of a list's elements, or another member.
func (t *sqlType) member(i int) *sqlType {
	if i < len(t.members) {
		return t.members[i]
	}
	return unknownType
}

func (t *sqlType) isNested() bool { return t.kind >= listKind }

// holds reports whether the type, or one inside it, is of a kind.
func (t *sqlType) holds(k kind) bool {
	return t.kind == k || slices.ContainsFunc(t.members, func(member *sqlType) bool { return member.holds(k) })
}

// each visits the type and all those inside it.
func (t *sqlType) each(visit func(*sqlType)) {
	visit(t)
	for _, member := range t.members {
		member.each(visit)
	}
}

// innermost returns the type of a list's elements at any depth, or else the type itself.
func (t *sqlType) innermost() *sqlType {
	for t.kind == listKind {
		t = t.member(0)
	}
	return t
}

// takesAnyText reports whether nothing is known that a text would have to be checked for.
func (t *sqlType) takesAnyText() bool {
	return t.kind == textKind || t.kind == unknownKind || t.kind == openKind || t.kind == jsonKind
}

var vectorKinds = map[vector.Kind]kind{
	vector.SmallInt: integerKind, vector.Integer: integerKind, vector.BigInt: integerKind, vector.Decimal: decimalKind,
	vector.Real: realKind, vector.Double: doubleKind, vector.Boolean: booleanKind, vector.Varchar: textKind, vector.Blob: blobKind,
	vector.Date: dateKind, vector.Time: clockKind, vector.Timestamp: timestampKind, vector.TimestampTZ: instantKind, vector.UUID: uuidKind,
}

// Inspect returns what a column's text is checked against. It asks the server only where the type's name does not tell.
func Inspect(ctx context.Context, c *backend.Column) (backend.Inspection, error) {
	if c.Inspect != nil {
		return c.Inspect(ctx)
	}
	return backend.Inspection{Type: typename.Parse(cmp.Or(c.StoredType, c.SQLType))}, nil
}

// columnType returns the type of a table's column.
func columnType(c *backend.Column, inspected backend.Inspection) *sqlType {
	t := typeOf(inspected.Type, &inspected.Money)
	if c.Type.Kind == vector.Varchar {
		return t
	}
	t.kind, t.spelled, t.step = vectorKinds[c.Type.Kind], false, max(time.Microsecond, c.Tick, c.RoundsTo)
	if t.kind == integerKind || t.kind == decimalKind {
		t.scale = int(c.Type.Scale)
	}
	return t
}

// allowRounding lifts the type's own limits.
func (t *sqlType) allowRounding() {
	t.each(func(t *sqlType) { t.scale, t.digits, t.step = anyScale, 0, 0 })
}

var declaredKinds = map[kind]vector.Kind{
	textKind: vector.Varchar, blobKind: vector.Blob, booleanKind: vector.Boolean, integerKind: vector.BigInt,
	realKind: vector.Double, doubleKind: vector.Double, uuidKind: vector.UUID,
	dateKind: vector.Date, clockKind: vector.Time, timestampKind: vector.Timestamp, instantKind: vector.TimestampTZ,
}

// declare returns the type of a result's column in a TABLE(?).
func declare(t *sqlType, column *sql.ColumnType) *sqltype.Type {
	declared := declaredKinds[t.kind]
	switch {
	case t.kind == decimalKind || isAmong(t.base, longIntegers):
		return &sqltype.Type{Kind: sqltype.Decimal}
	case t.kind == jsonKind:
		return &sqltype.Type{Kind: sqltype.JSON}
	case declared == 0:
		return &sqltype.Type{Kind: sqltype.Untyped}
	case column.ScanType() == reflect.TypeFor[float32](): // elsewhere a FLOAT or a REAL has eight bytes
		declared = vector.Real
	}
	return sqltype.Parse(declared.String())
}

// OwnColumn returns a column of a field's type if a TABLE(?) cannot tell that from its values, or else nil.
func (r *Result) OwnColumn(field int, traits *backend.Traits) *backend.Column {
	hasIntervals := traits.Typing.Brackets != "" // Db2 has neither lists nor intervals
	if r.types[field].kind != intervalKind || !hasIntervals {
		return nil
	}
	return &backend.Column{Column: vector.Column{Type: vector.Type{Kind: vector.Varchar}}, SQLType: "INTERVAL", Cast: true}
}
