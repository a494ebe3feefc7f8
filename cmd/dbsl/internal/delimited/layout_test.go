package delimited

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/infile"
)

// describe returns the header's line, the delimiter and the names, or else the error.
func describe(t *testing.T, text string, options Options) string {
	t.Helper()
	opening := infile.Options{Stdin: strings.NewReader(text), TempDir: t.TempDir(), Progress: func(string, int64, int64) {}}
	file, err := infile.Open(t.Context(), infile.Standard, opening)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	options.HasType = func(column string) bool { return column == "typed" }
	layout, err := FindLayout(file, options)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprintf("line %d, %q, [%s]", layout.HeaderLine, layout.Delimiter, strings.Join(layout.Names, " "))
}

func TestFindLayout(t *testing.T) {
	create, stored := Options{}, Options{Table: []string{"id", "name"}}
	for _, c := range []struct {
		name, text string
		options    Options
		want       string
	}{
		{"commas", "id,name\n1,a\n", create, `line 1, ',', [id name]`},
		{"semicolons beside decimal commas", "id;price\n1;1,5\n2;2,5\n", create, `line 1, ';', [id price]`},
		{"tabs", "id\tname\n1\ta, b\n", create, `line 1, '\t', [id name]`},
		{"bars", "id|name\n1|a\n", create, `line 1, '|', [id name]`},
		{"a delimiter in quotes", "id,\"a;b\"\n1,2\n", create, `line 1, ',', [id a;b]`},
		{"two delimiters that suit", "a,b;c\n1,5;x\n", create, "give --delimiter"},
		{"the flag settles that", "a,b;c\n1,5;x\n", Options{Delimiter: ';'}, `line 1, ';', [a,b c]`},
		{"R's spaces and row names", "\"id\" \"name\"\n\"1\" 7 \"a\"\n", create, `line 1, ' ', [ id name]`},
		{"a trailing delimiter on each row", "id,name\n1,a,\n2,b,\n", create, `line 1, ',', [id name ]`},

		{"empty lines first", "\n\nid,name\n1,a\n", create, `line 3, ',', [id name]`},
		{"a title", "Sales report\n\nid;name\n1;a\n2;b\n", create, `line 3, ';', [id name]`},
		{"a padded title", "Sales,\nid,name\n1,a\n2,b\n", create, `line 2, ',', [id name]`},
		{"a title above the table's names", "Report\nof May\nname,id\na,1\n", stored, `line 3, ',', [name id]`},
		{"a row above the table's names", "x,y\nid,name\n1,a\n", stored, "line 1: this could be part of the table"},
		{"a word that may be a header", "name\nSmith, John\nDoe, Jane\n", create, "give --header-line 2"},
		{"--header-line", "x,y\nid,name\n1,a\n", Options{HeaderLine: 2}, `line 2, ',', [id name]`},
		{"--header-line at nothing", "id\n\n1\n", Options{HeaderLine: 2}, "names a line without text"},

		{"a number in the header", "1,a\n2,b\n", create, `"1" is no column name`},
		{"years above other values", "name,2025,2026\na,1,2\n", create, `line 1, ',', [name 2025 2026]`},
		{"an address in the header", "Ann,ann@example.com\nBob,bob@example.com\n", create, "column 2: \"ann@example.com\" is no column name"},
		{"a code like those below", "B-17,x\nC-18,y\n", create, `"B-17" is no column name`},
		{"--columns", "1,a\n2,b\n", Options{Columns: []string{"id", "name"}}, `line 0, ',', [id name]`},
		{"--columns over a header", "ID,Name\n1,a\n", Options{Columns: []string{"id", "name"}}, "add --header-line 1"},

		{"units", "id,mass\n,kg\n1,2\n2,3\n", create, `line 2, column mass: "kg" seems to be a unit`},
		{"units that --type allows", "id,typed\n,kg\n1,2\n2,3\n", create, `line 1, ',', [id typed]`},
		{"units that the table's types refuse", "id,name\n,kg\n1,2\n2,3\n", stored, `line 1, ',', [id name]`},
		{"dashes", "id,name\n--,----\n1,a\n", stored, "line 2: this line only underlines the header"},
		{"nothing", "\n\n", create, "the file is empty"},
	} {
		if got := describe(t, c.text, c.options); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}
