package dbsl

import (
	"context"

	"github.com/go-dbsl/go-dbsl/internal/bulk"
	"github.com/go-dbsl/go-dbsl/internal/render"
)

// Report tells what an array statement did. Ask for one with [WithReport].
type Report struct {
	// Rows is the number of input rows.
	Rows int64
	// RowsWritten is RowsAffected, and ABAP's sy-dbcnt. It is 0 after an error.
	RowsWritten int64
	// Subrc is ABAP's sy-subrc: 4 if a row was skipped or rejected, else 0.
	Subrc int
	// Skipped holds the numbers of the rows skipped, from 1 and ascending.
	Skipped []int
	// Rejected holds the rows left out under REJECT LIMIT, ascending, each with its cause.
	// If there were too many, it holds one more than the limit.
	Rejected []*Error
	// Inserted, Updated and Deleted divide RowsWritten. They are 0 for an upsert, a MERGE and
	// others of which the server tells only the sum. Unchanged counts what ONLY CHANGED left alone.
	Inserted, Updated, Unchanged, Deleted int64

	// Route is how the rows were sent: [RouteMemoryTable], [RouteRowByRow], or a
	// back end's own, such as postgres.RouteCopy or db2.RouteValues.
	Route string
	// RouteReason says why, unless that is the usual way.
	RouteReason string
	// Variant is [VariantSmall] or [VariantLarge], or empty row by row.
	Variant string
	// SQL is the statement that wrote the rows. MODIFY has several, a line each.
	SQL string
	// BytesEncoded is the memory table's size.
	BytesEncoded int64
	// BytesSpilled is the part of it in the temporary file.
	BytesSpilled int64

	// PlannedDegree is the degree of parallelism, or 0 where the server chooses.
	PlannedDegree int
	// DegreeReason names the rule that chose it.
	DegreeReason string
	// ObservedDegree counts the threads that delivered rows. It is 0 where the
	// server does not show them, or no row was sent.
	ObservedDegree int

	// SetAside, Locks and LeftInPlace are empty without the hint APPEND. SetAside holds the foreign keys
	// and indexes that the direct path set aside, as "index item_name: dropped and built again".
	SetAside []string
	// Locks holds the locks that this took, as "ACCESS EXCLUSIVE on public.item". They last until the transaction ends.
	Locks []string
	// LeftInPlace holds each of the other parts with its reason, or one reason for "everything".
	LeftInPlace []string

	// Attempts is 1, plus the restarts after a conflict, a changed table or a change of route.
	Attempts int
}

func publicReport(r *bulk.Report) Report {
	report := Report{
		Rows: r.Rows, RowsWritten: r.RowsWritten, Subrc: r.Subrc, Skipped: r.Skipped,
		Inserted: r.Inserted, Updated: r.Updated, Unchanged: r.Unchanged, Deleted: r.Deleted,
		Route: r.Route, RouteReason: r.RouteReason, Variant: r.Variant, SQL: r.SQL,
		BytesEncoded: r.BytesEncoded, BytesSpilled: r.BytesSpilled,
		PlannedDegree: r.PlannedDegree, DegreeReason: r.DegreeReason, ObservedDegree: r.ObservedDegree, Attempts: r.Attempts,
		SetAside: r.SetAside, Locks: r.Locks, LeftInPlace: r.LeftInPlace,
	}
	for _, rejected := range r.Rejected {
		report.Rejected = append(report.Rejected, newError(rejected))
	}
	return report
}

// Routes and variants that a [Report] names.
const (
	RouteMemoryTable = bulk.RouteMemoryTable // "memory table"
	RouteRowByRow    = render.RouteRowByRow  // "row by row"
	VariantSmall     = bulk.VariantSmall     // "small"
	VariantLarge     = bulk.VariantLarge     // "CARDINALITY 200000"
)

type reportKey struct{}

// reportRequest is what a context holds under reportKey.
type reportRequest struct {
	report       *Report
	listsSkipped bool
}

// WithReport returns a context whose array statements overwrite *report. Other
// statements leave it alone. Use a report on one goroutine at a time. Asking for
// one changes no outcome, but listing the skipped rows can cost a further query.
func WithReport(ctx context.Context, report *Report) context.Context {
	return context.WithValue(ctx, reportKey{}, reportRequest{report: report, listsSkipped: report != nil})
}
