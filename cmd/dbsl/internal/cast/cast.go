// Package cast turns the text of a field into the values of its column, and refuses what that could hold only after a change.
package cast

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/source"
	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/spelling"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/internal/transfer"
	"github.com/go-dbsl/go-dbsl/internal/typename"
	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// Options say how the fields of a load are converted.
type Options struct {
	Dialect sqltext.Dialect
	// Round and Zone, which may be nil, are --round and --time-zone.
	Round bool
	Zone  *time.Location
	// Decoded says that --encoding has changed the file's bytes.
	Decoded bool
	// Binary is --binary.
	Binary string
	// RejectLimit is the most bad values that are worth finding.
	RejectLimit int
}

// Converter frees the text of one field of the file's locale, and has the driver's
// code store it. The driver checks what is left: lengths, narrower ranges and NOT NULL.
type Converter struct {
	Options
	*source.Field
	// AssumedUTC is set once a time without an offset has been taken as UTC.
	AssumedUTC bool

	target value.Target
	// put appends a value that is not blank. It is nil where the text is the value.
	put func(dst *vector.Vector, text string) error
	// asText says that the values travel as text for the sake of one that needs it.
	asText bool
	// getsJSON says that the text is DuckDB's JSON of a Parquet list or struct, in which NaN stands as it is.
	getsJSON bool
	// dimensions is set for a list of DuckDB's, for which PostgreSQL's {1,2} is respelt.
	dimensions int
	// rule is set for a column that holds intervals, money or times with a zone.
	rule  *transfer.FileRule
	money backend.Money
}

// New returns the converter of a field that has its column.
func New(ctx context.Context, f *source.Field, options Options) (*Converter, error) {
	c := &Converter{Options: options, Field: f, asText: f.NeedsText}
	c.target = value.Target{Column: f.Column.Column, Rules: value.Rules{Exact: !c.Round}}
	inspected, err := transfer.Inspect(ctx, f.Column)
	if err != nil {
		return nil, err
	}
	c.money = inspected.Money
	isNested := inspected.Type.Form != typename.Scalar
	if c.Dialect == sqltext.Postgres || !isNested {
		c.rule = transfer.NewFileRule(inspected, transfer.FileOptions{Round: c.Round})
	}
	inside := typeInside(inspected.Type)
	switch kind, class := f.Column.Type.Kind, f.Column.Class; {
	case kind.IsInteger():
		c.put = c.putInteger
	case kind.IsFloat(), kind == vector.Decimal:
		c.put = c.putNumber
	case kind == vector.Boolean:
		c.put = c.putBoolean
	case kind == vector.UUID:
		c.put = c.putUUID
	case kind == vector.Blob:
		c.put = c.putBlob
	case kind != vector.Varchar:
		c.put = c.timePutter(kind, time.Microsecond)

	// The rest travel as text, whose cast on the server would round, drop an offset or refuse a local spelling.
	case class == backend.ClassNested || inside != nil || c.rule != nil && isNested:
		c.getsJSON = c.Dialect != sqltext.DuckDB && typename.IsNested(c.Declared)
		if c.Dialect == sqltext.DuckDB && plainList.MatchString(f.Column.SQLType) {
			c.dimensions = strings.Count(f.Column.SQLType, "[")
		}
		c.put = func(dst *vector.Vector, text string) error { return c.putNested(dst, text, inside) }
	case class == backend.ClassInteger:
		c.put = c.putInteger
	case class == backend.ClassNumber:
		c.put = c.putNumber
	case class == backend.ClassMoney:
		c.put = c.putMoney
	case timeClasses[class].kind != 0:
		c.put = c.timePutter(timeClasses[class].kind, timeClasses[class].tick)
	case c.rule != nil && c.rule.IsForInterval():
		c.put = c.putInterval
	case c.rule != nil:
		c.put = c.putByRule
	case class != backend.ClassText: // so that a blank field is NULL even in quotes
		c.put = func(dst *vector.Vector, text string) error { dst.AppendString(text); return nil }
	}
	return c, nil
}

// LeftOut reports whether some value has needed text where the slot had none, so that the field has to be read again.
func (c *Converter) LeftOut() bool { return c.NeedsText && !c.asText }

// Convert fills dst from src, whose first row has the given number, and may take
// its buffers. It returns the bad values, and stops once they are too many.
func (c *Converter) Convert(dst, src *vector.Vector, first int) (refused []source.Refusal) {
	if c.put == nil {
		*dst, *src = *src, *dst
		return c.checkTrailingSpaces(dst)
	}
	if kind := src.Type.Kind; kind != vector.Varchar {
		c.NeedsText = c.NeedsText || kind >= vector.Date && src.Validate() != nil // as at infinity
		if !c.NeedsText {
			*dst, *src = *src, *dst
		}
		return nil
	}
	readsBlanks := dst.Type.Kind == vector.Blob || dst.Type.Kind == vector.Boolean
	texts, start := string(src.Data), 0
	for i := range src.Rows {
		text := texts[start:src.Offset(i+1)]
		start, c.Spelling.Row = start+len(text), first+i
		if !readsBlanks {
			text = strings.TrimSpace(text)
		}
		if text == "" && (src.IsNull(i) || !readsBlanks) {
			dst.AppendNull()
		} else if err := c.put(dst, text); err != nil {
			dst.Truncate(i) // a list is appended before it is checked
			dst.AppendNull()
			if !c.Spelling.Postpones() {
				c.Spelling.Refuse()
				refused = append(refused, source.Refusal{Row: i, Err: err})
			}
			if len(refused) > c.RejectLimit {
				break
			}
		}
	}
	return refused
}

// checkTrailingSpaces refuses spaces past a text column's length, which the server would drop without a word.
func (c *Converter) checkTrailingSpaces(v *vector.Vector) (refused []source.Refusal) {
	most := c.Column.MaxLength
	for i := 0; most > 0 && !c.Column.Padded && i < v.Rows; i++ {
		text := v.Bytes(i)
		if len(text) > most && text[len(text)-1] == ' ' && c.Column.TextLength(string(text)) > most {
			refused = append(refused, source.Refusal{Row: i, Err: fmt.Errorf("%.50q is too long with the spaces at its end: the column holds %d", text, most)})
		}
	}
	return refused
}

// putSpecial appends NaN or an infinity, which only the server can judge. It needs a vector of text, and so perhaps another pass.
func (c *Converter) putSpecial(dst *vector.Vector, text string) error {
	if dst.Type.Kind == vector.Varchar {
		dst.AppendString(text)
	} else {
		dst.AppendNull()
		c.NeedsText = true
	}
	return nil
}

func (c *Converter) putBoolean(dst *vector.Vector, text string) error {
	value, err := c.Spelling.ReadBoolean(text)
	switch {
	case err != nil:
		return err
	case !value.Valid:
		dst.AppendNull()
	case value.Bool:
		dst.AppendInt(1)
	default:
		dst.AppendInt(0)
	}
	return nil
}

var wrappedUUID = regexp.MustCompile(`(?i)^\{(.*)\}$|^urn:uuid:(.*)`)

func (c *Converter) putUUID(dst *vector.Vector, text string) error {
	if c.target.PutText(dst, text) != nil && c.target.PutText(dst, wrappedUUID.ReplaceAllString(text, "$1$2")) != nil {
		return fmt.Errorf("%.50q is not a UUID%s", text, spelling.NullAdvice(text))
	}
	return nil
}
