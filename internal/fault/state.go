package fault

import (
	"slices"
	"strings"
)

// The SQLSTATEs that more than one place gives or tests for.
const (
	Disconnected    = "08003"
	OutcomeUnknown  = "08007"
	NotSupported    = "0A000"
	BadValue        = "22000"
	TooLong         = "22001"
	OutOfRange      = "22003"
	BadCast         = "22018"
	BadEncoding     = "22021"
	Restricted      = "23001" // a child remains under RESTRICT, where a server tells that from ForeignKey
	NullValue       = "23502" // NULL in a NOT NULL column
	ForeignKey      = "23503" // a parent is missing, or a child remains
	DuplicateKey    = "23505" // a unique key is violated
	CheckViolated   = "23514"
	Aborted         = "25P02" // the transaction has failed
	Conflict        = "40001" // another writer got in the way
	Deadlock        = "40P01"
	NoPrivilege     = "42501"
	Syntax          = "42601"
	DuplicateColumn = "42701"
	AmbiguousColumn = "42702"
	NoColumn        = "42703"
	NoObject        = "42704"
	NotWritable     = "42809" // a write to something that is no table
	GeneratedColumn = "428C9" // a value for a column that the server fills
	NoTable         = "42P01"
	UnknownType     = "42P18"
	TooLarge        = "54000" // a value or a message is past a limit
	TooComplex      = "54001" // a statement is past a limit
	TooManyColumns  = "54011"
	Cancelled       = "57014"
)

// IsConflict reports whether a state means that another writer got in the way:
// a serialization failure, a deadlock, or Db2's lock failure.
func IsConflict(state string) bool {
	return state == Conflict || state == Deadlock || state == "57033"
}

// IsDataException reports whether a state blames a value by itself, as an overflow or a failed cast does.
func IsDataException(state string) bool { return InClass(state, "22") }

// IsDataError reports whether a state blames the values of some row: a data
// exception, an integrity or check-option violation, a trigger's own error, or a value too large for an index.
func IsDataError(state string) bool {
	return InClass(state, "22", "23", "44", "P0") || state == TooLarge
}

// BlamesRow reports whether a state is the fault of one row: a data error, or a state that a trigger has made up.
// A sequence that has run out is not, since any row would meet that.
func BlamesRow(state string) bool {
	return IsDataError(state) && state != "2200H" && state != "23522" || isUserDefined(state)
}

// isUserDefined reports whether a state is of a class that no server raises by itself.
func isUserDefined(state string) bool {
	return InClass(state, "45") || BlamesStatement(state) && state >= "7"
}

// LeavesDoubt reports whether a commit that failed with a state may have taken effect.
func LeavesDoubt(state string) bool {
	return state == "" || InClass(state, "08", "57P") || state == "40003"
}

// BlamesStatement reports whether the form of a statement may be at fault, so that single rows might succeed.
// A trigger may raise any state, so that holds of all states except those about data, the session and the server.
func BlamesStatement(state string) bool {
	const others = "07 08 22 23 24 25 26 28 2D 3B 3D 3F 40 44 51 53 55 56 57 58 72 F0 HV HY IM S1 XX"
	return state != "" && !InClass(state, strings.Fields(others)...)
}

// InClass reports whether a state starts with one of some classes, such as "23".
func InClass(state string, classes ...string) bool {
	return slices.ContainsFunc(classes, func(class string) bool { return strings.HasPrefix(state, class) })
}
