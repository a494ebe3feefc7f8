package delimited

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// quoting is what some rows show about their quotes.
type quoting struct {
	// encloses says that some cell is in quotes, and needed that some cell has to be. bare says that an unquoted one holds a quote.
	encloses, needed, bare bool
	// unescaped says that some enclosed cell holds a quote or a line end without a backslash, as only CSV's writers leave them.
	unescaped bool
}

var unescapedMark = regexp.MustCompile(`(^|[^\\])["\n]`)

func (q *quoting) observe(r *Record, delimiter byte) {
	for _, c := range r.Cells {
		q.encloses = q.encloses || c.Quoted
		q.needed = q.needed || c.Quoted && bytes.ContainsAny(c.Text, "\"\r\n"+string(delimiter))
		q.unescaped = q.unescaped || c.Quoted && unescapedMark.Match(c.Text)
		q.bare = q.bare || !c.Quoted && bytes.ContainsRune(c.Text, '"')
	}
}

var errUnclearQuotes = errors.New("the quotes may enclose the values, as in MySQL's ENCLOSED BY, or be part of them: give --quotes or --no-quotes")

// checkBareQuotes refuses "Heat" beside say "hi", which a writer that encloses values would have enclosed too.
// Between commas that is more likely an edit by hand.
func (h *head) checkBareQuotes(found *header) error {
	q, mayBeText := found.quoting, h.Backslash || found.Delimiter == '\t'
	if mayBeText && !h.Quotes && q.encloses && q.bare && !q.needed && !h.escapesQuote() {
		return h.Fault(found.number, "", errUnclearQuotes)
	}
	return nil
}

// checkEnclosed refuses a file whose quotes were taken for text, as in PostgreSQL's dumps, if they stand around
// all the values of a column. In a single column, where no tab shows that the file is a dump, one value is enough.
func (h *head) checkEnclosed(found *header) error {
	isEnclosed := func(cell string) bool {
		return len(cell) > 1 && cell[0] == '"' && strings.Index(cell[1:], `"`) == len(cell)-2
	}
	for i := 0; found.NoQuotes && !h.NoQuotes && i < len(found.cells); i++ {
		values := slices.DeleteFunc(valuesAt(found.rows, i), func(cell string) bool { return cell == EscapedNull })
		mayBeCSV := len(found.cells) == 1 && h.Delimiter == 0 && !h.Tabs
		if len(values) > 1 && all(values, isEnclosed) || mayBeCSV && slices.ContainsFunc(values, isEnclosed) {
			return h.Fault(found.number, fmt.Sprint(i+1), errUnclearQuotes)
		}
	}
	return nil
}
