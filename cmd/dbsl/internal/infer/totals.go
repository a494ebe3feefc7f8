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

var totalsLabel = regexp.MustCompile(`(?i)^\W*((grand |sub-?)?total(s|e)?|sum(me|a)?|gesamt(summe|ergebnis)?|totaal)(\P{L}|$)|^(\*+|all)$`)

// tailRows is how many of a source's last rows may hold its totals, since a footer can follow them.
const tailRows = 3

// withTail returns the last rows of a source, up to a part's.
func withTail(tail [][]string, src *source.Source, p *source.Part) [][]string {
	for row := max(0, p.Rows()-tailRows); row < p.Rows(); row++ {
		tail = append(tail, source.Cells(&p.Block, row)[:len(src.OwnFields())])
	}
	return tail[max(0, len(tail)-tailRows):]
}

// labelOf returns the first cell with words, or -1.
func labelOf(cells []string) int {
	return slices.IndexFunc(cells, func(cell string) bool { return cell != "" && !spelling.LooksLikeValue(cell) })
}

// leastRows is the fewest that totals sum up.
const leastRows = 2

// checkTail refuses a row of totals at the end of a source, since no table's types stand in its way.
func checkTail(ctx context.Context, src *source.Source, tail [][]string) error {
	for i := len(tail) - 1; i >= 0 && src.HeaderLine > 0; i-- {
		cells, row, label := tail[i], src.Rows-len(tail)+i, labelOf(tail[i])
		if row >= leastRows && (label >= 0 && totalsLabel.MatchString(cells[label]) || label < 0 && cells[0] == "" && row == src.Rows-1) {
			return checkTotals(ctx, src, row, cells)
		}
		if isFooter := label == 0 && strings.Join(cells[1:], "") == ""; !isFooter {
			break
		}
	}
	return nil
}

// checkTotals refuses a row that has the sum of some column beside a label or beside a blank
// in a full column, or else a label below nothing but numbers or dates.
func checkTotals(ctx context.Context, src *source.Source, end int, totals []string) error {
	label := labelOf(totals)
	sums, summed, blanks, words := make([]float64, len(totals)), 0, 0, 0
	subtotals := make([]float64, len(totals))
	err := src.Scan(ctx, func(p *source.Part) error {
		return p.InTurn(func() error {
			for row := range min(p.Rows(), end-p.First) {
				cells := source.Cells(&p.Block, row)
				cell := cells[max(label, 0)]
				mayBeSubtotal := label >= 0 && totalsLabel.MatchString(cell)
				for i := range sums {
					value := amount(src.Fields[i].Spelling, cells[i])
					sums[i] += value
					if mayBeSubtotal {
						subtotals[i] += value
					}
				}
				summed++
				if cell == "" {
					blanks++
				} else if words == 0 && !spelling.LooksLikeValue(cell) {
					words++
				}
				if label >= 0 && cell == totals[label] { // as where files were joined
					clear(sums)
					clear(subtotals)
					summed = 0
				}
			}
			return nil
		})
	})
	for i := 0; i < len(totals) && err == nil && summed >= leastRows && (label >= 0 || blanks == 0); i++ {
		total, tolerance := amount(src.Fields[i].Spelling, totals[i]), 1e-4
		if label >= 0 && strings.ContainsAny(totals[i], ".,") {
			tolerance = 0.015 // the rows may be rounded
		}
		isID := i < label && total == float64(end+1)
		addsUp := min(math.Abs(sums[i]/total-1), math.Abs((sums[i]-subtotals[i])/total-1)) < tolerance
		if addsUp && !isID || i == label && words+blanks == 0 {
			return src.RowFault(ctx, end, src.Fields[i].Name, errors.New(
				"the row holds the totals of those above: remove it or, if it is data, create the table before loading"))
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
