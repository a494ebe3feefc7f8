package postgres

import (
	"context"
	"fmt"
)

const (
	// gateClass is the first key of the driver's advisory locks: "DBSL" in ASCII.
	gateClass = 0x4442534C
	// gateTimeout ends a wait for a writer that is itself held up by an idle transaction.
	gateTimeout = "30s"
)

// gate is an advisory lock on a table. Units share it, and one that has met a
// conflict takes it alone, so that its next attempt meets no other array
// statement. It only saves retries: a unit that cannot get it goes on without.
type gate struct {
	key       int32
	exclusive bool
	// held says that the session may hold the lock. A lock of the transaction
	// would not do, as the user's would keep it after the unit.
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
	return "SELECT " + gateCall(function, g.key)
}

// try takes the lock if it is free.
func (g *gate) try() step {
	g.held = true
	return step{sql: g.call("pg_try_advisory_lock"), row: func(row [][]byte) { g.held = isTrue(row[0]) }}
}

func (g *gate) leave() []step {
	if !g.held {
		return nil
	}
	return []step{{sql: g.call("pg_advisory_unlock")}}
}

// enterGate begins the unit afresh and takes its gate.
func (u *unit) enterGate(ctx context.Context) error {
	if u.nested && !u.gate.exclusive {
		// The gate's holder could be waiting for rows of this very transaction.
		_, err := u.session.exchange(ctx, u.restart(), u.gate.try())
		return err
	}
	first := u.restart()
	u.gate.held = true
	_, err := u.session.exchange(ctx, first,
		step{sql: "SELECT set_config('lock_timeout', '" + gateTimeout + "', true) WHERE current_setting('lock_timeout') = '0'"},
		step{sql: u.gate.call("pg_advisory_lock")})
	if state := serverState(err); state == stateLockTimeout || state == stateDeadlock {
		u.gate.held = false
	} else if err != nil {
		return err
	}
	// This drops the timeout, and a snapshot from before the wait, but not the lock.
	_, err = u.session.exchange(ctx, u.restart())
	return err
}

func isTrue(text []byte) bool { return string(text) == "t" }
