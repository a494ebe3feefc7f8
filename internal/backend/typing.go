package backend

import "github.com/go-dbsl/go-dbsl/internal/value"

// Typing is how a server types values that no column stands for.
type Typing struct {
	// WallClock and InUTC are how a marker reads a time.Time, as in value.Rules.
	WallClock, InUTC bool
	// OwnNumbers says that a number at a marker keeps its Go type, whatever it meets.
	OwnNumbers bool
	// OpenNull says that a bare NULL in a subquery compares with any type.
	OpenNull bool
	// Digits is the greatest precision of a DECIMAL, or 0 if one without a precision holds any number.
	Digits int
	// JSON is the type of a JSON document, or "" if that is just text.
	JSON string
	// Syntax is how it writes lists.
	Syntax value.Syntax
	// Opaque, if set, tells the columns whose description does not give their type.
	Opaque func(*Column) bool
	// ComparesAsText, if set, tells the columns of other types that are compared with a marker as text.
	ComparesAsText func(*Column) bool
}
