package contract_test

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/depth"
)

type weekday string

func TestTableArgumentActsAsAMarker(t *testing.T) {
	id := uuid.MustParse("a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11")
	times := []any{Midnight, Midnight.In(Tokyo), Midnight.Add(-time.Hour).In(Tokyo), Midnight.Add(time.Hour), sql.NullTime{Time: Midnight, Valid: true}}
	stamps := "'2024-01-14 23:00:00' | '2024-01-15 00:00:00' | '2024-01-15 01:00:00' | '2024-01-15 09:00:00'"
	both, pg, duck := []cli_ini.Backend{cli_ini.DuckDB, cli_ini.Postgres}, []cli_ini.Backend{cli_ini.Postgres}, []cli_ini.Backend{cli_ini.DuckDB}
	for _, c := range []struct {
		on             []cli_ini.Backend
		column, stored string
		values         []any
	}{
		{nil, "TIMESTAMP", stamps, append(times, "2024-01-15 01:00:00")},
		{both, "TIMESTAMP(3)", stamps, append(times, Midnight.Add(time.Microsecond))},
		{both, "TIMESTAMPTZ", stamps, append(times, "2024-01-15 01:00:00")},
		{duck, "TIMESTAMP_NS", stamps, times},
		{both, "DATE", "'2024-01-14' | '2024-01-15'", append(times, "2024-01-15")},
		{nil, "DATE", "'2024-01-14' | '2024-01-15'", []any{Midnight, "2024-01-15"}},
		{both, "TIME", "'00:00:00' | '01:00:00' | '09:00:00'", times},
		{both, "REAL", "0.1 | 0.5", []any{0.1, 0.5, float32(0.1), "0.1", decimal{"0.1"}}},
		{both, "DOUBLE PRECISION", "0.1 | 0.5", []any{0.1, float32(0.1), decimal{"0.1"}}},
		{both, "DECIMAL(10,2)", "1.00 | 1.01 | 0.1", []any{1.005, 1.01, 0.1, float32(0.1), "1.005", "1.01", decimal{"1.010"}}},
		{pg, "NUMERIC", "0.1 | 0.10000000000000000001 | 0.30000000000000004", []any{0.1, 0.30000000000000004, decimal{"0.1"}}},
		{both, "INTEGER", "1 | 7", []any{"007", 7.0, time.Monday}},
		{both, "UUID", "'" + id.String() + "'", []any{id, id.String(), strings.ToUpper(id.String()), uuid.NullUUID{UUID: id, Valid: true}}},
		{nil, "VARCHAR(40)", "'" + id.String() + "' | '1.50' | '1.5'", []any{id, decimal{"1.50"}, weekday("1.5"), strings.Repeat("x", 41)}},
		{both, "CHAR(5)", "'ab' | 'abc'", []any{"ab", "ab ", "abcdefgh"}},
		{both, "mood", "'sad' | 'fine'", []any{"fine", weekday("sad"), "other"}},
		{both, "INTEGER[]", "ARRAY[1, 2] | ARRAY[2]", []any{[]int32{1, 2}, []int32{3}}},
		{pg, "JSONB", `'{"a": 1}' | '[]'`, []any{json.RawMessage(`{"a":1}`), `{"a":1}`, map[string]int{"a": 1}}},
		{duck, "JSON", `'{"a":1}' | '[]'`, []any{`{"a":1}`, []byte("[]")}},
		{pg, "INTERVAL", "'1 hour' | '1 day'", []any{time.Hour, "1 day"}},
	} {
		t.Run(c.column, func(t *testing.T) {
			depth.Sample(t, 4)
			OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
				if c.on != nil && !slices.Contains(c.on, f.Backend) {
					t.Skip("the back end has no " + c.column)
				}
				InBerlin(f)
				if c.column == "mood" {
					f.Setup("CREATE TYPE mood AS ENUM ('sad', 'fine')")
				}
				f.Setup("CREATE TABLE m (id INTEGER, c "+c.column+")", "CREATE TABLE w (id INTEGER, c "+c.column+")", "CREATE VIEW seen AS SELECT * FROM m")
				for i, stored := range strings.Split(c.stored, " | ") {
					f.Setup(fmt.Sprintf("INSERT INTO m VALUES (%d, %s)", i+1, stored))
				}
				for _, value := range c.values {
					FindsAsAMarker(f, value)
					storesAsAMarker(f, value)
				}
			})
		})
	}
}

