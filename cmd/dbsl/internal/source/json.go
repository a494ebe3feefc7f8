package source

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/delimited"
	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/infile"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sqltype"
)

// jsonFile reads one object a record. jsontext owns the grammar: DuckDB's reader takes
// every number through a float, and cannot tell an omitted key from a null.
type jsonFile struct {
	textFile
	// fieldOf holds the field of each key as it is written, with its quotes.
	fieldOf map[string]int
	// keys holds the same in the order that they appear.
	keys []knownKey
	// surveying says that parts are only cut into records.
	surveying bool
}

type knownKey struct {
	text  string
	field int
}

// JSONKinds is a set of kinds of JSON value.
type JSONKinds uint8

// The kinds.
const (
	JSONString JSONKinds = 1 << iota
	jsonNumber
	JSONNested
)

// kindOfJSON goes by a value's first byte.
var kindOfJSON = [256]JSONKinds{
	'"': JSONString, '{': JSONNested, '[': JSONNested, '-': jsonNumber, '0': jsonNumber, jsonNumber, jsonNumber,
	jsonNumber, jsonNumber, jsonNumber, jsonNumber, jsonNumber, jsonNumber, jsonNumber,
}

// recordSeparator ends each element in the copy of an array. JSON itself never holds it.
const recordSeparator = 0x1e

// noElements is the only JSON file without rows that loads.
const noElements = "[]\n"

var (
	errNoElements = errors.New("the array is empty")
	errBadArray   = infile.TextError{Err: errors.New("the file must be one whole JSON array of objects, or one object a line")}
	// notFinite matches text up to the first letter of what Python and DuckDB write for such a float.
	notFinite = regexp.MustCompile(`[:,[]\s*(N|-?I)$`)
	// The reader makes these checks itself, where they matter, and names the key.
	jsonOptions = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}
)

func openJSON(ctx context.Context, src *Source, opening string) error {
	j := &jsonFile{fieldOf: map[string]int{}}
	j.textFile = textFile{Source: src, firstLine: 1, lineEnd: src.LineEnd(), parse: j.parseObjects}
	j.separator, src.numbered = j.lineEnd, strings.HasPrefix(opening, "[")
	around := frame{"", "\n", "\n", noElements}
	if src.numbered {
		j.separator, around = recordSeparator, frame{"[\n", ",\n", "\n]\n", noElements}
		if err := src.Replace(ctx, j.separateElements); err != nil {
			return err
		}
	}
	if src.numbered && src.Size == 0 {
		return errNoElements
	}
	if !src.numbered { // an array has shown its closing bracket
		if err := src.checkWhole(delimited.Dialect{LineEnd: j.lineEnd}); err != nil {
			return err
		}
	}
	src.read, src.hasLines, src.sparse = j.readParts, true, true
	src.layout, src.frame = "JSON"+around.before, func() (frame, error) { return around, nil }
	src.withField = withMember
	src.survey = func(ctx context.Context) error { return j.learnKeys(ctx, src.Size) }
	err := j.learnKeys(ctx, leastSlack)
	if err == nil && len(src.Fields) == 0 {
		return src.Fault(0, "", errors.New("the file is empty, or its objects are"))
	}
	return err
}

// withMember is the source's withField.
func withMember(object []byte, name string, value *string) []byte {
	rest, isObject := bytes.CutPrefix(object, []byte("{"))
	if !isObject {
		return object
	}
	alone, _ := json.Marshal(map[string]*string{name: value}) // text cannot fail
	if bytes.HasPrefix(bytes.TrimSpace(rest), []byte("}")) {
		return alone
	}
	return slices.Concat(alone[:len(alone)-1], []byte(","), rest)
}

// separateElements copies an array with a separator after each element, which leaves the lines as they are.
func (j *jsonFile) separateElements(out io.Writer) error {
	limited, original := &io.LimitedReader{R: j.Content(), N: 2 * infile.MaxLineSize}, j.Content()
	decoder := jsontext.NewDecoder(limited, jsonOptions...)
	copied := int64(0)
	_, err := decoder.ReadToken()
	for err == nil && decoder.PeekKind() != ']' {
		limited.N = 2 * infile.MaxLineSize
		_, err = decoder.ReadValue()
		if err == nil {
			_, err = io.CopyN(out, original, decoder.InputOffset()-copied)
		}
		if err == nil {
			copied = decoder.InputOffset()
			_, err = out.Write([]byte{recordSeparator})
		}
	}
	for range 2 { // the closing bracket, and the end
		if err == nil {
			_, err = decoder.ReadToken()
		}
	}
	if syntaxErr, ok := errors.AsType[*jsontext.SyntacticError](err); ok && limited.N > 0 {
		_, _ = io.CopyN(out, original, syntaxErr.ByteOffset-copied) // so that the line is the fault's
		return fmt.Errorf("%w: %w", errBadArray, syntaxErr.Err)
	}
	switch {
	case limited.N == 0:
		return infile.ErrLongLine
	case err == nil:
		return fmt.Errorf("%w: text follows the closing bracket", errBadArray)
	case errors.Is(err, io.EOF) && decoder.StackDepth() == 0:
		return nil
	}
	return err
}

