package filereader

import (
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// sniffer matches the functions that read the start of a file to learn its columns.
var sniffer = regexp.MustCompile(`(?i)^read_(csv|json|ndjson)(_auto)?$`)

// CheckNoPipe refuses a statement in which DuckDB would detect the columns of a pipe. DuckDB reads the start of
// a file for that, and opens the file again to run the statement, so the first rows would be lost silently.
func CheckNoPipe(statement sqltext.Expr) error {
	for i, t := range statement {
		if t.Is("AUTO_DETECT") && slices.ContainsFunc(statement[i:min(i+4, len(statement))], func(t sqltext.Token) bool { return t.Is("FALSE") }) {
			return nil
		}
	}
	for i := range statement {
		for _, path := range pathsAfter(statement, i) {
			info, err := os.Stat(path)
			if err == nil && info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) != 0 {
				return fmt.Errorf("%s is a pipe, of which DuckDB would lose the first rows: save it to a file, or give it to 'dbsl load'", path)
			}
		}
	}
	return nil
}

// pathsAfter returns the paths of the files that token i reads, if it is FROM, JOIN or a function such as read_csv.
func pathsAfter(statement sqltext.Expr, i int) (paths []string) {
	t, rest := statement[i], statement[i+1:]
	switch {
	case t.IsAny("FROM", "JOIN") && (i == 0 || !statement[i-1].Is("DISTINCT")):
		rest = rest[:min(1, len(rest))]
	case sniffer.MatchString(t.Text):
		rest = rest[:slices.IndexFunc(rest, func(t sqltext.Token) bool { return t.Is(")") })+1]
	default:
		return nil
	}
	for _, t := range rest {
		if t.Kind == sqltext.Literal {
			paths = append(paths, strings.Trim(strings.TrimLeft(t.Text, "Ee"), "'$"))
		}
	}
	return paths
}
