package postgres

import (
	"context"
	"fmt"

	"github.com/go-dbsl/go-dbsl/internal/fault"
)

// A feed is a statement with DELETING MISSING. This file makes the feeds of a table take turns.
// Two at once would not see each other's new rows, so neither would delete them.

// turnClass is the first key of the advisory lock that a feed keeps until its transaction ends.
const turnClass = gateClass + 1

// turnCall calls a lock function for the table and for each partition, which may have feeds of its own.
func (d *description) turnCall(function string) string {
	return fmt.Sprintf("(SELECT count(%s(%d, part::int)) FROM unnest(%s) AS part)", function, turnClass, oidsSQL(d.facts.Tree))
}

// awaitTurn waits for the earlier feeds. Afterwards the unit restarts, to drop a snapshot from
// before the wait. So it takes the lock at session level, which outlasts that.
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

// feedLock locks a feed's table before the unit takes its snapshot. Without advisory
// locks, the only way to keep other feeds out is to keep all writers out.
func (u *unit) feedLock() []step {
	switch {
	case !u.feeds:
		return nil
	case u.session.lockless:
		return []step{{sql: "LOCK TABLE " + u.table.shape.SQL + " IN SHARE ROW EXCLUSIVE MODE"}}
	}
	return []step{{sql: "LOCK TABLE ONLY " + u.table.shape.SQL + " IN ROW EXCLUSIVE MODE"}}
}

// keepTurn exchanges the session-level lock for one that ends with the transaction.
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

// committedSinceSnapshot reports whether any transaction has, on any table.
func (u *unit) committedSinceSnapshot(ctx context.Context) (bool, error) {
	err := u.Nest(func() error { return u.run(ctx, step{sql: laterCommitSQL}) })
	if State(err) == stateBadParameter {
		return false, u.run(ctx)
	}
	return true, err
}

// mayMissFeedSQL is true if another feed may have run since the snapshot: this one had to wait for its turn, or the
// table looks empty but has pages. The server cannot tell which tables a later transaction wrote. So other cases are
// left to its own check, which fails two feeds that update or delete the same row.
func (u *unit) mayMissFeedSQL() string {
	if !u.hadTurnAtOnce {
		return "true"
	}
	hasPages := "(SELECT sum(pg_relation_size(part)) > 0 FROM unnest(" + oidsSQL(u.table.facts.Tree) + ") AS part)"
	return fmt.Sprintf("%t AND %s AND NOT EXISTS (SELECT FROM %s)", !u.table.facts.RowSecurity, hasPages, u.table.shape.SQL)
}

// checkSnapshot refuses a feed whose snapshot may hide the rows of an earlier feed.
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
	isOld, err := u.committedSinceSnapshot(ctx)
	if err != nil || !isOld {
		return err
	}
	return fault.New(fault.Conflict, "another transaction has committed since this one's snapshot, and DELETING MISSING could not see rows "+
		"that it stored; run the statement under READ COMMITTED or outside a transaction, or start the transaction again")
}
