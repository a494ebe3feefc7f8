//go:build db2

// Package mend wraps go_ibm_db and fixes the defects that take the client's
// statement handle to fix. Package db2 deals with the others.
package mend

import (
	"context"
	"database/sql/driver"

	"github.com/ibmdb/go_ibm_db"

	"github.com/go-dbsl/go-dbsl/internal/backend/db2/ibm"
)

// Driver returns the mended driver. Its statements take no slices but []byte.
func Driver() (driver.Driver, error) {
	if err := checkInternals(); err != nil {
		return nil, err
	}
	inner, err := ibm.Driver()
	if err != nil {
		return nil, err
	}
	return mended{inner}, nil
}

type mended struct{ inner driver.Driver }

func (d mended) Open(dsn string) (driver.Conn, error) {
	inner, err := d.inner.Open(withPromptPrepare(dsn))
	if err != nil {
		return nil, err
	}
	return Conn{inner.(*go_ibm_db.Conn)}, nil
}

// Conn is a connection whose prepared statements are mended.
type Conn struct{ *go_ibm_db.Conn }

// Prepare returns a [*Stmt].
func (c Conn) Prepare(query string) (driver.Stmt, error) {
	inner, err := prepare(c.Conn, query)
	if err != nil {
		return nil, err
	}
	return &Stmt{conn: c.Conn, text: query, Stmt: inner}, nil
}

// PrepareContext is Prepare, since the client cannot be interrupted.
func (c Conn) PrepareContext(_ context.Context, query string) (driver.Stmt, error) {
	return c.Prepare(query)
}
