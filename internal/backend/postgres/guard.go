package postgres

import (
	"context"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
)

// guard tells in a few microseconds that a table is unchanged.
//
// The server reads the literal 'now' when it analyses a statement, and analyses
// a prepared statement again after any change to a table that it names, or to
// the search path. So while the guard's statement gives the same stamp, the
// catalog need not be read. A new stamp alone means little: ANALYZE causes one.
// Behind a pooler no statement stays prepared, and the stamp is the catalog's fingerprint.
type guard struct {
	// statement has no name behind a pooler.
	statement *pgconn.StatementDescription
	// stamp is the one at which the catalog last matched the description, or nil.
	stamp []byte
	// stampIsPast says that the transaction which gave the stamp is over. Within
	// it a new analysis would give the same stamp.
	stampIsPast bool
	// failed says that the description is likely to be stale, so that to verify it would only read the catalog twice.
	failed bool
}

// guardSQL returns the stamp, the stamp that an analysis would give now, and
// whether the name $1, the role's rights and the functions are as described. Given a
// stamp in $2 it fails, and so stops the exchange, unless all is well and, if $3 is set,
// the gate could be shared.
func (s *session) guardSQL(facts *tableFacts) string {
	began := "encode(timestamptz_send(now()), 'hex')"
	stamp := "encode(timestamptz_send('now'::timestamptz), 'hex')"
	if s.pooled {
		stamp = "coalesce(" + fingerprintSQL(oidsSQL(facts.watched())) + ", " + began + ")"
	}
	if len(facts.Domains) > 0 { // ALTER DOMAIN does not touch the table
		domains := " || " + domainFingerprintSQL(facts)
		stamp, began = stamp+domains, began+domains
	}
	sharesGate := gateCall("pg_try_advisory_xact_lock_shared", int32(facts.OID))
	if s.lockless {
		sharesGate = "true"
	}
	var tables []string
	for _, oid := range facts.watched() {
		tables = append(tables, fmt.Sprintf("'%d'::regclass", oid))
	}
	same := fmt.Sprintf("to_regclass($1) = '%[1]d'::regclass AND has_table_privilege(%[1]d::oid, 'SELECT') = %[2]t"+
		" AND row_security_active(%[1]d::oid) = %[3]t", facts.OID, facts.Readable, facts.RowSecurity)
	for _, f := range facts.Functions { // replacing or renaming one does not touch the table
		same += fmt.Sprintf(" AND sha256(convert_to(pg_get_functiondef(%d), 'UTF8')) = decode('%s', 'hex')", f.OID, f.Digest)
	}
	return "SELECT stamp, began, same, CAST(CASE WHEN $2::text IS NULL OR same AND stamp = $2 AND (NOT $3 OR " +
		sharesGate + ") THEN '0' ELSE 'dbsl checks the table and goes on' END AS integer)" +
		" FROM (SELECT " + stamp + " AS stamp, " + began + " AS began, " +
		same + " AS same, ARRAY[" + strings.Join(tables, ", ") + "] AS watched OFFSET 0) AS guard"
}

// tripsGuard reports whether an error may be the guard's way to say that the unit must open slowly.
func tripsGuard(err error) bool { return State(err) == stateBadText || refusesLocks(err) }

// lockFor takes the lock that a statement would, by only parsing it. That needs
// none of the rights that LOCK TABLE asks for.
func lockFor(sql string) step {
	return step{sql: sql, parsed: func(*pgconn.StatementDescription) {}}
}

func (d *description) readLock() step { return lockFor("SELECT FROM " + d.shape.SQL) }

// writeLock keeps DDL off the table until the transaction ends.
func (d *description) writeLock() step {
	if d.facts.Kind == kindView {
		return d.readLock() // the parser would refuse a DELETE from some
	}
	return lockFor("DELETE FROM " + d.shape.SQL)
}

// guardStep runs the guard. That also takes the gate, except for a nested unit, which needs it at session level.
func (u *unit) guardStep(stamp []byte) step {
	g, sharesGate := u.table.guard, strconv.FormatBool(!u.nested)
	return step{name: g.statement.Name, sql: g.statement.SQL, values: [][]byte{[]byte(u.table.name), stamp, []byte(sharesGate)}}
}

