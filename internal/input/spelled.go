package input

import (
	"encoding/json"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/raw"
	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// Class is what a field holds, as far as that decides its type in SQL.
type Class uint8

// The classes.
const (
	Plain     Class = iota // values of a built-in type, whose NaturalTarget says it all
	Named                  // the same, but of a type whose methods a driver may call
	Number                 // decimals, or the numbers of math/big
	JSON                   // json.RawMessage
	List                   // slices or arrays
	Undecided              // values that may have any type, and have not shown one
	Composite              // maps, structs, or a mix that no one type holds
)

// Declaration is what a stream knows of a field before it gives any value.
type Declaration struct {
	Class Class
	// Type is that of Plain values.
	Type vector.Type
}

// Declare takes the place of what a field's values would show.
func (in *Input) Declare(field int, d Declaration) { in.Fields[field].declared = &d }

// Class returns a field's class. For an interface the values decide.
func (in *Input) Class(field int) Class {
	if in.table != nil {
		return Plain
	}
	f := &in.Fields[field]
	if f.declared != nil {
		return f.declared.Class
	}
	class := classOf(f.leaf)
	if f.leaf.Kind() == reflect.Interface {
		class = in.classOfValues(f)
	}
	if class != Plain && class != Named {
		return class
	}
	_, shown, ok := in.naturalType(field)
	switch {
	case !ok:
		return Composite
	case !shown:
		return Undecided
	}
	return class
}

func (in *Input) classOfValues(f *Field) (class Class) {
	for row := range in.rows {
		if v := indirect(f.value(row)); v.IsValid() {
			class = max(class, classOf(v.Type()))
		}
	}
	return class
}

func classOf(t reflect.Type) Class {
	switch kind := value.KindOf(t); {
	case t.PkgPath() == "" && kind != value.GoOther || t == value.TimeType:
		return Plain
	case t == reflect.TypeFor[json.RawMessage]():
		return JSON
	case value.IsDecimal(t):
		return Number
	case kind == value.GoOther && (t.Kind() == reflect.Slice || t.Kind() == reflect.Array):
		return List
	case kind == value.GoOther:
		return Composite
	case reflect.PointerTo(t).NumMethod() > 0:
		return Named
	}
	return Plain
}

// indirect follows pointers and sql.Null wrappers. It returns the zero Value for NULL.
func indirect(given any) reflect.Value {
	v := reflect.ValueOf(given)
	for i := 0; v.IsValid() && i < value.MaxIndirections; i++ {
		switch {
		case v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface:
			v = v.Elem()
		case !value.IsSQLNull(v.Type()):
			return v
		case v.Field(1).Bool():
			v = v.Field(0)
		default:
			return reflect.Value{}
		}
	}
	return v
}

// Spelled tells, once the rows are encoded, which type holds a field that went as text.
type Spelled struct {
	// Kind is that of the values, or of a list's elements. It is 0 if none has shown one.
	Kind vector.Kind
	// Whole and Scale are the most digits that a number has before and after its point.
	Whole, Scale int
	// Depth is how deep the lists are nested.
	Depth int
	// Special says that a number is NaN or infinite, and Mixed that no one type holds the values.
	Special, Mixed bool
	// LongIntegers says that some integer has more digits than a Double holds.
	LongIntegers bool

	brackets string
}

// Spell makes a field give its values as exact text. Lists are written between the two brackets.
func (in *Input) Spell(field int, brackets string) *Spelled {
	s := &Spelled{brackets: brackets}
	if in.table != nil {
		return s
	}
	f := &in.Fields[field]
	leaf := f.leaf
	for i := 0; i < value.MaxIndirections && (leaf.Kind() == reflect.Pointer || classOf(leaf) == List); i++ {
		if leaf.Kind() != reflect.Pointer {
			s.Depth++
		}
		leaf = leaf.Elem()
	}
	if t, ok := naturalType(leaf); ok {
		s.Kind = t.Kind
	}
	if value.IsDecimal(leaf) {
		s.Kind = vector.Decimal
	}
	f.kind = value.GoDynamic
	translate := f.replace
	f.replace = func(given any) any {
		if translate != nil {
			given = translate(given)
		}
		text, err := s.spell(given, 0)
		if err != nil {
			return value.Failing{Err: err}
		}
		return text
	}
	return s
}

// Blank makes a field give only NULLs, so that its rows can be counted whatever
// it holds. It reports false for a table's column, which keeps its values.
func (in *Input) Blank(field int) bool {
	if in.table != nil {
		return false
	}
	f := &in.Fields[field]
	f.kind, f.replace = value.GoDynamic, func(any) any { return nil }
	return true
}

// spell returns a string, or nil for NULL.
func (s *Spelled) spell(given any, depth int) (any, error) {
	v := indirect(given)
	if !v.IsValid() || v.Kind() == reflect.Slice && v.IsNil() {
		return nil, nil
	}
	kind, err := vector.Kind(0), error(nil)
	switch classOf(v.Type()) {
	case List:
		return s.spellList(v, depth+1)
	case JSON:
		given = string(v.Bytes())
	case Number:
		kind = vector.Decimal
		given, err = value.DecimalText(v)
	default:
		if t, ok := naturalType(v.Type()); ok {
			kind = t.Kind
		} else if isUUIDValuer(v.Type()) {
			kind = vector.UUID
		}
		given, err = value.Plain(given)
	}
	if err != nil || given == nil {
		return nil, err
	}
	t, ok := naturalType(reflect.TypeOf(given))
	if kind == 0 {
		kind = t.Kind
	}
	if !ok || kind == vector.Blob {
		return nil, fault.New(fault.BadCast, "a %T has %w", given, value.ErrNeedsDriver)
	}
	s.note(kind)
	return s.spellScalar(given, kind)
}

func (s *Spelled) spellScalar(given any, kind vector.Kind) (string, error) {
	switch n := given.(type) {
	case int64:
		s.LongIntegers = s.LongIntegers || n > 1<<53 || n < -1<<53
		given = strconv.FormatInt(n, 10)
	case uint64:
		given = strconv.FormatUint(n, 10)
	case float64:
		given = strconv.FormatFloat(n, 'f', -1, 64)
	}
	switch v := given.(type) {
	case string:
		text, whole, scale, ok := value.PlainNumeral(v)
		s.Whole, s.Scale, s.Special = max(s.Whole, whole), max(s.Scale, scale), s.Special || !ok
		if kind == vector.Varchar || kind == vector.UUID {
			return v, nil
		}
		return text, nil
	case time.Time:
		return v.UTC().Format(raw.TimestampLayout + "-07:00"), nil
	}
	var text vector.Vector
	text.Reset(vector.Type{Kind: vector.Varchar})
	target := value.Target{Column: vector.Column{Type: vector.Type{Kind: kind}}}
	err := target.PutSpelled(&text, given)
	return string(text.Data), err
}

// note widens Kind to hold another.
func (s *Spelled) note(kind vector.Kind) {
	isNumber := func(k vector.Kind) bool { return k >= vector.SmallInt && k <= vector.Decimal }
	agree := s.Kind == kind || isNumber(s.Kind) && isNumber(kind)
	s.Mixed = s.Mixed || s.Kind != 0 && !agree
	roundsIntegers := max(s.Kind, kind) == vector.Real && min(s.Kind, kind).IsInteger()
	s.Kind = max(s.Kind, kind)
	if roundsIntegers {
		s.Kind = vector.Double
	}
}

var elementEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func (s *Spelled) spellList(list reflect.Value, depth int) (any, error) {
	if s.brackets == "" || depth > value.MaxIndirections {
		return nil, fault.New(fault.BadCast, "a %s has %w", list.Type(), value.ErrNeedsDriver)
	}
	s.Depth = max(s.Depth, depth)
	elements := make([]string, list.Len())
	for i := range elements {
		element := list.Index(i).Interface()
		text, err := s.spell(element, depth)
		switch {
		case err != nil:
			return nil, err
		case text == nil:
			elements[i] = "NULL"
		case classOf(indirect(element).Type()) == List:
			elements[i] = text.(string)
		default:
			elements[i] = `"` + elementEscapes.Replace(text.(string)) + `"`
		}
	}
	return s.brackets[:1] + strings.Join(elements, ",") + s.brackets[1:], nil
}
