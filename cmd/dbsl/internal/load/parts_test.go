package load_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/load"
)

// Most line ends here are inside quotes, and what follows them looks like rows, so a part's guess is mostly wrong.
func TestPartsMeetAtRows(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pieces := []string{"\n7,x\n", "\r\n", "\n8,\"y\"\n", `"`, "é", strings.Repeat("z", 40), "\n\n"}
	var content strings.Builder
	content.WriteString("id,v\r\n")
	var want []string
	line := 2
	for id := 0; content.Len() < 3<<20; id++ {
		value, length := "", random.IntN(30)
		if id%4000 == 999 {
			length = 4000
		}
		for range length {
			value += pieces[random.IntN(len(pieces))]
		}
		cell := `"` + strings.ReplaceAll(value, `"`, `""`) + `"`
		if id%7 == 0 {
			value, cell = `5" disk`, `5" disk`
		}
		row := fmt.Sprintf("%d,%s%s", id, cell, []string{"\n", "\r\n", "\r\r\n", "\n\n,\n"}[id%4])
		content.WriteString(row)
		want, line = append(want, fmt.Sprint(id, "|", value)), line+strings.Count(row, "\n")
	}
	db := open(t, "duckdb:", "CREATE TABLE t (id INTEGER PRIMARY KEY, v TEXT)")
	for _, last := range []string{"x,a", "5,a", "-1,\"a"} {
		_, err := db.load(t, load.Options{}, write(t, "t.csv", content.String()+last))
		expectFault(t, err, fmt.Sprintf("line %d", line))
	}
	var skipped strings.Builder
	path := write(t, "t.csv", content.String()+"5,\"a\" \r\n")
	db.mustLoad(t, load.Options{AcceptDuplicates: true, Skipped: &skipped}, path)
	db.expect(t, "FROM t ORDER BY id", want...)
	if want := fmt.Sprintf("%s:%d:5,\"a\" \n", path, line); skipped.String() != want {
		t.Errorf("skipped %q, want %q", skipped.String(), want)
	}
}

func TestTheFirstFaultIsReported(t *testing.T) {
	db := open(t, "duckdb:", "CREATE TABLE t (a INTEGER, b INTEGER)")
	_, err := db.load(t, load.Options{}, write(t, "t.csv", "a,b\n"+strings.Repeat("1,2\n", 130_000)+"1,x\n"+strings.Repeat("y,2\n", 2000)+strings.Repeat("1,2\n", 300_000)+"1\n"))
	expectFault(t, err, "line 130002, column b")
}

func TestEmptyRowsAreCountedAcrossParts(t *testing.T) {
	db := open(t, "duckdb:", "CREATE TABLE t (a INTEGER)")
	summary := db.mustLoad(t, load.Options{}, write(t, "t.csv", "a\n"+strings.Repeat("1\n\n\n", 300_000)+strings.Repeat("\n", 1_200_000)+"2"))
	expectNote(t, summary, "(1800000)")
	db.expect(t, "SELECT count(*), sum(a)::TEXT FROM t", "300001|300002")
}

func TestLateJSONKeys(t *testing.T) {
	content := strings.Repeat(`{"id": 1, "n": null}`+"\n", 60_000)
	db := open(t, "duckdb:", "CREATE TABLE t (id INTEGER, n DECIMAL(9,3), v TEXT DEFAULT 'd')")
	summary := db.mustLoad(t, load.Options{Ignore: []string{"extra"}, DecimalSeparator: ","}, write(t, "t.jsonl", content+`{"ID": 2, "n": 1.234, "v": "x", "extra": 1}`))
	db.expect(t, "SELECT id, n::TEXT, v, count(*) FROM t GROUP BY ALL ORDER BY id", "1|∅|d|60000", "2|1.234|x|1")
	if len(summary.Notes) > 0 {
		t.Errorf("notes: %q", summary.Notes)
	}
	_, err := db.load(t, load.Options{}, write(t, "t.jsonl", content+`{"colour": 1}`))
	expectFault(t, err, "line 60001, column colour", "no such column")
}
