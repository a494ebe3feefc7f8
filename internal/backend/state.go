package backend

import "strings"

// The SQLSTATEs that the contract acts on.
const (
	StateDuplicateKey = "23505"
	StateConflict     = "40001"
	StateNoTable      = "42P01"
)

// StateError is an error of the driver's own, with a SQLSTATE.
type StateError struct {
	State string
	Err   error
}

func (e *StateError) Error() string { return e.Err.Error() }
func (e *StateError) Unwrap() error { return e.Err }

// IsConflict reports whether a state means that another writer got in the way:
// a serialization failure, a deadlock, or Db2's lock failure.
func IsConflict(state string) bool {
	return state == StateConflict || state == "40P01" || state == "57033"
}

// IsDataError reports whether a state blames the values of some row: a data
// exception, an integrity or check-option violation, or a value too large for an index.
func IsDataError(state string) bool {
	return strings.HasPrefix(state, "22") || strings.HasPrefix(state, "23") || strings.HasPrefix(state, "44") || state == "54000"
}

// LeavesDoubt reports whether a commit that failed with a state may have taken effect.
func LeavesDoubt(state string) bool {
	return state == "" || strings.HasPrefix(state, "08") || strings.HasPrefix(state, "57P") || state == "40003"
}
