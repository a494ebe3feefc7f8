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
)

// DecodeDb2 checks a whole BLOB in Db2's layout, in either byte order, and
// returns a copy of its rows. The BLOB does not describe itself, so columns
// does, as in "ID INTEGER NOT NULL, V VARCHAR(255)". The types are SMALLINT,
// INTEGER, BIGINT, REAL, DOUBLE and VARCHAR, whose length counts characters.
func DecodeDb2(blob []byte, columns string) (*Table, error) {
	targets, err := parseDb2Columns(columns)
	if err != nil {
		return nil, err
	}
	t, err := New(WireColumns(targets), Options{Threshold: math.MaxInt64})
	if err != nil {
		return nil, err
	}
	if err := t.decodeDb2(blob, targets); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	return t, nil
}

var (
	db2Definition = regexp.MustCompile(`(?i)^\s*(?:"((?:[^"\x00]|"")+)"\s*|([\pL_$#@][\pL\pN_$#@]*)\s+)` +
		`(DOUBLE\s+PRECISION|\w+)\s*(?:\(\s*([^()]*?)\s*\))?\s*(\bNOT\s+NULL)?\s*(,|$)`)
	db2Kinds = map[string]Kind{
		"SMALLINT": SmallInt, "INTEGER": Integer, "INT": Integer, "BIGINT": BigInt,
		"REAL": Real, "DOUBLE": Double, "VARCHAR": Varchar,
	}
)

func parseDb2Columns(list string) (targets []Target, err error) {
	if !utf8.ValidString(list) {
		return nil, errors.New("the column definitions are not valid UTF-8")
	}
	for more := true; more; {
		if err := checkColumnCount(len(targets) + 1); err != nil {
			return nil, err
		}
		match := db2Definition.FindStringSubmatch(list)
		if match == nil {
			return nil, fmt.Errorf("expected a column definition such as V VARCHAR(255) at %.40q", list)
		}
		name, typeName, length := strings.ReplaceAll(match[1], `""`, `"`)+match[2], strings.Fields(match[3])[0], match[4]
		t := Target{Column: Column{name, Type{Kind: db2Kinds[strings.ToUpper(typeName)]}}, Rules: Rules{NotNull: match[5] != ""}}
		if t.Type.Kind == 0 {
			return nil, fmt.Errorf("column %s: Db2's layout of %s is not known; send it as VARCHAR and cast it", name, typeName)
		}
		if length != "" {
			if t.MaxLength, err = strconv.Atoi(length); err != nil || t.MaxLength < 1 || t.Type.Kind != Varchar {
				return nil, fmt.Errorf("column %s: %s cannot have a length of %.20s", name, typeName, length)
			}
		}
		targets, list, more = append(targets, t), list[len(match[0]):], match[6] != ""
	}
	return targets, nil
}

func (t *Table) decodeDb2(blob []byte, targets []Target) error {
	var r db2Reader
	switch {
	case len(blob) >= 2 && binary.BigEndian.Uint16(blob) == db2Mark:
		r = db2Reader{binary.BigEndian, blob[2:]}
	case len(blob) >= 2 && le.Uint16(blob) == db2Mark:
		r = db2Reader{le, blob[2:]}
	default:
		return errors.New("the BLOB does not start with a byte-order mark")
	}
	for block := NewBlock(t.columns); len(r.rest) > 0; block.Reset() {
		// One byte of the BLOB can become eight.
		for end := max(0, len(r.rest)-blockBytes/8); len(r.rest) > end && block.Rows() < BlockRows; {
			row := t.rows + block.Rows()
			for i := range targets {
				if err := r.value(&block.Vectors[i], &targets[i]); err != nil {
					return targets[i].at(row, err)
				}
			}
		}
		if err := t.put(t.rows, block); err != nil {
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
		return nil, errTruncated
	}
	taken, r.rest = r.rest[:n], r.rest[n:]
	return taken, nil
}

func (r *db2Reader) value(dst *Vector, t *Target) error {
	if t.Type.Kind == Varchar {
		return r.text(dst, t)
	}
	switch indicator, err := r.take(1); {
	case err != nil:
		return err
	case indicator[0] == db2Null:
		return t.putNull(dst)
	case indicator[0] != db2Present:
		return fmt.Errorf("the byte %02X stands where a NULL indicator belongs", indicator[0])
	}
	number, err := r.take(t.Type.Width())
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

func (r *db2Reader) text(dst *Vector, t *Target) error {
	prefix, err := r.take(2)
	if err != nil {
		return err
	}
	length := r.order.Uint16(prefix)
	if length == db2NullText {
		return t.putNull(dst)
	}
	units, err := r.take(int(length))
	if err != nil {
		return err
	}
	characters := 0
	for ; len(units) >= 2; characters++ {
		character := rune(r.order.Uint16(units))
		if units = units[2:]; utf16.IsSurrogate(character) {
			if len(units) < 2 {
				return errNotUTF16
			}
			if character = utf16.DecodeRune(character, rune(r.order.Uint16(units))); character == utf8.RuneError {
				return errNotUTF16
			}
			units = units[2:]
		}
		dst.Data = utf8.AppendRune(dst.Data, character)
	}
	switch {
	case len(units) > 0:
		return errNotUTF16
	case t.MaxLength > 0 && characters > t.MaxLength:
		return fmt.Errorf("a text of %d characters is too long for VARCHAR(%d)", characters, t.MaxLength)
	}
	dst.endValue()
	return nil
}
