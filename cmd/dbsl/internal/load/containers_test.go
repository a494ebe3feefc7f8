package load_test

import (
	"archive/zip"
	"bytes"
	"encoding/hex"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/infile"
	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/load"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/depth"
)

// archive takes names and contents in turn.
func archive(t *testing.T, members ...string) string {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for i := 0; i < len(members); i += 2 {
		member, err := w.Create(members[i])
		must(t, err)
		_, err = member.Write([]byte(members[i+1]))
		must(t, err)
	}
	must(t, w.Close())
	return out.String()
}

func TestContainers(t *testing.T) {
	const rows = "id,v\n1,a\n"
	encoder, err := zstd.NewWriter(nil)
	must(t, err)
	bzipped, err := hex.DecodeString("425a6839314159265359b972802d000003d98000100004200024200100200022193d10860284256fc5dc914e14242e5ca00b40")
	must(t, err)
	typed, err := os.ReadFile(parquet(t, "SELECT 1 id, 'a' v"))
	must(t, err)
	db := open(t, "duckdb:")
	for name, content := range map[string]string{
		"t.csv.zst":  string(encoder.EncodeAll([]byte(rows), nil)),
		"t.csv.bz2":  string(bzipped),
		"t.csv.gz":   zipped(t, "id,v\n") + zipped(t, "1,a\n"),
		"t.zip":      archive(t, "folder/", "", "folder/rows.csv", "\ufeff"+rows, "__MACOSX/._rows.csv", "x"),
		"T.ZIP":      archive(t, "rows.parquet", string(typed)),
		"t.json":     "[\r\n  {\r\n    \"id\": 1,\r\n    \"v\": \"a\"\r\n  }\r\n]\r\n",
		"t.json.zip": archive(t, "rows.json", `[{"id":1,"v":"a"}]`),
	} {
		t.Run(name, func(t *testing.T) {
			db.exec(t, "DROP TABLE IF EXISTS t")
			_, err := load.Load(t.Context(), db.DB, load.Options{Files: []string{write(t, name, content)}, Create: true})
			must(t, err)
			db.mustLoad(t, load.Options{Stdin: strings.NewReader(content)}, infile.Standard)
			db.expect(t, "FROM t", "1|a", "1|a")

			_, err = db.load(t, load.Options{}, write(t, name, content[:len(content)-5]))
			expectFault(t, err)
		})
	}
	for content, cause := range map[string]string{
		archive(t, "[Content_Types].xml", "", "xl/workbook.xml", ""): "xlsx",
		archive(t, "a.csv", rows, "b.csv", rows):                     "a.csv, b.csv",
		"\xfd7zXZ\x00\x00":                                           "xz",
		"\xd0\xcf\x11\xe0\xa1\xb1":                                   "xls",
		zipped(t, strings.Repeat("\x00", 257)+"ustar\x00"):           "tar",
	} {
		_, err := db.load(t, load.Options{}, write(t, "t.csv", content))
		expectFault(t, err, cause)
	}
}

func TestJSONArrayFaults(t *testing.T) {
	db := open(t, "duckdb:", itemTable)
	for content, place := range map[string]string{
		"[\n{\"id\": 1},\n\n{\n\"id\": 1.5}]": "line 4, row 2, column id",
		`[{"id": 1}, {"id": 1}]`:              "line 1, row 2",
		"[{\"id\": 1},\n2]":                   "line 2, row 2",
		"[{\"id\": 1},\n[{\"id\": 2}]]":       "line 2, row 2",
		"[{\"id\": 1}\n{\"id\": 2}]":          "line 2",
		"[{\"id\": 1},\n]":                    "array",
		"[{\"id\": 1}":                        "array",
		"[{\"id\": 1}]\n[{\"id\": 2}]":        "follows",
	} {
		_, err := db.load(t, load.Options{}, write(t, "t.json", content))
		expectFault(t, err, place)
	}
	db.expect(t, "SELECT count(*) FROM t", "0")
}

func TestLongJSONArrayOnOneLine(t *testing.T) {
	if !depth.Full() {
		t.Skip("large")
	}
	const rows = 20_000
	element := fmt.Sprintf(`{"v":"%s"}`, strings.Repeat("x", 1000))
	db := open(t, "duckdb:")
	db.mustLoad(t, load.Options{Create: true, Stdin: strings.NewReader("[" + strings.Repeat(element+",", rows-1) + element + "]")}, infile.Standard)
	db.expect(t, "SELECT count(*) FROM t", fmt.Sprint(rows))
}

func TestAnEmptyArrayHasNoRows(t *testing.T) {
	db, empty := open(t, "duckdb:"), write(t, "empty.json", "[\n]\n")
	_, err := db.load(t, load.Options{Create: true}, empty)
	expectFault(t, err, "empty.json", "--create")
	db.mustLoad(t, load.Options{Create: true, Key: []string{"id"}}, empty, write(t, "t.json", `[{"id": 1}]`))
	db.mustLoad(t, load.Options{}, empty)
	_, err = db.load(t, load.Options{Modify: true, DeleteMissing: true}, empty)
	expectFault(t, err, "--delete-missing")
	db.expect(t, "SELECT id FROM t", "1")
}
