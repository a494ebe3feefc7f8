// Package spelling reads numbers, dates, times and booleans as locales and exports write them.
// Date libraries guess for each value; here a column or a file decides, and doubt is an error.
package spelling

import (
	"errors"
	"math/bits"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/cache"
)

// Reading is a way to read numbers, dates or blanks, or a set of such ways.
type Reading uint8

// The readings.
const (
	DecimalPoint Reading = 1 << iota
	DecimalComma
	DayFirst
	MonthFirst
	YearFirst
	blankIsNull
	blankIsFalse
)

func (r Reading) isOne() bool { return bits.OnesCount8(uint8(r)) == 1 }

// errAmbiguous marks a value whose meaning the rest of the file has to settle.
var errAmbiguous = errors.New("ambiguous value")

// Spelling is how one field of one file writes its values. A value that can be
// read in two ways is noted, and settled by the others once all are read.
type Spelling struct {
	mark, order, blank convention
	// Row is the row being read, from 0.
	Row int
	// suggestsComma says that some value is written as is usual beside a decimal comma: 25.04.2026, or SAP's 5-.
	suggestsComma bool
	// named holds dates with the name of a month, which repeat and are slow to read.
	named *cache.Map[time.Time]
}

// New returns the spelling of a field. A mark or an order that is not 0 rules the other readings out.
// Guess is how a number such as 1.234 is read unless the file says otherwise.
func New(mark, order, guess Reading) Spelling {
	return Spelling{mark: convention{given: mark, guess: guess}, order: convention{given: order}, blank: convention{guess: blankIsNull}}
}

// LooksLikeValue reports whether a cell is a number or a date, and so unlikely to be a name.
func LooksLikeValue(cell string) bool {
	var sp Spelling
	_, numberErr := sp.ReadNumber(cell)
	_, timeErr := sp.ReadDateTime(cell)
	return cell != "" && (numberErr == nil || timeErr == nil || sp.Postpones())
}

// Meaning returns one text for all spellings of a number or a time, and any other text as it is.
func (sp *Spelling) Meaning(text string) string {
	if n, err := sp.ReadNumber(text); err == nil {
		return n.Shortest().String()
	}
	if m, err := sp.ReadDateTime(text); err == nil {
		return m.UTC().Format(time.RFC3339Nano)
	}
	return text
}

func (sp *Spelling) conventions() [3]*convention {
	return [...]*convention{&sp.mark, &sp.order, &sp.blank}
}

// convention is what is known about a field's decimal mark, its order of day and month, or its blank for a BOOLEAN.
type convention struct {
	// given comes from a flag or the format, and rules the other readings out.
	given Reading
	// seen holds the readings that some value needed, and refused those that only refused values did.
	seen, refused Reading
	// latest is what the value in latestRow has added to seen.
	latest    Reading
	latestRow int
	// settled is the reading of ambiguous values, once a whole pass has shown it.
	settled Reading
	// guess, if allowed by the value, is used until the convention is settled.
	guess Reading
	// hint overrules the guess where nothing in the file is sure.
	hint Reading
	// likely, if set, is tried where there is no guess. It settles nothing, but can spare a pass.
	likely Reading
	// tried holds the readings that ambiguous values have had in this pass.
	tried Reading
	// lost says that one was stored as NULL for now, so that another pass is needed.
	lost      bool
	ambiguity *ambiguity
}

// ambiguity is the first value that could be read in two ways.
type ambiguity struct {
	// row is its row, and lastRow that of the latest such value.
	row, lastRow int
	text         string
	// guessed says that the guess suits it and all later ones.
	guessed bool
}

// choose picks among the readings that a value allows; guessable holds those
// that may be guessed for it. It returns 0 and no error if there is none.
func (h *convention) choose(possible, guessable Reading, row int, text string) (Reading, error) {
	switch {
	case h.given != 0:
		return possible & h.given, nil
	case possible == 0 || possible.isOne():
		h.see(possible, row)
		return possible, nil
	case h.settled != 0:
		return h.settled, nil
	}
	guessed := guessable&h.guess != 0
	if h.ambiguity == nil || h.ambiguity.guessed && !guessed {
		h.ambiguity = &ambiguity{row: row, text: text, guessed: guessed}
	}
	trial := h.likely
	if h.seen.isOne() {
		trial = h.seen
	} else if guessed {
		trial = h.guess
	}
	h.ambiguity.lastRow, h.tried = row, h.tried|trial
	if trial == 0 {
		return 0, errAmbiguous
	}
	return trial, nil
}

func (h *convention) see(r Reading, row int) {
	if r&^h.seen != 0 {
		h.seen, h.latest, h.latestRow = h.seen|r, r, row
	}
}

// Refuse keeps the current value, which is at fault, from settling others.
func (sp *Spelling) Refuse() {
	for _, h := range sp.conventions() {
		if h.latestRow == sp.Row {
			h.seen, h.refused, h.latest = h.seen&^h.latest, h.refused|h.latest, 0
		}
	}
}

// Postpones reports whether the failure of the current value may be due to an
// ambiguity. If so, the file will be read again.
func (sp *Spelling) Postpones() bool {
	for _, h := range sp.conventions() {
		if h.ambiguity != nil && h.ambiguity.lastRow == sp.Row {
			h.lost = true
			return true
		}
	}
	return false
}

// Forget drops what the field's values have shown, as when they turn out to be text.
func (sp *Spelling) Forget() {
	sp.suggestsComma = false
	for _, h := range sp.conventions() {
		*h = convention{given: h.given, guess: h.guess, settled: h.settled}
	}
}
