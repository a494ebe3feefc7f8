package integration

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/dbtest/pgtest"
)

const pgPoolerClients = 8

// pgPooled returns a fixture whose driver goes through PgBouncer, with two server connections, in one of pgx's modes.
func pgPooled(t *testing.T, mode string) *fixture {
	t.Helper()
	f := pgOpen(t, pgtest.DSN(t))
	pooled := pgtest.Pooler(t, f.dsnWith("default_query_exec_mode", "exec"), 2)
	f.db = openPool(t, strings.Replace(pooled, "mode=exec", "mode="+mode, 1))
	f.db.SetMaxIdleConns(pgPoolerClients)
	return f
}

func TestPostgresEveryStatementWorksBehindAPooler(t *testing.T) {
	for _, mode := range []string{"exec", "simple_protocol", "cache_describe", "describe_exec"} {
		t.Run(mode, func(t *testing.T) {
			f := pgPooled(t, mode)
			f.setup(tableT)
			t.Run("clients", func(t *testing.T) {
				done := make(chan bool)
				for client := range pgPoolerClients {
					go func() { done <- t.Run(spell(client), func(t *testing.T) { pgPoolerClient(t, f.in(t), client) }) }()
				}
				for range pgPoolerClients {
					<-done
				}
			})
			f.wantCount("t", 300)
			f.wantCount("pg_locks l JOIN pg_database d ON d.oid = l.database WHERE locktype = 'advisory' AND datname = current_database()", 0)
			for _, tx := range []*transaction{f.begin(t), f.begin(t)} {
				tx.wantRows(`SELECT count(*), current_setting('lock_timeout'), (SELECT source FROM pg_settings WHERE name = 'jit')
					FROM pg_prepared_statements`, "0|0|default")
			}
		})
	}
}

// pgPoolerClient writes a table of its own, and one that all clients share.
func pgPoolerClient(t *testing.T, f *fixture, client int) {
	own := fmt.Sprint("own", client)
	f.setup(on(own, "CREATE TABLE @ (id int PRIMARY KEY, v varchar(10))"))
	for _, n := range []int{3, 2 * pgCopied, 3} {
		f.exec(on(own, "INSERT INTO @ VALUES (?, ?)"), ids(1, n), own).writes(n)
		f.exec(on(own, "INSERT INTO @ FROM TABLE ?"), items(0, n, own)).duplicateAt(2)
		f.exec(on(own, "INSERT INTO @ FROM TABLE ?")+accept, items(0, n, own)).writes(1)
		f.exec(on(own, "UPDATE @ SET v = v || ? WHERE id = (SELECT min(id) FROM @)"), []string{"a", "b"}).writes(2).rowByRow()
		f.wantQuery(on(own, "SELECT v FROM @ JOIN TABLE(?) AS k ON k.value = id WHERE id < ?"), []any{ids(0, n), 1}, own+"ab")
		f.wantQuery(on(own, "INSERT INTO @ VALUES (?) RETURNING id"), []any{[]int{-1}}, "-1")
		f.wantQuery(on(own, "INSERT INTO @ VALUES (?) RETURNING id"), []any{[]int{}})
		f.exec(on(own, "UPDATE @ SET v = nonsense(?)"), ids(1, 2)).fails("nonsense")
		tx := f.begin(t)
		tx.exec(on(own, "MODIFY @ FROM TABLE ?"), items(-2, n, "m")).writes(n + 3)
		tx.exec(on(own, "INSERT INTO @ FROM TABLE ?"), items(1, 1, own)).duplicateAt(1)
		tx.exec(on(own, "DELETE FROM @ FROM TABLE ?"), ids(-2, n)).writes(n + 3)
		must(t, tx.Commit())
		f.exec("MODIFY t FROM TABLE ?", items(1, 300, own)).writes(300)
	}
	f.setup(on(own, "ALTER TABLE @ ALTER v TYPE varchar(20)"))
	f.exec(on(own, "INSERT INTO @ VALUES (?, ?)"), ids(1, 1), "ten letters   ").writes(1)
	f.wantRows("SELECT id, v FROM "+own, "1|ten letters   ")
}

// In this mode pgx's own statements fail behind the pooler, and so may ours. None may do another's work.
func TestPostgresStatementNamesAreNeverShared(t *testing.T) {
	f := pgPooled(t, "cache_statement")
	f.setup("CREATE TABLE pa (c0 int, c1 int, c2 int, c3 int, c4 int, c5 int, c6 int, c7 int)")
	together(pgPoolerClients, func(client int) *outcome {
		for range 5 {
			f.exec(fmt.Sprintf("INSERT INTO pa (c%d) VALUES (?)", client), []int{client})
		}
		return &outcome{t: t}
	})
	f.wantCount("pa WHERE c0 <> 0 OR c1 <> 1 OR c2 <> 2 OR c3 <> 3 OR c4 <> 4 OR c5 <> 5 OR c6 <> 6 OR c7 <> 7", 0)
}

func TestPostgresStoresTimesAsPgxDoesInEachMode(t *testing.T) {
	at := time.Date(2026, 4, 25, 1, 30, 0, 0, time.FixedZone("", 7200))
	for _, mode := range []string{"cache_statement", "cache_describe", "exec", "simple_protocol"} {
		f := postgres.open(t)
		f.setup("CREATE TABLE m (a timestamp, b date, c time, d timestamptz, e text)")
		f.db = openPool(t, f.dsnWith("default_query_exec_mode", mode))
		const insert = "INSERT INTO m VALUES (?, ?, ?, ?, ?)"
		f.exec(insert, at, at, at, at, time.March).affects(1)
		for _, n := range []int{1, pgCopied} {
			f.exec(insert, slices.Repeat([]time.Time{at}, n), at, at, at, time.March).writes(n)
		}
		f.wantCount("(SELECT DISTINCT * FROM m) AS "+mode, 1)
	}
}
