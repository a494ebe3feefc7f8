package postgres

import (
	"encoding/hex"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/raw"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// Go's text is UTF-8, and the server reads it by client_encoding. This file keeps the two in step.

// speakUTF8 sets client_encoding, whatever the database, the role or the connection string says.
func speakUTF8(config *pgconn.Config) {
	const setting = "client_encoding"
	for name := range config.RuntimeParams {
		if strings.EqualFold(name, setting) {
			delete(config.RuntimeParams, name)
		}
	}
	config.RuntimeParams[setting] = "UTF8"
}

// misreading is the client_encoding under which the server would garble UTF-8, or "".
type misreading string

func misreadingOf(wire *pgconn.PgConn) misreading {
	// A pooler repeats the client's own spelling.
	client := strings.ToUpper(strings.ReplaceAll(wire.ParameterStatus("client_encoding"), "-", ""))
	server := wire.ParameterStatus("server_encoding")
	isUnconverted := server == "SQL_ASCII" || server == "UTF8" && client == "SQL_ASCII"
	if client == "UTF8" || client == "UNICODE" || isUnconverted {
		return ""
	}
	return misreading(client)
}

// check refuses text that is more than ASCII, which every encoding shares.
func (m misreading) check(text string) error {
	if m == "" || raw.IsASCII(raw.AsBytes(text)) {
		return nil
	}
	return fault.New(fault.NotSupported, "the connection's client_encoding is %s, which would garble %.100q; connect with client_encoding=UTF8", m, text)
}

func (m misreading) checkBlock(block *vector.Block) (err error) {
	if m == "" || block == nil {
		return nil
	}
	for i := range block.Vectors {
		v := &block.Vectors[i]
		for row := 0; err == nil && v.Type.Kind == vector.Varchar && row < v.Rows; row++ {
			if !v.IsNull(row) {
				err = m.check(string(v.Bytes(row)))
			}
		}
	}
	return err
}

// checkEncoded judges a binary parameter by its text form, since most of its bytes are no characters.
func (m misreading) checkEncoded(types *pgtype.Map, encoded *binding, args []any) error {
	if m == "" {
		return nil
	}
	for i, value := range encoded.ParamValues {
		if encoded.ParamFormats[i] == pgtype.BinaryFormatCode {
			text, err := types.Encode(encoded.ParamOIDs[i], pgtype.TextFormatCode, args[i], nil)
			if err == nil {
				value = text
			}
		}
		if err := m.check(string(value)); err != nil {
			return err
		}
	}
	return nil
}

// characterBytes is how the server names a character that its encoding lacks.
var characterBytes = regexp.MustCompile(`0x[0-9a-f]{2}( 0x[0-9a-f]{2})*`)

// withRowOfCharacter adds the row to that error. The usual search cannot, if the statement needs all its rows at once.
func withRowOfCharacter(err error, args []any) error {
	if State(err) != stateNoCharacter {
		return err
	}
	digits := strings.NewReplacer("0x", "", " ", "").Replace(characterBytes.FindString(err.Error()))
	character, _ := hex.DecodeString(digits) // the pattern lets nothing else by
	for _, arg := range args {
		a, ok := arg.(*array)
		if !ok || !a.isWholeText || len(character) == 0 {
			continue
		}
		if row := a.index(character); row >= 0 {
			return &fault.Error{Row: row + 1, State: stateNoCharacter, Err: err}
		}
	}
	return err
}
