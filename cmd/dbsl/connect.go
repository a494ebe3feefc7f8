package main

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/stdlib"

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
	return withOpen(ctx, a.dsn(), databaseFlag, a.leavingNoEmptyFile(ctx, use))
}

const databaseFlag = "--db or $" + envDatabase

// withOpen opens the database that a flag names.
func withOpen(ctx context.Context, dsn, flag string, use func(*sql.DB) error) error {
	connector, err := dbsl.NewConnector(dsn)
	if err != nil {
		return adviseOnConnection(err, flag)
	}
	closing := &patientConnector{Connector: connector}
	defer closing.wait()
	db := sql.OpenDB(closing)
	defer db.Close()
	if err := db.PingContext(ctx); err != nil {
		return adviseOnConnection(err, flag)
	}
	return use(db)
}

// patientConnector lets the command wait before it exits. pgx asks the server to cancel
// an interrupted query in the background, and an early exit would leave the query running.
type patientConnector struct {
	*dbsl.Connector
	closing sync.WaitGroup
}

func (c *patientConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if inner, ok := dbsl.Unwrap(conn).(*stdlib.Conn); ok {
		closed := inner.Conn().PgConn().CleanupDone()
		c.closing.Go(func() { <-closed })
	}
	return conn, err
}

func (c *patientConnector) wait() {
	const patience = 2 * time.Second
	waiting, stop := context.WithTimeout(context.Background(), patience)
	go func() { c.closing.Wait(); stop() }()
	<-waiting.Done()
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
