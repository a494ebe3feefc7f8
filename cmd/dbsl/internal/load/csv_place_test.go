package load

import (
	"strings"
	"testing"
)

// The engine's memory does not show in Go's statistics, so this checks what it is given.
func TestLongBlankRunsStayFromTheEngine(t *testing.T) {
	s, err := Options{Files: []string{"t.csv"}}.parse()
	if err != nil {
		t.Fatal(err)
	}
	for line, want := range map[string]bool{"\n": false, "\r\n": false, "\r": false, "1\r\n": true} {
		f, err := spool(t.Context(), "t.csv", strings.NewReader("id\n"+strings.Repeat(line, 1<<20)), s)
		if err != nil {
			t.Fatal(err)
		}
		defer f.close()
		c := &csvFile{file: f, delimiter: ',', above: 1}
		if _, err := c.tally(t.Context(), nil); err != nil || c.inPlace != want {
			t.Errorf("lines of %q: read in place is %t, with error %v", line, c.inPlace, err)
		}
	}
}
