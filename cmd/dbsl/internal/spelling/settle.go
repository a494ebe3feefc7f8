package spelling

import (
	"cmp"
	"fmt"
)

// doubts holds what to say of an ambiguous value, for each of the conventions.
var doubts = [...]string{
	"may have decimals or thousands: give --decimal-separator . or --decimal-separator ,",
	"may start with the day or the month: give --date-order dmy or --date-order mdy",
	"is false beside X, but NULL beside true and false: write the column in one way",
}

// verdicts holds what to say of a reading that other values have settled.
var verdicts = map[Reading]string{
	DecimalPoint: "as with --decimal-separator .", DecimalComma: "as with --decimal-separator ,",
	DayFirst: "as with --date-order dmy", MonthFirst: "as with --date-order mdy", blankIsFalse: "as false",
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
		var inFile Reading
		for _, sp := range f.Fields {
			inFile |= sp.conventions()[kind].seen
		}
		for i, sp := range f.Fields {
			h := sp.conventions()[kind]
			if h.ambiguity == nil {
				continue
			}
			h.settled = f.verdict(h, inFile)
			if h.settled == 0 || h.seen == 0 && h.refused&^h.settled != 0 {
				return false, &Doubt{i, h.ambiguity.row, fmt.Errorf("%.50q is ambiguous, as it %s", h.ambiguity.text, advice)}
			}
			if h.settled != h.guess || !h.ambiguity.guessed {
				f.Note(i, fmt.Sprintf("%.50q was read %s, by the file's other values", h.ambiguity.text, verdicts[h.settled]))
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
	case h.ambiguity.guessed:
		return cmp.Or(h.hint, h.guess)
	}
	return 0
}
