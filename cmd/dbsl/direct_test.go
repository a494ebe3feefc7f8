package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/internal/dbtest/pgtest"
)

func TestDirectLoad(t *testing.T) {
	t.Setenv("DBSL_DB", pgtest.SchemaDSN(t))
	call(t, 0, "", "sql", "CREATE TABLE shop (id int PRIMARY KEY); INSERT INTO shop VALUES (1); CREATE TABLE sale (id int, shop int REFERENCES shop)")
	var file strings.Builder
	file.WriteString("id,shop\n")
	for id := range 10_000 {
		fmt.Fprintf(&file, "%d,1\n", id)
	}
	const setAside = `set aside +foreign key sale_shop_fkey: checked once for each parent`
	expect(t, call(t, 0, file.String(), "load", "--table", "sale"), `advice +--direct would be faster`)
	expect(t, call(t, 0, file.String(), "load", "--table", "sale", "--direct"), setAside, `lock +FOR KEY SHARE on rows of \w+\.shop`)
	expect(t, call(t, 0, file.String(), "load", "--table", "sale", "--direct", "--json"), `"set_aside":\["foreign key`, `"left_in_place":\[\]`, `"advice":""`)
	expect(t, call(t, 3, file.String()+"0,2\n", "load", "--table", "sale", "--direct"), `10002`, `sale_shop_fkey`)
	expect(t, call(t, 0, "", "explain", "--rows", "10000", "INSERT INTO sale WITH (TABLOCK) FROM TABLE ?"), setAside)
	expect(t, call(t, 0, "", "copy", "--from", "duckdb:", "--table", "sale", "--direct", "SELECT range AS id, 1 AS shop FROM range(8000)"), setAside)
	if small := call(t, 0, "id,shop\n1,1\n", "load", "--table", "sale"); strings.Contains(small, "direct") {
		t.Errorf("a small load advises the direct path:\n%s", small)
	}
}

func TestCreatedTableGetsItsKey(t *testing.T) {
	onBackEnds(t, func(t *testing.T) {
		create := []string{"load", "--create", "--key", "id", "--table", "made"}
		expect(t, call(t, 3, "id,v\n1,a\n2,b\n1,c\n2,d\n", create...), `line 4\b`, `--accept-duplicates`)
		expect(t, call(t, 3, "id,v\n1,a\n1,c\n", append(create, "--dry-run")...), `line 3\b`)
		expect(t, call(t, 3, "", "copy", "--from", "duckdb:", "--create", "--key", "id", "--table", "made", "SELECT range % 3 AS id FROM range(5)"), `row 4\b`)
		expect(t, call(t, 0, "id,v\n1,a\n2,b\n", create...), `made \(created\)`)
		expect(t, call(t, 0, "id,v\n2,b\n3,c\n", "load", "--table", "made", "--accept-duplicates"), `rows skipped +1`)
	})
}

func TestCopyIntoACreatedTableReportsItsSourcesError(t *testing.T) {
	const query = "SELECT id, 1 / (5000 - id) AS v FROM generate_series(1, 6000) AS id"
	got := call(t, 1, "", "copy", "--db", "duckdb:", "--from", pgtest.SchemaDSN(t), "--create", "--key", "id", "--table", "made", query)
	expect(t, got, `row 5000: .*division by zero`)
}