func storesAsAMarker(f *Fixture, value any) {
	f.Setup("DELETE FROM w", "INSERT INTO w (id) VALUES (2), (3)")
	_, markerErr := f.Plain.Exec(f.WithMarker("INSERT INTO w VALUES (1, ?)"), value)
	for _, statement := range []string{
		"UPDATE w SET c = (SELECT value FROM TABLE(?) AS k) WHERE id = 2",
		"MERGE INTO w USING TABLE(?) AS k ON w.id = 3 WHEN MATCHED THEN UPDATE SET c = k.value",
		"MERGE INTO w USING TABLE(?) AS k ON w.id = 4 WHEN NOT MATCHED THEN INSERT (c, id) VALUES (k.value, 4)",
		"INSERT INTO w SELECT 5, value FROM TABLE(?) AS k",
		"INSERT INTO w (c, id) SELECT k.*, 6 FROM TABLE(? LIKE w(c)) AS k",
	} {
		if strings.HasPrefix(statement, "MERGE") && !hasMerge(f) {
			statement = "UPDATE w SET c = k.value FROM TABLE(?) AS k WHERE id = 3"
		}
		_, err := f.DB.Exec(statement, SliceOf(value))
		if (err != nil) != (markerErr != nil) {
			f.T.Errorf("%s with %T %[2]v: got %v; a marker gives %v", statement, value, err, markerErr)
		}
	}
	stored := QueryRows(f.T, f.Plain, "SELECT c FROM w ORDER BY id")
	if len(slices.Compact(slices.Clone(stored))) != 1 {
		f.T.Errorf("%T %[1]v was stored as %q, the first by a marker", value, stored)
	}
}

func hasMerge(f *Fixture) bool {
	_, err := f.Plain.Exec("MERGE INTO w USING m ON 1 = 0 WHEN MATCHED THEN DELETE")
	return err == nil
}

func TestTableArgumentTimesInExpressions(t *testing.T) {
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		if f.Types.TimestampTZ == "" {
			t.Skip("the back end has no time zones")
		}
		InBerlin(f).Setup("CREATE TABLE e (id INTEGER, ts TIMESTAMP, tz TIMESTAMPTZ, d DATE)", `INSERT INTO e VALUES
			(1, '2024-01-15 00:00:00', '2024-01-15 00:00:00+00', '2024-01-15'), (2, '2024-01-15 01:00:00', '2024-01-15 01:00:00+00', '2024-01-16')`)
		at := []time.Time{Midnight}
		for condition, want := range map[string][]string{
			"e.ts = (k.value AT TIME ZONE 'UTC')":                          {"1"},
			"e.ts = timezone('UTC', k.value)":                              {"1"},
			"e.ts = k.value + INTERVAL '1 hour'":                           {"2"},
			"e.tz - INTERVAL '1 hour' = k.value":                           {"2"},
			"e.ts - k.value > INTERVAL '1 minute'":                         {"2"},
			"date_trunc('hour', e.ts) = k.value":                           {"1"},
			"e.ts = k.value::timestamp":                                    {"1"},
			"CAST(e.ts AS DATE) = k.value":                                 {"1", "2"},
			"e.ts IN (k.value, NULL)":                                      {"1"},
			"e.ts = ANY (ARRAY[k.value])":                                  {"1"},
			"e.tz = k.value AND k.value < now()":                           {"1"},
			"e.ts = k.value AND extract(year FROM k.value) = 2024":         {"1"},
			"extract(epoch FROM e.tz) = extract(epoch FROM k.value)":       {"1"},
			"k.value IN (SELECT max(ts) FROM e WHERE id = 1) AND id = 2":   {"2"},
			"id = 1 AND k.value IN (SELECT ts FROM e UNION SELECT NULL)":   {"1"},
			"id = 1 AND k.value = TIMESTAMP '2024-01-15 00:00:00'":         {"1"},
			"(e.ts, e.id) > (k.value, 1) OR k.value IS NULL OR e.id = - 1": {"2"},
		} {
			f.WantQuery("SELECT id FROM e JOIN TABLE(?) AS k ON "+condition+" ORDER BY id", []any{at}, want...)
		}
		f.WantQuery("SELECT id FROM e, TABLE(?) a, TABLE(?) b WHERE e.ts = a.value AND a.value = b.value", []any{at, at}, "1")
		f.WantQuery("SELECT id FROM e WHERE ts IN (SELECT value FROM TABLE(?) k)", []any{slices.Values([]any{Midnight})}, "1")
		f.WantQuery("SELECT row_number() OVER (PARTITION BY k.value ORDER BY e.d) FROM e JOIN TABLE(?) k ON e.tz = k.value", []any{at}, "1")
		f.WantQuery("SELECT id FROM e WHERE tz = ANY ((SELECT array_agg(value) FROM TABLE(?) k)::timestamptz[])", []any{at}, "1")
		for _, condition := range []string{
			"e.ts = k.value AND e.tz = k.value",
			"(e.tz AT TIME ZONE 'UTC') = k.value",
			"extract(hour FROM e.ts) = extract(hour FROM k.value)",
			"e.d + INTERVAL '1 hour' = k.value",
		} {
			tx := f.Begin(t)
			tx.Exec("DELETE FROM e USING TABLE(?) AS k WHERE "+condition, at).Fails("TABLE(? LIKE t)")
			Must(t, tx.Commit())
		}
		_, got := f.Query("SELECT id FROM e JOIN TABLE(?) AS k ON e.ts = ANY (k.value)", [][]time.Time{at})
		got.Fails("TABLE(? LIKE t)")

		f.Exec("DELETE FROM e WHERE ts IN (SELECT value FROM TABLE(?) AS k)", at).Affects(1)
		f.WantRows("SELECT id FROM e", "2")
	})
}

