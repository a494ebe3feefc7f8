package postgres_test

import (
	"testing"

	"pgregory.net/rapid"

	dbslpostgres "github.com/go-dbsl/go-dbsl/dbsl/postgres"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

func TestPostgresCopiesAndSiftsRandomRows(t *testing.T) {
	// In this mode the log shows the route of the statement without a report.
	f := Postgres.OpenUnder(t, Mode{Unreported: true, LowThresholds: true})
	taken := map[string]int{}
	CheckProperty(t, 1, max(f.Scaled(60), 20), func(t *rapid.T) {
		e := DrawSmallCase(t, f, PlainTheme, f.ColumnTypes(), InsertStep)
		if !e.Insert() {
			return
		}
		for _, o := range e.Outcomes {
			taken[pgWay(o)+" with "+o.Mode.String()]++
		}
	})
	for _, m := range []Mode{{LowThresholds: true}, f.Mode} {
		if taken[siftedAndCopied+" with "+m.String()] == 0 {
			t.Errorf("no batch was %s with %s: %v", siftedAndCopied, m, taken)
		}
	}
	t.Log(taken)
}

const siftedAndCopied = "sifted and copied"

// pgWay names the way of an insert. COPY cannot skip a row, so one that it left out was sifted beforehand.
func pgWay(o *Outcome) string {
	if o.Route == dbslpostgres.RouteCopy && o.RowsWritten < o.Rows {
		return siftedAndCopied
	}
	return o.Route
}
