package infer

import (
	"context"
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/source"
	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/spelling"
)

var totalsLabel = regexp.MustCompile(`(?i)^\W*((grand |sub-?)?total(s|e)?|sum(me|a)?|gesamt(summe|ergebnis)?|totaal)(\P{L}|$)|^\*+$`)

func cellsOf(p *source.Part, row int) []string {
	cells := make([]string, len(p.Vectors))
	for i := range cells {
		cells[i] = strings.TrimSpace(string(p.Vectors[i].Bytes(row)))
	}
	return cells
}

// checkTotals refuses a last row of totals, since no table's types stand in its way. It has the sum
// of some column beside a label or beside a blank in a full column, or else a label below nothing but numbers or dates.
func checkTotals(ctx context.Context, src *source.Source, last []string) error {
	const leastRows, tolerance = 3, 1e-4 // the rows may be rounded
	label := slices.IndexFunc(last, func(cell string) bool { return cell != "" && !spelling.LooksLikeValue(cell) })
	if src.HeaderLine == 0 || src.Rows < leastRows || label < 0 && last[0] != "" || label >= 0 && !totalsLabel.MatchString(last[label]) {
		return nil
	}
	sums, blanks, words := make([]float64, len(last)), 0, 0
	err := src.Scan(ctx, func(p *source.Part) error {
		return p.InTurn(func() error {
			for row := range min(p.Rows(), src.Rows-1-p.First) {
				cells := cellsOf(p, row)
				for i := range sums {
					sums[i] += amount(src.Fields[i].Spelling, cells[i])
				}
				if cell := cells[max(label, 0)]; cell == "" {
					blanks++
				} else if words == 0 && !spelling.LooksLikeValue(cell) {
					words++
				}
			}
			return nil
		})
	})
	for i := 0; i < len(last) && err == nil && (label >= 0 || blanks == 0); i++ {
		isSum := math.Abs(sums[i]/amount(src.Fields[i].Spelling, last[i])-1) < tolerance
		if isSum || i == label && words+blanks == 0 {
			return src.RowFault(ctx, src.Rows-1, src.Fields[i].Name, errors.New(
				"the last row holds the totals of those above: remove it or, if it is data, create the table before loading"))
		}
	}
	return err
}

// amount returns 0 for what is no number. It takes a copy of the spelling, to leave no ambiguities in it.
func amount(sp spelling.Spelling, text string) float64 {
	n, _ := sp.ReadNumber(text)
	value, _ := strconv.ParseFloat(n.String(), 64)
	return value
}
