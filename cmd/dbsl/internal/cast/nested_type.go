package cast

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/typename"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// valueType is as much of a type as tells what a cast from text could change.
// It is nil where the cast changes nothing.
type valueType struct {
	// form is Composite also for a range, with its two bounds. A multirange's member is the type of its bounds.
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

// typeInside returns the type of a column that holds other values, or else nil.
func typeInside(tree typename.Tree) *valueType {
	if tree.Form == typename.Scalar {
		return nil
	}
	return valueTypeOf(tree)
}

func valueTypeOf(tree typename.Tree) *valueType {
	var members []*valueType
	for _, member := range tree.Members {
		members = append(members, valueTypeOf(member))
	}
	switch tree.Form {
	case typename.Scalar:
		return scalarType(tree.Name)
	case typename.Range:
		return holding(typename.Composite, nil, members[0], members[0])
	case typename.Multirange:
		return holding(tree.Form, nil, valueTypeOf(tree.Members[0].Members[0]))
	}
	return holding(tree.Form, tree.Names, members...)
}
