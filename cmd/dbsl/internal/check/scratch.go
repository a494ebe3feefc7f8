package check

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-dbsl/go-dbsl/dbsl"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// dropTimeout bounds each step of the clean-up, which also runs after a cancellation.
const dropTimeout = 30 * time.Second

// runner is a *sql.DB, a *sql.Conn or a *sql.Tx.
type runner interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// scratch is one test's table. In its statements {t} stands for that, and {other} for a second name.
// After the first failure its methods do nothing, so a test reads as a script.
type scratch struct {
	*Checker
	ctx   context.Context
	names *strings.Replacer
	// on runs the statements.
	on  runner
	err error
	// result, if set, is what the test has found.
	result string
	// undo runs backwards when the test ends.
	undo []func() error
}

// onScratch runs a test on a new table of some definition, and drops all that it has made.
func (c *Checker) onScratch(ctx context.Context, definition string, test func(*scratch)) (result string, err error) {
	name := func() string { return sqltext.Quote(c.dialect.Fold("dbsl_check_" + rand.Text()[:12])) }
	s := &scratch{Checker: c, ctx: ctx, on: c.DB, err: ctx.Err(), names: strings.NewReplacer("{t}", name(), "{other}", name())}
	s.create("TABLE {t}", definition)
	if s.err == nil {
		test(s)
	}
	for _, undo := range slices.Backward(s.undo) {
		if err := undo(); err != nil {
			s.err = errors.New(errors.Join(s.err, err).Error()) // a failure even if the test was untestable
		}
	}
	return s.result, s.err
}

// create makes an object for the length of the test. It cannot be interrupted, so whether that exists is always known.
func (s *scratch) create(object, definition string) {
	if s.err != nil {
		return
	}
	object, lasting := s.names.Replace(object), context.WithoutCancel(s.ctx)
	if _, err := s.DB.ExecContext(lasting, "CREATE "+object+" "+s.names.Replace(definition)); err != nil {
		s.err = untestable{err}
		return
	}
	s.undo = append(s.undo, func() error {
		ctx, cancel := context.WithTimeout(lasting, dropTimeout)
		defer cancel()
		if _, err := s.DB.ExecContext(ctx, "DROP "+object); err != nil {
			return fmt.Errorf("drop %s by hand: %w", object, err)
		}
		return nil
	})
}

// require fails the test unless something holds.
func (s *scratch) require(holds bool, format string, args ...any) { //nolint:revive // an assertion, and no flag
	if !holds {
		s.must(fmt.Errorf(format, args...))
	}
}

func (s *scratch) must(err error) {
	s.err = cmp.Or(s.err, err)
}

// pool opens another pool for the length of the test. It has not yet surveyed the server.
func (s *scratch) pool(options ...dbsl.Option) *sql.DB {
	db, err := s.Open(options...)
	s.must(err)
	if err != nil {
		return s.DB
	}
	s.undo = append(s.undo, db.Close)
	return db
}

// oneConnection makes the next statements run on a single connection of the test's own.
func (s *scratch) oneConnection(options ...dbsl.Option) *sql.DB {
	db := s.pool(options...)
	db.SetMaxOpenConns(1)
	s.on = db
	return db
}

// begin makes the next statements run in a transaction, and returns what commits it.
func (s *scratch) begin(db *sql.DB) (commit func() error) {
	// After a cancellation database/sql would roll back in the background, and the DROP might come first.
	tx, err := db.BeginTx(context.WithoutCancel(s.ctx), nil)
	s.must(err)
	if err != nil {
		return func() error { return err }
	}
	s.on = tx
	s.undo = append(s.undo, func() error {
		_ = tx.Rollback() // it may have ended
		return nil
	})
	return func() error {
		s.on = db
		return tx.Commit()
	}
}

// try runs a statement that may fail.
func (s *scratch) try(statement string, args ...any) (report dbsl.Report, err error) {
	if s.err != nil {
		return report, s.err
	}
	_, err = s.on.ExecContext(dbsl.WithReport(s.ctx, &report), s.names.Replace(statement), args...)
	return report, err
}

func (s *scratch) exec(statement string, args ...any) {
	_, err := s.try(statement, args...)
	s.must(err)
}

// needs runs a statement without which the test cannot go on.
func (s *scratch) needs(statement string) {
	_, err := s.try(statement)
	if err != nil {
		s.must(untestable{err})
	}
}

// write runs an array statement, which must skip exactly some rows.
func (s *scratch) write(skipped []int, statement string, args ...any) dbsl.Report {
	report, err := s.try(statement, args...)
	s.must(err)
	right := slices.Equal(report.Skipped, skipped) && int(report.Rows-report.RowsWritten) == len(skipped)
	s.require(right, "%d of %d rows were written and rows %v skipped, instead of rows %v", report.RowsWritten, report.Rows, report.Skipped, skipped)
	return report
}

// writeSet is write for a statement that must not go row by row, unless the settings say so.
func (s *scratch) writeSet(skipped []int, statement string, args ...any) {
	report := s.write(skipped, statement, args...)
	switchedOff := !s.Settings.UseMemoryTable || !s.Settings.UseIgnoreDuplicates
	s.require(report.Route != dbsl.RouteRowByRow || switchedOff, "the rows went one by one: %s", report.RouteReason)
}

// refuses runs an array statement that must fail with a SQLSTATE in a row.
func (s *scratch) refuses(state string, row int, statement string, args ...any) (column string) {
	_, err := s.try(statement, args...)
	refusal, ok := errors.AsType[*dbsl.Error](err)
	if !ok {
		refusal = &dbsl.Error{}
	}
	s.require(refusal.SQLState == state && refusal.Row == row, "want SQLSTATE %s in row %d, got %v", state, row, err)
	return refusal.Column
}

func (s *scratch) read(query string, into any) {
	if s.err == nil {
		s.err = s.on.QueryRowContext(s.ctx, s.names.Replace(query)).Scan(into)
	}
}

// holds checks the number of rows that meet a condition. The server compares, so the client's reading plays no part.
func (s *scratch) holds(rows int, condition string) {
	var count int
	s.read("SELECT COUNT(*) FROM {t} WHERE "+condition, &count)
	s.require(count == rows, "%d rows instead of %d have %s", count, rows, condition)
}

// holdsOnly is holds for a table that must have no other rows.
func (s *scratch) holdsOnly(rows int, condition string) {
	s.holds(rows, condition)
	s.holds(rows, everyRow)
}

// describeRoute names the route that a statement has taken, with its variant and reason.
func describeRoute(report dbsl.Report) string {
	text := "route " + report.Route
	if report.Variant != "" {
		text += ", variant " + report.Variant
	}
	if report.RouteReason != "" {
		text += " (" + report.RouteReason + ")"
	}
	return text
}
