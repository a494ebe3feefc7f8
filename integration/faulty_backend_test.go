package integration

import (
	"context"
	"database/sql/driver"
	"errors"
	"testing"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	"github.com/go-dbsl/go-dbsl/dbsl"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// injector strikes at one of a statement's calls to its back end.
type injector struct {
	// strike is nil while the injector is off. Its error, if any, replaces the call's.
	strike func() error
	// at is the call to strike at, from 1, and late says to let that call run first.
	at   int
	late bool
	// onlyCancels says that strike ends the context and has no error.
	onlyCancels bool
	// calls names the calls so far.
	calls []string
}

func (in *injector) call(name string, call func() error) error {
	if in.strike == nil {
		return call()
	}
	if in.calls = append(in.calls, name); len(in.calls) != in.at {
		return call()
	}
	if in.late {
		if err := call(); err != nil {
			return err
		}
		return in.strike()
	}
	if err := in.strike(); err != nil {
		return err
	}
	return call()
}

// intercept is injector.call for a call with a result. A back end that fails
// leaves nothing open, so release, if not nil, frees a result that is not delivered.
func intercept[T any](in *injector, name string, call func() (T, error), release func(T) error) (T, error) {
	var result, none T
	made := false
	err := in.call(name, func() (err error) {
		result, err = call()
		made = err == nil
		return err
	})
	if err == nil {
		return result, nil
	}
	if made && release != nil {
		_ = release(result)
	}
	return none, err
}

func (in *injector) query(name string, call func() (driver.Rows, error)) (driver.Rows, error) {
	rows, err := intercept(in, name, call, driver.Rows.Close)
	if err != nil {
		return nil, err
	}
	return faultyRows{rows, in}, nil
}

// withInjector returns the database behind a pool whose back end the injector can strike.
func (f *fixture) withInjector(t *testing.T, in *injector, options ...dbsl.Option) *fixture {
	t.Helper()
	open := backend.Lookup(f.backend)
	defer backend.Register(f.backend, open)
	backend.Register(f.backend, func(config *cli_ini.Config) (backend.Connector, error) {
		connector, err := open(config)
		return faultyConnector{connector, in}, err
	})
	return f.with(t, options...)
}

type faultyConnector struct {
	backend.Connector
	in *injector
}

func (c faultyConnector) Connect(ctx context.Context) (backend.Session, error) {
	inner, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	session := &faultySession{inner, c.in}
	if guard, ok := inner.(backend.Guard); ok {
		return struct {
			*faultySession
			backend.Guard
		}{session, guard}, nil
	}
	return session, nil
}

// faultySession has every optional interface that can decline, and declines where its back end lacks one.
type faultySession struct {
	backend.Session
	in *injector
}

func (s *faultySession) Describe(ctx context.Context, name rewrite.Name, fresh bool) (*backend.Table, error) {
	return intercept(s.in, "Describe", func() (*backend.Table, error) { return s.Session.Describe(ctx, name, fresh) }, nil)
}

func (s *faultySession) Markers(ctx context.Context, sql string) ([]backend.Marker, error) {
	return intercept(s.in, "Markers", func() ([]backend.Marker, error) { return s.Session.Markers(ctx, sql) }, nil)
}

func (s *faultySession) Exec(ctx context.Context, sql string, args ...any) (int64, error) {
	return intercept(s.in, "Exec", func() (int64, error) { return s.Session.Exec(ctx, sql, args...) }, nil)
}

func (s *faultySession) Query(ctx context.Context, sql string, args ...any) (driver.Rows, error) {
	return s.in.query("Query", func() (driver.Rows, error) { return s.Session.Query(ctx, sql, args...) })
}

func (s *faultySession) Prepare(ctx context.Context, sql string) (backend.Prepared, error) {
	stmt, err := intercept(s.in, "Prepare", func() (backend.Prepared, error) { return s.Session.Prepare(ctx, sql) }, backend.Prepared.Close)
	if err != nil {
		return nil, err
	}
	return faultyPrepared{stmt, s.in}, nil
}

func (s *faultySession) Begin(ctx context.Context, scope backend.Scope) (backend.Unit, error) {
	unit, err := intercept(s.in, "Begin", func() (backend.Unit, error) { return s.Session.Begin(ctx, scope) }, backend.Unit.Rollback)
	if err != nil {
		return nil, err
	}
	return faultyUnit{unit, s.in}, nil
}

func (s *faultySession) Send(ctx context.Context, rows rowsource.View, options backend.SendOptions, run func(backend.Piece) error) (int, error) {
	return intercept(s.in, "Send", func() (int, error) { return s.Session.Send(ctx, rows, options, run) }, nil)
}

func (s *faultySession) Diagnose(err error) (state, column string) {
	if errors.Is(err, errConflict) {
		return "40001", ""
	}
	return s.Session.Diagnose(err)
}

func (s *faultySession) CopyRoute(insert *backend.Insert, rows int) (route, sql string) {
	if copier, ok := s.Session.(backend.Copier); ok {
		return copier.CopyRoute(insert, rows)
	}
	return "", ""
}

func (s *faultySession) Copy(ctx context.Context, insert *backend.Insert) (int64, error) {
	return intercept(s.in, "Copy", func() (int64, error) { return s.Session.(backend.Copier).Copy(ctx, insert) }, nil)
}

func (s *faultySession) CanSkip(table *backend.Table, rows int) (can, prefer bool) {
	if skipper, ok := s.Session.(backend.Skipper); ok {
		return skipper.CanSkip(table, rows)
	}
	return false, false
}

func (s *faultySession) SkipSQL(insert *backend.Insert, source sqltext.Source) string {
	return s.Session.(backend.Skipper).SkipSQL(insert, source)
}

func (s *faultySession) InsertSkipping(ctx context.Context, insert *backend.Insert, skipping backend.Skipping) (backend.Skipped, error) {
	// After a back end has committed along with the insert, an injected error would be a lie.
	skipping.Last = skipping.Last && s.in.onlyCancels
	return intercept(s.in, "InsertSkipping", func() (backend.Skipped, error) {
		return s.Session.(backend.Skipper).InsertSkipping(ctx, insert, skipping)
	}, nil)
}

func (s *faultySession) IgnoresDuplicates(ctx context.Context, table *backend.Table) (bool, error) {
	ignorer, ok := s.Session.(backend.Ignorer)
	if !ok {
		return false, nil
	}
	return intercept(s.in, "IgnoresDuplicates", func() (bool, error) { return ignorer.IgnoresDuplicates(ctx, table) }, nil)
}

var _ interface {
	backend.Copier
	backend.Skipper
	backend.Ignorer
} = (*faultySession)(nil)

type faultyRows struct {
	driver.Rows
	in *injector
}

func (r faultyRows) Next(dest []driver.Value) error {
	return r.in.call("Rows.Next", func() error { return r.Rows.Next(dest) })
}

type faultyPrepared struct {
	backend.Prepared
	in *injector
}

func (p faultyPrepared) Exec(ctx context.Context, args ...any) (int64, error) {
	return intercept(p.in, "Prepared.Exec", func() (int64, error) { return p.Prepared.Exec(ctx, args...) }, nil)
}

func (p faultyPrepared) Query(ctx context.Context, args ...any) (driver.Rows, error) {
	return p.in.query("Prepared.Query", func() (driver.Rows, error) { return p.Prepared.Query(ctx, args...) })
}

type faultyUnit struct {
	backend.Unit
	in *injector
}

// Commit ends the unit also when it is struck before it has run.
func (u faultyUnit) Commit() error {
	ran := false
	err := u.in.call("Commit", func() error {
		ran = true
		return u.Unit.Commit()
	})
	if !ran {
		return errors.Join(err, u.Unit.Rollback())
	}
	return err
}

// Rollback always takes effect, as it does when a server loses its client.
func (u faultyUnit) Rollback() error {
	err := u.Unit.Rollback()
	return errors.Join(err, u.in.call("Rollback", func() error { return nil }))
}
