package load_test

import (
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/load"
)

func TestABackslashInDoubtStopsTheLoad(t *testing.T) {
	t.Parallel()
	db := open(t, "duckdb:", "CREATE TABLE t (id INTEGER, v TEXT)")
	for _, c := range []struct{ delimiter, cell, unescaped string }{
		{"\t", `\N`, "∅"}, {",", `\N`, "∅"}, {"\t", `a\tb`, "a\tb"}, {"\t", `C:\\new`, `C:\new`}, {"|", `a\nb`, "a\nb"},
	} {
		path := write(t, "t.txt", "id"+c.delimiter+"v\n1"+c.delimiter+c.cell+"\n")
		for _, options := range []load.Options{{}, {RejectLimit: 5}, {Create: true, Table: "u"}} {
			_, err := db.load(t, options, path)
			expectFault(t, err, "line 2, column v", "--escape backslash", "--escape none")
		}
		for escape, want := range map[string]string{"backslash": c.unescaped, "none": c.cell} {
			db.mustLoad(t, load.Options{Escape: escape}, path)
			db.expect(t, "DELETE FROM t RETURNING v", want)
		}
	}
	late := write(t, "t.tsv", "id\tv\n1\t\\N\n"+strings.Repeat("1\t"+strings.Repeat("x", 100)+"\n", 20_000)+"2\ta\\tb\n")
	_, err := db.load(t, load.Options{Null: []string{`\N`}}, late)
	expectFault(t, err, "line 20003", "--escape none")
	_, err = db.load(t, load.Options{}, write(t, "t.tsv", "id\tv\n1\tC:\\Users\n2\t\\N\n"))
	expectFault(t, err, "line 3", `--null '\N'`)
	const oneColumn = "v\na\\tb\n"
	_, err = db.load(t, load.Options{}, write(t, "t.txt", oneColumn))
	expectFault(t, err, "line 2, column v", "--escape backslash", "--escape none")
	db.mustLoad(t, load.Options{}, write(t, "t.csv", oneColumn))
	db.expect(t, "SELECT v FROM t", `a\tb`)
}

func TestABackslashBeyondDoubtIsText(t *testing.T) {
	t.Parallel()
	db := open(t, "duckdb:", "CREATE TABLE t (id INTEGER, v TEXT)")
	for _, c := range []struct {
		content string
		options load.Options
		want    []string
	}{
		{"id\tv\n1\tC:\\new\n2\tC:\\Nina\n", load.Options{}, []string{`C:\new`, `C:\Nina`}},
		{"v\tid\nD:\\\t1\n", load.Options{}, []string{`D:\`}},
		{"id,v\n1,a\\tb\n2,\"\\N\"\n", load.Options{}, []string{`a\tb`, `\N`}},
		{"id\tv\n1\t\\N\n", load.Options{Null: []string{`\N`}}, []string{"∅"}},
		{"id\tv\tx\n1\ta\t\\N\n", load.Options{Ignore: []string{"x"}}, []string{"a"}},
	} {
		db.mustLoad(t, c.options, write(t, "t.txt", c.content))
		db.expect(t, "SELECT v FROM t ORDER BY id", c.want...)
		db.exec(t, "DELETE FROM t")
	}
}
