package load

import (
	"context"
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

var (
	totalsLabel = regexp.MustCompile(`(?i)^\s*((grand )?totals?|sum|summe|gesamt(summe|ergebnis)?|total général|totale|totaal):?\s*$`)

	errTotals = errors.New("the last row holds the totals of those above: remove it or, if it is data, create the table before loading")
)

// endsInLabel reports whether a block's last row starts as a row of totals does.
func endsInLabel(block *vector.Block) bool {
	for i := 0; i < len(block.Vectors) && block.Rows() > 0; i++ {
		text := block.Vectors[i].Bytes(block.Rows() - 1)
		if len(text) > 0 {
			return totalsLabel.Match(text)
		}
	}
	return false
}

// checkTotals refuses a last row with such a label and the sum of some column.
// No table's types stand in its way under --create.
func (src *source) checkTotals(ctx context.Context) error {
	const leastRows = 3
	if !src.endsInLabel || src.headerLine == 0 || src.rows < leastRows {
		return nil
	}
	above, last := make([]float64, len(src.fields)), make([]float64, len(src.fields))
	err := src.read(ctx, src.fields, func(block *vector.Block) error {
		for i := range src.fields {
			for row := range block.Rows() {
				above[i] += last[i]
				last[i] = amount(src.fields[i].spelling, string(block.Vectors[i].Bytes(row)))
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	const tolerance = 1e-9 // for a sum of floats
	for i := range last {
		if last[i] != 0 && math.Abs(above[i]/last[i]-1) < tolerance {
			return src.rowFault(ctx, src.rows-1, src.fields[i].name, errTotals)
		}
	}
	return nil
}

// amount returns 0 for what is no number. It takes a copy of the spelling, to leave no doubts in it.
func amount(sp spelling, text string) float64 {
	n, _ := sp.readNumber(strings.TrimSpace(text))
	value, _ := strconv.ParseFloat(n.String(), 64)
	return value
}
