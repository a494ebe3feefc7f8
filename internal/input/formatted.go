package input

import (
	"reflect"
	"strconv"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/raw"
	"github.com/go-dbsl/go-dbsl/internal/sqltype"
	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// Formatted tells, once the rows are encoded, which type holds a field that went as text.
type Formatted struct {
	// Element is the type of the values, or of a list's elements. It is Untyped if none has shown one.
	Element *sqltype.Type
	// Whole and Scale are the most digits that a number has before and after its point.
	Whole, Scale int
	// Depth is how deep the lists are nested.
	Depth int
	// Special says that a number is NaN or infinite.
	Special bool

	// longIntegers says that some integer has more digits than a DOUBLE holds.
	longIntegers bool
	brackets     string
}

// Mixed reports whether no one type holds the values.
func (s *Formatted) Mixed() bool {
	return s.Element == otherType || s.longIntegers && s.Element.Kind.IsFloat()
}

// Format makes a field give its values as exact text. Lists are written between the two brackets.
func (in *Input) Format(field int, brackets string) *Formatted {
	s := &Formatted{Element: untyped, brackets: brackets}
	if in.table != nil {
		return s
	}
	leaf := in.Fields[field].leaf
	for i := 0; i < value.MaxIndirections && (leaf.Kind() == reflect.Pointer || typeOf(leaf) == listType); i++ {
		if leaf.Kind() != reflect.Pointer {
			s.Depth++
		}
		leaf = leaf.Elem()
	}
	if typeOf(leaf) != otherType {
		s.note(typeOf(leaf))
	}
	earlier := in.Fields[field].translate
	in.Translate(field, func(given any) (any, error) {
		if earlier != nil {
			given = orFailing(earlier(given))
		}
		return s.format(given, 0)
	})
	return s
}

// note widens Element to hold another type.
func (s *Formatted) note(t *sqltype.Type) {
	if t == uint64Type { // its digits are counted anyway
		t = decimalType
	}
	s.Element = widen(s.Element, t)
}

// format returns a string, or nil for NULL.
func (s *Formatted) format(given any, depth int) (text any, err error) {
	v, isNull := value.Indirect(reflect.ValueOf(given))
	if isNull {
		return nil, nil
	}
	t := typeOf(v.Type())
	switch t {
	case listType:
		return s.formatList(v, depth+1)
	case jsonType:
		given, t = string(v.Bytes()), untyped
	case decimalType:
		given, err = value.DecimalText(v)
	default:
		given, err = value.Plain(given)
	}
	if err != nil || given == nil {
		return nil, err
	}
	if t == untyped {
		t = typeOf(reflect.TypeOf(given))
	}
	s.note(t)
	return s.formatPlain(given, t)
}

func (s *Formatted) formatPlain(plain any, t *sqltype.Type) (string, error) {
	switch v := plain.(type) {
	case int64:
		s.longIntegers = s.longIntegers || v > 1<<53 || v < -1<<53
		return s.countDigits(strconv.FormatInt(v, 10)), nil
	case uint64:
		return s.countDigits(strconv.FormatUint(v, 10)), nil
	case float64:
		return s.countDigits(strconv.FormatFloat(v, 'f', -1, 64)), nil
	case string:
		numeral := s.countDigits(v) // text among decimals is read as one
		if t == decimalType {
			return numeral, nil
		}
		return v, nil
	case bool:
		return strconv.FormatBool(v), nil
	case time.Time:
		return v.UTC().Format(raw.TimestampLayout + "-07:00"), nil
	case []byte:
		if id := (vector.Vector{Type: t.Wire(), Data: v}); t == uuidType && len(v) == id.Type.Width() {
			return string(id.FormatText(nil, 0)), nil
		}
	}
	return "", fault.New(fault.BadCast, "a %T has %w", plain, value.ErrNeedsDriver)
}

// countDigits returns a numeral without its exponent.
func (s *Formatted) countDigits(text string) string {
	numeral, ok := value.ParseNumeral(text)
	if !ok {
		s.Special = true
		return text
	}
	shortest := numeral.Shortest()
	s.Whole, s.Scale = max(s.Whole, len(shortest.Whole)), max(s.Scale, len(shortest.Fraction))
	return numeral.Plain().String()
}

func (s *Formatted) formatList(list reflect.Value, depth int) (any, error) {
	if s.brackets == "" || depth > value.MaxIndirections {
		return nil, fault.New(fault.BadCast, "a %s has %w", list.Type(), value.ErrNeedsDriver)
	}
	s.Depth = max(s.Depth, depth)
	literal, err := value.AppendMembers(nil, s.brackets, list.Len(), func(literal []byte, i int) ([]byte, error) {
		element, _ := value.Indirect(list.Index(i))
		text, err := s.format(list.Index(i).Interface(), depth)
		switch {
		case err != nil || text == nil:
			return append(literal, "NULL"...), err
		case typeOf(element.Type()) == listType:
			return append(literal, text.(string)...), nil
		}
		return value.AppendQuoted(literal, text.(string)), nil
	})
	return string(literal), err
}
