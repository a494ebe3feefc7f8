package main

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	"github.com/go-dbsl/go-dbsl/dbsl"
)

func (a *app) dsn() string { return cmp.Or(a.database, os.Getenv(envDatabase), defaultDatabase) }

func (a *app) loadConfig() (err error) {
	a.config, err = cli_ini.Load(a.dsn())
	if err != nil {
		return usageError{err}
	}
	return nil
}

// withDatabase opens the database for the length of use.
func (a *app) withDatabase(ctx context.Context, use func(*sql.DB) error) error {
	if err := a.loadConfig(); err != nil {
		return err
	}
	return withOpen(ctx, a.dsn(), databaseFlag, use)
}

const databaseFlag = "--db or $" + envDatabase

// withOpen opens the database that a flag names.
func withOpen(ctx context.Context, dsn, flag string, use func(*sql.DB) error) error {
	connector, err := dbsl.NewConnector(dsn)
	if err != nil {
		return adviseOnConnection(err, flag)
	}
	db := sql.OpenDB(connector)
	defer db.Close()
	if err := db.PingContext(ctx); err != nil {
		return adviseOnConnection(err, flag)
	}
	return use(db)
}

// withConnection gives use one connection, so that its statements share a session.
func (a *app) withConnection(ctx context.Context, use func(*sql.Conn) error) error {
	return a.withDatabase(ctx, func(db *sql.DB) error {
		conn, err := db.Conn(ctx)
		if err != nil {
			return adviseOnConnection(err, databaseFlag)
		}
		defer conn.Close()
		return use(conn)
	})
}

func adviseOnConnection(err error, flag string) error {
	advice := "Check " + flag + "."
	switch message := err.Error(); {
	case strings.Contains(message, "Could not set lock"), strings.Contains(message, "used by another process"):
		advice = "Another process has the database file open: close it there, or wait for it, and try again."
	case errors.As(err, new(*net.OpError)), strings.Contains(message, "connection refused"), strings.Contains(message, "SQL30081N"):
		advice = "Check that the server is running, and the host and port in " + flag + "."
	}
	return connectionError{fmt.Errorf("cannot open the database: %s\n%s", strings.TrimPrefix(err.Error(), "dbsl: "), advice)}
}
