package harness

import (
	"database/sql"
	"reflect"
	"slices"
	"strings"
	"time"
)

// InBerlin returns the fixture with one connection in each pool, whose zone is not UTC.
func InBerlin(f *Fixture) *Fixture {
	f.T.Helper()
	for _, pool := range []*sql.DB{f.DB, f.Plain} {
		pool.SetMaxOpenConns(1)
		if f.Types.TimestampTZ != "" {
			_, err := pool.Exec("SET timezone = 'Europe/Berlin'")
			Must(f.T, err)
		}
	}
	return f
}

// WithMarker spells a statement with one marker for the inner driver.
func (f *Fixture) WithMarker(statement string) string {
	if f.DollarMarkers {
		return strings.Replace(statement, "?", "$1", 1)
	}
	return statement
}

// SliceOf returns a slice of the value's type that holds the value alone.
func SliceOf(value any) any {
	v := reflect.ValueOf(value)
	return reflect.Append(reflect.MakeSlice(reflect.SliceOf(v.Type()), 0, 1), v).Interface()
}

// A time and a zone that are not the session's under InBerlin.
var (
	Midnight = time.Date(2024, 1, 15, 0, 0, 0, 0, time.UTC)
	Tokyo    = time.FixedZone("", 9*60*60)
)

// lookups holds ways to ask for the rows of m whose c is a TABLE(?)'s value.
var lookups = []string{
	"SELECT id FROM m JOIN TABLE(?) AS k ON k.value = m.c",
	"SELECT id FROM m WHERE c IN (SELECT value FROM TABLE(?) AS k)",
	"SELECT id FROM m WHERE c IN (SELECT * FROM TABLE(?) AS k)",
	"SELECT id FROM m x WHERE x.c = ANY (SELECT DISTINCT k.value FROM TABLE(?) k)",
	"SELECT id FROM m WHERE EXISTS (SELECT 1 FROM TABLE(?) AS k WHERE id > 0 AND (c) = value)",
	"SELECT id FROM m WHERE NOT (1, c) NOT IN (SELECT 1, value FROM TABLE(?) AS k)",
	"SELECT id FROM m JOIN TABLE(?) AS k (c) USING (c)",
	"SELECT id FROM m NATURAL JOIN (SELECT value AS c FROM TABLE(?) AS k) AS s",
	"SELECT id FROM m, TABLE(?) AS k WHERE c BETWEEN k.value AND k.value",
	"SELECT id FROM m, TABLE(?) AS k WHERE c IS NOT DISTINCT FROM k.value",
	"SELECT id FROM m, TABLE(?) AS k WHERE CASE c WHEN k.value THEN 1 ELSE 0 END = 1",
	"WITH a (x) AS (SELECT value FROM TABLE(?) AS k), b AS (SELECT id, c y FROM m) SELECT id FROM b JOIN a ON x = y",
	"SELECT id FROM TABLE(?) AS k, LATERAL (SELECT id FROM m WHERE c = value) AS s",
	"SELECT id FROM seen JOIN TABLE(?) AS k ON COALESCE(k.value, seen.c) = seen.c",
}

// FindsAsAMarker checks that a value in a TABLE(?) finds the rows of m that it finds as a marker.
func FindsAsAMarker(f *Fixture, value any) {
	compareWithMarker(f, value, "c = ?", lookups...)
	compareWithMarker(f, value, "c < ?", "SELECT id FROM m JOIN TABLE(?) AS k ON c < k.value")
}

func compareWithMarker(f *Fixture, value any, condition string, lookups ...string) {
	want, markerErr := ReadRows(f.Plain.Query(f.WithMarker("SELECT id FROM m WHERE "+condition+" ORDER BY id"), value))
	for _, lookup := range lookups {
		got, err := ReadRows(f.DB.Query(lookup+" ORDER BY id", SliceOf(value)))
		if (err != nil) != (markerErr != nil) || !slices.Equal(got, want) {
			f.T.Errorf("%s with %T %[2]v: got %v, %v; a marker gives %v, %v", lookup, value, got, err, want, markerErr)
			return
		}
	}
}
