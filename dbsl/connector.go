package dbsl

import (
	"context"
	"crypto/rand"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/bulk"
	"github.com/go-dbsl/go-dbsl/internal/input"
)

func init() { sql.Register("dbsl", Driver{}) }

// Driver is the driver registered as "dbsl".
type Driver struct{}

var _ driver.DriverContext = Driver{}

// OpenConnector implements driver.DriverContext.
func (Driver) OpenConnector(dsn string) (driver.Connector, error) {
	connector, err := NewConnector(dsn)
	if err != nil {
		return nil, err
	}
	return connector, nil
}

// Open returns a connection with a connector of its own.
func (Driver) Open(dsn string) (driver.Conn, error) {
	connector, err := NewConnector(dsn)
	if err != nil {
		return nil, err
	}
	c, err := connector.Connect(context.Background())
	if err != nil {
		return nil, errors.Join(err, connector.Close())
	}
	c.(*conn).ownsConnector = true
	return c, nil
}

// Connector opens connections for sql.OpenDB, which also closes it.
type Connector struct {
	config *cli_ini.Config
	hooks  []Hook
	mapper *input.Mapper
	inner  backend.Connector
	// name is this connector's key in a session's cache, which other connectors may share.
	name string
}

// NewConnector reads a connection string and the configuration files. Options win over both.
func NewConnector(dsn string, options ...Option) (*Connector, error) {
	var chosen choices
	for _, option := range options {
		option(&chosen)
	}
	config, err := cli_ini.Load(dsn, chosen.settings...)
	if err != nil {
		return nil, fmt.Errorf("dbsl: %w", err)
	}
	open := chosen.open
	if open == nil {
		open = backend.Lookup(config.Backend)
	}
	if open == nil {
		return nil, fmt.Errorf(`dbsl: the %s back end is not linked; add import _ "github.com/go-dbsl/go-dbsl/dbsl/%[1]s"`, config.Backend)
	}
	c := &Connector{config: config, hooks: chosen.hooks, mapper: chosen.mapper, name: rand.Text()}
	if chosen.logger != nil {
		c.hooks = append(c.hooks, logHook(chosen.logger))
	}
	c.inner, err = open(config)
	if err != nil {
		return nil, c.redact(err)
	}
	return c, nil
}

// Connect implements driver.Connector.
func (c *Connector) Connect(ctx context.Context) (driver.Conn, error) {
	session, err := c.inner.Connect(ctx)
	if err != nil {
		return nil, c.redact(err)
	}
	return &conn{
		connector: c, inner: session.Conn(), runner: bulk.Runner{Session: session, Settings: &c.config.Settings, Mapper: c.mapper},
		parsed: c.parsedOn(session), hooks: withTracer(c.hooks, session),
	}, nil
}

// Driver implements driver.Connector.
func (*Connector) Driver() driver.Driver { return Driver{} }

// Close releases the back end, and so an embedded database's file.
func (c *Connector) Close() error { return c.inner.Close() }

// Format prints the back end alone, whatever the verb, since the fields hold a password.
func (c *Connector) Format(f fmt.State, _ rune) {
	_, _ = fmt.Fprint(f, "dbsl connector for ", c.config.Backend)
}

// redact leaves an error as it is unless it shows a password.
func (c *Connector) redact(err error) error {
	if err == nil {
		return nil
	}
	if text := c.config.Redact(err.Error()); text != err.Error() {
		return &redacted{text, err}
	}
	return err
}

type redacted struct {
	text  string
	cause error
}

func (e *redacted) Error() string { return e.text }

// Is and As reach the cause without Unwrap, which would hand its text to a logger that walks the chain.
func (e *redacted) Is(target error) bool { return errors.Is(e.cause, target) }
func (e *redacted) As(target any) bool   { return errors.As(e.cause, target) }
