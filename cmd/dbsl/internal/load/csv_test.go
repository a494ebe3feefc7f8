package load_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/infile"
	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/load"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/depth"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/pgtest"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/memtable"
)

const (
	itemTable = "CREATE OR REPLACE TABLE t (id INTEGER PRIMARY KEY, item_name VARCHAR, price DECIMAL(9,2))"
	itemRows  = "1,Größe,1.5\n2,\"a, b\",20\n"
	items     = "id,item_name,price\n" + itemRows
)

func TestSavedFormsGiveOneTable(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(items)
	must(t, err)
	db := open(t, "duckdb:")
	for name, content := range map[string]string{
		"BOM and CRLF":          "\ufeff" + strings.ReplaceAll(items, "\n", "\r\n"),
		"CR":                    strings.ReplaceAll(items, "\n", "\r"),
		"mixed ends":            "id,item_name,price\r\n1,Größe,1.5\n2,\"a, b\",20\r\r\n",
		"UTF-16 in gzip":        zipped(t, utf16),
		"semicolons":            "sep=;\nid;item_name;price\n1;Größe;1,5\n2;a, b;20",
		"tabs":                  "id\titem_name\tprice\n1\tGröße\t1.5\n2\ta, b\t20\n",
		"title":                 "Items, 2026\n\n" + items,
		"title of two lines":    "\"Items\nin stock\",,\n,,\n" + items,
		"empty rows":            "\nid,item_name,price\n,,\n1,Größe,1.5\n\n  \n,\n2,\"a, b\",20\n,,\n",
		"trailing comma":        strings.ReplaceAll(items, "\n", ",\n"),
		"comma on rows only":    "id,item_name,price\n" + strings.ReplaceAll(itemRows, "\n", ",\n"),
		"comma on header only":  "id,item_name,price,\n" + itemRows,
		"names and order":       " PRICE ,ITEM_NAME\u00a0,Id\n1.50,Größe,1.00\n20,\"a, b\",2.00\n",
		"quotes around all":     "\"id\",\"item_name\",\"price\",\"\"\n\"1\",\"Größe\",\"1.5\",\"\"\n\"2\",\"a, b\",\"20\",\"\"\n",
		"spaces around numbers": "id, \"item_name\", price\n 1 ,Größe, 1.5\n2, \"a, b\", 20\n",
	} {
		t.Run(name, func(t *testing.T) {
			path := write(t, "items [1]*.csv", content)
			for _, prepare := range []string{itemTable, "DROP TABLE t"} {
				db.exec(t, prepare)
				db.mustLoad(t, load.Options{Create: true}, path)
				db.expect(t, "SELECT id::INTEGER, item_name, price::DOUBLE FROM t ORDER BY id", "1|Größe|1.5", "2|a, b|20")
			}
		})
	}
}