func TestTableArgumentTextStaysTextElsewhere(t *testing.T) {
	OnEveryDatabase(t, func(_ *testing.T, f *Fixture) {
		f.Setup(TableT, "INSERT INTO t VALUES (7, '007')")
		f.WantQuery("SELECT k.value, t.id FROM t JOIN TABLE(?) AS k ON k.value = t.id AND k.value = t.v", []any{[]string{"007", "7"}}, "007|7")
	})
}

func TestTableArgumentLike(t *testing.T) {
	type row struct {
		Stamp time.Time
		Price float64
		Delta int
		Other chan int
	}
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		f.Setup("CREATE TABLE r (stamp TIMESTAMP(3) NOT NULL PRIMARY KEY, price DECIMAL(6,2))")
		at := Midnight.Add(123456789 + 400000).In(Tokyo)
		rows := []row{{Stamp: at, Price: 1.256, Delta: 4}}
		f.Exec("INSERT INTO r VALUES (?, ?)", []time.Time{at}, 1.256).Affects(1)
		const byKey = "SELECT COUNT(*) FROM r WHERE stamp IN (SELECT value FROM TABLE(? LIKE r(stamp)) AS k)"
		f.WantQuery(byKey, []any{[]*time.Time{&at, nil}}, "1")
		f.WantQuery("SELECT k.delta FROM r JOIN TABLE(? LIKE r) AS k ON k.stamp = r.stamp AND k.price = r.price", []any{slices.Values(rows)}, "4")

		_, got := f.Query("SELECT * FROM TABLE(? LIKE r) AS k", []int{1})
		got.Fails("LIKE r(column)")
		_, got = f.Query("SELECT * FROM TABLE(? LIKE r(price)) AS k", []int{1, 1e6})
		got.FailsAt(2, "value")
		tx := f.Begin(t)
		tx.Exec("DELETE FROM r WHERE stamp IN (SELECT * FROM TABLE(? LIKE r(missing)) AS k)", rows).Fails("missing")
		tx.Exec("DELETE FROM r WHERE stamp IN (SELECT * FROM TABLE(? LIKE missing) AS k)", rows).Fails("missing")
		tx.Exec("DELETE FROM r WHERE stamp IN (SELECT k.stamp FROM TABLE(? LIKE r) AS k)", rows).Affects(1)
		Must(t, tx.Commit())

		prepared, err := f.DB.Prepare("SELECT CAST(k.value * 1000 AS INTEGER) FROM TABLE(? LIKE r(price)) AS k")
		Must(t, err)
		defer prepared.Close()
		for _, want := range []int{1250, 1251} {
			var got int
			Must(t, prepared.QueryRow([]string{"1.251"}).Scan(&got))
			if got != want {
				t.Errorf("got %d, want %d", got, want)
			}
			f.Setup("ALTER TABLE r ALTER COLUMN price SET DATA TYPE DECIMAL(7,3)")
		}
	})
}
