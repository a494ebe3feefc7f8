package postgres

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/go-dbsl/go-dbsl/dbsl"
	"github.com/go-dbsl/go-dbsl/internal/backend/postgres"
	"github.com/go-dbsl/go-dbsl/internal/sqldriver"
)

// Execer is a pgx.Tx, *pgx.Conn, *pgxpool.Conn or *pgxpool.Pool, also as sqlc's DBTX holds one.
type Execer interface {
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
}

// Exec runs a statement on pgx's own transaction, connection or pool, and returns the rows affected.
// An array statement runs as it does through database/sql, with [dbsl.WithReport] too; in a
// transaction it is a savepoint. Any other statement goes to on.Exec.
func Exec(ctx context.Context, on Execer, statement string, args ...any) (int64, error) {
	switch on := on.(type) {
	case *pgxpool.Pool:
		pooled, err := on.Acquire(ctx)
		if err != nil {
			return 0, err
		}
		defer pooled.Release()
		return exec(ctx, pooled, pooled.Conn(), statement, args)
	case *pgxpool.Conn:
		return exec(ctx, on, on.Conn(), statement, args)
	case *pgx.Conn:
		return exec(ctx, on, on, statement, args)
	case pgx.Tx:
		if hasEnded(on) {
			return 0, pgx.ErrTxClosed
		}
		return exec(ctx, on, on.Conn(), statement, args)
	}
	return 0, fmt.Errorf("dbsl: Exec takes a pgx.Tx, *pgx.Conn, *pgxpool.Conn or *pgxpool.Pool, not a %T", on)
}

func exec(ctx context.Context, on Execer, conn *pgx.Conn, statement string, args []any) (int64, error) {
	connector, err := connectorOf(conn)
	if err != nil {
		return 0, err
	}
	borrowed, err := connector.Connect(postgres.WithExec(ctx, on.Exec))
	if err != nil {
		return 0, err
	}
	result, err := borrowed.(driver.ExecerContext).ExecContext(ctx, statement, sqldriver.Positional(args))
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// hasEnded reports whether a transaction was committed or rolled back. Its Conn method still returns the
// connection then, which someone else may be using. pgx has no method to ask. But it refuses a batch with a
// BEGIN in any transaction, without calling the server or the tracer, and its error differs after the end.
func hasEnded(tx pgx.Tx) bool {
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	var batch pgx.Batch
	batch.BeginTx(pgx.TxOptions{})
	return errors.Is(tx.SendBatch(ended, &batch).Close(), pgx.ErrTxClosed)
}

// connectorKey is where a connection's custom data holds the connector that Exec uses on it.
const connectorKey = "github.com/go-dbsl/go-dbsl connector"

// Configure sets the options of [Exec] on one connection. For a pool, call it in AfterConnect.
func Configure(conn *pgx.Conn, options ...dbsl.Option) error {
	connector, err := newConnector(postgres.Borrow(conn), options)
	if err != nil {
		return err
	}
	conn.PgConn().CustomData()[connectorKey] = connector
	return nil
}

func connectorOf(conn *pgx.Conn) (*dbsl.Connector, error) {
	data := conn.PgConn().CustomData()
	if data[connectorKey] == nil {
		if err := Configure(conn); err != nil {
			return nil, err
		}
	}
	return data[connectorKey].(*dbsl.Connector), nil
}
