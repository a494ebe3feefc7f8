// Package db2 is the Db2 back end. It is pure Go: it takes the inner driver as
// a driver.Driver that behaves like go_ibm_db, and defends against its defects.
package db2

import (
	"context"
	"database/sql/driver"
	"sync/atomic"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	"github.com/go-dbsl/go-dbsl/internal/backend"
)

// Opener returns the back end over an inner driver.
func Opener(inner driver.Driver) backend.Opener {
	return func(config *cli_ini.Config) (backend.Connector, error) {
		c := &connector{inner: inner, config: config, surveying: make(chan struct{}, 1)}
		c.verdicts.known.Limit = 2 * maxCachedTables
		return c, nil
	}
}

// connector holds what its sessions have learnt about the server and the program.
type connector struct {
	inner  driver.Driver
	config *cli_ini.Config

	surveying chan struct{} // held by the session that surveys the function
	support   atomic.Pointer[support]
	// inconclusiveSurveys counts the surveys that have met a temporary error. Only the holder of surveying may use it.
	inconclusiveSurveys int
	verdicts            verdicts
	// workableBytes is 0 until the client refuses a piece as too large. Then it is the size limit that has worked.
	workableBytes atomic.Int64
	// lacksClause is set once the server has called IGNORE DUPLICATES a syntax error.
	lacksClause atomic.Bool
	// readsIdentity is set once the program has called LastInsertId.
	readsIdentity atomic.Bool
}

func (c *connector) Connect(ctx context.Context) (backend.Session, error) { return c.connect(ctx) }

func (c *connector) connect(ctx context.Context) (*session, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	type attempt struct {
		inner driver.Conn
		err   error
	}
	// The client cannot be interrupted, so a cancelled attempt is left to finish alone.
	done := make(chan attempt)
	go func() {
		inner, err := c.inner.Open(c.config.DSN)
		select {
		case done <- attempt{inner, err}:
		case <-ctx.Done():
			if err == nil {
				_ = inner.Close() // nobody is left to tell
			}
		}
	}()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case opened := <-done:
		if opened.err != nil {
			return nil, opened.err
		}
		return newSession(c, opened.inner), nil
	}
}

func (c *connector) Close() error { return nil }
