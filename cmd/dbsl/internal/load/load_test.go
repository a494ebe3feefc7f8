package load_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/infile"
	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/load"
	"github.com/go-dbsl/go-dbsl/dbsl"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/pgtest"
)

func TestSeveralFilesAreOneLoad(t *testing.T) {
	onBackEnds(t, func(t *testing.T, db database) {
		a := write(t, "a.csv", "ID,Item Name\n1,\"a\nb\"\n\n1,\"c\nd\"\n")
		b := write(t, "b.jsonl", "{\"id\": 2}\n\n{\"id\": 1}\n")
		options := load.Options{Create: true, Key: []string{"id"}}
		_, err := db.load(t, options, a, b)
		expectFault(t, err, "a.csv, line 5")
		if !strings.Contains(err.Error(), "--accept-duplicates") {
			t.Errorf("no advice in %v", err)
		}
		if _, err := db.load(t, load.Options{}, a); !errors.As(err, new(*load.MissingTableError)) {
			t.Fatalf("the failed load left its table: %v", err)
		}

		var skipped strings.Builder
		options.AcceptDuplicates, options.Skipped = true, &skipped
		summary := db.mustLoad(t, options, a, b)
		db.expect(t, `SELECT id, "Item Name" FROM t ORDER BY id`, "1|a\nb", "2|∅")
		if want := a + `:5:1,"c\nd"` + "\n" + b + ":3:{\"id\": 1}\n"; skipped.String() != want || summary.Rows != 4 || summary.RowsWritten != 2 {
			t.Errorf("got %+v and the list %q, want %q", summary, skipped.String(), want)
		}

		_, err = db.load(t, load.Options{}, write(t, "c.csv", "id\n3\n"), write(t, "d.csv", "id\n4\n\n2\n"))
		expectFault(t, err, "d.csv, line 4")
		_, err = db.load(t, load.Options{}, a, write(t, "e.csv", "id\n5\n"))
		expectFault(t, err, "e.csv, line 1, column Item Name")
		db.expect(t, "SELECT count(*) FROM t", "2")
	})
}

func TestModify(t *testing.T) {
	onBackEnds(t, func(t *testing.T, db database) {
		db.exec(t, "CREATE TABLE t (id INTEGER PRIMARY KEY, v TEXT, kept TEXT DEFAULT 'default')", "INSERT INTO t VALUES (1, 'old', 'old')")
		db.mustLoad(t, load.Options{Modify: true}, write(t, "t.csv", "id,v\n1,a\n2,b\n1,c\n"))
		db.expect(t, "SELECT * FROM t ORDER BY id", "1|c|old", "2|b|default")
	})
}

func TestPostgresTypes(t *testing.T) {
	db := open(t, pgtest.SchemaDSN(t), "CREATE TABLE t (n NUMERIC, code VARCHAR(3), at TIMESTAMP(0), ip INET, wide NUMERIC(50,2), tens NUMERIC(5,-1))")
	db.mustLoad(t, load.Options{}, write(t, "t.csv", "n;code;ip\n1.234,5;abc;10.0.0.1\n"))
	db.expect(t, "SELECT n, code, ip FROM t", "1234.5|abc|10.0.0.1")
	for column, value := range map[string]string{"code": "abcd", "at": "2026-01-02 03:04:05.6", "ip": "x", "wide": "1.2345", "tens": "14"} {
		_, err := db.load(t, load.Options{}, write(t, "t.csv", "n,"+column+"\n1,\n\n2,"+value+"\n"))
		expectFault(t, err, "line 4, column "+column)
	}
}

func TestNamesStayText(t *testing.T) {
	onBackEnds(t, func(t *testing.T, db database) {
		path := write(t, `my "list"; --.csv`, "order,\"a\"\"); DROP TABLE x; --\",why?\n1,2,3\n")
		_, err := load.Load(t.Context(), db.DB, load.Options{Files: []string{path}, Create: true})
		must(t, err)
		db.expect(t, `SELECT "order", "a""); DROP TABLE x; --", "why?" FROM "my ""list""; --"`, "1|2|3")
	})
}

func TestCreateRefusals(t *testing.T) {
	db := open(t, "duckdb:")
	_, err := db.load(t, load.Options{Create: true}, write(t, "t.csv", "1,a\n2,b\n"))
	expectFault(t, err, "line 1", "--columns")
	_, err = db.load(t, load.Options{Create: true}, write(t, "t.csv", "a,b\n1,2,3\n4,5,6\n"))
	expectFault(t, err, "line 2", "found 3")
	_, err = db.load(t, load.Options{Create: true}, write(t, "t.csv", "name\nAnn\nSmith, John\nLee, Al\n"))
	expectFault(t, err, "line 1", "--header-line 3")

	path := write(t, "t.csv", items)
	db.mustLoad(t, load.Options{Create: true}, path)
	for _, key := range []string{"id", "colour"} {
		if _, err := db.load(t, load.Options{Create: true, Key: []string{key}}, path); !errors.As(err, new(infile.OptionError)) {
			t.Errorf("--key %s: got %v", key, err)
		}
	}
}

