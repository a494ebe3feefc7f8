// Package duckdb is the back end for the embedded engine, on duckdb-go.
package duckdb

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"sync"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/engine"
)

type connector struct {
	inner    *duckdb.Connector
	database string // the file's path, or a name of its own for one in memory
	// closing keeps a connection from being opened on a database that is being freed.
	closing sync.RWMutex
}

// Open is the back end's backend.Opener.
func Open(config *cli_ini.Config) (backend.Connector, error) {
	inner, err := duckdb.NewConnector(config.DSN, nil)
	if err != nil {
		return nil, err
	}
	first, err := inner.Connect(context.Background())
	if err == nil {
		err = errors.Join(engine.Register(first), first.Close())
	}
	if err != nil {
		return nil, errors.Join(err, inner.Close())
	}
	path, _, _ := strings.Cut(config.DSN, "?")
	if path == "" || path == ":memory:" {
		path = rand.Text()
	}
	return &connector{inner: inner, database: path}, nil
}

func (c *connector) Connect(ctx context.Context) (backend.Session, error) {
	c.closing.RLock()
	defer c.closing.RUnlock()
	inner, err := c.inner.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return newSession(inner.(*duckdb.Conn), c.database), nil
}

func (c *connector) Close() error {
	c.closing.Lock()
	defer c.closing.Unlock()
	return c.inner.Close()
}
