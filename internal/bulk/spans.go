package bulk

import (
	"context"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/plan"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sift"
)

// span is the rows [from, to).
type span struct{ from, to int }

// setWriter writes some rows with set-based statements.
type setWriter func(rowsource.View) error

// inSpans writes a range in order: the spans as sets, and the rows between them by another step.
func (a *attempt) inSpans(ctx context.Context, rows rowsource.View, spans []span, between *plan.RowByRow, asSet setWriter) (err error) {
	done, to := rows.Bounds()
	for _, s := range append(spans, span{to, to}) {
		if done < s.from {
			err = a.fallBack(ctx, between, rows.Range(done, s.from))
		}
		if err == nil && rows.Range(s.from, s.to).Len() > 0 {
			err = asSet(rows.Range(s.from, s.to))
		}
		if err != nil {
			return err
		}
		done = s.to
	}
	return nil
}

// between returns the spans of a range between cuts, as far as they pay for a statement of their own.
func (a *attempt) between(rows rowsource.View, cuts []int) (spans []span) {
	from, to := rows.Bounds()
	for _, end := range append(cuts, to) {
		if end-from >= a.plan.Traits.Thresholds.Set || len(cuts) < sift.FewStatements {
			spans = append(spans, span{from, end})
		}
		from = end
	}
	return spans
}

// fewestInSet returns the fewest rows that pay for a statement of their own.
func (a *attempt) fewestInSet() int { return max(a.plan.Traits.Thresholds.Set, a.fewestJoined) }

// around returns the spans of a range that hold no member of a set, as far as they pay for a statement of their own.
func (a *attempt) around(rows rowsource.View, set rowsource.Set) (spans []span) {
	from, to := rows.Bounds()
	for start, end := range set.Runs(from, to) {
		spans, from = append(spans, span{from, start}), end
	}
	least := min(a.fewestInSet(), rows.Len())
	return slices.DeleteFunc(append(spans, span{from, to}), func(s span) bool { return s.to-s.from < least })
}

// inRounds writes rows so that no set has a key twice. The few keys that occur most often go on row by row.
func (a *attempt) inRounds(ctx context.Context, rows rowsource.View, groups *sift.Groups, asSet setWriter) (err error) {
	for round := range groups.Rounds(rows, a.fewestInSet()) {
		if round.Repeats {
			err = a.fallBack(ctx, plan.KeyRepeats, round.Rows)
		} else {
			err = asSet(round.Rows)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
