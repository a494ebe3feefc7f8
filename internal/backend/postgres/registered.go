package postgres

import (
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/value"
)

// heedRegisteredType has the user's own codec encode a column's values, if the connection has one for its type.
func (s *session) heedRegisteredType(c *backend.Column, facts *columnFacts) {
	own, _ := s.conn.TypeMap().TypeForOID(facts.OID)
	usual, _ := builtins.TypeForOID(facts.OID)
	if own == usual || s.untyped {
		return
	}
	c.FormatterFor = nil
	c.Adapter = registeredType{session: s, Type: own, base: facts.Type.OID, asText: travelsAs(&facts.Type).Kind == 0}
}

// builtins holds pgx's own types. Every new map points to the same ones, so any other type is the user's.
var builtins = pgtype.NewMap()

// registeredType is the value.Adapter for a type that the user has registered.
type registeredType struct {
	*pgtype.Type
	session *session
	// base is the type behind any domains.
	base   uint32
	asText bool
}

// Adapts leaves out the types that all codecs treat alike: a string and, in a column that travels in binary,
// Go's other basic types.
func (r registeredType) Adapts(t reflect.Type) bool {
	if r.asText {
		return t != reflect.TypeFor[string]()
	}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t.PkgPath() != "" && t != reflect.TypeFor[time.Time]()
}

// Adapt leaves a value that it cannot encode to a single-row statement, where pgx tries further encodings.
func (r registeredType) Adapt(given any) (any, error) {
	r.session.encoding.Lock()
	defer r.session.encoding.Unlock()
	encoded, err := r.encode(r.session.conn.TypeMap(), given)
	if err != nil {
		return nil, fmt.Errorf("a %T has %w as a %s: %w", given, value.ErrNeedsDriver, r.Name, err)
	}
	return encoded, nil
}

func (r registeredType) encode(types *pgtype.Map, value any) (any, error) {
	prefersBinary := r.Codec.PreferredFormat() == pgtype.BinaryFormatCode
	if prefersBinary && !r.asText {
		encoded, err := types.Encode(r.OID, pgtype.BinaryFormatCode, value, []byte{})
		if err != nil {
			return nil, err
		}
		return decodeBuiltin(r.base, pgtype.BinaryFormatCode, encoded)
	}
	if !r.Codec.FormatSupported(pgtype.TextFormatCode) {
		return nil, errors.New("its codec writes no text")
	}
	if prefersBinary && mayPrint(reflect.TypeOf(value)) && goesInBinary(types, r.OID, value) {
		return nil, errors.New("its text would come from a String method, which its binary form ignores")
	}
	return textOrNil(types, r.OID, value)
}

// mayPrint reports whether pgx might take the text of a type, or of anything in it, from a String method.
var mayPrint = oncePerType(func(t reflect.Type) bool { return holdsStringer(t, map[reflect.Type]bool{}) })

func holdsStringer(t reflect.Type, seen map[reflect.Type]bool) bool {
	m := methodsOf(t)
	isTime := t == reflect.TypeFor[time.Time]() || t == reflect.TypeFor[time.Duration]()
	if seen[t] || isTime || m.sqlValuer || m.base == reflect.String {
		return false
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Interface:
		return true
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return m.stringer || holdsStringer(t.Elem(), seen)
	case reflect.Struct:
		for field := range t.Fields() {
			if field.IsExported() && holdsStringer(field.Type, seen) {
				return true
			}
		}
	}
	return m.stringer
}
