package postgres

import (
	"bytes"
	"regexp"

	"github.com/jackc/pgx/v5/pgtype"
)

// spellAs returns pgx's text for a Go value that is bound to a type.
func (s *session) spellAs(oid uint32) func(any) (string, bool) {
	oids := []uint32{oid}
	if s.untyped {
		oids = []uint32{0, oid}
	}
	return func(value any) (string, bool) { return spell(value, oids) }
}

// spellColumn is spellAs for a column. pgx has no plan for a slice of named
// strings where it does not know the array, as of an enum, so that goes as text[].
func (s *session) spellColumn(facts *columnFacts) func(any) (string, bool) {
	const firstUserOID = 16384
	declared := s.spellAs(facts.OID)
	if !facts.Type.Many || facts.OID < firstUserOID {
		return declared
	}
	return func(value any) (string, bool) {
		text, ok := declared(value)
		if ok {
			return text, true
		}
		return spell(value, []uint32{pgtype.TextArrayOID})
	}
}

// spell uses the first of the types that pgx can encode the value as.
func spell(value any, oids []uint32) (string, bool) {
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

// encodeText returns text that the server reads as it would pgx's parameter, or nil for NULL.
func encodeText(types *pgtype.Map, oid uint32, value any) ([]byte, error) {
	text, err := types.Encode(oid, pgtype.TextFormatCode, value, []byte{})
	isInterval := oid == pgtype.IntervalOID || oid == pgtype.IntervalArrayOID
	if err != nil || !isInterval || !bytes.Contains(text, []byte("-")) {
		return text, err
	}
	if !goesInBinary(types, oid, value) {
		return text, nil
	}
	// IntervalStyle sql_standard would spread a leading minus over the fields without a sign.
	return unsignedField.ReplaceAll(text, []byte("$1 +$2")), nil
}

var unsignedField = regexp.MustCompile(`(mon|day) (\d)`)

func goesInBinary(types *pgtype.Map, oid uint32, value any) bool {
	_, err := types.Encode(oid, pgtype.BinaryFormatCode, value, nil)
	return err == nil
}
