package db2

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/memtable/db2blob"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// Offline returns a session that explains statements as Db2 would get them, for
// the tables of another back end. It assumes a server with the function and
// IGNORE DUPLICATES, and it cannot write.
func Offline(other backend.Session, settings *cli_ini.Settings) backend.Session {
	return &offline{other, settings.MemoryTableFunction}
}

type offline struct {
	backend.Session
	function string
}

var errOffline = errors.New("no Db2 server is connected: statements can only be explained")

func (o *offline) Traits() *backend.Traits { return traits }

func (o *offline) Markers(context.Context, *sqltext.Statement, []backend.Argument) ([]backend.Marker, error) {
	return nil, nil
}

func (o *offline) State(context.Context, backend.Age) (backend.State, error) {
	return backend.State{}, nil
}

func (o *offline) Begin(context.Context, backend.Scope) (backend.Unit, error) { return nil, errOffline }

func (o *offline) Preview(_ context.Context, columns []vector.Column, _ int, delivery backend.Delivery) (backend.Piece, error) {
	return backend.Piece{Source: functionSource(o.function, columns, noValues, delivery)}, nil
}

// plainName matches a name that needs no quotes.
var plainName = regexp.MustCompile(`^[\pL_][\pL\pN_]*$`)

func (o *offline) Describe(ctx context.Context, inquiry backend.Inquiry) (backend.Table, error) {
	other, err := o.Session.Describe(ctx, inquiry)
	if err != nil {
		return nil, err
	}
	original := other.Shape()
	t := &table{shape: *original, clause: accepted}
	table := &t.shape
	_, table.SQL = storedName(inquiry.Name)
	table.BeforeStar, table.RowLock, table.Beside, table.ChecksReferencesEarly = "", "", "", false
	table.Returning, table.Columns, table.Keys = backend.ReturnsPerRow, nil, slices.Clone(table.Keys)
	for _, from := range original.Columns {
		c, _ := counterpart(&from).column()
		c.Name, c.NotNull, c.Default = from.Name, from.NotNull, from.Default
		c.Sequence, c.Generated, c.Implicit = from.Sequence, from.Generated, from.Implicit
		c.Generates = from.Generates
		if plainName.MatchString(c.Name) && o.Session.Traits().Dialect.Same(sqltext.Ident{Text: c.Name}, c.Name) {
			c.Name = sqltext.Db2.Fold(c.Name)
		}
		table.Columns = append(table.Columns, c)
	}
	for i := range table.Keys {
		table.Keys[i].Nulls = backend.NullsEqual
	}
	return t, nil
}

// counterpart returns the Db2 type nearest to a column of another back end.
func counterpart(c *backend.Column) declaredType {
	switch kind := c.Type.Kind; {
	case kind == vector.Decimal && c.Type.Precision > maxPrecision:
		return declaredType{name: "DECFLOAT", length: 16}
	case kind == vector.Decimal:
		return declaredType{name: "DECIMAL", length: int(c.Type.Precision), scale: int(c.Type.Scale)}
	case kind == vector.Timestamp || kind == vector.TimestampTZ:
		return declaredType{name: "TIMESTAMP", scale: 6}
	case kind == vector.Varchar || kind == vector.UUID:
		return declaredType{name: "VARCHAR", length: cmp.Or(c.MaxLength, db2blob.MaxVarchar), codePage: utf8CodePage}
	}
	return declaredType{name: c.Type.Kind.String()}
}
