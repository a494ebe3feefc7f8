// Package split takes the text of lists, structs and maps apart into a vector for each member.
// DuckDB's cast from text starts by doing the same, but takes several times as long.
//
// It reads only the plain spelling that the driver writes, such as (1,"a",[NULL]). The scalars stay text.
package split

import (
	"bytes"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/sqltype"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// Takes reports whether the values of a type can be split.
// DuckDB reads JSON and unions by other rules, and only its cast can tell whether two keys that are not text are equal.
func Takes(t *sqltype.Type) bool {
	hasOtherKey := t.Kind == sqltype.Map && t.Members[0].Name != "VARCHAR"
	isRefused := func(member *sqltype.Type) bool { return !Takes(member) }
	return t.Kind != sqltype.JSON && t.Kind != sqltype.Union && !hasOtherKey && !slices.ContainsFunc(t.Members, isRefused)
}

// Vector holds values of one type.
type Vector struct {
	Kind sqltype.Kind
	// Own holds a scalar's text. For a nested type, it holds how many rows
	// the members had before each value. It has the NULLs of both.
	Own vector.Vector
	// Members has a vector for each of the type's members.
	Members []Vector
}

// Reset empties the vector, sets its type and keeps its buffers.
func (v *Vector) Reset(t *sqltype.Type) {
	v.Kind, v.Members = t.Kind, slices.Grow(v.Members[:0], len(t.Members))[:len(t.Members)]
	own := vector.Varchar
	for i, member := range t.Members {
		v.Members[i].Reset(member)
		own = vector.BigInt
	}
	v.Own.Reset(vector.Type{Kind: own})
}

// Append appends the value that a text spells. If it cannot read the text, it appends NULL and reports false.
func (v *Vector) Append(text []byte) bool {
	rows := v.Own.Rows
	rest, ok := v.read(text)
	if ok && len(rest) == 0 && !v.Own.IsNull(rows) { // only a member can be spelled NULL
		return true
	}
	v.Truncate(rows)
	v.AppendNull()
	return false
}

// AppendNull appends NULL.
func (v *Vector) AppendNull() {
	if !v.Kind.IsNested() {
		v.Own.AppendNull()
		return
	}
	v.Own.SetNull(v.Own.Rows)
	v.Own.AppendInt(int64(v.Members[0].Own.Rows))
	for i := 0; v.Kind == sqltype.Struct && i < len(v.Members); i++ {
		v.Members[i].AppendNull()
	}
}

// Start returns the first of the members' rows that belongs to a row. row may be the number of rows.
func (v *Vector) Start(row int) int {
	if row == v.Own.Rows {
		return v.Members[0].Own.Rows
	}
	return int(v.Own.Int(row))
}

// Truncate drops every row from the given one on.
func (v *Vector) Truncate(rows int) {
	for i := range v.Members {
		v.Members[i].Truncate(v.Start(rows))
	}
	v.Own.Truncate(rows)
}

// read appends the value at the start of a text, and returns what follows it.
func (v *Vector) read(text []byte) (rest []byte, ok bool) {
	if len(text) >= len("NULL") && string(text[:len("NULL")]) == "NULL" {
		v.AppendNull()
		return text[len("NULL"):], true
	}
	if !v.Kind.IsNested() {
		return v.readScalar(text)
	}
	v.Own.AppendInt(int64(v.Members[0].Own.Rows))
	switch v.Kind {
	case sqltype.Struct:
		return v.readFields(text)
	case sqltype.Map:
		return readSeries(text, '{', '}', v.readEntry)
	default:
		return readSeries(text, '[', ']', v.Members[0].read)
	}
}

func skip(text []byte, mark byte) (rest []byte, ok bool) {
	if len(text) == 0 || text[0] != mark {
		return text, false
	}
	return text[1:], true
}

func (v *Vector) readFields(text []byte) (rest []byte, ok bool) {
	mark := byte('(')
	for i := range v.Members {
		text, ok = skip(text, mark)
		if ok {
			text, ok = v.Members[i].read(text)
		}
		if !ok {
			return nil, false
		}
		mark = ','
	}
	return skip(text, ')')
}

// readSeries reads any number of members between two brackets.
func readSeries(text []byte, opening, closing byte, read func([]byte) ([]byte, bool)) (rest []byte, ok bool) {
	text, ok = skip(text, opening)
	for more := len(text) > 0 && text[0] != closing; ok && more; {
		text, ok = read(text)
		text, more = skip(text, ',')
	}
	if !ok {
		return nil, false
	}
	return skip(text, closing)
}

// readEntry takes only keys that ascend, since DuckDB's cast from one map to another lets a repeated key pass.
func (v *Vector) readEntry(text []byte) (rest []byte, ok bool) {
	keys := &v.Members[0].Own
	row := keys.Rows
	text, ok = v.Members[0].read(text)
	if !ok || keys.IsNull(row) || row > v.Start(v.Own.Rows-1) && bytes.Compare(keys.Bytes(row-1), keys.Bytes(row)) >= 0 {
		return nil, false
	}
	text, ok = skip(text, '=')
	if !ok {
		return nil, false
	}
	return v.Members[1].read(text)
}

// isBare holds the bytes of the numbers, truth values, times and UUIDs that stand without quotes.
var isBare = func() (table [256]bool) {
	for _, c := range []byte("0123456789abcdef+-.: true false NaN Inf") {
		table[c] = true
	}
	return table
}()

func (v *Vector) readScalar(text []byte) (rest []byte, ok bool) {
	if len(text) > 0 && text[0] == '"' {
		return v.readQuoted(text[1:])
	}
	end := 0
	for end < len(text) && isBare[text[end]] {
		end++
	}
	v.Own.AppendBytes(text[:end])
	// The cast would trim blanks, and read NULL in any case.
	isNull := end == len("null") && bytes.EqualFold(text[:end], []byte("null"))
	return text[end:], end > 0 && text[0] != ' ' && text[end-1] != ' ' && !isNull
}

func (v *Vector) readQuoted(text []byte) (rest []byte, ok bool) {
	start := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			v.Own.AppendBytes(text[start:i])
			return text[i+1:], true
		case '\\':
			v.Own.Data = append(v.Own.Data, text[start:i]...)
			i++
			start = i
		}
	}
	return nil, false
}
