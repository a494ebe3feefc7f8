package load_test

import (
	"testing"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/load"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/pgtest"
)

// exactCase is a value that a type keeps, and one that its cast would change.
type exactCase struct{ sqlType, good, want, bad, cause string }

func (db database) expectExact(t *testing.T, cases ...exactCase) {
	for _, c := range cases {
		t.Run(c.sqlType, func(t *testing.T) {
			db.exec(t, "DROP TABLE IF EXISTS t", "CREATE TABLE t (id INTEGER, v "+c.sqlType+")")
			_, err := db.load(t, load.Options{}, column(t, ",", c.good+"|"+c.bad))
			expectFault(t, err, "line 3, column v", c.cause)
			db.mustLoad(t, load.Options{}, column(t, ",", c.good))
			db.expect(t, "SELECT v::TEXT FROM t", c.want)
		})
	}
}

func TestValuesInsideDuckDBTypesAreNeverChanged(t *testing.T) {
	open(t, "duckdb:", "SET GLOBAL TimeZone = 'UTC'").expectExact(t,
		exactCase{"DECIMAL(4,2)[][]", "[[1.5, null], []]", "[[1.50, NULL], []]", `[[1], ["1.239"]]`, "--round"},
		exactCase{`STRUCT(s VARCHAR, "a, b" INTEGER)`, `{"a, b": 2.0, "s": "1.5, x"}`, "{'s': '1.5, x', 'a, b': 2}", `{"s": "\"", "A, b": 1.5}`, "whole"},
		exactCase{"STRUCT(s VARCHAR, d DATE)[]", "[{s: x, d: 2026-01-02}]", "[{'s': x, 'd': 2026-01-02}]", "[{'d': '2026-01-02 10:00'}]", "time of day"},
		exactCase{"MAP(VARCHAR, INTEGER)", "{1.5=2}", "{1.5=2}", "{a=1, b=2.5}", "whole"},
		exactCase{"TIMESTAMP_S[1]", "[infinity]", "[infinity]", "[2026-01-02 10:00:00.5]", "--round"},
		exactCase{"TIMESTAMP[]", `["2026-01-02T10:00:00Z"]`, "['2026-01-02 10:00:00']", `["2026-01-02T10:00:00+02:00"]`, "offset"},
		exactCase{"TIMESTAMPTZ[]", `["2026-01-02 10:00:00+02"]`, "['2026-01-02 08:00:00+00']", `["2026-01-02 10:00:00"]`, "offset"},
		exactCase{"TIME[]", `["2:30 PM"]`, "['14:30:00']", `[""]`, "not a valid"},
		exactCase{"STRUCT(s VARCHAR, n INTEGER)", `{s: a"b,n:.5"}`, "{'s': 'ab,n:.5', 'n': NULL}", `{s: C:\, n: 1.5}`, "whole"},
		exactCase{"VARCHAR[]", `["\ufffd"]`, "[\ufffd]", `["\ud800"]`, "surrogate"},
	)
}

func TestValuesInsidePostgresTypesAreNeverChanged(t *testing.T) {
	db := open(t, pgtest.SchemaDSN(t), "CREATE DOMAIN price AS NUMERIC(4,2)", "CREATE TYPE offer AS (s TEXT, p price)")
	db.expectExact(t,
		exactCase{"NUMERIC(4,2)[]", "[[1.5], [null]]", "{{1.50},{NULL}}", "{{1},{1.239}}", "--round"},
		exactCase{"offer", `("1.239,""x",1.5)`, `("1.239,""x",1.50)`, "(it's [,1.239)", "--round"},
		exactCase{"offer[]", `{"(a,1)"}`, `{"(a,1.00)"}`, `{"(\"a,b\",1.239)"}`, "--round"},
		exactCase{"TIMESTAMP(0)[]", "{infinity}", "{infinity}", `[0:0]={"2026-01-02 10:00:00.5"}`, "--round"},
		exactCase{"DATE[]", `["2026-03-04"]`, "{2026-03-04}", `["03/04/2026"]`, "year first"},
		exactCase{"DATERANGE", "[2026-01-02,)", "[2026-01-02,)", "[2026-01-02,2026-01-03 10:00)", "time of day"},
		exactCase{"VARCHAR(3)", "äö ", "äö ", "abc ", "spaces"},
	)
}

func TestMoneyIsNotRounded(t *testing.T) {
	db := open(t, pgtest.SchemaDSN(t), "CREATE TABLE t (id INTEGER, v MONEY)")
	_, err := db.load(t, load.Options{}, column(t, ",", "1.2391"))
	expectFault(t, err, "line 2, column v", "--round")
	db.mustLoad(t, load.Options{Round: true}, column(t, ",", "1.2391|-0.05|1,234.5|0|1e3|$1,234.50|-$5.00"))
	db.expect(t, "SELECT v::NUMERIC FROM t ORDER BY id", "1.24", "-0.05", "1234.50", "0.00", "1000.00", "1234.50", "-5.00")
}

func TestPostgresArraysLoadIntoLists(t *testing.T) {
	db := open(t, "duckdb:", "CREATE TABLE t (n INTEGER[][], s TEXT[], b BOOLEAN[])")
	db.mustLoad(t, load.Options{}, write(t, "t.csv", "n,s,b\n"+`"{{1,2},{NULL,4}}","{O'Hara,""a\""b<"",""NULL"",NULL,[x}","{t,f}"`+"\n{},{},{}\n"))
	db.expect(t, "SELECT n::TEXT, s[1], s[2], s[3], s[4], s[5], b::TEXT FROM t", `[[1, 2], [NULL, 4]]|O'Hara|a"b<|NULL|∅|[x|[true, false]`, "[]|∅|∅|∅|∅|∅|[]")
	_, err := db.load(t, load.Options{}, write(t, "t.csv", "n,b\n{{1.5}},\n"))
	expectFault(t, err, "line 2", "1.5")
	for _, other := range []string{"{a, b}", "{a,null}", "{{a},{b}}"} {
		_, err = db.load(t, load.Options{}, write(t, "t.csv", "s\n\""+other+"\"\n"))
		expectFault(t, err, "line 2")
	}
}
