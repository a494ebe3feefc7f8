// Package cast takes each field of a file through package spelling, which removes the locale, and then by package value's rules into its column.
package cast

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/source"
	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/spelling"
	"github.com/go-dbsl/go-dbsl/internal/sqltype"
	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// Options say how the fields of a load are converted.
type Options struct {
	Syntax value.Syntax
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

// Converter converts one field. The driver checks what is left: lengths, narrower ranges and NOT NULL.
type Converter struct {
	Options
	*source.Field
	// AssumedUTC is set once a time without an offset has been taken as UTC.
	AssumedUTC bool

	to     *sqltype.Type
	rules  value.Converter
	target value.Target
	// put appends a value that is not blank. It is nil where the text is the value.
	put func(dst *vector.Vector, text string) error
	// asText says that the values travel as text for the sake of one that needs it.
	asText bool
}

// New returns the converter of a field that has its column.
func New(ctx context.Context, f *source.Field, options Options) (*Converter, error) {
	to, err := f.Column.FullType(ctx)
	if err != nil {
		return nil, err
	}
	c := &Converter{Options: options, Field: f, to: to, target: value.Target{Column: f.Column.Column}, asText: f.NeedsText}
	c.rules = value.Converter{Policy: value.Exact, Syntax: c.Syntax, Remedy: "give --round to round it"}
	if c.Round {
		c.rules.Policy = value.Round
	}
	switch to.Kind {
	case sqltype.Integer:
		c.put = c.putInteger
	case sqltype.Decimal, sqltype.Real, sqltype.Double:
		c.put = c.putNumber
	case sqltype.Money:
		c.put = c.putMoney
	case sqltype.Boolean:
		c.put = c.putBoolean
	case sqltype.UUID:
		c.put = c.putUUID
	case sqltype.Blob:
		c.put = c.putBlob
	case sqltype.Date, sqltype.Time, sqltype.Timestamp, sqltype.TimestampTZ:
		c.put = c.putTime
	case sqltype.Interval:
		c.put = c.putInterval
	default:
		if to.Kind.IsNested() {
			c.put = c.nestedPutter()
		} else if !to.MayBeText() { // so that a blank field is NULL even in quotes
			c.put = c.putText
		}
	}
	return c, nil
}

// putText is for a value that travels as text, and has no locale left.
func (c *Converter) putText(dst *vector.Vector, text string) error {
	text, err := c.rules.ConvertText(text, c.to)
	if err == nil {
		dst.AppendString(text)
	}
	return err
}

// LeftOut reports whether some value has needed text where the memory table had another type, so that the field has to be read again.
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
	b, err := c.Spelling.ReadBoolean(text)
	switch {
	case err != nil:
		return err
	case !b.Valid:
		dst.AppendNull()
	case b.Bool:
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
