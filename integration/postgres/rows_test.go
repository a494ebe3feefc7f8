package postgres_test

import (
	"context"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/go-dbsl/go-dbsl/dbsl"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

// Which Go types pgx scans depends on the release of Go, so its own driver is the oracle.
func TestPostgresOwnRowsScanAsPgxsDo(t *testing.T) {
	f := Postgres.Open(t)
	f.Setup(TableT)
	for expression, newDest := range map[string]func() any{
		"ARRAY['a,b', '']":       func() any { return new([]string) },
		"NULL::int[]":            func() any { return &[]int{1} },
		"ARRAY[1, NULL]":         func() any { return new([]int) },
		"ARRAY[1]":               func() any { return new(string) },
		`'{"n": 1}'::jsonb`:      func() any { return new(map[string]int) },
		`'{"N": 2}'::json`:       func() any { return new(struct{ N int }) },
		"md5('')::uuid":          func() any { return new([16]byte) },
		"'1 hour'::interval":     func() any { return new(time.Duration) },
		"'2026-01-02'::date":     func() any { return new(time.Time) },
		"'\\x00ff'::bytea":       func() any { return new([]byte) },
		"'no destination'::text": func() any { return nil },
		"ARRAY['nil pointer']":   func() any { return (*[]string)(nil) },
	} {
		scanned := func(on Runner, query string, args ...any) string {
			dest := newDest()
			rows, err := on.QueryContext(Background, fmt.Sprintf(query, expression), args...)
			Must(t, err)
			defer rows.Close()
			hasRow, isScanned := rows.Next(), rows.Scan(dest) == nil
			text, err := json.Marshal(dest)
			return fmt.Sprint(hasRow, isScanned, string(text), err, rows.Err())
		}
		f.Setup("DELETE FROM t")
		want := scanned(f.Plain, "SELECT %s")
		for _, query := range []string{"INSERT INTO t VALUES (?) RETURNING %s", "SELECT %s FROM TABLE(?) AS k"} {
			if got := scanned(f.DB, query, IDs(1, 2)); got != want {
				t.Errorf("%s: got %s, want %s", fmt.Sprintf(query, expression), got, want)
			}
		}
	}
}

// The driver's rows are read without database/sql, which would race to report the context's end itself.
func TestPostgresCancelAmongRowsIsTheContextsError(t *testing.T) {
	f := Postgres.Open(t)
	connector, err := dbsl.NewConnector(f.DSN)
	Must(t, err)
	conn, err := connector.Connect(Background)
	Must(t, err)
	defer func() { Must(t, conn.Close()) }()
	ctx, cancel := context.WithCancel(Background)
	defer cancel()
	const endless = "SELECT generate_series(1, 1e12::bigint) FROM TABLE(?) AS k"
	rows, err := conn.(driver.QueryerContext).QueryContext(ctx, endless, []driver.NamedValue{{Ordinal: 1, Value: IDs(1, 2)}})
	Must(t, err)
	defer func() { _ = rows.Close() }() // which repeats the error
	next := func() error { return rows.Next(make([]driver.Value, 1)) }
	if scanner, ok := rows.(interface{ NextRow() error }); ok { // as database/sql does from Go 1.27 on
		next = scanner.NextRow
	}
	cancel()
	for err == nil {
		err = next()
	}
	if !errors.Is(err, context.Canceled) {
		t.Errorf("the rows ended with %v", err)
	}
}

// pgx decodes a value in Next before Go 1.27, and in Scan from then on.
func TestPostgresSourceLosesNoRowThatPgxCannotDecode(t *testing.T) {
	f := Postgres.Open(t)
	f.Setup("CREATE TABLE copied (day date)")
	source := OpenPool(t, f.DsnWith("DateStyle", "German")+"&default_query_exec_mode=exec")
	rows, err := source.Query("SELECT * FROM (VALUES (current_date), (NULL)) AS v (day)")
	Must(t, err)
	if rows.Next() && rows.Scan(new(any)) == nil {
		t.Fatal("pgx has decoded the date")
	}
	f.Exec("INSERT INTO copied FROM TABLE ?", rows).Fails()
	f.WantCount("copied", 0)
}
