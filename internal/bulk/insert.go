package bulk

import (
	"database/sql/driver"
	"fmt"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/convert"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sift"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// insert writes a range of rows with set-based statements.
func (x *execution) insert(rows rowsource.View) error {
	switch {
	case x.hasConflictClause():
		return x.insertOnConflict(rows)
	case x.acceptsOnInsert():
		return x.insertAccepting(rows)
	case len(x.plan.table.Keys) > 0 && !x.unit.Undoable():
		return x.insertChecked(rows)
	}
	return x.insertAll(rows, false)
}

// acceptsOnInsert reports whether an INSERT has duplicates to look out for.
func (x *execution) acceptsOnInsert() bool {
	table := x.plan.table
	return x.Statement.Verb == rewrite.Insert && x.Statement.AcceptDuplicates && (len(table.Keys) > 0 || table.Unprobed != "")
}

// skipper returns the session's Skipper if it can serve the table.
func (x *execution) skipper(rows int) backend.Skipper {
	if skipper, ok := x.Session.(backend.Skipper); ok {
		if can, _ := skipper.CanSkip(x.plan.table, rows); can {
			return skipper
		}
	}
	return nil
}

// skipsOnServer returns the Skipper, and why, if the duplicates are known beforehand to be left to it.
func (x *execution) skipsOnServer(rows int) (backend.Skipper, string) {
	skipper := x.skipper(rows)
	if skipper == nil {
		return nil, ""
	}
	if _, unjudged := x.insertKeys(false); unjudged != "" {
		return skipper, unjudged
	}
	if _, prefer := skipper.CanSkip(x.plan.table, rows); prefer {
		return skipper, "for so few rows that is faster"
	}
	if x.races > 0 {
		return skipper, "another writer stored a key after the probe"
	}
	return nil, ""
}

// insertAccepting asks the server which rows clash, settles the rest in input
// order, and inserts the survivors plainly.
func (x *execution) insertAccepting(rows rowsource.View) error {
	count := rows.Len()
	if skipper, why := x.skipsOnServer(count); skipper != nil {
		return x.insertSkipping(skipper, rows, why)
	}
	ignoring, err := x.ignoresDuplicates()
	if err != nil {
		return err
	}
	// With one key, a row that IGNORE DUPLICATES drops cannot have shadowed another.
	keys, _ := x.insertKeys(true)
	probing := !ignoring || x.ListSkipped || len(x.plan.table.Keys) > 1
	written, err := x.survivors(rows, keys, probing)
	if err != nil {
		return err
	}
	kept := rows.Only(written)
	if skipper := x.skipper(count); kept.Len() < count && (x.plan.table.ChecksFirst || x.sequenceColumn() != "" || x.mayFailOnServer()) {
		if skipper != nil {
			return x.insertSkipping(skipper, rows, "skipped rows too must pass its casts and checks, and draw their sequence values")
		}
		if x.plan.table.ChecksFirst || x.mayFailOnServer() {
			return x.singly(rows, "skipped rows too must pass the server's casts and checks")
		}
	}
	x.skipAllBut(rows, written)
	if probing {
		return x.insertAll(kept, ignoring)
	}
	n, err := x.insertRows(kept, true)
	x.skips += kept.Len() - int(n)
	return err
}

// mayFailOnServer reports whether an inserted value can still turn out to be invalid.
func (x *execution) mayFailOnServer() bool {
	for i := range x.plan.targets {
		if x.plan.targets[i].Exact || x.plan.castMayFail(i) {
			return true
		}
	}
	return false
}

func (x *execution) ignoresDuplicates() (bool, error) {
	if ignorer, ok := x.Session.(backend.Ignorer); ok {
		return ignorer.IgnoresDuplicates(x.ctx, x.plan.table)
	}
	return false, nil
}

// insertChecked finds a duplicate before the server does, where the server's
// error would cost the transaction and leave no way to name the row.
func (x *execution) insertChecked(rows rowsource.View) error {
	keys, unjudged := x.insertKeys(true)
	var written rowsource.Set
	var err error
	skipper := x.skipper(rows.Len())
	if unjudged != "" && skipper != nil {
		written, err = x.runSkipper(skipper, rows, unjudged, true)
	} else {
		skipper = nil
		written, err = x.survivors(rows, keys, true)
	}
	if err != nil {
		return err
	}
	row, to := rows.Bounds()
	for row < to && written.Has(row) {
		row++
	}
	if row < to {
		return x.inRow(row, stateError(fault.DuplicateKey, "%w: table %s or an earlier row has this row's key", fault.ErrDuplicateKey, x.Statement.Table))
	}
	if skipper != nil {
		return nil
	}
	return x.insertAll(rows, false)
}

func (x *execution) insertSkipping(skipper backend.Skipper, rows rowsource.View, why string) error {
	before := x.written
	x.last = x.committing && len(x.Statement.Returning) == 0
	written, err := x.runSkipper(skipper, rows, why, x.ListSkipped)
	if err == nil && written != nil {
		x.skipAllBut(rows, written)
	} else {
		x.skips += rows.Len() - int(x.written-before)
	}
	return err
}

// runSkipper leaves the duplicates to the server. If listing is set it returns the rows written.
func (x *execution) runSkipper(skipper backend.Skipper, rows rowsource.View, why string, listing bool) (rowsource.Set, error) {
	x.reportSkipper(why)
	skipping := backend.Skipping{Last: x.last}
	if _, to := rows.Bounds(); listing {
		skipping.Written = rowsource.NewSet(to)
	}
	if len(x.Statement.Returning) > 0 {
		skipping.Returned = x.collect
	}
	outcome, err := skipper.InsertSkipping(x.ctx, x.setInsert(rows), skipping)
	x.reportSQL(inserting, outcome.SQL)
	x.written += outcome.Written
	x.report.ObservedDegree = 1
	return skipping.Written, err
}

func (x *execution) reportSkipper(why string) {
	x.report.RouteReason = "the server skips the duplicates: " + why
	if x.send.Degree != 1 {
		x.goSerial("the server settles duplicates in input order")
	}
}

// insertOnConflict runs an INSERT with the back end's own conflict clause.
func (x *execution) insertOnConflict(rows rowsource.View) error {
	rounds := []rowsource.View{rows}
	if x.conflictObstacle() == "" {
		key, _ := x.judge(&x.plan.table.Keys[0], x.plan.tuples[0])
		groups, err := x.grouper.Group(x.ctx, rows, key.Key)
		if err != nil {
			return err
		}
		if groups.Exempt != nil && !x.traits.ConflictsInOrder {
			return x.singly(rows, "the engine's conflict clause takes NULL keys for duplicates")
		}
		if rounds = groups.Rounds(rows, x.roundLimit(rows)); rounds == nil {
			return x.singly(rows, tooManyRounds)
		}
	} else if keys, _ := x.arbiters(); len(keys) > 0 {
		all := make([]*sift.Groups, len(keys))
		for i, key := range keys {
			var err error
			if all[i], err = x.grouper.Group(x.ctx, rows, key.Key); err != nil {
				return err
			}
		}
		if rounds = sift.Stretches(rows, all, max(4, rows.Len()/x.traits.Thresholds.Set)); rounds == nil {
			return x.singly(rows, tooManyRounds)
		}
	}
	for _, round := range rounds {
		if _, err := x.insertRows(round, false); err != nil {
			return err
		}
	}
	return nil
}

// insertAll inserts rows that are all expected to be written.
func (x *execution) insertAll(rows rowsource.View, ignoring bool) error {
	n, err := x.insertRows(rows, ignoring)
	return expect(rows, n, err)
}

func expect(rows rowsource.View, affected int64, err error) error {
	if want := rows.Len(); err == nil && affected != int64(want) {
		return fmt.Errorf("%w: %d rows were affected, not %d", errMiscount, affected, want)
	}
	return err
}

func (x *execution) insertRows(rows rowsource.View, ignoring bool) (n int64, err error) {
	defer func() { x.written += n }()
	insert := x.setInsert(rows)
	if copier := x.copier(insert, rows.Len()); copier != nil {
		x.report.ObservedDegree = 1
		return copier.Copy(x.ctx, insert)
	}
	return x.write(inserting, rows, x.insertText(insert, ignoring))
}

// copier returns the session's Copier, and reports its route, if it takes the insert.
func (x *execution) copier(insert *backend.Insert, rows int) backend.Copier {
	copier, ok := x.Session.(backend.Copier)
	if !ok || rows == 0 {
		return nil
	}
	route, sql := copier.CopyRoute(insert, rows)
	if route == "" {
		return nil
	}
	x.report.Route = route
	x.reportSQL(inserting, sql)
	return copier
}

func (x *execution) insertText(insert *backend.Insert, ignoring bool) func(sqltext.Source) string {
	return func(source sqltext.Source) string {
		sql := insert.SQL(source)
		sql.IgnoreDuplicates = ignoring
		return x.dialect.Insert(sql)
	}
}

// write runs a statement over each piece of the rows, and returns the rows affected.
func (x *execution) write(of step, rows rowsource.View, render func(sqltext.Source) string) (affected int64, err error) {
	if rows.Len() == 0 {
		if x.Statement.Verb == rewrite.Modify {
			return 0, nil
		}
		return 0, x.sketch(of, 0, render)
	}
	options := x.send
	if of == changing && x.Statement.FromTable {
		key, _ := x.judge(x.matchKey(), x.plan.match)
		options = x.joining(key.Columns)
	}
	threads, err := x.Session.Send(x.ctx, rows, options, func(piece backend.Piece) error {
		sql, args := backend.Bind(x.Session, render(piece.Source), piece.Args)
		x.reportPiece(piece)
		x.reportSQL(of, sql)
		n, err := x.execute(len(x.Statement.Returning) > 0,
			func() (int64, error) { return x.Session.Exec(x.ctx, sql, args...) },
			func() (driver.Rows, error) { return x.Session.Query(x.ctx, sql, args...) })
		affected += n
		return err
	})
	x.report.ObservedDegree = max(x.report.ObservedDegree, threads)
	return affected, err
}

// sketch reports a statement without running it.
func (x *execution) sketch(of step, rows int, render func(sqltext.Source) string) error {
	piece, err := x.Session.Sketch(x.ctx, convert.WireColumns(x.plan.targets), max(rows, 1), x.send)
	if err == nil {
		sql, _ := sqltext.Number(x.dialect, render(piece.Source))
		x.reportPiece(piece)
		x.reportSQL(of, sql)
	}
	return err
}

// execute runs a statement for its count or, if it yields rows, for those.
func (x *execution) execute(yields bool, exec func() (int64, error), query func() (driver.Rows, error)) (int64, error) {
	if !yields {
		return exec()
	}
	rows, err := query()
	if err != nil {
		return 0, err
	}
	return x.collect(rows, 0, nil)
}
