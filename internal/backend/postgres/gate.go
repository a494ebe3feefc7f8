package postgres

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/fault"
)

const (
	// gateClass is the first key of the driver's advisory locks: "DBSL" in ASCII.
	gateClass = 0x4442534C
	// gatePatience is the longest wait, unless the session has a lock_timeout.
	gatePatience = 30 * time.Second
	// A waiter leaves the queue after each turn, so that those behind it get by.
	firstTurn, longestTurn = 50 * time.Millisecond, time.Second
)

// gate is an advisory lock on a table. Units share it, and one that has met a
// conflict takes it alone, so that its next attempt meets no other array
// statement. It only saves retries: a unit that cannot get it goes on without.
type gate struct {
	key       int32
	exclusive bool
	// held says that the session itself may hold the lock. That is for a nested
	// unit, whose lock must end before the user's transaction does.
	held bool
}

func newGate(table *description, contended bool) gate {
	if table == nil {
		return gate{exclusive: contended}
	}
	// No server sees a deadlock that spans several of them, so there it must not arise.
	return gate{key: int32(table.facts.OID), exclusive: contended || table.facts.Remote}
}

func gateCall(function string, key int32) string {
	return fmt.Sprintf("%s(%d, %d)", function, gateClass, key)
}

func (g *gate) call(function string) string {
	if !g.exclusive {
		function += "_shared"
	}
	return gateCall(function, g.key)
}

// tryGate takes the lock if it is free. entered may be nil.
func (u *unit) tryGate(entered *bool) step {
	function := "pg_try_advisory_xact_lock"
	if u.nested {
		function, u.gate.held = "pg_try_advisory_lock", true
	}
	return step{sql: "SELECT " + u.gate.call(function), row: func(row [][]byte) {
		u.gate.held = u.nested && isTrue(row[0])
		if entered != nil {
			*entered = isTrue(row[0])
		}
	}}
}

func (g *gate) leave() []step {
	if !g.held {
		return nil
	}
	return []step{{sql: "SELECT " + g.call("pg_advisory_unlock")}}
}

// enterGate begins the unit afresh and takes its gate. It waits only for statements that are under way.
func (u *unit) enterGate(ctx context.Context) error {
	start := time.Now()
	for turn := firstTurn; ; turn = min(2*turn, longestTurn) {
		entered := false
		_, err := u.session.exchange(ctx, u.restart(), u.tryGate(&entered))
		// A nested unit's earlier rows may be what the gate's holder is about to wait for.
		if err != nil || entered || u.nested && !u.gate.exclusive {
			return err
		}
		patience, err := u.gatePatience(ctx)
		left := patience - time.Since(start)
		if err != nil || left < time.Millisecond {
			return err
		}
		entered, err = u.awaitGate(ctx, min(turn, left))
		if err != nil || entered {
			return err
		}
	}
}

// gatePatience is 0 if one of the gate's holders waits for a transaction outside it, which may take any time.
func (u *unit) gatePatience(ctx context.Context) (time.Duration, error) {
	patience := gatePatience
	_, err := u.session.exchange(ctx, step{
		sql: fmt.Sprintf(`WITH holders AS (
			SELECT pid FROM pg_catalog.pg_locks l JOIN pg_catalog.pg_database d ON d.oid = l.database AND d.datname = current_database()
			WHERE locktype = 'advisory' AND granted AND (classid, objid, objsubid) = (%d, %d::oid, 2))
			SELECT EXISTS (SELECT FROM holders WHERE NOT pg_blocking_pids(pid) <@ ARRAY(SELECT pid FROM holders)),
				(extract(epoch FROM current_setting('lock_timeout')::interval) * 1000)::bigint`, gateClass, uint32(u.gate.key)),
		row: func(row [][]byte) {
			timeout, _ := strconv.Atoi(string(row[1])) // the server wrote a bigint
			if isTrue(row[0]) {
				patience = 0
			} else if timeout > 0 {
				patience = time.Duration(timeout) * time.Millisecond
			}
		},
	})
	return patience, err
}

// awaitGate queues for one turn. It waits for a lock of the session, which outlasts
// the restart that drops the timeout and any snapshot from before the wait.
func (u *unit) awaitGate(ctx context.Context, turn time.Duration) (entered bool, err error) {
	u.gate.held = true
	_, err = u.session.exchange(ctx,
		step{sql: fmt.Sprintf("SET LOCAL lock_timeout = %d", turn.Milliseconds())},
		step{sql: "SELECT " + u.gate.call("pg_advisory_lock")})
	if state := serverState(err); state == stateLockTimeout || state == fault.Deadlock {
		// The lock can be granted just as the timeout fires.
		_, err = u.session.exchange(ctx, append([]step{u.restart()}, u.gate.leave()...)...)
		u.gate.held = err != nil
		return false, err
	}
	if err != nil {
		return false, err
	}
	steps := []step{u.restart()}
	if !u.nested {
		steps = append(steps, step{
			sql: "SELECT " + u.gate.call("pg_advisory_xact_lock") + ", " + u.gate.call("pg_advisory_unlock"),
			row: func([][]byte) { u.gate.held = false },
		})
	}
	_, err = u.session.exchange(ctx, steps...)
	return true, err
}

func isTrue(text []byte) bool { return string(text) == "t" }
