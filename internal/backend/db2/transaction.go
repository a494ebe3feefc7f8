package db2

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"

	"github.com/go-dbsl/go-dbsl/internal/fault"
)

// transaction remembers that the server has rolled it back. The client would
// start a new one unasked, and Commit would then keep only the later statements.
type transaction struct {
	conn  *conn
	inner driver.Tx
	lost  error
	// units is the number of units that are open in it.
	units int
	// own says that a unit has begun it, and not the user.
	own bool
	// unlogged says that it has made a table NOT LOGGED INITIALLY.
	unlogged bool
	// noSideConnection is why a second connection could not be opened during it.
	noSideConnection error
}

func (c *conn) inUsersTransaction() bool { return c.tx != nil && !c.tx.own }

func (c *conn) Begin() (driver.Tx, error) { return c.BeginTx(context.Background(), driver.TxOptions{}) }

func (c *conn) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	if options.ReadOnly || sql.IsolationLevel(options.Isolation) != sql.LevelDefault {
		return nil, errors.New("go_ibm_db has no read-only transactions or isolation levels; use SET CURRENT ISOLATION")
	}
	if err := c.ready(ctx); err != nil {
		return nil, err
	}
	inner, err := c.inner.Begin() //nolint:staticcheck // go_ibm_db has no BeginTx
	err = c.observe(err)
	if err != nil {
		return nil, err
	}
	c.tx = &transaction{conn: c, inner: inner}
	return c.tx, nil
}

func (t *transaction) lose(cause error) {
	if t.lost == nil {
		t.lost = fmt.Errorf("%w: %w", fault.ErrTransactionLost, cause)
	}
}

func (t *transaction) Commit() error {
	err := t.end(t.inner.Commit())
	// go_ibm_db also fails after a good commit if it cannot turn autocommit back on.
	if err != nil && (endsConnection(err) || !fault.InClass(State(err), "23", "40")) {
		return fault.Unknown(err)
	}
	return err
}

func (t *transaction) Rollback() error {
	wasBroken := t.conn.broken
	if err := t.end(t.inner.Rollback()); !wasBroken {
		return fault.Final(err)
	}
	return nil // the server rolls back when it loses a connection
}

// end marks the connection as broken after a failed commit or rollback, since go_ibm_db then leaves autocommit off.
func (t *transaction) end(err error) error {
	t.conn.tx, t.conn.broken = nil, t.conn.broken || err != nil
	return err
}

// unit is a transaction of its own or, in the user's, a savepoint.
type unit struct {
	tx        *transaction
	savepoint string
	// writes is the connection's count before the unit's first write.
	writes uint64
	// unloggedTable names the table that it writes, if a rollback cannot restore that.
	unloggedTable string
}

func (c *conn) beginUnit(ctx context.Context) (*unit, error) {
	if c.tx == nil {
		if _, err := c.BeginTx(ctx, driver.TxOptions{}); err != nil {
			return nil, err
		}
		c.tx.units, c.tx.own = 1, true
		return &unit{tx: c.tx, writes: c.writes}, nil
	}
	u := &unit{tx: c.tx, savepoint: fmt.Sprint("SAVEPOINT DBSL_UNIT", c.tx.units+1)}
	if err := c.run(ctx, u.savepoint+" ON ROLLBACK RETAIN CURSORS"); err != nil {
		return nil, err
	}
	u.tx.units++
	u.writes = c.writes
	return u, nil
}

// inUnit reports whether statements are the driver's own, whose results the program never sees.
func (c *conn) inUnit() bool { return c.tx != nil && c.tx.units > 0 }

func (u *unit) Nest(run func() error) error {
	inner, err := u.tx.conn.beginUnit(context.Background())
	if err != nil {
		return err
	}
	if err := run(); err != nil {
		return inner.abandon(err)
	}
	return inner.Commit()
}

func (u *unit) Commit() error {
	if u.savepoint == "" {
		return u.tx.Commit()
	}
	u.tx.units--
	return u.onSavepoint("RELEASE ")
}

func (u *unit) Rollback() error {
	wrote := u.tx.conn.writes != u.writes
	err := u.undo()
	if err != nil || !wrote || u.unloggedTable == "" {
		return err
	}
	u.tx.lost = notUndone{u.unloggedTable}
	return u.tx.lost
}

func (u *unit) undo() error {
	if u.savepoint == "" {
		return u.tx.Rollback()
	}
	u.tx.units--
	// Even with nothing to undo, a rollback would destroy a table that is NOT LOGGED INITIALLY.
	if u.tx.conn.writes != u.writes {
		if err := u.onSavepoint("ROLLBACK TO "); err != nil {
			return err
		}
	}
	return u.onSavepoint("RELEASE ")
}

// onSavepoint releases the savepoint or rolls back to it. If that fails, nobody knows which rows the
// user's transaction holds, so it must not be committed.
func (u *unit) onSavepoint(verb string) error {
	if err := u.tx.conn.run(context.Background(), verb+u.savepoint); err != nil {
		u.tx.lose(err)
	}
	return u.tx.lost
}

// abandon rolls back after a failure. It returns the cause, and the rollback's error if there is one.
func (u *unit) abandon(cause error) error {
	if err := u.Rollback(); err != nil {
		return errors.Join(cause, err)
	}
	return cause
}
