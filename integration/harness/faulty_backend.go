package harness

import (
	"context"
	"database/sql/driver"
	"errors"
	"testing"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	"github.com/go-dbsl/go-dbsl/dbsl"
	dbslpostgres "github.com/go-dbsl/go-dbsl/dbsl/postgres"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// Injector strikes at one of a statement's calls to its back end.
type Injector struct {
	// Strike is nil while the injector is off. Its error, if any, replaces the call's.
	Strike func() error
	// At is the call to strike at, from 1, and Late says to let that call run first.
	At   int
	Late bool
	// OnlyCancels says that Strike ends the context and has no error.
	OnlyCancels bool
	// Calls names the calls so far.
	Calls []string
	// Sets counts the batches that set-based writers have got, and Rows the rows that any writer has.
	Sets, Rows int
}

func (in *Injector) count(sets, rows int) {
	if in.Strike != nil {
		in.Sets, in.Rows = in.Sets+sets, in.Rows+rows
	}
}

func (in *Injector) call(name string, call func() error) error {
	if in.Strike == nil {
		return call()
	}
	in.Calls = append(in.Calls, name)
	if len(in.Calls) != in.At {
		return call()
	}
	if in.Late {
		if err := call(); err != nil {
			return err
		}
		return in.Strike()
	}
	if err := in.Strike(); err != nil {
		return err
	}
	return call()
}

// intercept is injector.call for a call with a result. A back end that fails
// leaves nothing open, so release, if not nil, frees a result that is not delivered.
func intercept[T any](in *Injector, name string, call func() (T, error), release func(T) error) (T, error) {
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

func (in *Injector) query(name string, call func() (driver.Rows, error)) (driver.Rows, error) {
	rows, err := intercept(in, name, call, driver.Rows.Close)
	if err != nil {
		return nil, err
	}
	return faultyRows{rows, in}, nil
}

// WithInjector returns the database behind a pool whose back end the injector can strike.
func (f *Fixture) WithInjector(t *testing.T, in *Injector, options ...dbsl.Option) *Fixture {
	t.Helper()
	open := backend.Lookup(f.Backend)
	defer backend.Register(f.Backend, open)
	backend.Register(f.Backend, func(config *cli_ini.Config) (backend.Connector, error) {
		connector, err := open(config)
		return faultyConnector{connector, in}, err
	})
	return f.With(t, options...)
}

type faultyConnector struct {
	backend.Connector
	in *Injector
}

func (c faultyConnector) Connect(ctx context.Context) (backend.Session, error) {
	inner, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &faultySession{inner, c.in}, nil
}

type faultySession struct {
	backend.Session
	in *Injector
}

func (s *faultySession) Describe(ctx context.Context, inquiry backend.Inquiry) (backend.Table, error) {
	table, err := intercept(s.in, "Describe", func() (backend.Table, error) { return s.Session.Describe(ctx, inquiry) }, nil)
	if err != nil {
		return nil, err
	}
	return faultyTable{table, s.in}, nil
}

func (s *faultySession) Markers(ctx context.Context, statement *sqltext.Statement, arguments []backend.Argument) ([]backend.Marker, error) {
	return intercept(s.in, "Markers", func() ([]backend.Marker, error) { return s.Session.Markers(ctx, statement, arguments) }, nil)
}

func (s *faultySession) Begin(ctx context.Context, scope backend.Scope) (backend.Unit, error) {
	if table, ok := scope.Table.(faultyTable); ok {
		scope.Table = table.Table
	}
	release := backend.Unit.Rollback
	if scope.Bare { // it has nothing to undo, and a rollback would end the user's transaction
		release = nil
	}
	unit, err := intercept(s.in, "Begin", func() (backend.Unit, error) { return s.Session.Begin(ctx, scope) }, release)
	if err != nil {
		return nil, err
	}
	return faultyUnit{unit, s.in}, nil
}

type faultyTable struct {
	backend.Table
	in *Injector
}

func (t faultyTable) Writers(op *backend.Op) (writers []backend.Writer) {
	for _, writer := range t.Table.Writers(op) {
		writers = append(writers, faultyWriter{writer, t.in})
	}
	return writers
}

// Singles strikes around a writer that does not run its statements through the unit.
func (t faultyTable) Singles(op *backend.Op) backend.Writer {
	return faultySingles{t.Table.Singles(op), t.in}
}

// Prechecker needs no wrapper, since it runs its queries through the unit.
func (t faultyTable) Prechecker(op *backend.Op) backend.Prechecker {
	if table, ok := t.Table.(backend.PrecheckedTable); ok {
		return table.Prechecker(op)
	}
	return nil
}

type faultySingles struct {
	backend.Writer
	in *Injector
}

func (w faultySingles) Write(ctx context.Context, u backend.Unit, batch backend.Batch, out *backend.Result) error {
	values := batch.Values
	batch.Values = func(visit func(int, []any) error) error {
		return values(func(row int, inputs []any) error {
			w.in.count(0, 1)
			return visit(row, inputs)
		})
	}
	return w.in.call("Write single rows", func() error { return w.Writer.Write(ctx, u, batch, out) })
}

// The names of the calls to set-based writers.
const (
	plainWrite    = "Write"
	CopyWrite     = "Write by COPY"
	SkippingWrite = "Write, skipping like single rows"
)

type faultyWriter struct {
	backend.Writer
	in *Injector
}

func (w faultyWriter) Write(ctx context.Context, u backend.Unit, batch backend.Batch, out *backend.Result) error {
	name := plainWrite
	if promise := w.Promise(); promise.Skips == backend.SkipsLikeSingleRows {
		name = SkippingWrite
	} else if promise.Route == dbslpostgres.RouteCopy {
		name = CopyWrite
	}
	w.in.count(1, batch.Rows.Len())
	// After a back end has committed along with the insert, an injected error would be a lie.
	batch.Last = batch.Last && w.in.OnlyCancels
	return w.in.call(name, func() error { return w.Writer.Write(ctx, u, batch, out) })
}

type faultyRows struct {
	driver.Rows
	in *Injector
}

func (r faultyRows) Next(dest []driver.Value) error {
	return r.in.call("Rows.Next", func() error { return r.Rows.Next(dest) })
}

type faultyPrepared struct {
	backend.Prepared
	in *Injector
}

func (p faultyPrepared) Exec(ctx context.Context, args ...any) (int64, error) {
	return intercept(p.in, "Prepared.Exec", func() (int64, error) { return p.Prepared.Exec(ctx, args...) }, nil)
}

func (p faultyPrepared) Query(ctx context.Context, args ...any) (driver.Rows, error) {
	return p.in.query("Prepared.Query", func() (driver.Rows, error) { return p.Prepared.Query(ctx, args...) })
}

type faultyUnit struct {
	backend.Unit
	in *Injector
}

func (u faultyUnit) Exec(ctx context.Context, command backend.Command) (int64, error) {
	return intercept(u.in, "Exec", func() (int64, error) { return u.Unit.Exec(ctx, command) }, nil)
}

func (u faultyUnit) Query(ctx context.Context, command backend.Command) (driver.Rows, error) {
	return u.in.query("Query", func() (driver.Rows, error) { return u.Unit.Query(ctx, command) })
}

func (u faultyUnit) Prepare(ctx context.Context, command backend.Command) (backend.Prepared, error) {
	stmt, err := intercept(u.in, "Prepare", func() (backend.Prepared, error) { return u.Unit.Prepare(ctx, command) }, backend.Prepared.Close)
	if err != nil {
		return nil, err
	}
	return faultyPrepared{stmt, u.in}, nil
}

func (u faultyUnit) Pieces(ctx context.Context, rows rowsource.View, delivery backend.Delivery, out *backend.Result, use func(backend.Piece) error) error {
	return u.in.call("Pieces", func() error { return u.Unit.Pieces(ctx, rows, delivery, out, use) })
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
