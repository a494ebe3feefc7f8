package bulk

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/analyse"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/input"
	"github.com/go-dbsl/go-dbsl/internal/plan"
	"github.com/go-dbsl/go-dbsl/internal/render"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sift"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/internal/value"
)

const stateNoData = "02000"

var errNoRows = fault.New(stateNoData, "DELETING MISSING is refused without input rows, since it would delete every row; use DELETE if that is meant")

// errDeleting marks a failure that no rejection can mend. If it names a row, that has the input's number already.
var errDeleting = errors.New("deleting the missing rows")

// presentKeys are the keys of all input rows, rejected or not, for DELETING MISSING.
type presentKeys struct {
	rows rowsource.View
	op   *backend.Op
	// args holds those of the condition.
	args []any
	// own is set if the keys are not read from the job's rows.
	own input.Rows
}

// checkCondition refuses what the server would refuse less clearly, and at the cost of a transaction without savepoints.
func (j *job) checkCondition() error {
	for i, argument := range describeArguments(j.Args[1:]) {
		if argument.Depth > 0 && !j.lists.TakesList(1+i) && analyse.Elements(j.Statement.Statement)[1+i].Alone {
			return fault.New(fault.Syntax, "argument %d is a slice, but IN (?) in the condition of DELETING MISSING takes one value; "+
				"write a marker for each element, or = ANY(?)", 2+i)
		}
	}
	return nil
}

func (j *job) matchInputs() []int { return backend.InputsOf(j.plan.Op.Match) }

func (j *job) keyTargets() (targets []value.Target) {
	for _, input := range j.matchInputs() {
		targets = append(targets, j.plan.Targets[input])
	}
	return targets
}

// deliveryOfKeys is for a statement with so many arguments of its own.
func deliveryOfKeys(route plan.Route, arguments int) backend.Delivery {
	return backend.Delivery{Large: route.Delivery.Large, Degree: 1, Whole: true, Missing: true, FirstSlot: arguments}
}

// readKeys takes the keys from the converted rows or, where the rows go one by one as they are, converts them.
func (j *job) readKeys(ctx context.Context) error {
	op, inputs := *j.plan.Op, j.matchInputs()
	j.present = &presentKeys{op: &op, args: slices.Concat([]any{nil}, j.Args[1:])}
	if j.rows != nil {
		j.present.rows = rowsource.All(j.rows).Select(inputs...)
		return nil
	}
	rows, targets, err := j.input.Encode(ctx, j.keyTargets(), j.storeOptions())
	if err != nil {
		return err
	}
	j.present.rows, j.present.own, op.Inputs = rowsource.All(rows), rows, slices.Clone(op.Inputs)
	for i, input := range inputs {
		op.Inputs[input].AsText = targets[i].AsText
	}
	return nil
}

func (a *attempt) delete(ctx context.Context, keys *presentKeys) error {
	if a.plan.Policy.Fragile && keys.op.Shape.Referenced {
		err := a.withMissing(ctx, keys, func(condition string, args []any) error {
			return a.plan.Prechecker.Deletion(ctx, a.unit, condition, args)
		})
		if err != nil {
			return err
		}
	}
	return a.withMissing(ctx, keys, func(condition string, args []any) error {
		command := render.Bind(keys.op.Dialect, backend.Writes, render.DeleteWhere(keys.op, condition), args)
		a.out.DeleteSQL = command.SQL
		if keys.op.Shape.FindKeys != nil {
			command.SQL += render.ReturningKey(keys.op)
			return a.deleteNoting(ctx, command)
		}
		deleted, err := a.unit.Exec(ctx, command)
		a.out.Deleted += deleted
		return err
	})
}

// withMissing sends the keys, and calls use with a condition for the missing rows, in one part or several.
func (a *attempt) withMissing(ctx context.Context, k *presentKeys, use func(condition string, args []any) error) error {
	patterns, err := k.nullPatterns(ctx, a.grouper)
	if err != nil {
		return err
	}
	if finder, ok := a.unit.(backend.MissingFinder); ok {
		keys := backend.Keys{Op: k.op, Rows: k.rows, Patterns: patterns, Args: k.args}
		found, err := finder.FindMissing(ctx, keys, use)
		if err != nil || found {
			return a.whileDeleting(err)
		}
	}
	err = a.unit.Pieces(ctx, k.rows, deliveryOfKeys(a.route, len(k.args)), &backend.Result{}, func(piece backend.Piece) error {
		return use(render.Missing(k.op, piece.Source, patterns), slices.Concat(k.args, piece.Args))
	})
	return a.whileDeleting(err)
}

// whileDeleting marks an error, which may be nil, with errDeleting.
func (a *attempt) whileDeleting(err error) error {
	if err == nil {
		return nil
	}
	cause := backend.Diagnose(a.diagnoser, err)
	e := fault.New(cause.State, "%w: %w", errDeleting, cause.Err)
	e.Row = cause.Row
	return e
}

// nullPatterns returns the patterns of NULL with which some keys match. The first is that of a key without any.
func (k *presentKeys) nullPatterns(ctx context.Context, grouper *sift.Grouper) ([]uint64, error) {
	patterns := []uint64{0}
	if !slices.ContainsFunc(k.op.Part(sqltext.Delete).PatternInputs(), func(input int) bool { return !k.op.Inputs[input].Defaults }) {
		return patterns, nil
	}
	key := sift.Key{Columns: k.rows.Selected(), Nulls: k.op.MatchNulls}
	groups, err := grouper.Group(ctx, k.rows, key)
	if err != nil {
		return nil, err
	}
	var defaulted uint64
	for i, m := range k.op.Match {
		if k.op.Inputs[m.Input].Defaults {
			defaulted |= 1 << i
		}
	}
	for _, nulls := range slices.Sorted(maps.Keys(groups.WithNull)) {
		patterns = append(patterns, nulls&^defaulted)
	}
	return patterns, nil
}
