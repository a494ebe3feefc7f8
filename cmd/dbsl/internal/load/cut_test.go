package load_test

import (
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/load"
)

func TestDeleteMissingRefusesALastLineWithoutAnEnd(t *testing.T) {
	t.Parallel()
	db := open(t, "duckdb:", "CREATE TABLE t (id INTEGER PRIMARY KEY, qty TEXT)", "INSERT INTO t VALUES (1, '1'), (2, '2'), (3, '3')")
	feed := load.Options{Modify: true, DeleteMissing: true, RejectLimit: 5}
	const cut = "id,qty\n1,1000\n2,20"
	for name, c := range map[string]struct{ content, line string }{
		"t.csv":      {cut, "line 3"},
		"t.tsv":      {"id\tqty\n1\t1000\n2\t", "line 3"},
		"crlf.csv":   {"id,qty\r\n1,1000\r", "line 2"},
		"mac.csv":    {"id,qty\r1,1000\r2,20", "line 3"},
		"header.csv": {"id,qty", "line 1"},
		"utf16.csv":  {"\xff\xfe" + strings.Join(strings.Split(cut, ""), "\x00") + "\x00", "line 3"},
		"t.jsonl":    {"{\"id\":1,\"qty\":1000}\n{\"id\":2}", "line 2"},
	} {
		_, err := db.load(t, feed, write(t, name, c.content), write(t, "whole.csv", "id,qty\n4,4\n"))
		expectFault(t, err, name, c.line, "add a line end")
	}
	piped, escaped := feed, feed
	piped.Stdin, escaped.Escape = strings.NewReader(cut), "backslash"
	_, err := db.load(t, piped, "-")
	expectFault(t, err, "standard input, line 3", "add a line end")
	_, err = db.load(t, escaped, write(t, "t.tsv", "id\tqty\n1\ta\\\n"))
	expectFault(t, err, "add a line end")
	packed := zipped(t, cut+"00\n")
	_, err = db.load(t, feed, write(t, "t.csv.gz", packed[:len(packed)-1]))
	expectFault(t, err, "cut short")
	db.expect(t, "SELECT * FROM t ORDER BY id", "1|1", "2|2", "3|3")

	for name, content := range map[string]string{
		"t.csv.gz": zipped(t, cut), "dos.csv": "id,qty\r\n1,1000\r\n2,20\r\n\x1a", "mac.csv": "id,qty\r1,1000\r2,20\r",
		"t.json": `[{"id":1,"qty":1000},{"id":2,"qty":20}]`,
	} {
		db.mustLoad(t, feed, write(t, name, content))
		db.expect(t, "SELECT * FROM t ORDER BY id", "1|1000", "2|20")
	}
	db.mustLoad(t, load.Options{Modify: true}, write(t, "t.csv", cut))
}
