package spelling

import (
	"fmt"
	"slices"
)

// doubts holds what to say of an ambiguous value, for each of the conventions.
var doubts = [...]string{
	"may have decimals or thousands: give --decimal-separator . or --decimal-separator ,",
	"may start with the day or the month: give --date-order dmy or --date-order mdy",
	"is false beside X, but NULL beside true and false: write the column in one way",
}

// flags holds the flag that gives each reading.
var flags = map[Reading]string{
	DecimalPoint: "--decimal-separator .", DecimalComma: "--decimal-separator ,", DayFirst: "--date-order dmy", MonthFirst: "--date-order mdy",
}

// File holds the spellings of one file's fields.
type File struct {
	Fields []*Spelling
	// Localized says that the format is common where 1.234 is over a thousand.
	Localized bool
	// Note is told how a field's ambiguous values are read, where that is not the guess.
	Note func(field int, note string)
}

// Doubt is a value that nothing in its file settles.
type Doubt struct {
	Field, Row int
	Err        error
}

// Settle ends a pass over the file, and reports whether that has read some field wrongly.
func (f File) Settle() (again bool, doubt *Doubt) {
	for kind, advice := range doubts {
		var inFile, refused Reading
		for _, sp := range f.Fields {
			inFile |= sp.conventions()[kind].seen
			refused |= sp.conventions()[kind].refused
		}
		for i, sp := range f.Fields {
			h := sp.conventions()[kind]
			if h.ambiguity == nil {
				continue
			}
			h.settled = f.verdict(h, inFile)
			isOpposed := h.seen == 0 && h.refused&^h.settled != 0 || inFile == 0 && refused&^h.settled != 0
			if h.settled == 0 || isOpposed {
				return false, &Doubt{i, h.ambiguity.row, fmt.Errorf("%.50q is ambiguous, as it %s", h.ambiguity.text, advice)}
			}
			if h.settled == blankIsFalse {
				f.Note(i, "blanks were read as false")
			} else if h.settled != h.guess || !h.ambiguity.guessed {
				f.Note(i, fmt.Sprintf("the file's other values had %.50q read as with %s", h.ambiguity.text, flags[h.settled]))
			}
			again = again || h.lost || h.settled != h.tried
			h.ambiguity, h.tried, h.lost = nil, 0, false
		}
	}
	return again, nil
}

// verdict returns the reading that the field's other values show, or else the file's, or else 0.
func (f File) verdict(h *convention, inFile Reading) Reading {
	switch {
	case h.seen.isOne():
		return h.seen
	case h.seen != 0:
		return 0
	case inFile == DecimalComma && h.ambiguity.guessed && !f.Localized:
		return 0 // another column's "1,2" may be a list, so it alone does not make thousands of 48.123
	case inFile.isOne():
		return inFile
	case h.hint != 0 && f.Localized: // after a comma, a space may be padding
		return h.hint
	case h.guess == DecimalPoint && f.Localized && slices.ContainsFunc(f.Fields, func(sp *Spelling) bool { return sp.suggestsComma }):
		return 0
	case h.ambiguity.guessed:
		return h.guess
	}
	return 0
}
