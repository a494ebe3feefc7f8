package postgres

import (
	"cmp"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/go-dbsl/go-dbsl/internal/analyse"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/internal/sqltype"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

const (
	noModifier = -1
	// modifierBias is added to a length or a precision in a type's modifier.
	modifierBias = 4
)

// wireTypes holds the server's type for each kind of memory-table column.
var wireTypes = [...]struct {
	oid  uint32
	name string
}{
	vector.SmallInt: {pgtype.Int2OID, "int2"}, vector.Integer: {pgtype.Int4OID, "int4"},
	vector.BigInt: {pgtype.Int8OID, "int8"}, vector.Real: {pgtype.Float4OID, "float4"},
	vector.Double: {pgtype.Float8OID, "float8"}, vector.Decimal: {pgtype.NumericOID, "numeric"},
	vector.Boolean: {pgtype.BoolOID, "bool"}, vector.Varchar: {pgtype.TextOID, "text"},
	vector.Blob: {pgtype.ByteaOID, "bytea"}, vector.Date: {pgtype.DateOID, "date"},
	vector.Time: {pgtype.TimeOID, "time"}, vector.Timestamp: {pgtype.TimestampOID, "timestamp"},
	vector.TimestampTZ: {pgtype.TimestamptzOID, "timestamptz"}, vector.UUID: {pgtype.UUIDOID, "uuid"},
}

// moneyOID is not among pgtype's constants.
const moneyOID = 790

// newColumn says how a column's values travel.
func (s *session) newColumn(facts *columnFacts) backend.Column {
	t := &facts.Type
	c := backend.Column{
		Column:  vector.Column{Name: facts.Name, Type: travelsAs(t)},
		SQLType: t.Name, EqualsOperator: t.Equals, Sequence: facts.Counts || t.Counts, Generated: facts.Generated,
		Identical: identical, MoreDimensions: t.Many,
	}
	c.Generates = c.Sequence || !c.Generated && analyse.Generates(sqltext.Postgres, facts.Default)
	c.DefaultCalls = facts.Calls
	c.Default = cmp.Or(facts.Default, facts.Identity)
	c.HiddenDefault = c.Default == "" && (c.Sequence || t.Domain) || facts.AlwaysIdentity
	tokens := sqltext.Postgres.Tokens(facts.Default)
	c.FollowsOrder = !c.Generated && (t.Domain || analyse.FollowsOrder(sqltext.Postgres, tokens)) // a domain has a default of its own
	c.ShowsGeneratedKey = analyse.Generates(sqltext.Postgres, facts.KeyDefault)
	if t.Rounds && t.Modifier != noModifier {
		c.StoredType = facts.Declared
		if t.Domain {
			c.StoredType = t.Modified
		}
	}
	c.Declared = t.declared(cmp.Or(c.StoredType, t.Name))
	// pgx's encoding goes by the declared type, if it knows that.
	encodedAs := facts.OID
	if s.untyped {
		encodedAs, c.InUTC = 0, true
	}
	adapts := adapter{oid: encodedAs, kind: c.Type.Kind, json: t.isJSON()}
	c.Adapter = adapts
	switch c.Type.Kind {
	case vector.Varchar:
		c.BytesAreText, c.NoNUL = true, true
		c.Padded = t.OID == pgtype.BPCharOID
		c.KeepsBlanks = c.Padded && t.Modifier == noModifier
		c.Cast = c.Padded // beside text, char(n) would be compared as text
		c.Inexact = facts.Nondeterministic
		if t.Modifier != noModifier {
			c.MaxLength = int(t.Modifier - modifierBias)
		}
	case vector.Time, vector.Timestamp, vector.TimestampTZ:
		c.WallClock = true
		c.Inexact = c.Declared.Step > time.Microsecond
	case 0:
		c.Type.Kind, c.Cast, c.Format = vector.Varchar, true, s.formatAs(facts.OID, t.fallbacks()...)
		if !s.untyped {
			c.FormatterFor = adapts.formatterFor
		}
		c.Inspect = s.inspector(t)
		if t.OID == moneyOID {
			c.Adapter = new(moneyAdapter)
		}
		c.BytesAreText = t.isJSON() || t.OID == pgtype.XMLOID
		c.Inexact = !t.Enum || t.Domain // a domain over an enum has no = operator
	}
	s.heedRegisteredType(&c, facts)
	if t.Many {
		c.Depth = 1
	} else if t.isJSON() {
		c.Depth = backend.AnyDepth
	}
	return c
}

func (t *typeFacts) isJSON() bool { return t.OID == pgtype.JSONOID || t.OID == pgtype.JSONBOID }

// travelsAs returns the memory table's type for a server's, or the zero Type if
// its values have to go as text.
func travelsAs(t *typeFacts) vector.Type {
	switch t.OID {
	case pgtype.VarcharOID, pgtype.BPCharOID:
		return vector.Type{Kind: vector.Varchar}
	case pgtype.NumericOID:
		// A negative scale reads as a large one here.
		precision, scale := (t.Modifier-modifierBias)>>16, (t.Modifier-modifierBias)&0xFFFF
		if t.Modifier == noModifier || precision > vector.MaxPrecision || scale > precision {
			return vector.Type{}
		}
		return vector.Type{Kind: vector.Decimal, Precision: uint8(precision), Scale: uint8(scale)}
	case pgtype.DateOID, pgtype.TimeOID, pgtype.TimestampOID:
		if t.Domain {
			return vector.Type{} // pgx does not know the domain, and sends a time.Time in UTC
		}
	}
	for kind, wire := range wireTypes {
		if wire.oid == t.OID {
			return vector.Type{Kind: vector.Kind(kind)}
		}
	}
	return vector.Type{}
}

// declared describes a type by its name. A user's type is not parsed, since its name may be a built-in one of another database.
func (t *typeFacts) declared(name string) sqltype.Type {
	switch isArray := strings.HasSuffix(name, "]"); {
	case t.Many && !isArray:
		return sqltype.Type{Name: name, Kind: sqltype.Multirange}
	case t.OID < firstUserOID:
		return *sqltype.Parse(name)
	case isArray:
		return sqltype.Type{Name: name, Kind: sqltype.List}
	}
	return sqltype.Type{Name: name}
}
