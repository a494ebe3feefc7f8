package bulk

import (
	"context"

	"github.com/go-dbsl/go-dbsl/internal/input"
	"github.com/go-dbsl/go-dbsl/internal/plan"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// values is the rows of a call, in the forms that its attempts need.
type values struct {
	plan  *plan.Plan
	input *input.Input
	// rows is the converted input. It is nil if that goes row by row as it is.
	rows       input.Rows
	reordering *reordering
	// deferred is rows while some of their values have not been converted, and may yet be refused.
	deferred *input.Lazy
	// present is set for DELETING MISSING.
	present *presentKeys
	// omitted holds the input's rows that have been rejected. The others are numbered without them.
	omitted rowsource.Omitted
	// args holds the call's arguments.
	args []any
}

func (v values) len() int { return v.input.Len() - len(v.omitted) }

// all returns the converted rows.
func (v values) all() rowsource.View { return rowsource.All(v.omitted.From(v.rows)) }

// constants returns the values of the plan's constants by input, or nil.
func (v values) constants() []any {
	if len(v.plan.Constants) == 0 {
		return nil
	}
	constants := make([]any, len(v.plan.Targets))
	for _, i := range v.plan.Constants {
		constants[i] = nilIfNoBytes(v.args[i])
	}
	return constants
}

// each visits the rows in [from, to) with the Go value of each input. Converted rows stand in for
// an iterator that has been read, and for an input that has been reordered.
func (v values) each(ctx context.Context, from, to int, visit func(row int, inputs []any) error) error {
	if v.input.Spent() && v.rows != nil || v.reordering != nil {
		return input.EachStored(v.omitted.From(v.rows), from, to, visit)
	}
	inputs := make([]any, len(v.plan.Targets))
	return v.input.Each(ctx, v.omitted.Original(from), v.omitted.Original(to), func(row int, fields []any) error {
		before, omitted := v.omitted.Before(row)
		if omitted {
			return nil
		}
		for i := range inputs {
			inputs[i] = fields[v.plan.Targets[i].Field]
		}
		for _, i := range v.plan.Constants {
			inputs[i] = v.args[i]
		}
		return visit(row-before, inputs)
	})
}

// bind converts, in place, the values that are stored in a column, and leaves any other to the inner driver.
func (v values) bind(row int, inputs []any, scratch *vector.Vector) (err error) {
	for i, in := range v.plan.Op.Inputs {
		if in.Column != nil && in.Name != "" {
			inputs[i], err = v.plan.Targets[i].Bind(row, inputs[i], scratch)
		} else {
			inputs[i] = nilIfNoBytes(inputs[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// nilIfNoBytes returns NULL for a nil []byte, which some drivers would store as empty.
func nilIfNoBytes(value any) any {
	if b, ok := value.([]byte); ok && b == nil {
		return nil
	}
	return value
}