func (j *jsonFile) parseObjects(p *Part) error {
	decoder := new(jsontext.Decoder)
	p.absent = make([]rowsource.Set, len(j.Fields))
	for p.used < p.limit {
		record, _, _ := bytes.Cut(p.text[p.used:], []byte{j.separator})
		end, text := p.used+len(record), bytes.TrimLeft(record, " \t\r\n")
		if j.numbered { // an element, after the bracket or a comma
			text = bytes.TrimLeft(text[min(1, len(text)):], " \t\r\n")
		}
		from := end - len(text)
		text = bytes.TrimSpace(text)
		err := p.addRecord(span{from, from + len(text)}, min(end+1, len(p.text)))
		if err == nil && len(text) == 0 {
			p.records = p.records[:len(p.records)-1]
		} else if err == nil && !j.surveying {
			p.column, err = j.appendObject(p, decoder, text)
			err = p.refuseRecord(err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (j *jsonFile) appendObject(p *Part, decoder *jsontext.Decoder, text []byte) (key string, err error) {
	row := len(p.records) - 1
	key, err = eachMember(decoder, text, func(place int, key, value []byte) (err error) {
		i, known := j.fieldAt(place, key)
		kind := kindOfJSON[value[0]]
		if !known || j.Fields[i].changesWith(kind) {
			return errChanged // or the key is new, and Set.WithAllFields surveys the whole file
		}
		switch v, column := &p.Vectors[i], j.Fields[i].Column; {
		case v.Rows > row:
			return badRecord{errors.New("the key stands twice in the object")}
		case value[0] == 'n':
			v.AppendNull()
		case kind != JSONString || column != nil && column.Declared.Kind == sqltype.JSON:
			v.AppendBytes(value)
		default:
			v.Data, err = appendUnquoted(v.Data, value)
			v.EndValue()
		}
		if err != nil {
			return badRecord{err}
		}
		return nil
	})
	for i := 0; i < len(p.Vectors) && err == nil; i++ {
		if p.Vectors[i].Rows == row {
			p.Vectors[i].AppendNull()
			p.absent[i] = p.absent[i].With(row)
		}
	}
	return key, err
}

// changesWith reports whether a kind of value that the field has not had so far changes how it is read.
// A number fixes its decimal mark, and any kind bears on the type of a new column.
func (f *Field) changesWith(kind JSONKinds) bool {
	news := kind &^ f.JSON
	return news == jsonNumber || news != 0 && f.Column == nil && !f.ignored
}

// appendUnquoted takes a valid string, and refuses an escape that is half of a surrogate pair.
func appendUnquoted(dst, quoted []byte) ([]byte, error) {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return append(dst, quoted[1:len(quoted)-1]...), nil
	}
	return jsontext.AppendUnquote(dst, quoted)
}

// eachMember calls visit with each key of an object, its place and its value, as they are written. With an error it returns the key.
func eachMember(d *jsontext.Decoder, text []byte, visit func(place int, key, value []byte) error) (name string, err error) {
	const malformed = "each row must be one whole JSON object, on one line unless it is in an array"
	if text[0] != '{' {
		return "", badRecord{fmt.Errorf("%s: this one starts with %.20q", malformed, text)}
	} else if !utf8.Valid(text) {
		return "", infile.ErrNotUTF8
	}
	d.Reset(bytes.NewBuffer(text), jsonOptions...)
	_, err = d.ReadToken()
	for place := 0; err == nil && d.PeekKind() != '}'; place++ {
		var key, value []byte
		key, err = d.ReadValue()
		if err == nil {
			value, err = d.ReadValue()
		}
		if err != nil {
			break
		}
		if err := visit(place, key, value); err != nil {
			return string(key[1 : len(key)-1]), err
		}
	}
	if err == nil {
		_, err = d.ReadToken()
	}
	if syntaxErr, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if notFinite.Match(text[:min(len(text), int(syntaxErr.ByteOffset)+1)]) {
			return syntaxErr.JSONPointer.LastToken(), badRecord{errors.New("JSON has no NaN or Infinity: write null, or put the word in quotes")}
		}
		return syntaxErr.JSONPointer.LastToken(), badRecord{fmt.Errorf("%s: %w", malformed, syntaxErr.Err)}
	} else if err == nil && int(d.InputOffset()) < len(text) {
		return "", badRecord{fmt.Errorf("%s: text follows the closing brace", malformed)}
	}
	return "", err
}
