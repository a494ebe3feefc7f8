package load_test

import (
	"runtime"
	"strings"
	"testing"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/infile"
	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/load"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/depth"
)

func encoded(t *testing.T, name, text string) string {
	encoding, err := htmlindex.Get(name)
	must(t, err)
	content, err := encoding.NewEncoder().String(text)
	must(t, err)
	return content
}

func TestInvalidBytesAreRefused(t *testing.T) {
	const top = "id,v\n1,a\n2,"
	little, big := encoded(t, "utf-16le", top), encoded(t, "utf-16be", top)
	onBackEnds(t, func(t *testing.T, db database) {
		db.exec(t, "CREATE TABLE t (id INTEGER, v TEXT)")
		for name, c := range map[string]struct{ encoding, content string }{
			"lone high surrogate":  {"", "\xff\xfe" + little + "\x00\xd8a\x00\n\x00"},
			"lone low surrogate":   {"utf-16be", big + "\xdc\x00\x00\n"},
			"before a genuine one": {"utf-16le", little + "\x00\xd8\xfd\xff"},
			"after a genuine one":  {"utf-16le", little + "\xfd\xff\x00\xdc"},
			"across a look-alike":  {"utf-16be", big + "\xd8\xff\xfd\x00"},
			"odd length in gzip":   {"", zipped(t, "\xfe\xff"+big+"\x00")},
			"unassigned byte":      {"windows-1253", top + "\xd2\n"},
			"returns alone":        {"windows-1253", strings.ReplaceAll(top, "\n", "\r") + "\xd2\r"},
			"cut character":        {"shift_jis", top + "\x82"},
			"bad second byte":      {"gb18030", top + "\x81\n"},
			"UTF-8 after its mark": {"windows-1252", "\ufeff" + top + "\xe9\n"},
		} {
			t.Run(name, func(t *testing.T) {
				_, err := db.load(t, load.Options{Encoding: c.encoding}, write(t, "t.csv", c.content))
				expectFault(t, err, "t.csv, line 3", "--encoding")
			})
		}
		db.expect(t, "SELECT count(*) FROM t", "0")
	})
}

func TestGenuineReplacementCharactersLoad(t *testing.T) {
	// In UTF-16 the other characters hold the bytes of U+FFFD between them.
	value := strings.Repeat("\ufffd\ufffda\ufd41\u00ff\ufd41\U0001f4ff\ufd41\uff41\ufffd", 3000)
	onBackEnds(t, func(t *testing.T, db database) {
		for _, name := range []string{"utf-8", "utf-16le", "utf-16be", "gb18030"} {
			db.exec(t, "DROP TABLE IF EXISTS t")
			db.mustLoad(t, load.Options{Create: true, Encoding: name}, write(t, "t.jsonl", encoded(t, name, `{"v":"`+value+`"}`)))
			db.expect(t, "SELECT v FROM t", value)
		}
	})
}

func TestBlankLinesTakeNoMemory(t *testing.T) {
	depth.OnlyDeep(t)
	const lines = 1_000_000
	blank := func(line string) string { return strings.Repeat(line, lines) }
	onBackEnds(t, func(t *testing.T, db database) {
		for name, content := range map[string]string{
			"at the end":       "id,v\n1,a\n" + blank("\n"),
			"above the header": blank("\r\n") + "id,v\r\n1,a\r\n",
			"below the header": "id,v\n" + blank(" ,\n") + "1,a\n",
			"returns alone":    blank("\r") + "id,v\r1,a\r",
			"JSON Lines":       blank("\r\n") + `{"id":1,"v":"a"}` + blank("\n"),
		} {
			db.exec(t, "DROP TABLE IF EXISTS t")
			path := write(t, "t.gz", zipped(t, content))
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			db.mustLoad(t, load.Options{Create: true}, path)
			runtime.ReadMemStats(&after)
			if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 16*lines {
				t.Errorf("%s: %d bytes were allocated", name, allocated)
			}
			db.expect(t, "SELECT id, v FROM t", "1|a")
		}
	})
}

func TestBlankLinesAreCounted(t *testing.T) {
	db := open(t, "duckdb:", itemTable)
	_, err := db.load(t, load.Options{}, write(t, "t.csv", "\n\n\nTitle\n\n\n\nid,price\n\n\n1,x\n"))
	expectFault(t, err, "line 11, column price")
}

func TestBlankLinesInAFieldMeetTheLimit(t *testing.T) {
	depth.OnlyDeep(t)
	db := open(t, "duckdb:", itemTable)
	_, err := db.load(t, load.Options{}, write(t, "t.csv", "id,item_name\n1,\"a"+strings.Repeat("\n", infile.MaxLineSize)))
	expectFault(t, err, "line 2", "limit")
}
