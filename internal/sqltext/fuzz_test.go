package sqltext_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/internal/tablearg/fielduse"
)

// FuzzParse checks that lexing loses no text, and that every marker has an argument.
func FuzzParse(f *testing.F) {
	for sql := range sqltext.Recognised {
		f.Add(sql)
	}
	for sql := range sqltext.Misused {
		f.Add(sql)
	}
	f.Fuzz(func(t *testing.T, sql string) {
		for _, d := range []sqltext.Dialect{sqltext.DuckDB, sqltext.Postgres, sqltext.Db2} {
			tokens, _ := d.Lex(sql)
			var text strings.Builder
			for _, token := range tokens {
				text.WriteString(token.Lead + token.Text)
			}
			if !strings.HasPrefix(sql, text.String()) {
				t.Fatalf("%s: the tokens spell %q", d, text.String())
			}
			s, err := d.Parse(sql)
			if d.IsPlain(sql) && (err != nil || s.Extended() || s.Plain != sql) {
				t.Fatalf("%s: it is taken for plain, but parses as %+v, %v", d, s, err)
			}
			if err != nil {
				continue
			}
			_, arguments := sqltext.Number(d, fielduse.WithTables(s, func(int) string { return "SELECT 1" }, nil))
			fielduse.Follow(d, s, slices.Repeat([][]string{{"value"}}, len(s.TableArguments)), func(sqltext.Name) []fielduse.CatalogColumn { return nil })
			if slices.ContainsFunc(arguments, func(i int) bool { return i < 0 || i >= s.Arguments }) {
				t.Fatalf("%s: markers %v for %d arguments", d, arguments, s.Arguments)
			}
		}
	})
}
