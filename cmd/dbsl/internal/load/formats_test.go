package load_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/input"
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

func parquet(t *testing.T, query string) string {
	path := filepath.Join(t.TempDir(), "data")
	open(t, "duckdb:", "COPY ("+query+") TO '"+path+"' (FORMAT parquet)")
	return path
}

func TestParquet(t *testing.T) {
	path := parquet(t, `SELECT 1::SMALLINT id, '007' code, '' empty, NULL::INTEGER gap, 1.234::DECIMAL(30,3) n, 0.1::FLOAT f,
		'\x00\xFF'::BLOB b, DATE '2026-03-04' d, TIMESTAMPTZ '2026-03-04 05:06:07+02' z, [1, 2] list`)
	content, err := os.ReadFile(path)
	must(t, err)
	onBackEnds(t, func(t *testing.T, db database) {
		db.mustLoad(t, load.Options{Create: true, Stdin: strings.NewReader(zipped(t, string(content)))}, path, input.Standard)
		const row = "1|007||∅|1.234|0.1|\x00\xff|2026-03-04|true|[1,2]"
		db.expect(t, `SELECT id, code, empty, gap, n::TEXT, f::TEXT, b, d::TEXT, z = TIMESTAMPTZ '2026-03-04 03:06:07Z',
			replace(list::TEXT, ' ', '') FROM t`, row, row)
	})
}

func TestParquetFaults(t *testing.T) {
	db := open(t, "duckdb:", itemTable)
	_, err := db.load(t, load.Options{}, parquet(t, "SELECT unnest([1, 2.5])::DOUBLE id"))
	expectFault(t, err, "row 2, column id", "whole")
	_, err = db.load(t, load.Options{}, write(t, "t.parquet", items))
	expectFault(t, err, "t.parquet")
}
