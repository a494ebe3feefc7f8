package postgres

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"
)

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

func goesInBinary(types *pgtype.Map, oid uint32, value any) bool {
	_, err := types.Encode(oid, pgtype.BinaryFormatCode, value, nil)
	return err == nil
}
