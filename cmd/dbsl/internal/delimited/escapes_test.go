package delimited

import (
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/infile"
)

func TestBackslashesOfAWholeFile(t *testing.T) {
	for _, c := range []struct {
		text                      string
		onlyEscapes, escapesQuote bool
	}{
		{`none`, true, false},
		{`a\tb`, true, false},
		{`a\`, true, false},
		{`\N`, true, false},
		{`\Nx`, false, false},
		{`C:\\Users`, true, false},
		{`a\tb C:\Users`, false, false},
		{`say \"hi`, true, true},
		{`a\\"`, true, false},
		{`a\\\"`, true, true},
		{strings.Repeat("a", 1<<19) + `\"\x`, false, true},
	} {
		opening := infile.Options{Stdin: strings.NewReader(c.text), TempDir: t.TempDir(), Progress: func(string, int64, int64) {}}
		file, err := infile.Open(t.Context(), infile.Standard, opening)
		t.Cleanup(file.Close)
		if err != nil {
			t.Fatal(err)
		}
		h, err := readHead(file, Options{})
		if err != nil {
			t.Fatal(err)
		}
		if got := (Dialect{Delimiter: '\t'}).holdsOnlyEscapes(file); got != c.onlyEscapes {
			t.Errorf("%.20s holds only escapes: got %v", c.text, got)
		}
		if got := h.escapesQuote(); got != c.escapesQuote {
			t.Errorf("%.20s escapes a quote: got %v", c.text, got)
		}
	}
}
