package backend

import (
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/internal/value"
)

// Traits are the fixed ways in which servers and their drivers differ.
type Traits struct {
	Dialect sqltext.Dialect
	// RowGroup is the rows in a full row group, where the client chooses the degree of parallelism.
	RowGroup int
	// ServerDegree says that the server chooses the degree of a large insert.
	// With neither this nor RowGroup, every insert is serial.
	ServerDegree bool
	// Savepoints says that a transaction can outlive a failed statement.
	Savepoints bool
	// Streams says that the server can work on the first rows while later ones are converted, and loses nothing if it must undo them.
	Streams bool
	// JoinsByIndex says that a join on a key can look each row up, and so gains from sorted rows.
	JoinsByIndex bool
	// KeepsOrder says that users count on finding rows as they were inserted, except after the large variant.
	KeepsOrder bool
	// UnenforcedKeys says that a table may have keys whose duplicates are no error.
	UnenforcedKeys bool
	// SkippedRowsDraw says that a single row which is refused as a duplicate always uses up its sequence values.
	SkippedRowsDraw bool
	// ChecksReferencesEarly says that a row cannot refer to another of its own statement.
	ChecksReferencesEarly bool
	// ShortRows says that a VALUES row without a column list may leave the last columns out.
	ShortRows bool
	// NestedArrays says that an array marker also takes a slice deeper than its Depth.
	NestedArrays bool
	// RefusesSlices says that the inner driver refuses a slice at a scalar's marker, rather than spelling it as text.
	RefusesSlices bool
	// NoResultSet, if set, is what Query returns after a write without RETURNING.
	NoResultSet error
	// SpellsState says that programs match "SQLSTATE=22001" in an error's text, so that the driver's own refusals need it too.
	SpellsState bool
	// Natural adapts the type that a Go value has by itself to the server. It may be nil.
	Natural func(*value.Target)
	// Typing is how the fields of a TABLE(?) get their types.
	Typing Typing
	// Thresholds are the session's own, so a test may lower them.
	Thresholds Thresholds
}

// Thresholds are the row counts at which one way of writing becomes faster than another.
type Thresholds struct {
	// Set is the fewest rows for which a set-based statement beats single-row ones.
	Set int
	// Stream is the fewest rows for which a stream, such as COPY, makes up for its further round trips.
	Stream int
	// Sift is the fewest rows for which asking for the stored keys beats the server's own skipping.
	Sift int
	// Sort is the fewest rows for which key order pays, or 0 if it is not known to.
	Sort int
}

// DefaultThresholds were measured with the server on the same machine.
var DefaultThresholds = Thresholds{Set: 32, Stream: 256, Sift: 501}
