package delimited

import (
	"bufio"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/input"
)

// With backslashes and tabs, PostgreSQL writes no quotes and MySQL may. Only MySQL escapes one.

// escapesQuote reports whether a quote anywhere in the file follows an odd number of backslashes.
func escapesQuote(file *input.File) bool {
	for content := file.Content(); ; {
		if _, err := content.ReadSlice('\\'); errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		// A failure shows again in the read that follows.
		if escaped, err := content.ReadByte(); err != nil || escaped == '"' {
			return err == nil
		}
	}
}

// checkEnclosed refuses a file without an escaped quote in which some column is enclosed throughout, or
// any value where it has one column, and so no tab to show that it is PostgreSQL's.
func (h *head) checkEnclosed(found *header) error {
	isEnclosed := func(cell string) bool {
		return len(cell) > 1 && cell[0] == '"' && strings.Index(cell[1:], `"`) == len(cell)-2
	}
	for i := 0; found.NoQuotes && !h.NoQuotes && i < len(found.cells); i++ {
		values := slices.DeleteFunc(valuesAt(found.rows, i), func(cell string) bool { return cell == `\N` })
		mayBeCSV := len(found.cells) == 1 && h.Delimiter == 0 && !h.Tabs
		if len(values) > 1 && all(values, isEnclosed) || mayBeCSV && slices.ContainsFunc(values, isEnclosed) {
			return h.Fault(found.number, fmt.Sprint(i+1), errors.New(
				"the quotes may enclose the values, as in MySQL's ENCLOSED BY, or be part of them: give --quotes or --no-quotes"))
		}
	}
	return nil
}
