// Package check finds out what a server supports, and proves on scratch tables what the driver assumes of it.
package check

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	"github.com/go-dbsl/go-dbsl/dbsl"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/bulk"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// Status is how a check has ended.
type Status string

// The statuses.
const (
	Info    Status = "info" // a fact about the server, which is neither right nor wrong
	OK      Status = "ok"
	Skipped Status = "skipped" // the server, or the user's rights, did not allow the test
	Failed  Status = "failed"
)

// Finding is the outcome of one check.
type Finding struct {
	Subject string `json:"subject"`
	Status  Status `json:"status"`
	Result  string `json:"result"`
	Speed   *Speed `json:"speed,omitempty"`
}

// Checker checks one database.
type Checker struct {
	DB       *sql.DB
	Settings *cli_ini.Settings
	// Open returns another pool on the database.
	Open func(...dbsl.Option) (*sql.DB, error)
	// SpeedRows is the size of the speed comparison, or 0 for none.
	SpeedRows int
	// Found gets each finding as it comes.
	Found func(Finding)

	dialect sqltext.Dialect
	failed  []string
}

// Run goes on after a check that fails, and then returns an error that names it.
func (c *Checker) Run(ctx context.Context) error {
	if err := c.survey(ctx); err != nil {
		return err
	}
	if err := c.checkWrites(ctx); err != nil {
		return err
	}
	if c.dialect == sqltext.Db2 {
		c.checkDb2(ctx)
	}
	if c.SpeedRows > 0 {
		c.compareSpeeds(ctx)
	}
	if ctx.Err() == nil && len(c.failed) > 0 {
		return fmt.Errorf("these checks failed: %s", strings.Join(c.failed, ", "))
	}
	return ctx.Err()
}

func (c *Checker) survey(ctx context.Context) error {
	return withSession(ctx, c.DB, func(session backend.Session) error {
		c.dialect = session.Traits().Dialect
		c.Found(Finding{Subject: "back end", Status: Info, Result: c.dialect.String()})
		findings, err := session.Survey(ctx)
		for _, f := range findings {
			c.Found(Finding{Subject: f.Subject, Status: Info, Result: f.Result})
		}
		if err != nil {
			c.report(ctx, Finding{Subject: "probe"}, err)
		}
		return nil
	})
}

func withSession(ctx context.Context, db *sql.DB, use func(backend.Session) error) error {
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return bulk.WithRunner(conn, func(r *bulk.Runner) error { return use(r.Session) })
}

// untestable says that a test could not be set up, so that it counts as skipped and not as failed.
type untestable struct{ error }

// report passes a finding on, with the status that an error gives it.
func (c *Checker) report(ctx context.Context, f Finding, err error) {
	_, skipped := errors.AsType[untestable](err)
	switch {
	case ctx.Err() != nil:
		return
	case err == nil:
		f.Status = OK
	case skipped:
		f.Status = Skipped
	default:
		f.Status, c.failed = Failed, append(c.failed, f.Subject)
	}
	if err != nil {
		f.Result, f.Speed = strings.Join(strings.Fields(err.Error()), " "), nil
	}
	c.Found(f)
}
