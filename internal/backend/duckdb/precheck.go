package duckdb

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/render"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// Any error aborts a DuckDB transaction, so a precheck imitates the engine's checks in queries that
// evaluate everything inside a TRY. The queries judge each row against the table as it is now.
// This file keeps those of their results that no earlier row of the batch can overturn.

// prechecker is the backend.Prechecker of one statement.
type prechecker struct {
	*table
	op *backend.Op
}

func (t *table) Prechecker(op *backend.Op) backend.Prechecker { return prechecker{t, op} }

// refusal is one fault, with the rows that have it.
type refusal struct {
	fault *fault.Error
	when  when
	rows  rowsource.Set
}

// when is what has to become of a row for its fault to show.
type when uint8

const (
	always     when = iota // even if the row is skipped
	ifInserted             // the row is no duplicate
	ifWritten              // the row is not skipped, whatever earlier rows have stored
	ifChanged              // the stored row that it updates or deletes is still as it is now, and the row is no duplicate
	ifMatched              // the same, even in a duplicate
)

// overlap tells how the rows of a batch bear on each other.
type overlap struct {
	duplicates, possibleDuplicates rowsource.Set
	// leader is Pending.Leaders' answer if a row's result can depend on an earlier one with its key.
	leader func(row int) int
	// totals says that the queries allow for that, by running totals.
	totals bool
}

// unsettled reports whether an earlier row may change what becomes of a row.
func (o overlap) unsettled(row int) bool {
	return o.possibleDuplicates.Has(row) || o.follows(row)
}

// follows reports whether an earlier row may change the stored row that a row builds on.
func (o overlap) follows(row int) bool { return o.leader != nil && !o.totals && o.leader(row) != row }

// shows reports whether a row is sure to meet a condition.
func (o overlap) shows(condition when, row int) bool {
	switch {
	case condition == ifInserted && o.duplicates != nil:
		return !o.duplicates.Has(row)
	case condition == ifWritten:
		return !o.possibleDuplicates.Has(row)
	case condition == ifMatched:
		return !o.follows(row)
	}
	return condition == always || !o.unsettled(row)
}

// certain returns the first of a row's faults that is sure to show, or nil.
func (o overlap) certain(row int, refusals []refusal) *fault.Error {
	for _, r := range refusals {
		if r.rows.Has(row) && o.shows(r.when, row) {
			return r.fault.InRow(row)
		}
	}
	return nil
}

func (p prechecker) Rows(ctx context.Context, u backend.Unit, pending backend.Pending) (found backend.Findings, err error) {
	var o overlap
	if p.onlyAdds() {
		o.leader, err = pending.Leaders()
		o.totals = o.leader != nil
	}
	if err != nil {
		return found, err
	}
	refusals, err := previewer{prechecker: p, hasNulls: pending.HasNulls, totals: o.totals}.askAll(ctx, u, pending.Rows)
	if err != nil || len(refusals) == 0 {
		return found, err
	}
	o.duplicates, o.possibleDuplicates, err = pending.Duplicates(p.failing(pending.Rows, refusals))
	if err == nil && p.readsStoredRow() && !p.onlyAdds() {
		o.leader, err = pending.Leaders()
	}
	if err != nil {
		return found, err
	}
	return p.settle(ctx, u, pending, refusals, o)
}

// failing returns the rows that have a fault, except one that a single-row statement may not meet.
func (p prechecker) failing(rows rowsource.View, refusals []refusal) rowsource.Set {
	failing := rows.NewSet()
	for _, r := range refusals {
		if !fault.IsDataException(r.fault.State) || !p.singleRowsMayDiffer() {
			rows.Among(r.rows).AddTo(failing)
		}
	}
	return failing
}

// settle goes through the rows in order, and keeps the refusals that are certain.
func (p prechecker) settle(ctx context.Context, u backend.Unit, pending backend.Pending, refusals []refusal, o overlap) (found backend.Findings, err error) {
	from, to := pending.Rows.Bounds()
	wrongTotals := rowsource.NewSet(to) // the leaders of the totals that count a bad row
	for row := from; err == nil && row < to && len(found.Bad) <= p.op.Statement.RejectLimit; row++ {
		if o.totals && wrongTotals.Has(o.leader(row)) {
			continue
		}
		isBadValue := func(r refusal) bool { return r.rows.Has(row) && fault.IsDataException(r.fault.State) }
		found.NeedsSingles = found.NeedsSingles || slices.ContainsFunc(refusals, isBadValue)
		bad := o.certain(row, refusals)
		if bad != nil && fault.IsDataException(bad.State) && p.singleRowsMayDiffer() {
			err = pending.Values(row, func(_ int, values []any) error {
				alone, err := previewer{prechecker: p, hasNulls: pending.HasNulls}.askOne(ctx, u, row, values)
				bad = o.certain(row, alone)
				return err
			})
		}
		if bad != nil {
			found.Bad = append(found.Bad, bad)
		}
		if bad != nil && o.totals {
			wrongTotals.Add(o.leader(row))
		}
		if found.Bad == nil && o.unsettled(row) && p.readsStoredRow() {
			found.Doubtful = found.Doubtful.With(row)
		}
	}
	return found, err
}

