package load

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// jsonLines reads one object a line, with encoding/json: DuckDB's reader takes
// every number through a float, which loses digits.
type jsonLines struct {
	*file
	// fieldOf holds the field of each key as it is spelt.
	fieldOf map[string]int
}

// jsonKinds is a set of kinds of JSON value.
type jsonKinds uint8

const (
	jsonString jsonKinds = 1 << iota
	jsonNumber
	jsonBoolean
	jsonNested
)

func kindOfJSON(value []byte) jsonKinds {
	switch value[0] {
	case 'n':
		return 0
	case '"':
		return jsonString
	case 't', 'f':
		return jsonBoolean
	case '{', '[':
		return jsonNested
	}
	return jsonNumber
}

// openJSONLines reads the whole file, since a key may first appear on its last line.
func openJSONLines(ctx context.Context, f *file, s *settings) (rowReader, layout, error) {
	j, l := &jsonLines{file: f, fieldOf: map[string]int{}}, layout{sparse: true, guess: decimalPoint}
	done := int64(0)
	err := j.eachRow(ctx, func(line int, text []byte) error {
		done += int64(len(text))
		if l.expectedRows%vector.BlockRows == 0 {
			s.Progress("checking "+f.name, done, f.size)
		}
		l.expectedRows++
		return j.eachMember(line, text, func(key string, value []byte) error {
			i, known := j.fieldOf[key]
			if !known {
				name := tidyName(key)
				i = slices.IndexFunc(l.fields, func(f field) bool { return strings.EqualFold(f.name, name) })
				if i < 0 {
					i, l.fields = len(l.fields), append(l.fields, field{name: name, line: line})
				}
				j.fieldOf[key] = i
				if len(j.fieldOf) > vector.MaxColumns {
					return errManyColumns
				}
			}
			l.fields[i].json |= kindOfJSON(value)
			return nil
		})
	})
	if err == nil && len(l.fields) == 0 {
		err = f.fault(0, "", errors.New("the file is empty, or its objects are"))
	}
	return j, l, err
}

func (j *jsonLines) eachRow(ctx context.Context, visit lineVisitor) error {
	return j.eachLine(ctx, func(line int, text []byte) error {
		text = bytes.TrimSpace(text)
		if len(text) == 0 {
			return nil
		}
		return visit(line, text)
	})
}

// eachMember calls visit with each key of a line's object and its value as it is written.
func (j *jsonLines) eachMember(line int, text []byte, visit func(key string, value []byte) error) error {
	malformed := func(key string, err error) error {
		return j.fault(line, key, fmt.Errorf("each line must be one whole JSON object: %w", err))
	}
	if text[0] != '{' {
		return malformed("", fmt.Errorf("this one starts with %.20q", text))
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	_, err := decoder.Token()
	var value json.RawMessage
	for err == nil && decoder.More() {
		var token json.Token
		token, err = decoder.Token()
		if err != nil {
			break
		}
		key, _ := token.(string) // the decoder allows nothing else here
		if err := decoder.Decode(&value); err != nil {
			return malformed(key, err)
		}
		if !utf8.Valid(value) {
			return j.fault(line, key, errNotUTF8)
		}
		if err := visit(key, value); err != nil {
			return j.fault(line, key, err)
		}
	}
	if err == nil {
		_, err = decoder.Token()
	}
	switch {
	case errors.Is(err, io.EOF):
		return malformed("", errors.New("the closing brace is missing"))
	case err != nil:
		return malformed("", err)
	case int(decoder.InputOffset()) < len(text):
		return malformed("", errors.New("text follows the closing brace"))
	case !utf8.Valid(text):
		return j.fault(line, "", errNotUTF8)
	}
	return nil
}

func (j *jsonLines) read(ctx context.Context, fields []field, visit func(*vector.Block) error) error {
	out, row := newBlockWriter(len(fields), visit), 0
	err := j.eachRow(ctx, func(line int, text []byte) error {
		before := out.Rows()
		err := j.eachMember(line, text, func(key string, value []byte) error {
			i, known := j.fieldOf[key]
			switch {
			case !known:
				return errors.New("the file was changed during the load")
			case out.Vectors[i].Rows > before:
				return errors.New("the key stands twice in the object")
			}
			return appendJSON(&out.Vectors[i], value, fields[i].column)
		})
		if err != nil {
			return err
		}
		for i := range out.Vectors {
			if out.Vectors[i].Rows == before {
				out.Vectors[i].AppendNull()
				fields[i].omitted = withRow(fields[i].omitted, row)
			}
		}
		row++
		return out.endRow(len(text))
	})
	if err != nil {
		return err
	}
	return out.flush()
}

// appendJSON unquotes a string, unless its column, if known yet, holds JSON.
func appendJSON(dst *vector.Vector, value []byte, column *backend.Column) error {
	switch kind := kindOfJSON(value); {
	case kind == 0:
		dst.AppendNull()
	case kind != jsonString || column != nil && column.Class == backend.ClassJSON:
		dst.AppendBytes(value)
	case bytes.IndexByte(value, '\\') < 0:
		dst.AppendBytes(value[1 : len(value)-1])
	default:
		text, err := unquoteJSON(value)
		if err != nil {
			return err
		}
		dst.AppendString(text)
	}
	return nil
}

// unquoteJSON refuses the escapes for which encoding/json puts U+FFFD.
func unquoteJSON(quoted []byte) (text string, err error) {
	if err := json.Unmarshal(quoted, &text); err != nil {
		return "", err
	}
	written := strings.ReplaceAll(strings.ToLower(string(quoted)), `\\`, " ")
	if strings.Count(text, replacement) > strings.Count(written, replacement)+strings.Count(written, `\ufffd`) {
		return "", errors.New(`a \u escape is half of a surrogate pair`)
	}
	return text, nil
}
