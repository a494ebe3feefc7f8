package tablearg

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/input"
	"github.com/go-dbsl/go-dbsl/internal/sqltype"
	"github.com/go-dbsl/go-dbsl/internal/tablearg/fielduse"
	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

const likeRemedy = "give the field a column's type with TABLE(? LIKE t), or TABLE(? LIKE t(column)) for single values"

// field is a field of a TABLE(?), with all that decides its type.
type field struct {
	used bool
	// own is the type of the field's Go values, which may have methods that a driver would call.
	own        sqltype.Type
	hasMethods bool
	meetings   []meeting
	// column, if set, gives the field its type. like says that the statement asked for that.
	column *backend.Column
	like   bool

	target    value.Target
	formatted *input.Formatted
	// cast is the type that the values are cast to, and constant what stands in their place.
	cast, constant string
}

// meeting is a place where the field is compared with, computed with or stored in a column, which is nil if it is not known.
type meeting struct {
	fielduse.Meeting
	column *backend.Column
}

// direct reports whether a marker in the field's place would take the type of a known column.
func (m *meeting) direct() bool {
	known := m.column != nil && m.column.Type.Kind != 0
	return known && m.Distance == fielduse.Direct && m.Manner != fielduse.Computed
}

func (f *field) findOwnType(in *input.Input) {
	own, hasMethods := in.TypeOf(f.target.Field)
	f.own, f.hasMethods = *own, hasMethods
}

func (f *field) isText() bool { return f.own.Kind == sqltype.Text && !f.hasMethods }

// isDecimal reports whether the values are decimals whose digits are not known yet.
func (f *field) isDecimal() bool { return f.own.Kind == sqltype.Decimal && !f.own.HasScale }

// adapts reports whether what the field meets can matter. If no field adapts, no table is looked up.
func (f *field) adapts(typing backend.Typing) bool {
	switch kind := f.own.Kind; {
	case f.like:
		return false
	case f.isDecimal():
		return true
	case kind.IsExact():
		return f.hasMethods && !typing.ByValue
	case kind == sqltype.Double:
		return !typing.ByValue
	default:
		needsNoColumn := []sqltype.Kind{sqltype.Boolean, sqltype.Date, sqltype.Time, sqltype.Timestamp}
		return f.hasMethods || !slices.Contains(needsNoColumn, kind)
	}
}

func (f *field) ambiguous(why string, args ...any) error {
	return fault.New(fault.UnknownType, "the type of TABLE(?)'s field %s cannot be settled, because %s; %s", f.target.Name, fmt.Sprintf(why, args...), likeRemedy)
}

// adapt chooses the type that a marker would have where the field stands.
func (f *field) adapt(traits *backend.Traits, casts map[fielduse.Site]string) error {
	switch {
	case f.isText():
		return f.adaptText(casts)
	case f.own.Kind == sqltype.TimestampTZ:
		return f.adaptTime(traits)
	case f.own.Kind == sqltype.Real && traits.Typing.ByValue:
		// database/sql widens a float32.
		if slices.ContainsFunc(f.meetings, func(m meeting) bool { return m.direct() && m.column.Type.Kind != vector.Real }) {
			f.cast = vector.Double.String()
		}
		return nil
	}
	return f.adaptOther()
}

// adaptText casts text where it meets another type, so that the field stays text elsewhere.
func (f *field) adaptText(casts map[fielduse.Site]string) error {
	wanted := map[fielduse.Site]string{}
	for _, m := range f.meetings {
		if !m.direct() || m.Table == "" && m.Manner == fielduse.Stored {
			continue
		}
		sqlType := m.column.SQLType
		takesText := !m.column.Cast || m.column.Padded && m.Manner == fielduse.Stored
		if m.column.Type.Kind == vector.Varchar && takesText {
			sqlType = ""
		}
		earlier, seen := wanted[m.Site]
		if seen && earlier != sqlType {
			return f.ambiguous("it meets both %s and %s", cmp.Or(earlier, "text"), cmp.Or(sqlType, "text"))
		}
		wanted[m.Site] = sqlType
	}
	f.cast = wanted[fielduse.Site{}]
	for site, sqlType := range wanted {
		if f.cast != "" && sqlType != f.cast {
			return f.ambiguous("it meets both %s and %s", f.cast, cmp.Or(sqlType, "text"))
		}
		if f.cast == "" && sqlType != "" {
			casts[site] = sqlType
		}
	}
	return nil
}

