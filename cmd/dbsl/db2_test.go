//go:build db2

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/backend/db2"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/standin"
)

func useStandIn(t *testing.T, lacks ...standin.Lack) {
	backend.Register(cli_ini.Db2, db2.Opener(standin.Driver{}))
	t.Setenv(envDatabase, "LOBFileThreshold=300000;"+standin.DSN(t, lacks...))
}

func TestDb2LoadAndSQL(t *testing.T) {
	long := strings.Repeat("é", 20_000)
	file := filepath.Join(t.TempDir(), "items.csv")
	must(t, os.WriteFile(file, []byte("id,Größe,price,seen,sold,note\n"+
		"1,żó,1.50,2024-02-29 13:02:03.004567,true,"+long+"\n2,,2.25,2024-03-01 00:00:00,false,short\n1,again,0,2024-03-02 00:00:00,true,\n"), 0o600))
	for _, lacks := range [][]standin.Lack{nil, {standin.Function, standin.IgnoreDuplicates}} {
		useStandIn(t, lacks...)
		call(t, exitOK, "", "load", "--create", "--key", "id", "--accept-duplicates", file)
		call(t, exitInput, "", "load", file)
		call(t, exitOK, "", "sql", "UPDATE items SET price = price * 2 WHERE id = 2")
		got := call(t, exitOK, "", "sql", `SELECT id, "Größe", price, seen, sold, note FROM items ORDER BY id`)
		expect(t, got, `^ID,Größe,PRICE,SEEN,SOLD,NOTE$`, `^1,żó,1.50,2024-02-29.13:02:03.004567.*,true,`+long+`$`, `^2,,4.50,.*,false,short$`)
	}
}

const db2Products = `CREATE TABLE p (sku VARCHAR(9) NOT NULL PRIMARY KEY, qty INTEGER CHECK (qty >= 0), shop VARCHAR(9) DEFAULT 'x');
	INSERT INTO p VALUES ('a', 1, 'x'), ('b', 2, 'x'), ('c', 3, 'x'), ('d', 4, 'y')`

func TestDb2Feed(t *testing.T) {
	const csv = "sku,qty\na,1\nb,20\ne,5\n"
	for input, rejected := range map[string]int{
		csv:                    0,
		csv + "f,-1\ng,many\n": 2,
		`{"sku":"a","shop":"x"}` + "\n" + `{"sku":"b","qty":20}` + "\n" + `{"sku":"e","qty":5}` + "\n": 0,
	} {
		for _, lacks := range [][]standin.Lack{nil, {standin.Function, standin.IgnoreDuplicates}} {
			useStandIn(t, lacks...)
			query(t, db2Products)
			want := fmt.Sprintf("read %d, written 2, inserted 1, updated 1, unchanged 1, deleted 1, rejected %d", 3+rejected, rejected)
			args := feed("--only-changed", "--delete-missing", "--delete-where", "shop = 'x'", "--reject-limit", "2")
			equal(t, counts(t, input, append(args, "--dry-run")...), want)
			equal(t, stock(t), "SKU,QTY\na,1\nb,2\nc,3\nd,4\n")
			equal(t, counts(t, input, args...), want)
			equal(t, stock(t), "SKU,QTY\na,1\nb,20\nd,4\ne,5\n")
		}
	}
}

func TestDb2AddsColumns(t *testing.T) {
	for _, lacks := range [][]standin.Lack{nil, {standin.Function, standin.IgnoreDuplicates}} {
		useStandIn(t, lacks...)
		query(t, db2Products)
		args := []string{"load", "--table", "p", "--add-columns", fileWith(t, "old.csv", "sku,qty\ne,5\n")}
		wider := fileWith(t, "new.csv", "sku,Größe,price,shop\na,żó,1.50,z\nf,,2,z\n")
		expect(t, call(t, exitInput, "", append(args, wider)...), "new.csv.*line 2")
		call(t, exitOK, "", append(args, wider, "--modify", "--dry-run")...)
		equal(t, query(t, "SELECT * FROM p WHERE sku IN ('a', 'e')"), "SKU,QTY,SHOP\na,1,x\n")

		expect(t, call(t, exitOK, "", append(args, wider, "--modify")...), `^added column +Größe VARCHAR\(`, `^added column +PRICE DECIMAL\(`)
		equal(t, query(t, "SELECT * FROM p WHERE sku IN ('a', 'e', 'f') ORDER BY sku"),
			"SKU,QTY,SHOP,Größe,PRICE\na,1,z,żó,1.50\ne,5,x,,\nf,,z,,2.00\n")
		expect(t, call(t, exitOK, "", "copy", "--from", "duckdb:", "--table", "p", "--add-columns", "SELECT 'g' AS sku, 3 AS size"), `^added column +SIZE INTEGER`)
	}
}

func TestDb2CopyThereAndBack(t *testing.T) {
	const values = `SELECT id, s, d::DECIMAL(20,3) AS d, f, b, day, ts, note FROM t ORDER BY id`
	from := "duckdb:" + filepath.Join(t.TempDir(), "from.duckdb")
	call(t, exitOK, "", "sql", "--db", from, `CREATE TABLE t (id INTEGER, s SMALLINT, d DECIMAL(20,3), f DOUBLE, b BOOLEAN, day DATE, ts TIMESTAMP, note TEXT);
		INSERT INTO t VALUES (1, 2, 12345678901234567.891, 0.1, true, '2026-04-25', '2026-04-25 14:30:05.123456', 'żó');
		INSERT INTO t (id) VALUES (2)`)
	useStandIn(t)
	db2 := os.Getenv(envDatabase)
	expect(t, call(t, exitOK, "", "copy", "--from", from, "--table", "t", "--create", "--key", "id"), `D DECIMAL\(20,3\)$`, `^rows written +2$`)
	equal(t, counts(t, "", "copy", "--from", from, "--table", "t", "--modify", "--only-changed", "--delete-missing", "SELECT * FROM t WHERE id = 1"),
		"read 1, written 0, inserted 0, updated 0, unchanged 1, deleted 1, rejected 0")
	expect(t, call(t, exitOK, "", "copy", "--from", from, "--table", "t", "--accept-duplicates"), `^rows skipped +1$`)

	useFile(t)
	expect(t, call(t, exitOK, "", "copy", "--from", db2, "--table", "t", "--create"), `ID INTEGER$`, `D DECIMAL\(`, `DAY DATE$`)
	equal(t, strings.ToLower(query(t, values)), call(t, exitOK, "", "sql", "--db", from, values))
}

func TestDb2CheckGoesOnAfterAFailure(t *testing.T) {
	useStandIn(t, standin.UTF8Client, standin.LargeBlobs)
	var stdout, stderr strings.Builder
	if code := run(t.Context(), []string{"check"}, nil, &stdout, &stderr); code != exitFailure {
		t.Errorf("the exit code is %d", code)
	}
	equal(t, stderr.String(), "dbsl: these checks failed: large columns, client code page\n")
	expect(t, stdout.String(), `^client code page +FAILED: .*DB2CODEPAGE=1208`, `^large BLOB +ok: the client refused`, `^unlogged table +ok`)
}
