package value

import (
	"cmp"

	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/sqltype"
)

// Policy is what becomes of a value that its column would round or cut.
type Policy uint8

// The policies.
const (
	// AsDriver stores it as a single-row statement would. It is for a program's own Go values.
	AsDriver Policy = iota
	// Exact refuses it. It is for a query's result and for a file.
	Exact
	// Round rounds it half away from zero, but never to an integer, a date or whole months.
	Round
)

// wouldRound refuses a value that Round would have taken. The excess is as in "has more digits".
func (c Converter) wouldRound(text, excess string, to *sqltype.Type) error {
	remedy := cmp.Or(c.Remedy, "round or cast it in the query")
	return fault.New(fault.OutOfRange, "%.60q %s than %s keeps: %s", text, excess, to.Name, remedy)
}

func cannotStore(what string, to *sqltype.Type) error {
	return fault.New(fault.BadCast, "%s cannot be stored as %s", what, to.Name)
}