func TestTextIsKept(t *testing.T) {
	db := open(t, "duckdb:", "CREATE TABLE t (a VARCHAR, b VARCHAR)")
	db.mustLoad(t, load.Options{Null: []string{"NA"}},
		write(t, "t.csv", "a,b\n007, x \n#1,'q\n,\"\"\nNA,\"NA\"\nNA,NA\n,\n5\" disk,back\\\n"))
	db.expect(t, "FROM t", "007| x ", "#1|'q", "∅|", "∅|NA", "∅|∅", `5" disk|back\`)
}

func TestOneColumn(t *testing.T) {
	db := open(t, "duckdb:")
	summary := db.mustLoad(t, load.Options{Create: true, Null: []string{"NA"}}, write(t, "t.csv", "a\nx;y\n\n\"\"\nNA\n \n"))
	db.expect(t, "FROM t", "x;y", "", "∅", " ")
	if len(summary.Notes) != 1 || !strings.Contains(summary.Notes[0], "empty rows") {
		t.Errorf("notes: %q", summary.Notes)
	}
}

func TestLayoutFlags(t *testing.T) {
	db := open(t, "duckdb:")
	for name, c := range map[string]struct {
		options       load.Options
		content, want string
	}{
		"encoding":    {load.Options{Encoding: "windows-1252"}, "id,item_name\n1,caf\xe9 \x80\n", "1|café €"},
		"delimiter":   {load.Options{Delimiter: "^"}, "id^item_name\n1^a,b\n", "1|a,b"},
		"no quotes":   {load.Options{NoQuotes: true}, "id\titem_name\n1\t\"so\" he said\n", `1|"so" he said`},
		"header line": {load.Options{HeaderLine: 2}, "made by,me\nid,item_name\n1,a\n", "1|a"},
		"columns":     {load.Options{Columns: []string{"item_name", "id"}}, "a,1\n", "1|a"},
		"renamed":     {load.Options{Columns: []string{"id", "item_name"}, HeaderLine: 1}, "no,no\n1,a\n", "1|a"},
		"ignore":      {load.Options{Ignore: []string{"note"}}, "id,Note,Item Name\n1,x,a\n", "1|a"},
	} {
		t.Run(name, func(t *testing.T) {
			db.exec(t, itemTable)
			db.mustLoad(t, c.options, write(t, "t.csv", c.content))
			db.expect(t, "SELECT id, item_name FROM t", c.want)
		})
	}
}

func TestFaultsNameTheirPlace(t *testing.T) {
	const top = "Title\n\nid,item_name,price\n1,\"two\nlines\",1\n\n" // the next line is the seventh
	db := open(t, "duckdb:", itemTable)
	for name, c := range map[string]struct{ content, place, cause string }{
		"bad value":        {top + "2,x,abc\nabc,x,1\n", "line 7, column price", "not a number"},
		"short row":        {top + "2,x\n", "line 7, column price", "found 2"},
		"long row":         {top + "2,x,1,y\n", "line 7, column 4", "found 4"},
		"shifted row":      {items + "3,x,1,\n", "line 4, column 4", "found 4"},
		"open quote":       {top + "2,\"x,1\n3,y,1\n", "line 7, column item_name", "never closed"},
		"quote in quotes":  {items + "3,\"a\" \"b\",1\n", "line 4, column item_name", "closing quote"},
		"quote in header":  {"id,\"item_name,price\n1,a,2\n", "line 1", "never closed"},
		"stray return":     {items + "3,a\rb,1\n", "line 4, column item_name", "carriage return"},
		"not UTF-8":        {top + "2,caf\xe9,1\n", "line 7, column item_name", "--encoding"},
		"UTF-16, no BOM":   {"i\x00d\x00\n\x00", "line 1", "--encoding"},
		"NULL key":         {top + ",x,1\n", "line 7, column id", "NULL"},
		"duplicate":        {top + "2,x,1\n1,y,1\n", "line 8", "--accept-duplicates"},
		"unknown header":   {"\nid,colour\n1,red\n", "line 2, column colour", "no such column"},
		"repeated header":  {"id,ID\n1,2\n", "line 1, column ID", "twice"},
		"unnamed column":   {"id,\n1,\n2,x\n", "line 3, column 2", "without a name"},
		"row above header": {"9,z,1\n" + items, "line 1", "--header-line 2"},
		"empty":            {"\n", "t.csv", "empty"},
		"cut gzip":         {zipped(t, items)[:30], "t.csv", "gzip"},
		"spreadsheet":      {"PK\x03\x04", "t.csv", "CSV"},
		"long line":        {items + "3," + strings.Repeat("x", infile.MaxLineSize), "line 4", "limit"},
		"many columns":     {strings.Repeat("id,", memtable.MaxColumns) + "id\n", "line 1", "limit"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := db.load(t, load.Options{}, write(t, "t.csv", c.content))
			expectFault(t, err, "t.csv", c.place, c.cause)
			db.expect(t, "SELECT count(*) FROM t", "0")
		})
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, strings.Repeat("x", len(p))), nil }

func TestEndlessLineIsRefused(t *testing.T) {
	_, err := open(t, "duckdb:").load(t, load.Options{Create: true, Stdin: endless{}}, infile.Standard)
	expectFault(t, err, "standard input, line 1", "limit")
}

func TestLongestFields(t *testing.T) {
	if !depth.Full() {
		t.Skip("large")
	}
	field := strings.Repeat("x", infile.MaxLineSize-len("1,"))
	db := open(t, "duckdb:", itemTable)
	db.mustLoad(t, load.Options{}, write(t, "t.csv", "id,item_name\n1,"+field+"\n2,"+field+"\n3,"+field+"\n"))
	db.expect(t, "SELECT count(*), min(length(item_name)) FROM t", fmt.Sprint("3|", len(field)))
}

func TestLateIrregularity(t *testing.T) {
	db := open(t, "duckdb:")
	for _, oddity := range []string{",\n", "  \n", "\r\n"} {
		var content strings.Builder
		content.WriteString("id,item_name\n")
		for i := range 10_000 {
			fmt.Fprintf(&content, "%d,n%[1]d\n", i)
			if i == 7000 {
				content.WriteString(oddity)
			}
		}
		db.exec(t, "CREATE OR REPLACE TABLE t (id INTEGER, item_name VARCHAR)")
		db.mustLoad(t, load.Options{}, write(t, "t.csv", content.String()))
		db.expect(t, "SELECT count(*), count(DISTINCT id), bool_and(item_name = 'n' || id) FROM t", "10000|10000|true")
	}
}

func TestAnyTextSurvives(t *testing.T) {
	db := open(t, "duckdb:", "CREATE TABLE t (id INTEGER, a VARCHAR, b VARCHAR)")
	value := rapid.StringOfN(rapid.SampledFrom([]rune("a1 ,;|\t\"'#\\\r\né\ufeff")), 0, 6, -1)
	for seed := range 25 {
		delimiter, end := []string{",", ";", "\t"}[seed%3], []string{"\n", "\r\n"}[seed%2]
		content, want := strings.Join([]string{"id", "a", "b"}, delimiter)+end, []string{}
		for i, pair := range rapid.SliceOfN(rapid.SliceOfN(value, 2, 2), 1, 30).Example(seed) {
			content += fmt.Sprint(i)
			for _, text := range pair {
				if text == "" || strings.ContainsAny(text, "\"\r\n"+delimiter) {
					text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
				}
				content += delimiter + text
			}
			content, want = content+end, append(want, strings.Join(pair, "|"))
		}
		db.exec(t, "DELETE FROM t")
		db.mustLoad(t, load.Options{}, write(t, "t.csv", content))
		db.expect(t, "SELECT a, b FROM t ORDER BY id", want...)
	}
}

func TestCopiesLeaveNothingBehind(t *testing.T) {
	db, dir := open(t, "duckdb:", itemTable), t.TempDir()
	options := load.Options{Stdin: strings.NewReader("Title\n" + items), Spill: rowsource.Options{Threshold: 1, TempDir: dir}}
	if summary := db.mustLoad(t, options, infile.Standard); summary.BytesSpilled == 0 {
		t.Error("nothing was spilled")
	}
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v, %v", left, err)
	}
}

func TestNamesAreNoPatterns(t *testing.T) {
	_, err := open(t, "duckdb:", itemTable).load(t, load.Options{}, filepath.Join(filepath.Dir(write(t, "a.csv", items)), "*.csv"))
	expectFault(t, err, "*.csv")
}

func TestRowsAreNotTakenForHeaders(t *testing.T) {
	db := open(t, "duckdb:")
	for content, flag := range map[string]string{
		"Alice,30\nBob,25\n":                  "--columns",
		"Alice,1990\nBob,1985\n":              "--columns",
		"Alice,Rome,2026-01-02\n":             "--columns",
		"Full name\nSmith, John\nDoe, Jane\n": "--header-line",
		"tags\nred;blue\ngreen;red\n":         "--header-line",
		",name\nx,foo\ny,bar\n":               "--header-line",
	} {
		_, err := db.load(t, load.Options{Create: true}, write(t, "t.csv", content))
		expectFault(t, err, "line 1", flag)
	}
	for _, top := range []string{"a,2025\n", "Our list\na,b\n", "List,\na,b\n", "List\n\na, b\n"} {
		db.exec(t, "DROP TABLE IF EXISTS t")
		db.mustLoad(t, load.Options{Create: true}, write(t, "t.csv", top+"x,y\n"))
		db.expect(t, "FROM t", "x|y")
	}
}

func TestWhatIsLeftOutIsNoted(t *testing.T) {
	db := open(t, "duckdb:")
	summary := db.mustLoad(t, load.Options{Create: true, Ignore: []string{"a_b", "colour"}}, write(t, "t.csv", "id,a_b,ab\n1,2,3\n\n,,\n"))
	db.expect(t, "FROM t", "1|3")
	if notes := strings.Join(summary.Notes, "\n"); !strings.Contains(notes, `"colour"`) || !strings.Contains(notes, "empty rows were not loaded (1)") {
		t.Errorf("notes: %q", notes)
	}
}

func TestListsMakeNoThousands(t *testing.T) {
	db := open(t, "duckdb:")
	_, err := db.load(t, load.Options{Create: true}, write(t, "t.csv", "ids,latitude\n\"1,2\",48.123\n"))
	expectFault(t, err, "line 2, column latitude", "--decimal-separator")
	db.mustLoad(t, load.Options{Create: true}, write(t, "t.tsv", "price\tcount\n1,2\t48.123\n"))
	db.expect(t, "SELECT count FROM t", "48123")
}

func TestLongNamesAreNotCut(t *testing.T) {
	_, err := open(t, pgtest.SchemaDSN(t)).load(t, load.Options{Create: true}, write(t, "t.csv", strings.Repeat("ä", 32)+"\n1\n"))
	expectFault(t, err, "line 1", "63 bytes", "--columns")
}

func TestRivalDelimiters(t *testing.T) {
	db := open(t, "duckdb:")
	for content, columns := range map[string][]string{"1,5;a\n2,5;b\n": {"a", "b"}, "1|a;b\n": {"a", "b"}, "net, EUR;tax, EUR\n1,5;2,5\n": nil} {
		_, err := db.load(t, load.Options{Create: true, Columns: columns}, write(t, "t.csv", content))
		expectFault(t, err, "line 1", "--delimiter")
	}
	db.mustLoad(t, load.Options{Create: true, Columns: []string{"a", "b"}}, write(t, "t.csv", "x,a;b\ny,c\n"))
	db.expect(t, "FROM t", "x|a;b", "y|c")
}

func TestQuotedDelimitersDivideNothing(t *testing.T) {
	db := open(t, "duckdb:")
	db.mustLoad(t, load.Options{Create: true}, write(t, "t.csv", "a,\"b;c\"\nx;y,z\n1,2\n"))
	db.expect(t, `SELECT a, "b;c" FROM t`, "x;y|z", "1|2")
}

func TestUnclearNamesAreRefused(t *testing.T) {
	db := open(t, "duckdb:", `CREATE TABLE t (id INTEGER, "a b" TEXT, a_b TEXT)`)
	_, err := db.load(t, load.Options{}, write(t, "t.csv", "id,a-b\n1,x\n"))
	expectFault(t, err, "line 1, column a-b", "more than one")
	_, err = db.load(t, load.Options{Ignore: []string{"ab"}}, write(t, "t.csv", "id,a b,a_b\n1,x,y\n"))
	if !errors.As(err, new(infile.OptionError)) {
		t.Errorf("--ignore: got %v", err)
	}
}

func TestTotalsAreNoRow(t *testing.T) {
	onBackEnds(t, func(t *testing.T, db database) {
		const rows = "name;sales\nBP;0,1\nShell;0,2\n"
		_, err := db.load(t, load.Options{Create: true}, write(t, "t.csv", rows+"\nTotal;0,3\n"))
		expectFault(t, err, "line 5", "totals")
		db.mustLoad(t, load.Options{Create: true}, write(t, "t.csv", rows+"Total;0,4\n"))
		db.expect(t, "SELECT count(*) FROM t", "3")
	})
}

func TestSpacesAfterDelimitersAreNoted(t *testing.T) {
	db := open(t, "duckdb:")
	summary := db.mustLoad(t, load.Options{Create: true}, write(t, "t.csv", "id, name\n1, a\n"))
	db.expect(t, "FROM t", "1| a")
	if len(summary.Notes) != 1 || !strings.Contains(summary.Notes[0], "space") {
		t.Errorf("notes: %q", summary.Notes)
	}
}