func (p prechecker) Next(ctx context.Context, u backend.Unit, values []any) (*fault.Error, error) {
	hasNulls := func(input int) bool { return values[input] == nil }
	refusals, err := previewer{prechecker: p, hasNulls: hasNulls, afterWrites: true}.askOne(ctx, u, 0, values)
	for _, r := range refusals {
		switch {
		case r.when == always || r.when == ifMatched:
			return r.fault, nil
		case r.when == ifChanged:
			return p.unlessDuplicate(ctx, u, sqltext.Update, values, r.fault)
		case !p.op.Statement.HasConflictClause():
			return p.unlessDuplicate(ctx, u, sqltext.Insert, values, r.fault)
		}
	}
	return nil, err
}

// unlessDuplicate returns a row's fault, or a duplicate's if the row is skipped. The engine checks the keys before the other constraints.
func (p prechecker) unlessDuplicate(ctx context.Context, u backend.Unit, verb sqltext.Verb, values []any, e *fault.Error) (*fault.Error, error) {
	if !p.op.Statement.AcceptDuplicates {
		return e, nil
	}
	clashes, err := render.NewSingles(p.op, p.session, render.Skipper{Clash: p.clashQuery}).Clashes(ctx, u, verb, values)
	if clashes {
		e = fault.New(fault.DuplicateKey, "%w", fault.ErrDuplicateKey)
	}
	return e, err
}

// Deletion looks for a row that another table refers to.
func (p prechecker) Deletion(ctx context.Context, u backend.Unit, condition string, args []any) error {
	for _, child := range p.children {
		if child.other == p.shape.SQL {
			continue
		}
		query := "SELECT 0::BIGINT FROM " + p.target() + " WHERE " + condition + " AND " + p.isReferred(child, p.stored) + " LIMIT 1"
		var refused error
		err := render.EachNumber(ctx, u, sqltext.DuckDB, query, args, func(int) { refused = stillReferred(child) })
		if err != nil || refused != nil {
			return cmp.Or(err, refused)
		}
	}
	return nil
}

// singleRowsMayDiffer reports whether a value that fails a set may pass alone. A single-row
// statement computes in its values' own types, and an update not at all unless it matches.
func (p prechecker) singleRowsMayDiffer() bool {
	inExpression := func(in backend.Input) bool { return in.Name == "" }
	return !p.onlyAdds() && (len(p.op.Tuples) == 0 || slices.ContainsFunc(p.op.Inputs, inExpression))
}

// readsStoredRow reports whether a row's result depends on more of the stored row than its key.
func (p prechecker) readsStoredRow() bool {
	isComputed := func(v backend.Value) bool { return v.Input == backend.Computed }
	keepsCells := p.op.Verb != sqltext.Insert && p.op.Presences() != nil
	return p.op.Statement.HasConflictClause() || keepsCells || len(p.op.Statement.Filter) > 0 || slices.ContainsFunc(p.op.Set, isComputed)
}

// onlyAdds reports whether an UPDATE's rows build on each other only as in SET n = n - ?, which running totals can follow.
func (p prechecker) onlyAdds() bool {
	if p.op.Verb != sqltext.Update || !p.readsStoredRow() || slices.ContainsFunc(p.op.Inputs, backend.Input.CastMayFail) {
		return false
	}
	assigned := backend.ColumnsOf(p.op.Set)
	isAssigned := func(t sqltext.Token) bool { return t.IsName() && slices.Contains(assigned, p.column(t.Ident())) }
	computes := func(v backend.Value) bool { return v.Input == backend.Computed && !p.addsInteger(v) }
	return !slices.ContainsFunc(slices.Concat(p.op.Statement.Filter...), isAssigned) && !slices.ContainsFunc(p.op.Set, computes)
}

// addsInteger reports whether an integer column is set to itself, plus or minus a marker or a literal that is an integer.
func (p prechecker) addsInteger(v backend.Value) bool {
	e := v.Expr
	if len(e) != 3 || !e[0].IsName() || p.column(e[0].Ident()) != v.Column || !e[1].Is("+") && !e[1].Is("-") {
		return false
	}
	_, err := strconv.ParseInt(e[2].Text, 10, 64)
	argument, isMarker := e[2:].Marker()
	isInteger := err == nil || isMarker && p.op.Inputs[argument].Type.Kind.IsInteger()
	return isInteger && p.shape.Columns[v.Column].Type.Kind.IsInteger()
}
