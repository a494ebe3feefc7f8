package postgres

import (
	"bytes"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"net/netip"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// typeMaps holds pgx's type maps. Rows are converted on several goroutines, which cannot share one.
var typeMaps = sync.Pool{New: func() any { return pgtype.NewMap() }}

// adapter is the value.Adapter that has pgx encode a Go type with methods that pgx would call, such as String.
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

// methods says which of the methods that pgx looks for a Go type has.
type methods struct {
	// pgxValuer stands for Int64Value, TextValue and their like.
	pgxValuer, sqlValuer, stringer, marshaler bool
	// base is the kind behind the type's pointers.
	base reflect.Kind
}

// oncePerType returns a function that remembers what find has found.
func oncePerType[T any](find func(reflect.Type) T) func(reflect.Type) T {
	var found sync.Map
	return func(t reflect.Type) T {
		result, ok := found.Load(t)
		if !ok {
			result, _ = found.LoadOrStore(t, find(t))
		}
		return result.(T)
	}
}

var methodsOf = oncePerType(func(t reflect.Type) (m methods) {
	const deepest = 8 // as in pgx
	m.add(t)
	for depth := 1; depth < deepest && t.Kind() == reflect.Pointer; depth++ {
		t = t.Elem()
		m.add(t)
	}
	return m
})

var pgtypePath = reflect.TypeFor[pgtype.Text]().PkgPath()

func (m *methods) add(t reflect.Type) {
	m.base = t.Kind()
	// These need no adapter: package value converts a time, and pgx's own types give the same through driver.Valuer.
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
	switch base {
	case reflect.String:
		return true
	case reflect.Bool:
		return a.kind == vector.Boolean
	case reflect.Array:
		return a.kind == vector.UUID
	}
	isNumber := base >= reflect.Int && base <= reflect.Float64
	return isNumber && (a.kind.IsInteger() || a.kind.IsFloat() || a.kind == vector.Decimal)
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
	return textOrNil(types, a.oid, value)
}

// formatAs returns a function that gives pgx's text for a Go value, as the first of the types that pgx can encode it as.
func (s *session) formatAs(oid uint32, fallbacks ...uint32) func(any) (string, bool) {
	oids := append([]uint32{oid}, fallbacks...)
	if s.untyped {
		oids = slices.Insert(oids, 0, 0)
	}
	return func(value any) (string, bool) {
		types := typeMaps.Get().(*pgtype.Map)
		defer typeMaps.Put(types)
		for _, oid := range oids {
			text, err := encodeText(types, oid, value)
			if err == nil {
				return string(text), text != nil
			}
		}
		return "", false
	}
}

// fallbacks stand in for a type that pgx does not know: a domain's base type,
// which CopyFrom would use, and text[] for an array such as that of an enum.
func (t *typeFacts) fallbacks() (oids []uint32) {
	if t.Domain {
		oids = append(oids, t.OID)
	}
	if t.Many && t.OID >= firstUserOID {
		oids = append(oids, pgtype.TextArrayOID)
	}
	return oids
}

// encodeText returns text that the server reads as it would pgx's parameter, or nil for NULL.
func encodeText(types *pgtype.Map, oid uint32, value any) ([]byte, error) {
	text, err := types.Encode(oid, pgtype.TextFormatCode, value, []byte{})
	isInterval := oid == pgtype.IntervalOID || oid == pgtype.IntervalArrayOID
	if isInterval && bytes.Contains(text, []byte("-")) && goesInBinary(types, oid, value) {
		// IntervalStyle sql_standard would spread a leading minus over the fields without a sign.
		text = unsignedField.ReplaceAll(text, []byte("$1 +$2"))
	}
	return text, err
}

var unsignedField = regexp.MustCompile(`(mon|day) (\d)`)

// textOrNil is encodeText for a value.Adapter.
func textOrNil(types *pgtype.Map, oid uint32, value any) (any, error) {
	text, err := encodeText(types, oid, value)
	if err != nil || text == nil {
		return nil, err
	}
	return string(text), nil
}

func goesInBinary(types *pgtype.Map, oid uint32, value any) bool {
	_, err := types.Encode(oid, pgtype.BinaryFormatCode, value, nil)
	return err == nil
}
