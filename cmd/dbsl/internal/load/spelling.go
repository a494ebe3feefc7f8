package load

import (
	"context"
	"errors"
	"fmt"
	"math/bits"
)

// reading is a way to read numbers or dates, or a set of such ways.
type reading uint8

const (
	decimalPoint reading = 1 << iota
	decimalComma
	dayFirst
	monthFirst
	yearFirst
)

func (r reading) isOne() bool { return bits.OnesCount8(uint8(r)) == 1 }

// errAmbiguous marks a value whose meaning the rest of the file has to settle.
var errAmbiguous = errors.New("ambiguous value")

// spelling is how one field of one file writes numbers and dates. A value that
// can be read in two ways is noted, and settled by the others once all are read.
type spelling struct {
	mark, order convention
	// row is the row being read, from 0.
	row int
}

// convention is what is known about a field's decimal mark, or about its order of day and month.
type convention struct {
	// given comes from a flag or the format, and rules the other readings out.
	given reading
	// seen holds the readings that some value needed.
	seen reading
	// settled is the reading of ambiguous values, once a whole pass has shown it.
	settled reading
	// guess, if allowed by the value, is used until the convention is settled.
	guess     reading
	ambiguity *ambiguity
}

// ambiguity is the first value that could be read in two ways.
type ambiguity struct {
	row  int
	text string
	// guessed says that the guess suits it and all later ones.
	guessed bool
	// lost says that some value was stored as NULL for now, so that another pass is needed.
	lost bool
	// lastRow is the row of the latest such value.
	lastRow int
}

func newSpelling(f *field, guess reading, s *settings) spelling {
	sp := spelling{mark: convention{given: s.mark, guess: guess}, order: convention{given: s.order}}
	if f.json&jsonNumber != 0 || f.declared != "" && f.declared != "VARCHAR" {
		sp.mark.given = decimalPoint
	}
	return sp
}

// forget drops what the values have shown.
func (sp *spelling) forget() {
	sp.mark.seen, sp.mark.ambiguity, sp.order.seen, sp.order.ambiguity = 0, nil, 0, nil
}

// choose picks among the readings that a value allows; guessable holds those
// that may be guessed for it. It returns 0 and no error if there is none.
func (h *convention) choose(possible, guessable reading, row int, text string) (reading, error) {
	switch {
	case h.given != 0:
		return possible & h.given, nil
	case possible == 0 || possible.isOne():
		h.seen |= possible
		return possible, nil
	case h.settled != 0:
		return h.settled, nil
	}
	guessed := guessable&h.guess != 0
	if h.ambiguity == nil || h.ambiguity.guessed && !guessed {
		h.ambiguity = &ambiguity{row: row, text: text, guessed: guessed}
	}
	h.ambiguity.lastRow = row
	if guessed {
		return h.guess, nil
	}
	return 0, errAmbiguous
}

// postpones reports whether the failure of the current value may be due to an
// ambiguity. If so, the file will be read again.
func (sp *spelling) postpones() bool {
	for _, h := range [...]*convention{&sp.mark, &sp.order} {
		if h.ambiguity != nil && h.ambiguity.lastRow == sp.row {
			h.ambiguity.lost = true
			return true
		}
	}
	return false
}

// settle ends the ambiguity by the field's other values or else by the file's. It
// reports whether it could, and whether the pass has read the field wrongly.
func (h *convention) settle(inFile reading) (ok, again bool) {
	switch {
	case h.seen.isOne():
		h.settled = h.seen
	case h.seen == 0 && inFile.isOne():
		h.settled = inFile
	case h.seen == 0 && h.ambiguity.guessed:
		h.settled = h.guess
	default:
		return false, false
	}
	again = h.ambiguity.lost || h.settled != h.guess
	h.ambiguity = nil
	return true, again
}

// settle ends a pass, and reports whether another is needed.
func (src *source) settle(ctx context.Context) (again bool, err error) {
	var marks, orders reading
	for i := range src.fields {
		marks |= src.fields[i].spelling.mark.seen
		orders |= src.fields[i].spelling.order.seen
	}
	for i := range src.fields {
		f := &src.fields[i]
		for _, choice := range []struct {
			*convention
			inFile reading
			advice string
		}{
			{&f.spelling.mark, marks, `may have decimals or thousands: give --decimal-separator . or --decimal-separator ,`},
			{&f.spelling.order, orders, "may start with the day or the month: give --date-order dmy or --date-order mdy"},
		} {
			if choice.ambiguity == nil {
				continue
			}
			// Another column's "1,2" may be a list, so it alone does not make thousands of 48.123.
			overruled := !src.localized && choice.ambiguity.guessed && choice.seen == 0 && choice.inFile == decimalComma
			ok, wrong := false, false
			if !overruled {
				ok, wrong = choice.settle(choice.inFile)
			}
			if !ok {
				return false, src.rowFault(ctx, choice.ambiguity.row, f.name, fmt.Errorf("%.50q is ambiguous, as it %s", choice.ambiguity.text, choice.advice))
			}
			again = again || wrong
		}
	}
	return again, nil
}