// adaptTime gives a time.Time the type of the column that it meets. If the server had to convert it, the
// session's time zone would decide the date or the time of day, so any doubt is an error.
func (f *field) adaptTime(traits *backend.Traits) error {
	own := value.Target{Column: vector.Column{Type: vector.Type{Kind: vector.TimestampTZ}}}
	if traits.Typing.Natural != nil {
		traits.Typing.Natural(&own)
	}
	for _, m := range f.meetings {
		if m.column == nil {
			continue
		}
		kind := m.column.Type.Kind
		shifted := m.Distance <= fielduse.Shifted && (kind == vector.Timestamp || kind == vector.TimestampTZ)
		decides := m.direct() && (m.Table != "" || timeType(m.column) != "")
		if !shifted && !decides {
			continue
		}
		if f.column != nil && timeType(f.column) != timeType(m.column) {
			return f.ambiguous("it meets both %s and %s", f.column.SQLType, m.column.SQLType)
		}
		// The finest of several columns loses nothing for the others.
		if f.column == nil || m.column.Tick < f.column.Tick {
			f.column = m.column
		}
	}
	chosen := own.Type.Kind.String()
	if f.column != nil {
		chosen = timeType(f.column)
	}
	if own.Type.Kind != vector.TimestampTZ { // a server without time zones can read a time in one way only
		f.meetings = slices.DeleteFunc(f.meetings, func(m meeting) bool { return m.column == nil })
	}
	return f.checkTime(chosen)
}

// checkTime refuses a time of the given type that may meet one of another.
func (f *field) checkTime(sqlType string) error {
	for _, m := range f.meetings {
		switch {
		case m.column == nil && m.Manner != fielduse.Computed:
			return f.ambiguous("it is a time and meets an expression of unknown type")
		case m.column != nil && timeType(m.column) != "" && timeType(m.column) != sqlType:
			return f.ambiguous("it is a time and meets %s within an expression", m.column.SQLType)
		}
	}
	return nil
}

// learnFrom adds another field's meetings to this one's, if both are times.
func (f *field) learnFrom(other *field) {
	if f.own.Kind != sqltype.TimestampTZ || other.own.Kind != sqltype.TimestampTZ {
		return
	}
	meetings := other.meetings
	if other.like {
		meetings = []meeting{{column: other.column}}
	}
	for _, m := range meetings {
		if !slices.Contains(f.meetings, m) {
			f.meetings = append(f.meetings, m)
		}
	}
}

// adaptOther takes the type of the columns that the field is compared with or, failing those, stored in.
func (f *field) adaptOther() error {
	meetings := slices.DeleteFunc(slices.Clone(f.meetings), func(m meeting) bool { return !f.mayTypeField(m) })
	if len(meetings) == 0 {
		return nil
	}
	chosen := slices.MinFunc(meetings, func(a, b meeting) int { return cmp.Compare(a.Manner, b.Manner) })
	// The server can cast the chosen type for the field's other uses. That is not safe where
	// the value itself depends on the type, or where a REAL has rounded it.
	byMethod := f.hasMethods && f.own.Wire().Kind != 0 && f.own.Kind != sqltype.UUID
	changes := byMethod || f.own.Kind == sqltype.Untyped || chosen.column.Type.Kind == vector.Real
	for _, m := range meetings {
		if family(m.column) != family(chosen.column) && (changes || m.Manner == chosen.Manner) {
			return f.ambiguous("it meets both %s and %s", chosen.column.SQLType, m.column.SQLType)
		}
	}
	f.take(chosen.column, chosen.Manner)
	return nil
}

// mayTypeField reports whether a meeting can give the field its type.
func (f *field) mayTypeField(m meeting) bool {
	if m.column == nil || m.Distance != fielduse.Direct {
		return false
	}
	if f.own.Kind.IsFloat() && isDecimal(m.column) {
		return true
	}
	mayBeTime := f.own.Kind == sqltype.Untyped && timeType(m.column) != ""
	return m.direct() && (m.Table != "" || mayBeTime)
}

// family returns the same for columns that one type of a field can serve.
func family(c *backend.Column) string {
	switch {
	case isDecimal(c) || c.Type.Kind.IsInteger():
		return "an exact number"
	case c.Cast:
		return c.SQLType
	}
	return c.Type.Kind.String()
}

