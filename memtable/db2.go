package memtable

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/raw"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sqltype"
	"github.com/go-dbsl/go-dbsl/memtable/db2blob"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// MarshalDb2 returns the table as a BLOB for Db2's MEMORY_TABLE function. Declare
// each column by its [db2blob.KindOf]. A text that is too long gives [db2blob.ErrTooLong].
func (t *Table) MarshalDb2(order binary.ByteOrder) ([]byte, error) {
	if t.store.Closed() {
		return nil, rowsource.ErrClosed
	}
	e, first := db2blob.NewEncoder(t.Columns(), order), 0
	encoded, _ := t.Size()
	blob := e.Start(make([]byte, 0, encoded+encoded/4))
	for block, err := range t.View().Blocks() {
		if err != nil {
			return nil, err
		}
		blob, _, err = e.Append(blob, block, 0, 0)
		if err != nil {
			if refused, ok := errors.AsType[*fault.Error](err); ok {
				refused.Row += first
			}
			return nil, err
		}
		first += block.Rows()
	}
	return blob, nil
}

// DecodeDb2 checks a whole BLOB in Db2's layout, in either byte order, and
// returns a copy of its rows. The BLOB does not describe itself, so columns
// does, as in "ID INTEGER NOT NULL, V VARCHAR(255)". The types are SMALLINT,
// INTEGER, BIGINT, REAL, DOUBLE and VARCHAR, whose length counts characters.
func DecodeDb2(blob []byte, columns string) (*Table, error) {
	declared, err := parseDb2Columns(columns)
	if err != nil {
		return nil, err
	}
	plain := make([]Column, len(declared))
	for i := range declared {
		plain[i] = declared[i].Column
	}
	t, err := New(plain, Options{Threshold: math.MaxInt64})
	if err != nil {
		return nil, err
	}
	if err := decodeDb2(t.store, blob, declared); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	return t, nil
}

var db2Definition = regexp.MustCompile(`(?i)^\s*(?:"((?:[^"\x00]|"")+)"\s*|([\pL_$#@][\pL\pN_$#@]*)\s+)` +
	`(DOUBLE\s+PRECISION|\w+)\s*(?:\(\s*([^()]*?)\s*\))?\s*(\bNOT\s+NULL)?\s*(,|$)`)

// db2Column is a column as DecodeDb2's caller declares it.
type db2Column struct {
	Column
	notNull   bool
	maxLength int
}

func (c *db2Column) putNull(dst *Vector) error {
	if c.notNull {
		return errors.New("NULL in a NOT NULL column")
	}
	dst.AppendNull()
	return nil
}

func parseDb2Columns(list string) (declared []db2Column, err error) {
	if !utf8.ValidString(list) {
		return nil, errors.New("the column definitions are not valid UTF-8")
	}
	for more := true; more; {
		if err := rowsource.CheckColumnCount(len(declared) + 1); err != nil {
			return nil, err
		}
		match := db2Definition.FindStringSubmatch(list)
		if match == nil {
			return nil, fmt.Errorf("expected a column definition such as V VARCHAR(255) at %.40q", list)
		}
		name, typeName, length := strings.ReplaceAll(match[1], `""`, `"`)+match[2], strings.Fields(match[3])[0], match[4]
		sqlType := sqltype.Parse(typeName)
		c := db2Column{Column: Column{Name: name, Type: sqlType.Wire()}, notNull: match[5] != ""}
		if !sqlType.IsAmong("SMALLINT", "INTEGER", "INT", "BIGINT", "REAL", "DOUBLE", "VARCHAR") {
			return nil, fmt.Errorf("column %s: Db2's layout of %s is not known; send it as VARCHAR and cast it", name, typeName)
		}
		if length != "" {
			c.maxLength, err = strconv.Atoi(length)
			if err != nil || c.maxLength < 1 || c.Type.Kind != Varchar {
				return nil, fmt.Errorf("column %s: %s cannot have a length of %.20s", name, typeName, length)
			}
		}
		declared, list, more = append(declared, c), list[len(match[0]):], match[6] != ""
	}
	return declared, nil
}

func decodeDb2(s *rowsource.Store, blob []byte, declared []db2Column) error {
	var r db2Reader
	switch {
	case len(blob) >= 2 && binary.BigEndian.Uint16(blob) == db2blob.Mark:
		r = db2Reader{binary.BigEndian, blob[2:]}
	case len(blob) >= 2 && binary.LittleEndian.Uint16(blob) == db2blob.Mark:
		r = db2Reader{binary.LittleEndian, blob[2:]}
	default:
		return errors.New("the BLOB does not start with a byte-order mark")
	}
	for block := vector.NewBlock(s.Columns()); len(r.rest) > 0; block.Reset() {
		// One byte of the BLOB can become eight.
		for end := max(0, len(r.rest)-raw.BlockBytes/8); len(r.rest) > end && block.Rows() < BlockRows; {
			row := s.Len() + block.Rows()
			for i := range declared {
				if err := r.value(&block.Vectors[i], &declared[i]); err != nil {
					return &fault.Error{Row: row + 1, Column: declared[i].Name, Err: err}
				}
			}
		}
		if err := s.Put(s.Len(), block); err != nil {
			return err
		}
	}
	return nil
}

type db2Reader struct {
	order binary.ByteOrder
	rest  []byte
}

func (r *db2Reader) take(n int) (taken []byte, err error) {
	if n > len(r.rest) {
		return nil, rowsource.ErrTruncated
	}
	taken, r.rest = r.rest[:n], r.rest[n:]
	return taken, nil
}

func (r *db2Reader) value(dst *Vector, c *db2Column) error {
	if c.Type.Kind == Varchar {
		return r.text(dst, c)
	}
	switch indicator, err := r.take(1); {
	case err != nil:
		return err
	case indicator[0] == db2blob.Null:
		return c.putNull(dst)
	case indicator[0] != db2blob.Present:
		return fmt.Errorf("the byte %02X stands where a NULL indicator belongs", indicator[0])
	}
	number, err := r.take(c.Type.Width())
	switch len(number) {
	case 2:
		dst.AppendInt(int64(r.order.Uint16(number)))
	case 4:
		dst.AppendInt(int64(r.order.Uint32(number)))
	case 8:
		dst.AppendInt(int64(r.order.Uint64(number)))
	}
	return err
}

var errNotUTF16 = errors.New("the text is not valid UTF-16")

func (r *db2Reader) text(dst *Vector, c *db2Column) error {
	prefix, err := r.take(2)
	if err != nil {
		return err
	}
	length := r.order.Uint16(prefix)
	if length == db2blob.NullText {
		return c.putNull(dst)
	}
	units, err := r.take(int(length))
	if err != nil {
		return err
	}
	characters := 0
	for ; len(units) >= 2; characters++ {
		character := rune(r.order.Uint16(units))
		units = units[2:]
		if utf16.IsSurrogate(character) {
			if len(units) < 2 {
				return errNotUTF16
			}
			character = utf16.DecodeRune(character, rune(r.order.Uint16(units)))
			if character == utf8.RuneError {
				return errNotUTF16
			}
			units = units[2:]
		}
		dst.Data = utf8.AppendRune(dst.Data, character)
	}
	switch {
	case len(units) > 0:
		return errNotUTF16
	case c.maxLength > 0 && characters > c.maxLength:
		return fmt.Errorf("a text of %d characters is too long for VARCHAR(%d)", characters, c.maxLength)
	}
	dst.EndValue()
	return nil
}
