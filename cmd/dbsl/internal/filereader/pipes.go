package filereader

import (
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/go-dbsl/go-dbsl/rewrite"
)

// CheckNoPipe refuses a statement that has DuckDB read a pipe. It opens a file when it prepares
// a statement and again when it runs it, so the first rows would be lost without a word.
func CheckNoPipe(statement rewrite.Expr) error {
	inReader := false
	for i, t := range statement {
		inReader = inReader || t.Kind == rewrite.Word && strings.HasPrefix(strings.ToLower(t.Text), "read_")
		isPath := t.Kind == rewrite.QuotedName || strings.HasPrefix(t.Text, "'")
		if !isPath || !inReader && (i == 0 || !statement[i-1].IsAny("FROM", "JOIN")) || statement[i-1].Is("TO") {
			continue
		}
		info, err := os.Stat(t.Text[1 : len(t.Text)-1])
		if err == nil && info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) != 0 {
			return fmt.Errorf("%s is a pipe, of which DuckDB would lose the first rows: save it to a file, or give it to 'dbsl load'", t.Text)
		}
	}
	return nil
}
