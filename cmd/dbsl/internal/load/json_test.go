package load_test

import (
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/load"
)

func TestJSONLines(t *testing.T) {
	onBackEnds(t, func(t *testing.T, db database) {
		db.mustLoad(t, load.Options{Create: true, DecimalSeparator: ","}, write(t, "t.jsonl", "\ufeff"+
			`{"id": 1, "n": 12345678901234567890.125, "code": "12", "doc": {"a": 1.10}, "s": "a\n\u00e9"}`+"\r\n\n"+
			`{"ID": 2, "n": 1.234, "code": "", "doc": "x", "s": null, "day": "2026-01-02"}`))
		db.expect(t, "SELECT id, n::TEXT, code, doc::TEXT, s, (day + 1)::TEXT FROM t ORDER BY id",
			`1|12345678901234567890.125|12|{"a": 1.10}|a`+"\né|∅", `2|1.234||"x"|∅|2026-01-03`)

		db.exec(t, "CREATE TABLE lists (v TEXT[])")
		db.mustLoad(t, load.Options{Table: "lists"}, write(t, "t.jsonl", `{"v": ["a\tb", "[\"\\", null, "null"]}`))
		db.expect(t, "SELECT unnest(v) FROM lists", "a\tb", `["\`, "∅", "null")
	})
}

func TestJSONLinesFaults(t *testing.T) {
	db := open(t, "duckdb:", itemTable)
	for line, cause := range map[string]string{
		`{"id": 2`:                         "JSON object",
		`{"id": 2,}`:                       "JSON object",
		`{"id": 2} {"id": 3}`:              "follows",
		`[{"id": 2}]`:                      "JSON object",
		`{"id": 2, "id": 3}`:               "twice",
		`{"id": 2.5}`:                      "whole",
		`{"id": 2, "colour": 1}`:           "column colour",
		`{"id": 2, "item_name": "\ud800"}`: "surrogate",
		"{\"item_name\": \"\xe9\"}":        "--encoding",
	} {
		_, err := db.load(t, load.Options{}, write(t, "t.jsonl", "{\"id\": 1}\n\n"+line+"\n"))
		expectFault(t, err, "t.jsonl, line 3", cause)
	}
	db.expect(t, "SELECT count(*) FROM t", "0")
}

func TestCreateSeesLateKeysAndKinds(t *testing.T) {
	db, start := open(t, "duckdb:"), strings.Repeat(`{"n": 1, "j": null}`+"\n", 60_000)
	db.mustLoad(t, load.Options{Create: true, Type: []string{"late=SMALLINT"}}, write(t, "t.jsonl", start+`{"late": 2}`))
	db.expect(t, "SELECT typeof(n), typeof(late), late FROM t WHERE n IS NULL", "BIGINT|SMALLINT|2")
	db.mustLoad(t, load.Options{Create: true, Table: "u"}, write(t, "t.jsonl", start+`{"n": "7", "j": [1]}`))
	db.expect(t, "SELECT typeof(n), typeof(j) FROM u WHERE n = '7'", "VARCHAR|JSON")
	dates := write(t, "t.csv", "j,n,late\n03/04/2026,1,1\n25/04/2026,1,1\n")
	db.mustLoad(t, load.Options{Create: true, Table: "v"}, dates, write(t, "t.jsonl", start+`{"late": 2}`))
	db.expect(t, "SELECT DISTINCT typeof(j) FROM v", "DATE")
}
