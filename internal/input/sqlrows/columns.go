package sqlrows

import (
	"cmp"
	"database/sql"
	"reflect"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/sqltype"
	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// destination is where a field's values go.
type destination struct {
	value.Converter
	to *sqltype.Type
}

// noColumn takes what a TABLE(?) can hold.
var noColumn = &sqltype.Type{Name: "TABLE(?)", Kind: sqltype.Untyped, Step: time.Microsecond}

// StoreIn has a field's values converted for a column, under the Converter's policy.
func (r *Result) StoreIn(field int, c *backend.Column, traits *backend.Traits) {
	r.convertFor(field, c, r.typeOf(c), traits)
}

// CompareWith is StoreIn without the column's scale or step. The column is nil if the field meets none.
func (r *Result) CompareWith(field int, c *backend.Column, traits *backend.Traits) {
	to := noColumn
	if c != nil {
		to = r.typeOf(c)
	}
	// DuckDB casts a list or a struct to the column's whole type, and a rounded member would find another row.
	castRounds := to.Kind.IsNested() && traits.Typing.Syntax == value.Brackets
	if c != nil && !castRounds {
		to = to.Edited(func(t *sqltype.Type) { t.HasScale, t.Precision, t.Step = false, 0, 0 })
	}
	r.convertFor(field, c, to, traits)
}

func (r *Result) typeOf(c *backend.Column) *sqltype.Type {
	t, err := r.inspect(c)
	r.inspectErr = cmp.Or(r.inspectErr, err)
	return cmp.Or(t, &c.Declared)
}

func (r *Result) convertFor(field int, c *backend.Column, to *sqltype.Type, traits *backend.Traits) {
	converter, from := r.Converter, r.types[field]
	converter.Syntax, converter.ToText = traits.Typing.Syntax, c != nil && c.Type.Kind == vector.Varchar
	r.destinations[field] = destination{converter, to}
	r.Input.Translate(field, func(given any) (any, error) { return converter.Convert(given, from, to) })
	r.Input.Shorten(field, func(t *value.Target) value.Shortcut { return converter.Shortcut(from, to, t) })
}

// Format returns a value that Watch has seen as text from which a load gives its column the same.
func (r *Result) Format(field int, given any) string {
	d := r.destinations[field]
	return d.Format(given, r.types[field], cmp.Or(d.to, noColumn))
}

var bigint = sqltype.Parse("BIGINT")

// declare returns the type of a result's column in a TABLE(?): the widest of its kind, since other databases mean other sizes by a name.
func declare(t *sqltype.Type, column *sql.ColumnType) *sqltype.Type {
	switch {
	case t.Kind == sqltype.Integer && bigint.Includes(t):
		return bigint
	case t.Kind.IsExact():
		return &sqltype.Type{Kind: sqltype.Decimal}
	case t.Kind == sqltype.JSON:
		return &sqltype.Type{Kind: sqltype.JSON}
	case t.Wire().Kind == 0:
		return &sqltype.Type{Kind: sqltype.Untyped}
	case t.Kind == sqltype.Real && column.ScanType() != reflect.TypeFor[float32](): // elsewhere a FLOAT or a REAL has eight bytes
		return sqltype.Parse("DOUBLE")
	}
	return sqltype.Parse(t.Wire().String())
}

// OwnColumn returns a column of a field's type if a TABLE(?) cannot tell that from its values, or else nil.
func (r *Result) OwnColumn(field int, traits *backend.Traits) *backend.Column {
	hasIntervals := traits.Typing.Syntax != value.NoLists // Db2 has neither
	if r.types[field].Kind != sqltype.Interval || !hasIntervals {
		return nil
	}
	asText := vector.Column{Type: vector.Type{Kind: vector.Varchar}}
	return &backend.Column{Column: asText, Declared: *sqltype.Parse("INTERVAL"), SQLType: "INTERVAL", Cast: true}
}
