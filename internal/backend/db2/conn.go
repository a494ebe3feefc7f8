package db2

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/input"
)

// idleLimit is how long a pooled connection is trusted without a ping.
const idleLimit = time.Second

// conn wraps a connection of the inner driver. It never passes on a context that can end:
// go_ibm_db looks at it only after a write, and would report a committed one as cancelled.
type conn struct {
	connector *connector
	inner     driver.Conn
	tx        *transaction
	broken    bool
	lastUsed  time.Time
	// writes counts the statements that could have changed data, or the last identity value.
	writes uint64
}

var (
	_ backend.Conn           = (*conn)(nil)
	_ driver.Pinger          = (*conn)(nil)
	_ driver.SessionResetter = (*conn)(nil)
	_ driver.Validator       = (*conn)(nil)
)

// ready returns an error if the transaction, the connection or the context has ended.
func (c *conn) ready(ctx context.Context) error {
	switch {
	case c.Lost() != nil:
		return c.tx.lost
	case c.broken:
		return driver.ErrBadConn
	}
	return ctx.Err()
}

// Lost returns an error if the server has rolled the open transaction back.
func (c *conn) Lost() error {
	if c.tx == nil {
		return nil
	}
	return c.tx.lost
}

// observe notes what the outcome of a call of the inner driver means for the
// connection and its transaction, and returns the error to pass on.
func (c *conn) observe(err error) error {
	c.lastUsed = time.Now()
	if err == nil {
		return nil
	}
	c.broken = c.broken || endsConnection(err)
	if c.tx == nil {
		return err
	}
	if c.inUnit() { // other statements keep the inner driver's error as it is
		err = withLogHint(err)
	}
	if endsTransaction(err) {
		c.tx.lose(fault.Final(err))
	}
	return fault.Final(err)
}

// observeWrite is observe for a statement that may have changed data.
func (c *conn) observeWrite(err error) error {
	c.writes++
	err = c.observe(err)
	if err != nil && c.broken && c.tx == nil {
		return fault.Unknown(err)
	}
	return err
}

func (c *conn) Prepare(query string) (driver.Stmt, error) {
	return c.PrepareContext(context.Background(), query)
}

func (c *conn) PrepareContext(ctx context.Context, query string) (driver.Stmt, error) {
	return c.prepare(ctx, query)
}

func (c *conn) prepare(ctx context.Context, query string) (*stmt, error) {
	if strings.Contains(query, "\x00") {
		return nil, errors.New("the statement contains a NUL character, where Db2's client would cut it short")
	}
	s := &stmt{conn: c, text: query, onlyReads: sync.OnceValue(func() bool { return onlyReads(query) })}
	return s, s.renew(ctx)
}

func (c *conn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	s, err := c.prepare(ctx, query)
	if err != nil {
		return nil, err
	}
	defer s.discard()
	return s.ExecContext(ctx, args)
}

func (c *conn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	s, err := c.prepare(ctx, query)
	if err != nil {
		return nil, err
	}
	result, err := s.query(ctx, args)
	if err != nil {
		s.discard()
		return nil, err
	}
	result.ownsStmt = true
	return result, nil
}

// run executes a statement of this package that takes no arguments.
func (c *conn) run(ctx context.Context, query string) error {
	_, err := c.ExecContext(ctx, query, nil)
	return err
}

// CheckNamedValue lets OUT parameters and slices through, and makes a nil []byte NULL.
func (c *conn) CheckNamedValue(arg *driver.NamedValue) (err error) {
	if _, isOut := arg.Value.(sql.Out); !isOut && !input.IsColumn(arg.Value) {
		arg.Value, err = scalar(arg.Value)
	}
	return err
}

func (c *conn) Ping(ctx context.Context) error {
	_, err := c.records(ctx, "SELECT 1 FROM SYSIBM.SYSDUMMY1")
	if c.broken {
		return driver.ErrBadConn
	}
	return err
}

// ResetSession finds a connection that died in the pool before a write is sent on it.
func (c *conn) ResetSession(ctx context.Context) error {
	if c.broken || time.Since(c.lastUsed) > idleLimit {
		return c.Ping(ctx)
	}
	return nil
}

func (c *conn) IsValid() bool { return !c.broken }

func (c *conn) Close() error {
	if c.tx != nil {
		_ = c.tx.Rollback() // the client does not disconnect in a transaction; Close reports that
	}
	c.broken = true
	return c.inner.Close()
}
