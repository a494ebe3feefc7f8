package load_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/infile"
	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/load"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/pgtest"
)

func TestCreatedColumnsAreExplained(t *testing.T) {
	db := open(t, "duckdb:")
	path := write(t, "t.csv", "id,version,rooms,price,note\n1,1.2.2019,\"101,102\",2.5,x\n2,13.2.2019,7,3,\"1,5\"\n")
	summary := db.mustLoad(t, load.Options{Create: true}, path)
	want := `[{id BIGINT } {version DATE "1.2.2019" was read as the date 2019-02-01} {rooms BIGINT a comma separates thousands: "101,102" was read as 101102} ` +
		`{price DECIMAL(18,1) a point separates decimals: "2.5" was read as 2.5} {note VARCHAR }]`
	if got := fmt.Sprint(summary.Created); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	onBackEnds(t, func(t *testing.T, db database) {
		db.mustLoad(t, load.Options{Create: true, Type: []string{"Version=text", "rooms=VARCHAR(20)", "price=DECIMAL(5, 2)"}}, path)
		db.expect(t, "SELECT version, rooms, price::TEXT FROM t ORDER BY id", "1.2.2019|101,102|2.50", "13.2.2019|7|3.00")
		_, err := db.load(t, load.Options{Table: "u", Create: true, Type: []string{"price=INTEGER", "rooms=TEXT"}}, path)
		expectFault(t, err, "line 2, column price", "whole")
	})
	for _, option := range []string{"id", "colour=TEXT", "id=INT); DROP TABLE t; --", "id=INT, more INT"} {
		if _, err := db.load(t, load.Options{Table: "u", Create: true, Type: []string{option}}, path); !errors.As(err, new(infile.OptionError)) {
			t.Errorf("--type %s: got %v", option, err)
		}
	}
}

func TestDryRun(t *testing.T) {
	onBackEnds(t, func(t *testing.T, db database) {
		path := write(t, "t.csv", "id,n\n1,1\n2,1\n1,2\n")
		var skipped strings.Builder
		summary := db.mustLoad(t, load.Options{DryRun: true, Create: true, Key: []string{"id"}, AcceptDuplicates: true, Skipped: &skipped}, path)
		if summary.RowsWritten != 2 || len(summary.Created) != 2 || !strings.HasSuffix(skipped.String(), ":4:1,2\n") {
			t.Errorf("got %+v and %q", summary, skipped.String())
		}
		db.exec(t, "CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER CHECK (n > 0))", "INSERT INTO t VALUES (1, 9)")
		db.mustLoad(t, load.Options{DryRun: true, Modify: true}, path)
		_, err := db.load(t, load.Options{DryRun: true}, write(t, "t.csv", "id,n\n5,1\n6,0\n7,1\n"))
		expectFault(t, err, "line 3")
		db.expect(t, "SELECT * FROM t", "1|9")
	})
	db := open(t, pgtest.SchemaDSN(t), "CREATE TABLE p (id INTEGER PRIMARY KEY)", "CREATE TABLE t (id INTEGER REFERENCES p INITIALLY DEFERRED)")
	if _, err := db.load(t, load.Options{DryRun: true}, write(t, "t.csv", "id\n1\n")); err == nil {
		t.Error("a deferred foreign key was not checked")
	}
}

func TestKeepIDs(t *testing.T) {
	db := open(t, pgtest.SchemaDSN(t), `CREATE TABLE t ("Id" INTEGER GENERATED ALWAYS AS IDENTITY PRIMARY KEY, v TEXT)`)
	path := write(t, "t.csv", "id,v\n7,a\n3,b\n")
	if _, err := db.load(t, load.Options{}, path); err == nil || !strings.Contains(err.Error(), "--keep-ids") {
		t.Errorf("got %v", err)
	}
	db.mustLoad(t, load.Options{KeepIDs: true}, path)
	db.exec(t, "INSERT INTO t (v) VALUES ('c')")
	db.mustLoad(t, load.Options{KeepIDs: true, AcceptDuplicates: true}, write(t, "t.csv", "id,v\n7,x\n1,d\n"))
	db.exec(t, "INSERT INTO t (v) VALUES ('e')")
	db.expect(t, "SELECT * FROM t ORDER BY 1", "1|d", "3|b", "7|a", "8|c", "9|e")
	db.mustLoad(t, load.Options{KeepIDs: true, Modify: true}, write(t, "t.csv", "id,v\n7,x\n20,f\n"))
	db.exec(t, "INSERT INTO t (v) VALUES ('g')")
	db.expect(t, `SELECT * FROM t WHERE "Id" IN (7, 20, 21) ORDER BY 1`, "7|x", "20|f", "21|g")
}

func TestATimeThatARareChangeOfClocksRepeats(t *testing.T) {
	db := open(t, "duckdb:", "CREATE TABLE t (ts TIMESTAMPTZ)")
	for zone, repeated := range map[string]string{"Australia/Lord_Howe": "2026-04-05 01:45:00", "Antarctica/Troll": "2026-10-25 01:30:00"} {
		_, err := db.load(t, load.Options{TimeZone: zone}, write(t, "t.csv", "ts\n"+repeated+"\n"))
		expectFault(t, err, "line 2", "needs an offset")
	}
}

func TestCreateStopsAtALaterRule(t *testing.T) {
	db := open(t, "duckdb:")
	path := write(t, "t.csv", "a,b\nx,2\ny,4\n--,--\nz,5\n")
	_, err := db.load(t, load.Options{Create: true}, path)
	expectFault(t, err, "line 4", "rules off")
	db.mustLoad(t, load.Options{Create: true, Null: []string{"--"}}, path)
	db.expect(t, "SELECT count(*), count(b) FROM t", "4|3")
}

func TestErrorsNameAGeneratedColumnAndAPartialIndex(t *testing.T) {
	t.Parallel()
	db := open(t, pgtest.SchemaDSN(t), "CREATE TABLE t (id INTEGER PRIMARY KEY, v INTEGER, twice INTEGER GENERATED ALWAYS AS (2 * v) STORED)",
		"CREATE UNIQUE INDEX some_rows ON t (v) WHERE id > 0")
	path := write(t, "t.csv", "id,v,twice\n1,2,4\n")
	for want, options := range map[string]load.Options{"column twice": {}, "some_rows does not count": {Modify: true, Key: []string{"v"}}} {
		if _, err := db.load(t, options, path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
