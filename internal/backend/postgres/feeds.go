package postgres

import (
	"context"
	"fmt"

	"github.com/go-dbsl/go-dbsl/internal/fault"
)

// This file makes the feeds of a table, its statements with DELETING MISSING, take turns.
// Side by side neither would see the other's new rows, and both sets would stay.

// turnClass is the first key of the advisory lock that a feed keeps until its transaction ends.
const turnClass = gateClass + 1

// turnCall calls a lock function for the table and for each partition, which may have feeds of its own.
func (d *description) turnCall(function string) string {
	return fmt.Sprintf("(SELECT count(%s(%d, part::int)) FROM unnest(%s) AS part)", function, turnClass, oidsSQL(d.facts.Tree))
}

// awaitTurn waits for a lock of the session, which outlasts the restart that drops a snapshot from before the wait.
func (u *unit) awaitTurn(ctx context.Context) error {
	if !u.feeds {
		return nil
	}
	isFree := step{
		sql: fmt.Sprintf("SELECT bool_and(pg_try_advisory_xact_lock(%d, part::int)) FROM unnest(%s) AS part", turnClass, oidsSQL(u.table.facts.Tree)),
		row: func(row [][]byte) { u.hadTurnAtOnce = isTrue(row[0]) },
	}
	steps := []step{u.restart()}
	if u.nested { // the rollback frees the partitions that it got, so that all feeds lock them in one order
		steps = append(steps, isFree, step{sql: "ROLLBACK TO dbsl_unit"})
	}
	_, err := u.session.exchange(ctx, append(steps, step{sql: "SELECT " + u.table.turnCall("pg_advisory_lock")})...)
	u.holdsTurn = !refusesLocks(err) // a wait that failed may have got some partitions
	return err
}

// feedLock comes before the unit's snapshot. A feed without advisory locks keeps all writers out, and so the other feeds.
func (u *unit) feedLock() []step {
	switch {
	case !u.feeds:
		return nil
	case u.session.lockless:
		return []step{{sql: "LOCK TABLE " + u.table.shape.SQL + " IN SHARE ROW EXCLUSIVE MODE"}}
	}
	return []step{{sql: "LOCK TABLE ONLY " + u.table.shape.SQL + " IN ROW EXCLUSIVE MODE"}}
}

// keepTurn hands the session's lock to the transaction.
func (u *unit) keepTurn() (steps []step) {
	if u.holdsTurn && !u.session.lockless {
		steps = []step{{sql: "SELECT " + u.table.turnCall("pg_try_advisory_xact_lock")}}
	}
	return append(steps, u.leaveTurn()...)
}

func (u *unit) leaveTurn() []step {
	if !u.holdsTurn {
		return nil
	}
	return []step{{sql: "SELECT " + u.table.turnCall("pg_advisory_unlock"), row: func([][]byte) { u.holdsTurn = false }}}
}

// laterCommitSQL finds a transaction that has committed since the snapshot, or fails at the first that has yet to begin.
const laterCommitSQL = `SELECT FROM (
		SELECT txid_snapshot_xip(txid_current_snapshot())
		UNION ALL SELECT generate_series(txid_snapshot_xmax(txid_current_snapshot()), 9223372036854775807)
	) AS unseen (id) WHERE txid_status(id) = 'committed' LIMIT 1`

// mayMissFeedSQL is true where there is a sign of another feed since the snapshot. Nothing tells which table an unseen transaction
// wrote. Without such a sign the server's own check has to do: it fails two feeds that update or delete one row.
func (u *unit) mayMissFeedSQL() string {
	if !u.hadTurnAtOnce {
		return "true"
	}
	hasPages := "(SELECT sum(pg_relation_size(part)) > 0 FROM unnest(" + oidsSQL(u.table.facts.Tree) + ") AS part)"
	return fmt.Sprintf("%t AND %s AND NOT EXISTS (SELECT FROM %s)", !u.table.facts.RowSecurity, hasPages, u.table.shape.SQL)
}

// checkSnapshot refuses a feed that may not see an earlier one.
func (u *unit) checkSnapshot(ctx context.Context) error {
	if !u.feeds || !u.nested {
		return nil
	}
	// The setting lasts as long as the turn does, so only a transaction's first feed of the table is checked.
	var doubtful bool
	err := u.run(ctx, step{
		sql: fmt.Sprintf("SELECT NOT %s AND current_setting('dbsl.fed_%[2]d', true) IS DISTINCT FROM 'on' AND %[3]s, set_config('dbsl.fed_%[2]d', 'on', true)",
			seesCommits, u.table.facts.OID, u.mayMissFeedSQL()),
		row: func(row [][]byte) { doubtful = isTrue(row[0]) },
	})
	if err != nil || !doubtful {
		return err
	}
	err = u.Nest(func() error { return u.run(ctx, step{sql: laterCommitSQL}) })
	switch {
	case serverState(err) == stateBadParameter:
		return u.run(ctx)
	case err != nil:
		return err
	}
	return fault.New(fault.Conflict, "another transaction has committed since this one's snapshot, and DELETING MISSING could not see rows "+
		"that it stored; run the statement under READ COMMITTED or outside a transaction, or start the transaction again")
}
