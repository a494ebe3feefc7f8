package backend

import (
	"context"
	"math/big"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/typename"
)

// Inspection is what a caller needs to check a column's text before the server casts it.
type Inspection struct {
	// Type has its domains taken off at every level.
	Type  typename.Tree
	Money Money
}

// Money is how a session reads and writes an amount.
type Money struct {
	// Scale is the decimals that it keeps, and Mark stands before them.
	Scale        int
	Mark, Symbol string
}

// Spell returns a numeral as the session reads it, rounded half away from zero. Any other text stays as it is.
func (m Money) Spell(numeral string) string {
	amount, isNumeral := new(big.Rat).SetString(numeral)
	if !isNumeral {
		return numeral
	}
	return strings.Replace(amount.FloatString(m.Scale), ".", m.Mark, 1)
}

// Inspector asks the server. Its answer is not kept, since a SET or an ALTER TYPE can change it.
type Inspector func(context.Context) (Inspection, error)
