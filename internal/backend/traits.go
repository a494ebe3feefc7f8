package backend

import (
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/internal/value"
)

// Traits are the fixed ways in which servers and their drivers differ.
type Traits struct {
	Dialect sqltext.Dialect
	// RowGroup is the rows in a full row group, where the client chooses the degree of parallelism.
	// Users of such a server count on finding the rows of a serial insert in input order.
	RowGroup int
	// ServerDegree says that the server chooses the degree of a large insert.
	// With neither this nor RowGroup, every insert is serial.
	ServerDegree bool
	// Savepoints says that a transaction can outlive a failed statement.
	Savepoints bool
	// Streams says that it is safe to send the first rows before the later ones are converted, since a rollback undoes them fully.
	Streams bool
	// JoinsByIndex says that a join on a key can look each row up, and so gains from sorted rows.
	JoinsByIndex bool
	// RowLock is the clause with which a query locks rows as an update does. It is needed where
	// a later statement of the transaction would otherwise see what another writer has made of them.
	RowLock string
	// UnenforcedKeys says that a table may have keys whose duplicates are no error.
	UnenforcedKeys bool
	// SkippedRowsDraw says that a single-row insert uses up its sequence values even if it fails as a duplicate.
	SkippedRowsDraw bool
	// EvaluatesEveryAction says that an upsert or a MERGE computes the values of all its actions, whichever a row then takes.
	EvaluatesEveryAction bool
	// DropsRepeatedKeys says that an upsert of several rows with one key applies only the first, and does not fail.
	DropsRepeatedKeys bool
	// ShortRows says that a VALUES row without a column list may leave the last columns out.
	ShortRows bool
	// RefusesSlices says that the inner driver refuses a slice at a scalar's marker, rather than sending it as text.
	RefusesSlices bool
	// NoResultSet, if set, is what Query returns after a write without RETURNING.
	NoResultSet error
	// StateInText says that programs match "SQLSTATE=22001" in an error's text, so that the driver's own refusals need it too.
	StateInText bool
	// Typing is how the fields of a TABLE(?) get their types.
	Typing Typing
	// Thresholds are the session's own, so a test may lower them.
	Thresholds Thresholds
}

// Typing is how a server types values that no column stands for.
type Typing struct {
	// WallClock and InUTC are how a marker reads a time.Time, as in value.Rules.
	WallClock, InUTC bool
	// Natural, if set, adapts the type that a Go value has by itself to the server.
	Natural func(*value.Target)
	// ByValue says that a marker has the type of its value: a number keeps its Go type, and NULL suits any.
	ByValue bool
	// Digits is the greatest precision of a DECIMAL, or 0 if one without a precision holds any number.
	Digits int
	// JSON is the type of a JSON document, or "" if that is just text.
	JSON string
	// Syntax is how it writes lists.
	Syntax value.Syntax
}

// Thresholds are the row counts at which one way of writing becomes faster than another.
// They were measured with the server on the same machine.
type Thresholds struct {
	// Set is the fewest rows for which a set-based statement beats single-row ones.
	Set int
	// Stream is the fewest rows for which a stream, such as COPY, makes up for its further round trips.
	Stream int
	// Sift is the fewest rows for which asking for the stored keys beats the server's own skipping.
	Sift int
	// Overwrite is the most rows for which a MODIFY is faster as one upsert than as a query, an insert and an update.
	Overwrite int
	// Sort is the fewest rows for which key order pays, or 0 if it is not known to.
	Sort int
	// Direct decides, under the hint APPEND, what is set aside.
	Direct DirectCosts
	// Fold is the fewest rows with one key for which folding beats a statement for each, or 0 if it is not known to.
	Fold int
}
