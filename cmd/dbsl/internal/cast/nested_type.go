package cast

import (
	"context"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/typename"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// valueType is as much of a type as tells what a cast from text could change.
// It is nil where the cast changes nothing.
type valueType struct {
	// form is Struct also for a range, with its two bounds.
	form    typename.Form
	members []*valueType
	names   []string

	// A scalar has a kind, with BigInt for every integer, and a scale or a tick.
	kind  vector.Kind
	scale int
	tick  time.Duration
}

func holding(f typename.Form, names []string, members ...*valueType) *valueType {
	if !slices.ContainsFunc(members, func(t *valueType) bool { return t != nil }) {
		return nil
	}
	return &valueType{form: f, members: members, names: names}
}

var (
	integerName = regexp.MustCompile(`^(U?(TINYINT|SMALLINT|INTEGER|BIGINT|HUGEINT)|BIGNUM)$`) // PostgreSQL rounds none
	decimalName = regexp.MustCompile(`^(?:DECIMAL|numeric)\(\d+, ?(-?\d+)\)$`)
	timeName    = regexp.MustCompile(`(?i)^(date|time|timestamp)(?:\((\d)\)|_(s|ms|ns))?( with time zone| without time zone)?$`)

	timeKinds = map[string]vector.Kind{
		"date": vector.Date, "time": vector.Time, "timestamp": vector.Timestamp, "timestamp with time zone": vector.TimestampTZ,
	}
	suffixDigits = map[string]int{"": 6, "s": 0, "ms": 3, "ns": 9}
)

// scalarType takes a name as either server spells it.
func scalarType(name string) *valueType {
	decimal, dateTime := decimalName.FindStringSubmatch(name), timeName.FindStringSubmatch(strings.ToLower(name))
	switch {
	case integerName.MatchString(name):
		return &valueType{kind: vector.BigInt}
	case decimal != nil:
		scale, _ := strconv.Atoi(decimal[1]) // the pattern allows only a number
		return &valueType{kind: vector.Decimal, scale: scale}
	case dateTime == nil:
		return nil
	}
	kind, known := timeKinds[dateTime[1]+strings.TrimSuffix(dateTime[4], " without time zone")]
	if !known {
		return nil
	}
	digits := suffixDigits[dateTime[3]]
	if dateTime[2] != "" {
		digits = int(dateTime[2][0] - '0')
	}
	return &valueType{kind: kind, tick: time.Second / time.Duration(math.Pow10(digits))}
}

// duckDBType reads a type's name, which spells out all its members.
func duckDBType(name string) *valueType {
	parts := typename.Split(name)
	if parts.Form == typename.Scalar {
		return scalarType(name)
	}
	var members []*valueType
	for _, member := range parts.Members {
		members = append(members, duckDBType(member))
	}
	return holding(parts.Form, parts.Names, members...)
}

const (
	postgresColumnType = `SELECT atttypid, atttypmod FROM pg_catalog.pg_attribute WHERE attrelid = $1::text::regclass AND attname = $2`
	// postgresMembers gives a type's name and kind with the oid and the modifier of each type that it is made of.
	postgresMembers = `SELECT pg_catalog.format_type(t.oid, $2::text::int), coalesce(m.kind, ''), coalesce(m.oid, 0), coalesce(m.modifier, 0)
	FROM pg_catalog.pg_type t LEFT JOIN LATERAL (
		SELECT 'domain', t.typbasetype, t.typtypmod, 0 WHERE t.typtype = 'd'
		UNION ALL SELECT 'array', t.typelem, $2::text::int, 0 WHERE t.typtype = 'b' AND t.typcategory = 'A'
		UNION ALL SELECT 'record', atttypid, atttypmod, attnum FROM pg_catalog.pg_attribute
			WHERE attrelid = t.typrelid AND attnum > 0 AND NOT attisdropped
		UNION ALL SELECT 'record', rngsubtype, -1, bound FROM pg_catalog.pg_range, (VALUES (1), (2)) b(bound) WHERE rngtypid = t.oid
	) m(kind, oid, modifier, place) ON true
	WHERE t.oid = $1::text::oid ORDER BY m.place`
)

// typeInside returns the type of a column that holds other values, or else nil.
func (c *Converter) typeInside(ctx context.Context) (inside *valueType, err error) {
	if c.Dialect == rewrite.DuckDB {
		inside = duckDBType(c.Column.SQLType)
	} else if c.Dialect == rewrite.Postgres && c.Column.Cast {
		var rows [][]string
		rows, err = c.Query(ctx, postgresColumnType, c.Table, c.Column.Name)
		if len(rows) > 0 {
			inside, err = c.postgresType(ctx, rows[0][0], rows[0][1])
		}
	}
	if inside == nil || inside.members == nil {
		return nil, err
	}
	return inside, err
}

func (c *Converter) postgresType(ctx context.Context, oid, modifier string) (*valueType, error) {
	rows, err := c.Query(ctx, postgresMembers, oid, modifier)
	if len(rows) == 0 {
		return nil, err
	}
	name, kind, members := rows[0][0], rows[0][1], make([]*valueType, len(rows))
	for i := 0; kind != "" && i < len(rows) && err == nil; i++ {
		members[i], err = c.postgresType(ctx, rows[i][2], rows[i][3])
	}
	switch kind {
	case "domain":
		return members[0], err
	case "array":
		return holding(typename.List, nil, members...), err
	case "record":
		return holding(typename.Struct, nil, members...), err
	}
	return scalarType(name), err
}
