package bulk

// Routes and variants that a [Report] names. A back end may add routes of its own.
const (
	RouteMemoryTable = "memory table"
	RouteRowByRow    = "row by row"

	VariantSmall = "small"
	VariantLarge = "CARDINALITY 200000"
)

// Report tells what an array statement did.
type Report struct {
	// Rows is the number of input rows.
	Rows int64
	// RowsWritten is RowsAffected, and ABAP's sy-dbcnt. It is 0 after an error.
	RowsWritten int64
	// Subrc is ABAP's sy-subrc: 4 if a row was skipped, else 0.
	Subrc int
	// Skipped holds the numbers, from 1 and ascending, of the rows skipped.
	Skipped []int

	// Route is how the rows were sent, and RouteReason why, unless that is the usual way.
	Route, RouteReason string
	// Variant is VariantSmall or VariantLarge, or empty row by row.
	Variant string
	// SQL is the statement that wrote the rows; MODIFY has two, a line each.
	SQL string
	// BytesEncoded is the memory table's size, and BytesSpilled the part in the temporary file.
	BytesEncoded, BytesSpilled int64

	// PlannedDegree is the degree of parallelism that DegreeReason chose, or 0
	// where the server chooses.
	PlannedDegree int
	DegreeReason  string
	// ObservedDegree counts the threads that delivered rows. It is 0 where the
	// server does not show them, or no row was sent.
	ObservedDegree int

	// Attempts is 1, plus the restarts after a conflict, a changed table or a change of route.
	Attempts int
}
