package load

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// form is how a type holds other values.
type form uint8

const (
	formScalar form = iota
	formList
	formMap
	formStruct // also a range, with its two bounds
)

// valueType is as much of a type as tells what a cast from text could change.
// It is nil where the cast changes nothing.
type valueType struct {
	form    form
	members []*valueType
	names   []string

	// A scalar has a kind, with BigInt for every integer, and a scale or a tick.
	kind  vector.Kind
	scale int
	tick  time.Duration
}

func holding(f form, names []string, members ...*valueType) *valueType {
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
	name = strings.TrimSpace(name)
	base, inner, _ := strings.Cut(strings.TrimSuffix(name, ")"), "(")
	parts := splitOutside(inner, ',', duckDBValueSyntax)
	switch {
	case strings.HasSuffix(name, "]"):
		return holding(formList, nil, duckDBType(name[:strings.LastIndexByte(name, '[')]))
	case base == "MAP" && len(parts) == 2:
		return holding(formMap, nil, duckDBType(parts[0]), duckDBType(parts[1]))
	case base != "STRUCT":
		return scalarType(name)
	}
	names, members := make([]string, len(parts)), make([]*valueType, len(parts))
	for i, part := range parts {
		member, memberType := cutOutside(strings.TrimSpace(part), ' ')
		names[i], members[i] = unquoteElement(member), duckDBType(memberType)
	}
	return holding(formStruct, names, members...)
}

// typeRef is one of PostgreSQL's types with its modifier.
type typeRef struct{ oid, modifier int64 }

const (
	postgresColumnType = `SELECT atttypid::int8, atttypmod FROM pg_catalog.pg_attribute WHERE attrelid = $1::text::regclass AND attname = $2`
	// postgresMembers gives a type's name and kind with each type that it is made of.
	postgresMembers = `SELECT pg_catalog.format_type(t.oid, $2::int8::int), coalesce(m.kind, ''), coalesce(m.oid::int8, 0), coalesce(m.modifier, 0)
	FROM pg_catalog.pg_type t LEFT JOIN LATERAL (
		SELECT 'domain', t.typbasetype, t.typtypmod, 0 WHERE t.typtype = 'd'
		UNION ALL SELECT 'array', t.typelem, $2::int8::int, 0 WHERE t.typtype = 'b' AND t.typcategory = 'A'
		UNION ALL SELECT 'record', atttypid, atttypmod, attnum FROM pg_catalog.pg_attribute
			WHERE attrelid = t.typrelid AND attnum > 0 AND NOT attisdropped
		UNION ALL SELECT 'record', rngsubtype, -1, bound FROM pg_catalog.pg_range, (VALUES (1), (2)) b(bound) WHERE rngtypid = t.oid
	) m(kind, oid, modifier, place) ON true
	WHERE t.oid = $1::int8::oid ORDER BY m.place`
)

// typeInside returns the type of a column that holds other values, or else nil.
func (t *table) typeInside(ctx context.Context, c *backend.Column) (inside *valueType, err error) {
	switch {
	case t.dialect == rewrite.DuckDB:
		inside = duckDBType(c.SQLType)
	case t.dialect == rewrite.Postgres && c.Cast:
		var ref typeRef
		err = t.to().QueryRowContext(ctx, postgresColumnType, t.SQL, c.Name).Scan(&ref.oid, &ref.modifier)
		if err == nil {
			inside, err = t.postgresType(ctx, ref)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("reading the type of column %s: %w", c.Name, err)
	}
	if inside == nil || inside.form == formScalar {
		return nil, nil
	}
	return inside, nil
}

func (t *table) postgresType(ctx context.Context, ref typeRef) (*valueType, error) {
	name, kind, refs, err := t.postgresMembers(ctx, ref)
	members := make([]*valueType, len(refs))
	for i := 0; kind != "" && i < len(refs) && err == nil; i++ {
		members[i], err = t.postgresType(ctx, refs[i])
	}
	switch {
	case err != nil:
		return nil, err
	case kind == "domain":
		return members[0], nil
	case kind == "array":
		return holding(formList, nil, members...), nil
	case kind == "record":
		return holding(formStruct, nil, members...), nil
	}
	return scalarType(name), nil
}

func (t *table) postgresMembers(ctx context.Context, ref typeRef) (name, kind string, members []typeRef, err error) {
	rows, err := t.to().QueryContext(ctx, postgresMembers, ref.oid, ref.modifier)
	if err != nil {
		return "", "", nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var member typeRef
		if err := rows.Scan(&name, &kind, &member.oid, &member.modifier); err != nil {
			return "", "", nil, err
		}
		members = append(members, member)
	}
	return name, kind, members, rows.Err()
}
