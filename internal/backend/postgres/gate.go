package postgres

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
)

const (
	// gateClass is the first key of the driver's advisory locks: "DBSL" in ASCII.
	gateClass = 0x4442534C
	// gatePatience is the longest wait, unless the session has a lock_timeout.
	gatePatience = 30 * time.Second
	// A waiter looks at the lock's holders again after each turn in the queue.
	firstTurn, longestTurn = 50 * time.Millisecond, time.Second
	// pollsPerTurn is how often a waiter asks for the lock in the time of one turn.
	pollsPerTurn = 5
)

// gate is an advisory lock on a table. Units share it, and one that has met a
// conflict takes it alone, so that its next attempt meets no other array
// statement. It only saves retries: a unit that cannot get it goes on without.
type gate struct {
	key       int32
	exclusive bool
	retries   int
	// held says that the session itself may hold the lock. That is for a nested
	// unit, whose lock must end before the user's transaction does.
	held bool
}

func newGate(table *description, scope backend.Scope) gate {
	g := gate{exclusive: scope.Contended, retries: scope.Retries}
	if table != nil {
		g.key = int32(table.facts.OID)
		// No server sees a deadlock that spans several of them, so there it must not arise.
		g.exclusive = g.exclusive || table.facts.Remote
	}
	return g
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

var lockNames = regexp.MustCompile(`advisory|pg_locks|pg_blocking_pids`)

// refusesLocks reports whether the role or the server lacks a part of what advisory locks take.
func refusesLocks(err error) bool {
	state := serverState(err)
	return (state == fault.NoPrivilege || state == fault.NotSupported) && lockNames.MatchString(err.Error())
}

// takeLocks begins the unit afresh, with its advisory locks if the session has any.
func (u *unit) takeLocks(ctx context.Context) error {
	if u.session.lockless {
		return u.runAfresh(ctx)
	}
	err := u.awaitTurn(ctx)
	if err == nil {
		err = u.enterGate(ctx)
	}
	if !refusesLocks(err) {
		return err
	}
	u.session.lockless, u.gate.held = true, false
	return u.runAfresh(ctx)
}

// enterGate begins the unit afresh and takes its gate. It waits only for statements that are under way.
func (u *unit) enterGate(ctx context.Context) error {
	start, queuedBehindSharers := time.Now(), false
	calmSince := start
	for turn := firstTurn; ; turn = min(2*turn, longestTurn) {
		entered := false
		err := u.runAfresh(ctx, u.tryGate(&entered))
		// A nested unit's earlier rows may be what the gate's holder is about to wait for.
		if err != nil || entered || u.nested && !u.gate.exclusive {
			return err
		}
		holders, err := u.gateHolders(ctx)
		if err != nil {
			return err
		}
		if holders.blocked {
			calmSince = time.Now()
		}
		left := u.gate.patienceLeft(holders, start, calmSince)
		if left < time.Millisecond {
			return u.joinSharers(ctx, holders)
		}
		switch {
		case !holders.shared || !u.gate.exclusive:
			entered, err = u.awaitGate(ctx, min(turn, left))
		case queuedBehindSharers:
			err = pause(ctx, min(turn/pollsPerTurn, left))
		default:
			// Its place in the queue stops new sharers, so it takes one turn: the more retries, the longer.
			queuedBehindSharers = true
			entered, err = u.awaitGate(ctx, min(firstTurn<<max(0, u.gate.retries-1), left))
		}
		if err != nil || entered {
			return err
		}
	}
}

// joinSharers ends a wait in vain. As a sharer the unit keeps the other waiters from taking it for an outsider, and giving up too.
func (u *unit) joinSharers(ctx context.Context, h holders) (err error) {
	if h.shared && u.gate.exclusive {
		u.gate.exclusive = false
		err = u.runAfresh(ctx, u.tryGate(nil))
	}
	return err
}

// holders describes the sessions that have the gate's lock.
type holders struct {
	shared bool
	// blocked says that one waits for a lock, and stalled that this is of a transaction outside the gate, which may take any time.
	blocked, stalled bool
	// timeout is the waiting session's lock_timeout.
	timeout time.Duration
}

// patienceLeft counts from the start of the wait, and from when a holder last waited for another.
func (g *gate) patienceLeft(h holders, start, calmSince time.Time) time.Duration {
	left := cmp.Or(h.timeout, gatePatience) - time.Since(start)
	switch {
	case h.stalled:
		return 0
	case h.shared && g.retries > 0: // its conflict may be over, and another attempt will show
		return min(left, longestTurn/2<<(g.retries-1)-time.Since(calmSince))
	}
	return left
}

func (u *unit) gateHolders(ctx context.Context) (h holders, err error) {
	_, err = u.session.exchange(ctx, step{
		sql: fmt.Sprintf(`WITH holders AS (
			SELECT pid, mode FROM pg_catalog.pg_locks l JOIN pg_catalog.pg_database d ON d.oid = l.database AND d.datname = current_database()
			WHERE locktype = 'advisory' AND granted AND (classid, objid, objsubid) = (%d, %d::oid, 2))
			SELECT EXISTS (SELECT FROM holders WHERE mode = 'ShareLock'),
				EXISTS (SELECT FROM holders WHERE NOT pg_blocking_pids(pid) <@ ARRAY(SELECT pid FROM holders)),
				(extract(epoch FROM current_setting('lock_timeout')::interval) * 1000)::bigint,
				EXISTS (SELECT FROM holders WHERE pg_blocking_pids(pid) <> '{}')`, gateClass, uint32(u.gate.key)),
		row: func(row [][]byte) {
			timeout, _ := strconv.Atoi(string(row[2])) // the server wrote a bigint
			h = holders{shared: isTrue(row[0]), stalled: isTrue(row[1]), blocked: isTrue(row[3]), timeout: time.Duration(timeout) * time.Millisecond}
		},
	})
	return h, err
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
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
	var steps []step
	if !u.nested {
		steps = append(steps, step{
			sql: "SELECT " + u.gate.call("pg_try_advisory_xact_lock") + ", " + u.gate.call("pg_advisory_unlock"),
			row: func([][]byte) { u.gate.held = false },
		})
	}
	return true, u.runAfresh(ctx, steps...)
}

func isTrue(text []byte) bool { return string(text) == "t" }
