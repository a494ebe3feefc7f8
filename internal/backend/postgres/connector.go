package postgres

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// ErrNotPgx refuses another driver's connector or connection.
var ErrNotPgx = errors.New("not pgx's own: pass stdlib.GetConnector or stdlib.GetPoolConnector, and put any wrapper around the result")

// Open is the back end's backend.Opener.
func Open(config *cli_ini.Config) (backend.Connector, error) {
	parsed, err := pgx.ParseConfig(config.DSN)
	if refused, ok := errors.AsType[*pgconn.ParseConfigError](err); ok {
		// pgx masks only part of a password that has an escape in it, and the driver could then not recognise the rest.
		refused.ConnString = config.Redact(refused.ConnString)
	}
	if err != nil {
		return nil, errors.New(err.Error())
	}
	speakUTF8(&parsed.Config)
	return Adopt(stdlib.GetConnector(*parsed)), nil
}

// Adopt returns the back end on a connector of pgx.
func Adopt(inner driver.Connector) backend.Connector {
	c := connector{connect: inner.Connect, close: func() error { return nil }}
	if closer, ok := inner.(io.Closer); ok {
		c.close = closer.Close
	}
	return c
}

// connector holds only functions, so that printing it cannot show the password.
type connector struct {
	connect func(context.Context) (driver.Conn, error)
	close   func() error
}

func (c connector) Connect(ctx context.Context) (backend.Session, error) {
	conn, err := c.connect(ctx)
	if err != nil {
		// The socket's deadline can fire just before the context's own.
		if deadline, ok := ctx.Deadline(); ok && !time.Now().Before(deadline) && !errors.Is(err, context.DeadlineExceeded) {
			err = fmt.Errorf("%w (%w)", context.DeadlineExceeded, err)
		}
		return nil, err
	}
	std, ok := conn.(*stdlib.Conn)
	if !ok {
		return nil, errors.Join(fmt.Errorf("dbsl: the connection, a %T, is %w", conn, ErrNotPgx), conn.Close())
	}
	s := sessionOf(std.Conn())
	s.std = std
	return s, nil
}

func (c connector) Close() error { return c.close() }

// tracerOf shows an array statement to pgx's tracer as one query, without its rows. It returns nil for nil.
func tracerOf(conn *pgx.Conn, tracer pgx.QueryTracer) backend.Tracer {
	if tracer == nil {
		return nil
	}
	return func(ctx context.Context, statement string) (context.Context, func(int64, error)) {
		ctx = tracer.TraceQueryStart(ctx, conn, pgx.TraceQueryStartData{SQL: statement})
		return ctx, func(written int64, err error) {
			end := pgx.TraceQueryEndData{Err: err}
			if err == nil {
				end.CommandTag = commandTag(statement, written)
			}
			tracer.TraceQueryEnd(ctx, conn, end)
		}
	}
}

func commandTag(statement string, written int64) pgconn.CommandTag {
	text := sqltext.TrimLead(statement)
	verb := strings.ToUpper(text[:max(0, strings.IndexFunc(text, func(r rune) bool { return !unicode.IsLetter(r) }))])
	if verb == "INSERT" {
		verb += " 0" // where the server once put an OID
	}
	return pgconn.NewCommandTag(fmt.Sprint(verb, " ", written))
}
