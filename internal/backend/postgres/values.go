package postgres

import (
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// typeMaps serves the goroutines that convert rows side by side; a map is for one at a time.
var typeMaps = sync.Pool{New: func() any { return pgtype.NewMap() }}

// adapter has pgx encode the Go types whose methods it heeds.
type adapter struct {
	oid uint32
	// kind is 0 for a column whose values travel as text.
	kind vector.Kind
	json bool
}

// typesByOID holds the Go types that need more than Format: an address that
// is not valid is NULL, and an interval's own text depends on IntervalStyle.
var typesByOID = map[uint32][]reflect.Type{
	pgtype.InetOID: addressTypes, pgtype.CIDROID: addressTypes,
	pgtype.IntervalOID: {reflect.TypeFor[pgtype.Interval](), reflect.TypeFor[*pgtype.Interval]()},
}

var addressTypes = []reflect.Type{
	reflect.TypeFor[netip.Addr](), reflect.TypeFor[*netip.Addr](), reflect.TypeFor[netip.Prefix](), reflect.TypeFor[*netip.Prefix](),
}

// methods are those of a Go type that matter to pgx.
type methods struct {
	// pgxValuer stands for Int64Value, TextValue and their like.
	pgxValuer, sqlValuer, stringer, marshaler bool
	// base is the kind behind the type's pointers.
	base reflect.Kind
}

var methodsByType sync.Map // reflect.Type to methods

func methodsOf(t reflect.Type) methods {
	cached, ok := methodsByType.Load(t)
	if ok {
		return cached.(methods)
	}
	var m methods
	const deepest = 8 // as in pgx
	for level, depth := t, 0; depth < deepest; level, depth = level.Elem(), depth+1 {
		m.add(level)
		if level.Kind() != reflect.Pointer {
			break
		}
	}
	methodsByType.Store(t, m)
	return m
}

var pgtypePath = reflect.TypeFor[pgtype.Text]().PkgPath()

func (m *methods) add(t reflect.Type) {
	m.base = t.Kind()
	// Conversion knows a time, and the Value methods of pgx's own types agree with their others.
	if t == reflect.TypeFor[time.Time]() || t.PkgPath() == pgtypePath {
		*m = methods{}
		return
	}
	m.sqlValuer = m.sqlValuer || t.Implements(reflect.TypeFor[driver.Valuer]())
	m.stringer = m.stringer || t.Implements(reflect.TypeFor[fmt.Stringer]())
	m.marshaler = m.marshaler || t.Implements(reflect.TypeFor[json.Marshaler]()) && t != reflect.TypeFor[json.RawMessage]()
	for method := range t.Methods() {
		m.pgxValuer = m.pgxValuer || method.Name != "Value" && strings.HasSuffix(method.Name, "Value") && method.Type.NumOut() == 2
	}
}

func (a adapter) Adapts(t reflect.Type) bool {
	if t.NumMethod() == 0 && t.Kind() != reflect.Pointer {
		return false
	}
	switch m := methodsOf(t); {
	case a.kind == 0 && slices.Contains(typesByOID[a.oid], t):
		return true
	case m.pgxValuer:
		return true
	case m.sqlValuer:
		return false
	case a.json:
		return m.marshaler
	default:
		return m.stringer && a.kind != 0 && !a.takes(m.base)
	}
}

// takes reports whether pgx stores a kind of value as it is, without asking for its String.
func (a adapter) takes(base reflect.Kind) bool {
	number := a.kind.IsInteger() || a.kind.IsFloat() || a.kind == vector.Decimal
	return base == reflect.String || number && base >= reflect.Int && base <= reflect.Float64 ||
		base == reflect.Bool && a.kind == vector.Boolean || base == reflect.Array && a.kind == vector.UUID
}

// Adapt tries the binary form first where pgx does, since a type may have a method for each.
func (a adapter) Adapt(value any) (any, error) {
	types := typeMaps.Get().(*pgtype.Map)
	defer typeMaps.Put(types)
	known, ok := types.TypeForOID(a.oid)
	if ok && a.kind != 0 && known.Codec.PreferredFormat() == pgtype.BinaryFormatCode {
		encoded, err := types.Encode(a.oid, pgtype.BinaryFormatCode, value, []byte{})
		if err == nil {
			return known.Codec.DecodeDatabaseSQLValue(types, a.oid, pgtype.BinaryFormatCode, encoded)
		}
	}
	text, err := encodeText(types, a.oid, value)
	if err != nil || text == nil {
		return nil, err
	}
	return string(text), nil
}
