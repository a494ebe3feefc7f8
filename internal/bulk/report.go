package bulk

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/input"
	"github.com/go-dbsl/go-dbsl/internal/plan"
	"github.com/go-dbsl/go-dbsl/internal/render"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// The usual route, and its variants.
const (
	RouteMemoryTable = "memory table"
	VariantSmall     = "small"
	VariantLarge     = sqltext.Cardinality
)

const subrcSkipped = 4

// Report is dbsl.Report, which documents the fields.
type Report struct {
	Rows, RowsWritten int64
	Subrc             int
	Skipped           []int
	Rejected          []*fault.Error
	Counts
	DirectReport
	Route, RouteReason         string
	Variant, SQL               string
	BytesEncoded, BytesSpilled int64
	PlannedDegree              int
	DegreeReason               string
	ObservedDegree, Attempts   int
}

// Counts tells what became of the table's rows.
type Counts struct{ Inserted, Updated, Unchanged, Deleted int64 }

// countsOf is zero for a statement of which the server tells only the sum.
func countsOf(s *sqltext.Statement, out *backend.Result) Counts {
	switch {
	case s.Verb == sqltext.Modify:
		return Counts{out.Affected - out.Matched, out.Matched, out.Unchanged, out.Deleted}
	case s.Verb == sqltext.Update:
		return Counts{Updated: out.Affected, Unchanged: out.Unchanged}
	case s.Verb == sqltext.Delete:
		return Counts{Deleted: out.Affected}
	case s.Verb == sqltext.Insert && !s.Tokens.Has("UPDATE") && !s.Or.Has("REPLACE"):
		return Counts{Inserted: out.Affected}
	}
	return Counts{}
}

// newReport describes the last attempt. A store may be nil.
func newReport(rows, attempts int, route plan.Route, out *backend.Result, stores ...input.Rows) Report {
	r := Report{
		Rows: int64(rows), RowsWritten: out.Affected + out.Deleted, Skipped: out.Skipped,
		Route: cmp.Or(out.Route, RouteMemoryTable), RouteReason: out.Reason, Variant: VariantSmall,
		SQL:           strings.Join(slices.DeleteFunc([]string{out.DeleteSQL, out.InsertSQL, out.ChangeSQL}, isEmpty), "\n"),
		PlannedDegree: route.Delivery.Degree, DegreeReason: route.DegreeReason, ObservedDegree: out.Threads, Attempts: attempts,
	}
	if out.Skips > 0 {
		r.Subrc = subrcSkipped
	}
	if route.Delivery.Large {
		r.Variant = VariantLarge
	}
	r.RouteReason = cmp.Or(reasonOf(route.Step), r.RouteReason)
	if route.IsRowByRow() {
		r.Route, r.Variant = render.RouteRowByRow, ""
	}
	for _, store := range stores {
		if store != nil {
			encoded, spilled := store.Size()
			r.BytesEncoded += encoded
			r.BytesSpilled += spilled
		}
	}
	return r
}

func isEmpty(sql string) bool { return sql == "" }

// reasonOf says why a step is not the usual one, or returns "".
func reasonOf(step plan.Step) string {
	switch step := step.(type) {
	case *plan.RowByRow:
		return step.Reason
	case *plan.Skip:
		return "the server skips the duplicates: " + step.Reason
	}
	return ""
}