func TestCancellationLeavesNoTable(t *testing.T) {
	onBackEnds(t, func(t *testing.T, db database) {
		path := write(t, "t.csv", items)
		for _, at := range []string{"inferring types", "reading", "writing"} {
			ctx, cancel := context.WithCancel(t.Context())
			_, err := load.Load(ctx, db.DB, load.Options{Files: []string{path}, Create: true, Progress: func(step string, _, _ int64) {
				if step == at {
					cancel()
				}
			}})
			cancel()
			if !errors.Is(err, context.Canceled) {
				t.Errorf("while %s: got %v", at, err)
			}
		}
		db.exec(t, "CREATE TABLE t (proof INTEGER)")
	})
}

func sharedFile(t *testing.T, name string) (path, content string) {
	path = filepath.Join("..", "..", "..", "..", "..", "shared", "data", name)
	data, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		t.Skip("the public test data is not here")
	}
	must(t, err)
	return path, string(data)
}

func TestCoupons(t *testing.T) {
	path, _ := sharedFile(t, "bts/coupon_2001q1.csv")
	_, ddl := sharedFile(t, "bts/coupon.sql")
	onBackEnds(t, func(t *testing.T, db database) {
		db.exec(t, ddl)
		options := load.Options{Table: "coupon", Null: []string{"NA"}, AcceptDuplicates: true}
		if summary := db.mustLoad(t, options, path); summary.Route != dbsl.RouteMemoryTable && strings.HasSuffix(t.Name(), "duckdb") {
			t.Errorf("route %s (%s)", summary.Route, summary.RouteReason)
		}
		db.expect(t, "SELECT count(*), sum(Distance::INTEGER)::TEXT, sum(Passengers), count(Break), count(FareClass) FROM coupon", "1815|1490344|2468|1014|1797")
		if summary := db.mustLoad(t, options, path); summary.RowsWritten != 0 || len(summary.Skipped) != 1815 {
			t.Errorf("again: %d written, %d skipped", summary.RowsWritten, len(summary.Skipped))
		}
		db.exec(t, "DROP TABLE coupon", strings.Replace(ddl, "(ItinID, SeqNum)", "(ItinID)", 1))
		db.mustLoad(t, options, path)
		db.expect(t, "SELECT count(*), sum(Distance) FROM coupon", "549|372811")
	})
}

func TestOnTime(t *testing.T) {
	path, _ := sharedFile(t, "bts/ontime_2023_08.csv")
	onBackEnds(t, func(t *testing.T, db database) {
		db.mustLoad(t, load.Options{Create: true}, path)
		const totals = "SELECT count(*), sum(Distance)::BIGINT, count(DepDelay), sum(DepDelay)::BIGINT, min(CRSDepTime) LIKE '0%' FROM t"
		db.expect(t, totals, "5891|2533999|5657|75028|true")
		db.exec(t, "DELETE FROM t", "ALTER TABLE t ALTER Distance TYPE INTEGER", "ALTER TABLE t ALTER DepDelay TYPE INTEGER")
		db.mustLoad(t, load.Options{}, path)
		db.expect(t, totals, "5891|2533999|5657|75028|true")
	})
}

func TestCSVSpectrum(t *testing.T) {
	db := open(t, "duckdb:")
	for name := range strings.FieldsSeq("comma_in_quotes empty empty_crlf escaped_quotes json newlines newlines_crlf quotes_and_newlines simple simple_crlf utf8") {
		t.Run(name, func(t *testing.T) {
			path, _ := sharedFile(t, "csv-spectrum/"+name+".csv")
			_, expected := sharedFile(t, "csv-spectrum/"+name+".json")
			var records []map[string]string
			must(t, json.Unmarshal([]byte(expected), &records))
			var columns []string
			cells := make([][]string, len(records))
			for key := range records[0] {
				columns = append(columns, fmt.Sprintf("%q VARCHAR", key))
				for i := range records {
					cells[i] = append(cells[i], records[i][key])
				}
			}
			want := make([]string, len(cells))
			for i := range cells {
				want[i] = strings.Join(cells[i], "|")
			}
			db.exec(t, "CREATE OR REPLACE TABLE t ("+strings.Join(columns, ", ")+")")
			db.mustLoad(t, load.Options{}, path)
			db.expect(t, "FROM t", want...)
		})
	}
}