// take adopts a column's type without its limits. A key that is too long or has too many decimals is then no error, and matches nothing.
func (f *field) take(c *backend.Column, manner fielduse.Manner) {
	whole := c.Type.Kind.IsInteger()
	switch {
	case f.isDecimal() && (whole || isDecimal(c)):
		return
	case isDecimal(c) && (f.own.Kind.IsFloat() || f.own.Kind == sqltype.Untyped):
		f.own = sqltype.Type{Kind: sqltype.Decimal}
		return
	case f.own.Kind.IsFloat() && whole && manner == fielduse.Compared:
		return
	}
	open := *c
	open.MaxLength = 0
	if whole {
		open.Type.Kind, open.SQLType, open.Cast, open.Min, open.Max = vector.BigInt, "BIGINT", false, 0, 0
	}
	f.column = &open
	if c.Type.Kind == vector.Decimal && manner == fielduse.Compared {
		open.Policy = value.Exact
	}
}

// setTarget sets the target that the field's values are converted for.
func (f *field) setTarget(in *input.Input, traits *backend.Traits) (err error) {
	index := f.target.Field
	if f.column != nil {
		f.copyRules()
		// A text column gets the text of the number's own Value method.
		ownText := f.column.Type.Kind == vector.Varchar && !f.column.Cast && in.Fields[index].Dynamic()
		jsonText := f.own.Kind == sqltype.JSON && f.column.Type.Kind != vector.Blob
		if jsonText || f.isDecimal() && !ownText {
			in.Format(index, "")
		}
		return nil
	}
	if f.own.Wire().Kind == 0 && f.own.Kind != sqltype.Other { // only all of its values show its type
		f.target.Type, f.target.NoNUL = vector.Type{Kind: vector.Varchar}, f.own.Kind == sqltype.List
		f.formatted = in.Format(index, traits.Typing.Syntax.ListBrackets())
		return nil
	}
	f.target, err = in.NaturalTarget(index, &f.own)
	if err != nil {
		return fault.New(fault.UnknownType, "%w; %s", err, likeRemedy)
	}
	if traits.Typing.Natural != nil {
		traits.Typing.Natural(&f.target)
	}
	return nil
}

func (f *field) copyRules() {
	t := &f.target
	t.Type, t.Rules = f.column.Type, f.column.Rules
	t.ServerParses, t.NotNull = true, false
}

func (f *field) castToColumn() {
	if f.target.AsText || f.column.Cast {
		f.cast = f.column.SQLType
	}
	if f.like {
		f.cast = cmp.Or(f.column.StoredType, f.cast)
	}
}

// setCast sets the cast, which may depend on the values that were converted.
func (f *field) setCast(typing backend.Typing) error {
	if f.column != nil {
		f.castToColumn()
	} else if f.target.AsText {
		f.cast = f.target.Type.String()
	}
	s := f.formatted
	if s == nil {
		return nil
	}
	digits := max(s.Whole+s.Scale, 1)
	switch kind := s.Element.Kind; {
	case f.own.Kind == sqltype.JSON:
		f.cast = typing.JSON
	case s.Mixed() && !f.isDecimal():
		return f.ambiguous("its values have different types")
	case f.isDecimal() && s.Depth == 0 || kind == sqltype.Decimal:
		if typing.Digits > 0 && (s.Special || digits > typing.Digits) {
			return fault.New(fault.OutOfRange, "no DECIMAL of %d digits holds each value of field %s exactly; round them, or %s", typing.Digits, f.target.Name, likeRemedy)
		}
		f.cast = "DECIMAL"
		if typing.Digits > 0 {
			f.cast = fmt.Sprintf("DECIMAL(%d,%d)", max(digits, min(s.Scale+18, typing.Digits)), s.Scale)
		}
	case kind != sqltype.Untyped && kind != sqltype.Text:
		f.cast = s.Element.Name
	case s.Depth > 0:
		f.cast = "TEXT"
	case kind == sqltype.Untyped && typing.ByValue:
		f.constant = "NULL"
	}
	if s.Depth > 0 && typing.Syntax != value.NoLists {
		f.cast += strings.Repeat("[]", s.Depth)
	}
	if s.Element.Kind == sqltype.TimestampTZ {
		return f.checkTime(s.Element.Name)
	}
	return nil
}
