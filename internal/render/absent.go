package render

import (
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// Cell renders what an input puts in its column, in a row that the verb inserts or updates.
// Where the cell is absent, that is the default or the stored value.
func Cell(op *backend.Op, verb sqltext.Verb, input int, read func(input int) string) string {
	in := op.Inputs[input]
	given, otherwise := Stored(in, read(input)), sqltext.Quote(in.Name)
	switch {
	case in.Presence == 0:
		return given
	case verb == sqltext.Insert && in.Default == "":
		// An absent cell holds NULL. A bare marker would take a domain's type, which may refuse that even if no row is inserted.
		return in.Typed(given)
	case verb == sqltext.Insert:
		otherwise = in.Typed(in.Default)
	}
	return "CASE WHEN " + isAbsent(op, in, read) + " THEN " + otherwise + " ELSE " + in.Typed(given) + " END"
}

// orAbsent renders a condition on an input's value so that it also holds where the cell is absent.
func orAbsent(op *backend.Op, input int, condition string, read reader) string {
	if in := op.Inputs[input]; in.Presence != 0 {
		return "(" + isAbsent(op, in, read) + " OR " + condition + ")"
	}
	return condition
}

func isAbsent(op *backend.Op, in backend.Input, read reader) string {
	return op.Inputs[in.Presence].Typed(read(in.Presence)) + " IS NULL"
}
