package postgres_test

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/go-dbsl/go-dbsl/dbsl/postgres"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/depth"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/pgtest"
)

const pgPoolerClients = 8

// pgPooled returns a fixture whose driver goes through PgBouncer, with two server connections, in one of pgx's modes.
func pgPooled(t *testing.T, mode string) *Fixture {
	t.Helper()
	f := pgOpen(t, pgtest.DSN(t))
	pooled := pgtest.Pooler(t, f.DsnWith("default_query_exec_mode", "exec"), 2)
	f.DSN = strings.Replace(pooled, "mode=exec", "mode="+mode, 1)
	f.DB = OpenPool(t, f.DSN)
	f.DB.SetMaxIdleConns(pgPoolerClients)
	return f
}

func TestPostgresEveryStatementWorksBehindAPooler(t *testing.T) {
	for _, mode := range []string{"exec", "simple_protocol", "cache_describe", "describe_exec"} {
		t.Run(mode, func(t *testing.T) {
			if mode != "exec" {
				depth.OnlyDeep(t)
			}
			f := pgPooled(t, mode)
			f.Setup(TableT)
			t.Run("clients", func(t *testing.T) {
				done := make(chan bool)
				for client := range pgPoolerClients {
					go func() { done <- t.Run(Spell(client), func(t *testing.T) { pgPoolerClient(t, f.In(t), client) }) }()
				}
				for range pgPoolerClients {
					<-done
				}
			})
			f.WantCount("t", 300)
			f.WantCount("pg_locks l JOIN pg_database d ON d.oid = l.database WHERE locktype = 'advisory' AND datname = current_database()", 0)
			for _, tx := range []*Transaction{f.Begin(t), f.Begin(t)} {
				tx.WantRows(`SELECT count(*), current_setting('lock_timeout'), (SELECT source FROM pg_settings WHERE name = 'jit')
					FROM pg_prepared_statements WHERE name NOT LIKE 'PGBOUNCER%'`, "0|0|default") // those are the pooler's own
			}
		})
	}
}

// pgPoolerClient writes a table of its own, and one that all clients share.
func pgPoolerClient(t *testing.T, f *Fixture, client int) {
	own := fmt.Sprint("own", client)
	f.Setup(On(own, "CREATE TABLE @ (id int PRIMARY KEY, v varchar(10))"))
	for _, n := range []int{3, 2 * pgCopied, 3} {
		f.Exec(On(own, "INSERT INTO @ VALUES (?, ?)"), IDs(1, n), own).Writes(n)
		f.Exec(On(own, "INSERT INTO @ FROM TABLE ?"), Items(0, n, own)).DuplicateAt(2)
		f.Exec(On(own, "INSERT INTO @ FROM TABLE ?")+Accept, Items(0, n, own)).Writes(1)
		f.Exec(On(own, "UPDATE @ SET v = v || ? WHERE id = (SELECT min(id) FROM @)"), []string{"a", "b"}).Writes(2).RowByRow()
		f.WantQuery(On(own, "SELECT v FROM @ JOIN TABLE(?) AS k ON k.value = id WHERE id < ?"), []any{IDs(0, n), 1}, own+"ab")
		f.WantQuery(On(own, "INSERT INTO @ VALUES (?) RETURNING id"), []any{[]int{-1}}, "-1")
		f.WantQuery(On(own, "INSERT INTO @ VALUES (?) RETURNING id"), []any{[]int{}})
		f.Exec(On(own, "UPDATE @ SET v = nonsense(?)"), IDs(1, 2)).Fails("nonsense")
		const feed = "MODIFY @ FROM TABLE ? ONLY CHANGED DELETING MISSING WHERE v IS NULL OR id = ? REJECT LIMIT 1 RETURNING v"
		f.WantQuery(On(own, feed), []any{[]Item{{ID: 1, V: own}, {ID: 2, V: "far too long"}}, 0}, own)
		tx := f.Begin(t)
		tx.Exec(On(own, "MODIFY @ FROM TABLE ?"), Items(-2, n, "m")).Writes(n + 3)
		tx.Exec(On(own, "INSERT INTO @ FROM TABLE ?"), Items(1, 1, own)).DuplicateAt(1)
		tx.Exec(On(own, "DELETE FROM @ FROM TABLE ?"), IDs(-2, n)).Writes(n + 3)
		Must(t, tx.Commit())
		f.Exec("MODIFY t FROM TABLE ?", Items(1, 300, own)).Writes(300)
	}
	f.Setup(On(own, "ALTER TABLE @ ALTER v TYPE varchar(20)"))
	f.Exec(On(own, "INSERT INTO @ VALUES (?, ?)"), IDs(1, 1), "ten letters   ").Writes(1)
	f.WantRows("SELECT id, v FROM "+own, "1|ten letters   ")
}

