// Package pipe feeds one PostgreSQL server's binary COPY to another's. It looks at no value, and so takes almost no processor time.
package pipe

import (
	"bufio"
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/go-dbsl/go-dbsl/dbsl"
)

// Impatience limits a transaction's waits for locks. The two ends wait for each other through this process,
// so a third session could close a cycle that no server sees.
const Impatience = "SET LOCAL lock_timeout = '500ms'"

// ErrUnfit says that the rows cannot go through a pipe. Nothing has been read or written.
var ErrUnfit = errors.New("the rows do not fit a pipe")

// Source is a query, and a connection that is in a transaction.
type Source struct {
	Conn  *sql.Conn
	Query string
}

// Target is a table, and a connection that is in a transaction. Table and Columns are SQL.
type Target struct {
	Conn           *sql.Conn
	Table, Columns string
}

// Copy inserts the query's rows, and returns their number. After a failure the source's transaction is
// as it was, and the target's has to be rolled back.
func Copy(ctx context.Context, from Source, to Target) (rows int64, err error) {
	err = withWire(from.Conn, func(source *pgconn.PgConn) error {
		return withWire(to.Conn, func(target *pgconn.PgConn) error {
			return withSavepoint(ctx, source, func() error {
				err := checkRepeatable(ctx, source, from.Query)
				if err == nil {
					err = checkTypes(ctx, source, from.Query, target, "SELECT "+to.Columns+" FROM "+to.Table)
				}
				if err != nil {
					return err
				}
				return stream(ctx, source, from.Query, func(data io.Reader) error {
					tag, err := target.CopyFrom(ctx, data, "COPY "+to.Table+" ("+to.Columns+") FROM STDIN (FORMAT binary)")
					rows = tag.RowsAffected()
					return err
				})
			})
		})
	})
	return rows, err
}

// IsRefusal reports whether a server has refused a statement, and keeps its connection.
func IsRefusal(err error) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && refusal.SeverityUnlocalized == "ERROR"
}

func withWire(conn *sql.Conn, use func(*pgconn.PgConn) error) error {
	return conn.Raw(func(driverConn any) error {
		return use(dbsl.Unwrap(driverConn).(*stdlib.Conn).Conn().PgConn())
	})
}

// withSavepoint keeps the locks that the source has already, so that its columns stay the same for a second try.
func withSavepoint(ctx context.Context, source *pgconn.PgConn, work func() error) error {
	if err := source.Exec(ctx, "SAVEPOINT dbsl_pipe; "+Impatience).Close(); err != nil {
		return fmt.Errorf("reading --from: %w", err)
	}
	failure := work()
	if source.IsClosed() {
		return failure
	}
	err := source.Exec(ctx, "ROLLBACK TO dbsl_pipe").Close()
	if failure == nil {
		return nil // all the rows have arrived, even if the source has since closed its idle connection
	}
	return cmp.Or(err, failure)
}

var unrepeatable = regexp.MustCompile(`CTE Scan on dbsl_query|Foreign Scan`)

// CheckRepeatable returns ErrUnfit if a second run might not give the rows again, as with pg_logical_slot_get_changes.
func (s Source) CheckRepeatable(ctx context.Context) error {
	return withWire(s.Conn, func(source *pgconn.PgConn) error { return checkRepeatable(ctx, source, s.Query) })
}

// checkRepeatable reads the plan. The planner keeps a WITH query apart if it calls a volatile function, even inside a view.
// A foreign table may hide anything.
func checkRepeatable(ctx context.Context, source *pgconn.PgConn, query string) error {
	plan := source.ExecParams(ctx, "EXPLAIN WITH dbsl_query AS ("+query+") TABLE dbsl_query", nil, nil, nil, nil).Read()
	if plan.Err != nil {
		return fmt.Errorf("reading --from: %w", plan.Err)
	}
	if slices.ContainsFunc(plan.Rows, func(line [][]byte) bool { return unrepeatable.Match(line[0]) }) {
		return ErrUnfit
	}
	return nil
}

// stream hands a query's COPY data to write while the source sends it.
func stream(ctx context.Context, source *pgconn.PgConn, query string, write func(io.Reader) error) error {
	const messageSize = 1<<16 - len("d1234") // the most that pgx sends at a time
	reader, writer := io.Pipe()
	read := make(chan error, 1)
	go func() {
		buffered := bufio.NewWriterSize(writer, messageSize)
		_, err := source.CopyTo(ctx, buffered, "COPY ("+query+") TO STDOUT (FORMAT binary)")
		if err == nil {
			err = buffered.Flush()
		}
		writer.CloseWithError(err) // a plain end would have the target take the rows so far for all
		read <- err
	}()
	writeErr := write(reader)
	if writeErr != nil {
		_ = source.CancelRequest(ctx) // it only shortens the next step
	}
	_, _ = io.Copy(io.Discard, reader) // pgx closes a connection whose data is not taken
	readErr := <-read
	if source.IsClosed() {
		return fmt.Errorf("reading --from: %w", readErr)
	}
	return cmp.Or(writeErr, readErr)
}