// trustsGuard reports whether the unit can open with guardSteps.
func (u *unit) trustsGuard() bool {
	if u.table == nil || u.gate.exclusive || u.feeds {
		return false
	}
	return u.table.guard.stamp != nil && (u.table.guard.stampIsPast || !u.nested)
}

// guardSteps open the unit in the same exchange as its first statement. See tripsGuard for their failure.
func (u *unit) guardSteps() []step {
	steps := append(make([]step, 0, 3), u.table.writeLock(), u.guardStep(u.table.guard.stamp))
	if u.nested && !u.session.lockless {
		steps = append(steps, u.tryGate())
	}
	return steps
}

// openSlowly opens the unit in exchanges of its own: it waits for its locks, and
// reads the catalog if the guard cannot vouch for the description.
func (u *unit) openSlowly(ctx context.Context) error {
	if err := u.takeLocks(ctx); err != nil {
		return err
	}
	u.open = true
	if u.table == nil {
		return nil
	}
	u.pending = u.keepTurn()
	if err := u.verify(ctx, u.table.writeLock()); err != nil {
		return err
	}
	return u.checkSnapshot(ctx)
}

// verify returns ErrStale unless the description holds under the lock.
func (u *unit) verify(ctx context.Context, lock step) error {
	err := u.compare(ctx, lock)
	if refusesLocks(err) { // describing the table again makes a guard without them
		u.session.lockless = true
		return u.stale()
	}
	if state := backend.Diagnose(u.session, err).State; state == fault.NoTable || state == stateNoSchema {
		return u.stale()
	}
	return err
}

func (u *unit) compare(ctx context.Context, lock step) (err error) {
	d, g := u.table, &u.table.guard
	if g.statement == nil && u.session.pooled {
		g.statement = &pgconn.StatementDescription{SQL: u.session.guardSQL(d.facts)}
	} else if g.statement == nil {
		g.statement, err = u.parse(ctx, u.session.guardSQL(d.facts))
		if err != nil {
			return err
		}
	}
	var stamp, began string
	var same bool
	look := u.guardStep(nil)
	look.row = func(row [][]byte) { stamp, began, same = string(row[0]), string(row[1]), isTrue(row[2]) }
	known := string(g.stamp)
	g.stamp = nil
	err = u.run(ctx, lock, look)
	if err != nil {
		return err
	}
	if !same {
		return u.stale()
	}
	if known != "" && stamp != known || len(d.facts.Domains) > 0 {
		d.fingerprint = "" // the cause may be a changed type, which the fingerprint does not show
	}
	if stamp != known || stamp == began {
		current, err := u.compareCatalog(ctx)
		if err != nil || !current && u.begun {
			return err
		}
	}
	g.stamp, g.stampIsPast = []byte(stamp), !u.nested || stamp != began
	return nil
}

// compareCatalog returns ErrStale unless the catalog still has the description's facts, and reports whether it saw
// the latest commits. It tries the fingerprint first, which takes a tenth of the time.
func (u *unit) compareCatalog(ctx context.Context) (current bool, err error) {
	d := u.table
	if d.fingerprint != "" && !u.session.pooled {
		statement, err := u.keep(ctx, "SELECT "+fingerprintSQL(oidsSQL(d.facts.watched())))
		if err != nil {
			return false, u.staleIfSuspect(err)
		}
		var now string
		err = u.run(ctx, step{name: statement.Name, row: func(row [][]byte) { now = string(row[0]) }})
		if err != nil || now == d.fingerprint {
			return true, err
		}
	}
	facts, fingerprint, err := u.readFacts(ctx, d.name)
	if err != nil {
		return false, err
	}
	if !reflect.DeepEqual(facts, d.facts) {
		return false, u.stale()
	}
	d.fingerprint = fingerprint
	return fingerprint != "", nil
}

func (u *unit) stale() error {
	u.broken = true
	return fault.ErrStale
}
