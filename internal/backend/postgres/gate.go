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
	// A unit queues for the lock in waits that double, and looks at the lock's holders between them.
	firstWait, longestWait = 50 * time.Millisecond, time.Second
	// pollsPerWait is how often a unit that does not queue tries the lock in the time of one wait.
	pollsPerWait = 5
)

// gate is an advisory lock on a table. Units take it shared. After a conflict a unit
// takes it exclusively, so that its next attempt runs beside no other array statement.
// The gate only saves retries: a unit that cannot get it goes on without.
type gate struct {
	key       int32
	exclusive bool
	retries   int
	// held says that the lock may be held at session level, and so needs an unlock. A nested
	// unit takes it that way, since its lock must end before the user's transaction does.
	held bool
	// entered is the outcome of the last tryGate.
	entered bool
}

func newGate(table *description, scope backend.Scope) gate {
	g := gate{exclusive: scope.Contended, retries: scope.Retries}
	if table != nil {
		g.key = int32(table.facts.OID)
		// No server can detect a deadlock that spans several, so writers of foreign tables go one at a time.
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

// tryGate takes the lock if it is free.
func (u *unit) tryGate() step {
	function := "pg_try_advisory_xact_lock"
	if u.nested {
		function, u.gate.held = "pg_try_advisory_lock", true
	}
	return step{sql: "SELECT " + u.gate.call(function), row: func(row [][]byte) {
		u.gate.entered = isTrue(row[0])
		u.gate.held = u.nested && u.gate.entered
	}}
}

func (g *gate) leave() []step {
	if !g.held {
		return nil
	}
	return []step{{sql: "SELECT " + g.call("pg_advisory_unlock")}}
}

var lockNames = regexp.MustCompile(`advisory|pg_locks|pg_blocking_pids`)

// refusesLocks reports whether the role may not use advisory locks, or the server has none.
func refusesLocks(err error) bool {
	state := State(err)
	return (state == fault.NoPrivilege || state == fault.NotSupported) && lockNames.MatchString(err.Error())
}

// takeLocks restarts the unit and takes its advisory locks, if the session can.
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

// enterGate restarts the unit and takes its gate. It waits only while the gate's holders make progress.
func (u *unit) enterGate(ctx context.Context) error {
	start, queuedBehindSharers := time.Now(), false
	lastBlocked := start
	for wait := firstWait; ; wait = min(2*wait, longestWait) {
		err := u.runAfresh(ctx, u.tryGate())
		// A nested unit does not wait to share the gate, whose holder may need rows that the user's transaction has locked.
		if err != nil || u.gate.entered || u.nested && !u.gate.exclusive {
			return err
		}
		holders, err := u.gateHolders(ctx)
		if err != nil {
			return err
		}
		if holders.blocked {
			lastBlocked = time.Now()
		}
		left := u.gate.patienceLeft(holders, start, lastBlocked)
		if left < time.Millisecond {
			return u.joinSharers(ctx, holders)
		}
		switch {
		case !holders.shared || !u.gate.exclusive:
			err = u.awaitGate(ctx, min(wait, left))
		case queuedBehindSharers:
			err = pause(ctx, min(wait/pollsPerWait, left))
		default:
			// Queueing for an exclusive lock holds up new sharers. So the unit queues only once, and longer with each retry.
			queuedBehindSharers = true
			err = u.awaitGate(ctx, min(firstWait<<max(0, u.gate.retries-1), left))
		}
		if err != nil || u.gate.entered {
			return err
		}
	}
}

// joinSharers settles for a shared lock. Without any, this unit could block a holder from outside the gate,
// and the other waiting units would then give up too.
func (u *unit) joinSharers(ctx context.Context, h holders) (err error) {
	if h.shared && u.gate.exclusive {
		u.gate.exclusive = false
		err = u.runAfresh(ctx, u.tryGate())
	}
	return err
}

// holders describes the sessions that have the gate's lock.
type holders struct {
	shared bool
	// blocked says that a holder waits for another lock. stalled says that a transaction
	// outside the gate has that lock, so the wait may take any time.
	blocked, stalled bool
	// timeout is the waiting session's lock_timeout.
	timeout time.Duration
}

// patienceLeft returns how much longer to wait for the gate. A holder was last seen blocked at lastBlocked.
func (g *gate) patienceLeft(h holders, start, lastBlocked time.Time) time.Duration {
	left := cmp.Or(h.timeout, gatePatience) - time.Since(start)
	switch {
	case h.stalled:
		return 0
	case h.shared && g.retries > 0: // if no holder is blocked, the conflict may be over
		return min(left, longestWait/2<<(g.retries-1)-time.Since(lastBlocked))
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

// awaitGate queues for the gate for some time. Afterwards the unit restarts, to drop the timeout
// and any snapshot from before the wait. So it takes the lock at session level, which outlasts that.
func (u *unit) awaitGate(ctx context.Context, wait time.Duration) error {
	u.gate.held = true
	_, err := u.session.exchange(ctx,
		step{sql: fmt.Sprintf("SET LOCAL lock_timeout = %d", wait.Milliseconds())},
		step{sql: "SELECT " + u.gate.call("pg_advisory_lock")})
	if state := State(err); state == stateLockTimeout || state == fault.Deadlock {
		// The lock can be granted just as the timeout fires.
		_, err = u.session.exchange(ctx, append([]step{u.restart()}, u.gate.leave()...)...)
		u.gate.held = err != nil
		return err
	}
	if err != nil {
		return err
	}
	var steps []step
	if !u.nested {
		steps = append(steps, step{
			sql: "SELECT " + u.gate.call("pg_try_advisory_xact_lock") + ", " + u.gate.call("pg_advisory_unlock"),
			row: func([][]byte) { u.gate.held = false },
		})
	}
	u.gate.entered = true
	return u.runAfresh(ctx, steps...)
}

func isTrue(text []byte) bool { return string(text) == "t" }
