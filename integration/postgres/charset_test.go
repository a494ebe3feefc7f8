package postgres_test

import (
	"crypto/rand"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

// pgInEncoding returns a fixture on a new database with an encoding, and a table t whose key is text.
func pgInEncoding(t *testing.T, encoding string) *Fixture {
	t.Helper()
	admin, name := Postgres.Open(t), "dbsl_"+strings.ToLower(rand.Text())
	admin.Setup("CREATE DATABASE " + name + " TEMPLATE template0 LC_COLLATE 'C' LC_CTYPE 'C' ENCODING " + encoding)
	t.Cleanup(func() { admin.Setup("DROP DATABASE " + name) })
	f := pgOpen(t, pgEdit(admin, func(u *url.URL) { u.Path, u.RawQuery = name, "sslmode=disable" }))
	f.Exec(`CREATE TABLE t (v varchar(20) PRIMARY KEY, "größe" int, tags text[], doc jsonb, raw bytea)`).Affects(0)
	return f
}

// pgNames returns so many keys, of which the last is given.
func pgNames(rows int, last string) []string { return append(Mapped(IDs(1, rows-1), Spell), last) }

const (
	pgInsertName = "INSERT INTO t (v) VALUES (?)"
	pgFeedNames  = "MODIFY t (v) FROM TABLE ? DELETING MISSING"
	pgJoinNames  = "SELECT count(*) FROM t JOIN TABLE(?) AS k ON k.value = t.v"
	pgIsMueller  = `t WHERE convert_to(v, 'UTF8') = '\x4dc3bc6c6c6572'`
)

func TestPostgresOwnConnectionsSpeakUTF8(t *testing.T) {
	for _, encoding := range []string{"LATIN1", "WIN1252", "SQL_ASCII"} {
		t.Run(encoding, func(t *testing.T) {
			t.Parallel()
			f := pgInEncoding(t, encoding)
			for _, dsn := range []string{f.DSN, f.DsnWith("CLIENT_ENCODING", "LATIN1"), f.DsnWith("options", "-cclient_encoding=LATIN1")} {
				f.DB = OpenPool(t, dsn)
				for _, rows := range []int{2, pgCopied} {
					f.Setup("TRUNCATE t")
					f.Exec(`INSERT INTO t (v, "größe") VALUES (?, 1)`, pgNames(rows, "Müller")).Writes(rows)
					f.Exec(pgFeedNames, []string{"Müller"}).Writes(rows)
					f.WantCount(pgIsMueller, 1)
					f.WantQuery(`SELECT v FROM t WHERE "größe" = 1`, nil, "Müller")
				}
			}
		})
	}
}

func TestPostgresNamesTheRowOfACharacterThatTheDatabaseLacks(t *testing.T) {
	t.Parallel()
	f := pgInEncoding(t, "LATIN1")
	for _, rows := range []int{3, pgCopied} {
		names := pgNames(rows, "5 €")
		for _, statement := range []string{pgInsertName, pgInsertName + Accept, "MODIFY t (v) FROM TABLE ?", "DELETE FROM t WHERE v = ?", pgFeedNames, pgJoinNames} {
			f.Exec(statement, names).FailsAt(rows, "").WithState("22P05")
		}
		_, joined := f.Query(pgJoinNames, names)
		joined.FailsAt(rows, "")
		f.Exec(pgInsertName+" REJECT LIMIT 1", names).Writes(rows - 1)
		f.Setup("TRUNCATE t")
	}
}

func TestPostgresRefusesWhatAConnectionWouldGarble(t *testing.T) {
	t.Parallel()
	f := pgInEncoding(t, "LATIN1")
	f.Exec(`CREATE TABLE "tür" (v text)`).Affects(0)
	borrowed, err := pgx.Connect(Background, f.DSN)
	Must(t, err)
	defer func() { Must(t, borrowed.Close(Background)) }()
	own := f.Connect(t)
	own.Exec(pgInsertName, []string{"Müller"}).Writes(1)
	own.Exec("SET client_encoding = LATIN1").Affects(0)
	native := func(statement string, args ...any) *Outcome {
		return pgNative(Background, f, borrowed, statement, args...)
	}
	for _, exec := range []func(string, ...any) *Outcome{native, own.Exec} {
		refuse := func(statement string, args ...any) *Outcome {
			t.Helper()
			return exec(statement, args...).Fails("client_encoding=UTF8")
		}
		for _, rows := range []int{2, pgCopied} {
			names, ascii := pgNames(rows, "Möller"), pgNames(rows, "Miller")
			refuse(pgInsertName, names).FailsAt(rows, "")
			refuse(pgInsertName+" REJECT LIMIT 9", names)
			refuse(pgFeedNames, names)
			refuse(pgJoinNames, names)
			refuse(`INSERT INTO "tür" VALUES (?)`, ascii)
			refuse(`INSERT INTO t (v, "größe") VALUES (?, ?)`, ascii, 1)
			refuse("INSERT INTO t FROM TABLE ?", []map[string]any{{"v": "a", "größe": 1}})
			refuse("INSERT INTO t (v) VALUES (? || 'ö')", ascii)
			refuse("INSERT INTO t (v, tags) VALUES (?, ?)", ascii, slices.Repeat([][]string{{"ö"}}, rows))
			refuse("INSERT INTO t (v, doc) VALUES (?, ?)", ascii, map[string]int{"ö": 1})
			refuse(pgFeedNames+" WHERE v <> ALL (?)", ascii, []string{"Müller"})
			f.WantCount("t", 1)

			exec("INSERT INTO t (v, raw) VALUES (?, ?)", ascii, []byte{0xFF}).Writes(rows).InBulk()
			exec("DELETE FROM t WHERE v = ? AND raw = ? AND EXISTS (SELECT WHERE ? < 0)", ascii, []byte{0xFF}, -1).Writes(rows).RowByRow()
		}
	}
	f.WantCount(pgIsMueller, 1)
}
