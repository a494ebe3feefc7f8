package infer

import (
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/infile"
	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/source"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

func TestTotalsAreRefused(t *testing.T) {
	for rows, wantLine := range map[string]string{
		"a,1\nb,2\nTotal,3\n":                  "line 4",
		"a,1\nb,2\n,3\n":                       "line 4",
		"a,1.33\nb,1.33\nSumme,2.67\n":         "line 4",
		"a,1\nb,2\nTotal,3\nSource: census,\n": "line 4",
		"a,1\nSubtotal,1\nb,2\nTotal,3\n":      "line 5",
		"a,1\nb,2\nTotal,9\n":                  "",
		"a,1\nb,2\nc,3\n":                      "",
		"a,1\nTotal,1\n":                       "",
		",1\nb,2\n,3\n":                        "",
	} {
		sources := &source.Set{Options: source.Options{Dialect: sqltext.DuckDB}}
		sources.Stdin, sources.TempDir, sources.Progress = strings.NewReader("name,n\n"+rows), t.TempDir(), func(string, int64, int64) {}
		if err := sources.Open(t.Context(), infile.Standard); err != nil {
			t.Fatal(err)
		}
		_, err := Table(t.Context(), sources, Options{})
		sources.Close()
		isRefused := err != nil && strings.Contains(err.Error(), wantLine+", column n: the row holds the totals")
		if wantLine == "" && err != nil || wantLine != "" && !isRefused {
			t.Errorf("%q: got %v, want totals at %q", rows, err, wantLine)
		}
	}
}