// In this mode pgx's own statements fail behind a pooler that does not carry them.
func TestPostgresStatementNamesAreNeverShared(t *testing.T) {
	f := pgPooled(t, "cache_statement")
	f.Setup("CREATE TABLE pa (c0 int, c1 int, c2 int, c3 int, c4 int, c5 int, c6 int, c7 int)")
	Together(pgPoolerClients, func(client int) *Outcome {
		for range 5 {
			f.Exec(fmt.Sprintf("INSERT INTO pa (c%d) VALUES (?)", client), []int{client}).Writes(1)
		}
		return &Outcome{T: t}
	})
	f.WantCount("pa WHERE c0 <> 0 OR c1 <> 1 OR c2 <> 2 OR c3 <> 3 OR c4 <> 4 OR c5 <> 5 OR c6 <> 6 OR c7 <> 7", 0)
}

var pgModes = []string{"cache_statement", "cache_describe", "describe_exec", "exec", "simple_protocol"}

func TestPostgresCopiesOnlyWithoutAPooler(t *testing.T) {
	t.Parallel()
	f := pgOpen(t, pgtest.DSN(t))
	f.Setup(TableT)
	pooler := pgtest.Pooler(t, f.DsnWith("default_query_exec_mode", "exec"), 1)
	ctx, cancel := context.WithTimeout(Background, time.Minute)
	defer cancel()
	for _, mode := range pgModes {
		direct := OpenPool(t, f.DsnWith("default_query_exec_mode", mode))
		pooled := OpenPool(t, strings.Replace(pooler, "mode=exec", "mode="+mode, 1))
		for db, copies := range map[*sql.DB]bool{direct: true, pooled: false} {
			f.Setup("TRUNCATE t")
			got := f.ExecOn(ctx, db, InsertTableT, Items(1, pgCopied, "a")).Writes(pgCopied).InBulk()
			if (got.Route == postgres.RouteCopy) != copies {
				got.Failf("the route in mode %s is %s", mode, got.Route)
			}
			// Were the one server connection kept after this, the next mode would wait for it.
			f.ExecOn(ctx, db, InsertTableT, Items(0, 20_000, "b")).DuplicateAt(2)
		}
	}
}

func TestPostgresGuardHoldsAcrossServerConnections(t *testing.T) {
	t.Parallel()
	f := pgPooled(t, "cache_statement")
	f.Setup(TableT)
	// Two transactions at once make the pooler open both of the connections that it then alternates.
	for _, tx := range []*Transaction{f.Begin(t), f.Begin(t)} {
		Must(t, tx.Commit())
	}
	var failures atomic.Int32
	config, err := pgx.ParseConfig(f.DSN)
	Must(t, err)
	config.OnPgError = func(*pgconn.PgConn, *pgconn.PgError) bool { return failures.Add(1) > 0 }
	connector, err := postgres.NewConnector(stdlib.GetConnector(*config))
	Must(t, err)
	db := sql.OpenDB(connector)
	defer db.Close()
	for id := range 20 {
		f.ExecOn(Background, db, InsertTableT, Items(id, id, "a")).Writes(1)
	}
	if failures.Load() > 0 {
		t.Errorf("the server has logged %d errors", failures.Load())
	}
}

func TestPostgresPoolerHandsOutNoStatementOfOldTypes(t *testing.T) {
	t.Parallel()
	f := pgPooled(t, "exec")
	f.Setup("CREATE TABLE t (id int PRIMARY KEY, v int)")
	conn, err := f.DB.Conn(Background)
	Must(t, err)
	defer conn.Close()
	const singly = "INSERT INTO t VALUES (?, (SELECT max(v) FROM t) + ?)"
	f.Setup("INSERT INTO t VALUES (0, 0)")
	for id := range 2 {
		f.ExecOn(Background, conn, singly, []int{1 + id}, 0).Writes(1).RowByRow()
	}
	f.Setup("ALTER TABLE t ALTER v TYPE float8")
	f.ExecOn(Background, conn, singly, []int{3}, 1.5).Writes(1)
	f.WantRows("SELECT v FROM t WHERE id = 3", "1.5")
}

func TestPostgresStoresTimesAsPgxDoesInEachMode(t *testing.T) {
	at := time.Date(2026, 4, 25, 1, 30, 0, 0, time.FixedZone("", 7200))
	for _, mode := range []string{"cache_statement", "cache_describe", "exec", "simple_protocol"} {
		f := Postgres.Open(t)
		f.Setup("CREATE TABLE m (a timestamp, b date, c time, d timestamptz, e text)")
		f.DB = OpenPool(t, f.DsnWith("default_query_exec_mode", mode))
		const insert = "INSERT INTO m VALUES (?, ?, ?, ?, ?)"
		f.Exec(insert, at, at, at, at, time.March).Affects(1)
		for _, n := range []int{1, pgCopied} {
			f.Exec(insert, slices.Repeat([]time.Time{at}, n), at, at, at, time.March).Writes(n)
		}
		f.WantCount("(SELECT DISTINCT * FROM m) AS "+mode, 1)
	}
}
