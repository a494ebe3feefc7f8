package postgres_test

import (
	"database/sql/driver"
	"encoding/json"
	"log/slog"
	"net/netip"
	"net/url"
	"reflect"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/go-dbsl/go-dbsl/dbsl"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

type (
	pgStatus   int
	pgByTarget int
	pgOptional int
	pgUpper    string
	pgBoth     struct{ n int64 }
	pgPoint    struct{ X int }
	pgMoment   int64
)

func (pgStatus) String() string               { return "paid" }
func (pgStatus) MarshalJSON() ([]byte, error) { return []byte(`"PAID"`), nil }
func (*pgByTarget) String() string            { return "by pointer" }
func (u pgUpper) TextValue() (pgtype.Text, error) {
	return pgtype.Text{String: "7", Valid: u != ""}, nil
}
func (pgUpper) MarshalJSON() ([]byte, error)  { return []byte(`{"upper": true}`), nil }
func (pgBoth) Value() (driver.Value, error)   { return int64(-1), nil }
func (*pgPoint) MarshalJSON() ([]byte, error) { return []byte(`[1]`), nil }
func (pgPoint) String() string                { return "point" }

func (b pgBoth) Int64Value() (pgtype.Int8, error) { return pgtype.Int8{Int64: b.n, Valid: true}, nil }

func (o pgOptional) Int64Value() (pgtype.Int8, error) {
	return pgtype.Int8{Int64: int64(o) * 2, Valid: o != 0}, nil
}

func (m pgMoment) TimestamptzValue() (pgtype.Timestamptz, error) {
	return pgtype.Timestamptz{Time: time.Unix(int64(m), 0), Valid: true}, nil
}

func TestPostgresHeedsTheMethodsOfNamedTypes(t *testing.T) {
	t.Parallel()
	f := Postgres.Open(t)
	pools := []*Fixture{f, f.With(t, dbsl.WithMemoryTable(false))}
	texts := []any{
		pgStatus(1), new(pgStatus(1)), new(pgByTarget(1)), time.Second, slog.LevelWarn, pgUpper("a"), pgUpper(""),
		pgPoint{},
		netip.MustParseAddr("::1"), &url.URL{Path: "/a"},
	}
	numbers := []any{pgStatus(1), time.Second, pgOptional(0), pgOptional(4), new(pgOptional(4)), pgUpper("a"), pgBoth{3}}
	for column, values := range map[string][]any{
		"text": texts, "varchar(20)": texts, "bigint": numbers, "numeric(20,2)": numbers, "numeric": numbers, "float8": numbers,
		"jsonb":       {pgStatus(1), slog.LevelWarn, pgUpper("a"), pgPoint{}, &pgPoint{}, json.RawMessage(`{"a":  1}`), time.Unix(0, 0).UTC()},
		"timestamptz": {pgMoment(86400)}, "interval": {time.Second},
	} {
		tables := Mapped(pools, func(pool *Fixture) *Twins { return pool.Twins("CREATE TABLE @ (id int, v " + column + ")") })
		for _, value := range values {
			typed := reflect.Append(reflect.MakeSlice(reflect.SliceOf(reflect.TypeOf(value)), 0, 1), reflect.ValueOf(value))
			for _, tw := range tables {
				t.Logf("%T into %s", value, column)
				tw.CompareValid("INSERT INTO @ VALUES (?, ?)", []int{1}, typed.Interface())
				tw.CompareValid("INSERT INTO @ VALUES (?, ?)", []int{2}, []any{value})
			}
		}
	}
}
