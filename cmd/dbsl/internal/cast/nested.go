package cast

import (
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/spelling"
	"github.com/go-dbsl/go-dbsl/internal/sqltype"
	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

var arrayBraces = strings.NewReplacer("[", "{", "]", "}")

// nestedPutter is for a column that holds other values. It sends them in the
// server's own syntax, since the server would read JSON's escapes otherwise.
func (c *Converter) nestedPutter() func(*vector.Vector, string) error {
	isDuckDB, takesJSON := c.Syntax == value.Brackets, c.Column.Declared.Kind.IsNested()
	// DuckDB's JSON of a Parquet list or struct has NaN as it is, and so is not valid.
	getsJSON := !isDuckDB && sqltype.Parse(c.Declared).Kind.IsNested()
	dimensions := 0
	if isDuckDB && readsAsInPostgres(c.to.Element()) {
		dimensions = c.to.Depth()
	}
	c.to, c.rules.ReadTime = c.to.Edited(c.leaveToServer), readMemberTime
	return func(dst *vector.Vector, text string) (err error) {
		if dimensions > 0 && (text == "{}" || len(text)-len(strings.TrimLeft(text, "{")) == dimensions) {
			if document, ok := value.ArrayAsJSON(text); ok {
				text = document
			}
		}
		differs := takesJSON && (!isDuckDB || strings.Contains(text, `\`))
		if differs && (getsJSON || jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))) {
			text, err = c.respellJSON(text)
		}
		if err != nil {
			return err
		}
		return c.putText(dst, text)
	}
}

// readsAsInPostgres reports whether DuckDB reads the elements of PostgreSQL's {1,2} as PostgreSQL means them.
func readsAsInPostgres(element *sqltype.Type) bool {
	kind := element.Kind
	return kind.IsExact() || kind.IsFloat() || kind.IsDateTime() || element.IsAmong("BOOLEAN", "VARCHAR", "UUID")
}

// leaveToServer spares the members that need no look: a file's floats may be rounded, and PostgreSQL rounds no integer.
func (c *Converter) leaveToServer(t *sqltype.Type) {
	if t.Kind.IsFloat() || t.Kind == sqltype.Decimal && !t.HasScale || t.Kind == sqltype.Integer && c.Syntax == value.Braces {
		t.Kind = sqltype.Other
	}
}

// readMemberTime gets no help from flags, or from the file's other values.
func readMemberTime(text string, to *sqltype.Type) (m value.DateTime, err error) {
	m, isISO := value.ParseDateTime(text)
	var plain spelling.Spelling
	if !isISO {
		m, err = plain.ReadDateTime(text)
	}
	switch {
	case plain.Postpones() || errors.Is(err, spelling.ErrShortYear):
		err = fmt.Errorf("%.50q may start with the day or the month: inside a list or a struct, write the whole year first", text)
	case err == nil && to.Kind == sqltype.TimestampTZ && !m.HasZone:
		err = fmt.Errorf("%.50q needs an offset inside a list or a struct", text)
	}
	return m, err
}

func (c *Converter) respellJSON(text string) (string, error) {
	var out []byte
	for {
		outside, rest, found := strings.Cut(text, `"`)
		if c.Syntax == value.Braces {
			outside = arrayBraces.Replace(outside)
		}
		out = append(out, outside...)
		if !found {
			return string(out), nil
		}
		end := 0
		for ; rest[end] != '"'; end++ {
			if rest[end] == '\\' {
				end++
			}
		}
		element := rest[:end]
		if strings.Contains(element, `\`) {
			unescaped, err := jsontext.AppendUnquote(nil, []byte(`"`+element+`"`))
			if err != nil {
				return "", err
			}
			element = string(unescaped)
		}
		out = value.AppendQuoted(out, element)
		text = rest[end+1:]
	}
}
