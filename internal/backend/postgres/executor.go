package postgres

import (
	"cmp"
	"context"
	"database/sql/driver"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/go-dbsl/go-dbsl/internal/backend"
)

const (
	// maxStatements bounds the statements that stay prepared for one table.
	maxStatements = 16
	// reusedPlanRows is the most rows for which a statement stays prepared. The
	// server may settle on one plan for it, made for a handful of rows.
	reusedPlanRows = 128
)

// statements holds prepared statements by their SQL.
type statements map[string]*pgconn.StatementDescription

func (s *session) Exec(ctx context.Context, sql string, args ...any) (affected int64, err error) {
	write, release, err := s.bind(ctx, sql, args, reusesPlan(args))
	if err != nil {
		return 0, err
	}
	defer release()
	write.tag = func(tag pgconn.CommandTag) { affected = tag.RowsAffected() }
	err = s.run(ctx, write)
	return affected, err
}

// Query goes through pgx's own driver, so that rows are typed as a passed-through query's are.
func (s *session) Query(ctx context.Context, sql string, args ...any) (driver.Rows, error) {
	if err := s.run(ctx); err != nil {
		return nil, err
	}
	unpin, err := s.pin(ctx)
	if err != nil {
		return nil, err
	}
	statement, _, release, err := s.prepareFor(ctx, sql, args, reusesPlan(args))
	if err != nil {
		return nil, cmp.Or(err, unpin())
	}
	stop := s.watch(ctx, true)
	r := &rows{
		explain: func(err error) error { return s.unit.review(s.explain(ctx, err)) },
		end: func() error {
			stop()
			release()
			return unpin()
		},
	}
	inner, err := s.inner.QueryContext(context.Background(), statement.Name, backend.Positional(s.forPgx(statement, args)))
	if err != nil {
		return nil, r.explain(cmp.Or(err, r.end()))
	}
	r.Rows = inner.(*stdlib.Rows)
	return r, nil
}

// pin keeps a pooler from handing the server's connection on between a statement's Parse and its Close.
func (s *session) pin(ctx context.Context) (unpin func() error, err error) {
	if !s.pooled || s.wire.TxStatus() != 'I' {
		return func() error { return nil }, nil
	}
	_, err = s.finish(ctx, step{sql: "BEGIN"})
	return func() error {
		_, err := s.finish(ctx, step{sql: "COMMIT"}) // which rolls back after a failure
		return err
	}, err
}

type rows struct {
	*stdlib.Rows
	explain func(error) error
	end     func() error
}

func (r *rows) Next(dest []driver.Value) error {
	return r.explain(r.Rows.Next(dest))
}

func (r *rows) Close() error {
	if r.end == nil {
		return nil
	}
	err := r.Rows.Close()
	err = cmp.Or(err, r.end())
	r.end = nil
	return r.explain(err)
}

func (s *session) Prepare(ctx context.Context, sql string) (backend.Prepared, error) {
	_, release, err := s.prepare(ctx, sql, true)
	if err != nil {
		return nil, err
	}
	release()
	return prepared{s, sql}, nil
}

// prepared finds its statement among those that the unit keeps.
type prepared struct {
	session *session
	sql     string
}

func (p prepared) Exec(ctx context.Context, args ...any) (int64, error) {
	return p.session.Exec(ctx, p.sql, args...)
}

func (p prepared) Query(ctx context.Context, args ...any) (driver.Rows, error) {
	return p.session.Query(ctx, p.sql, args...)
}

func (prepared) Close() error { return nil }

// run sends what the unit has put off, and then the steps.
func (s *session) run(ctx context.Context, steps ...step) (err error) {
	switch {
	case s.unit != nil:
		return s.unit.run(ctx, steps...)
	case len(steps) > 0:
		_, err = s.exchange(ctx, steps...)
		return err
	}
	return ctx.Err()
}

// bind makes a step of a statement, with its arguments encoded as pgx does.
func (s *session) bind(ctx context.Context, sql string, args []any, keep bool) (bound step, release func(), err error) {
	if arrays := arrayValues(args); arrays != nil && (s.pooled || !keep) {
		return step{sql: sql, values: arrays, formats: []int16{pgtype.BinaryFormatCode}}, func() {}, nil
	}
	statement, encoded, release, err := s.prepareFor(ctx, sql, args, keep)
	if err != nil {
		return step{}, nil, err
	}
	return step{name: statement.Name, values: encoded.ParamValues, formats: encoded.ParamFormats}, release, nil
}

// arrayValues returns nil unless every argument is an array, whose encoding needs no word from the server.
func arrayValues(args []any) (values [][]byte) {
	for _, arg := range args {
		a, ok := arg.(*array)
		if !ok {
			return nil
		}
		values = append(values, a.data)
	}
	return values
}

// prepareFor returns a statement whose parameters take the arguments.
func (s *session) prepareFor(ctx context.Context, sql string, args []any, keep bool) (
	statement *pgconn.StatementDescription, encoded pgx.ExtendedQueryBuilder, release func(), err error,
) {
	wasKept := keep && s.unit != nil && s.unit.kept[sql] != nil
	if statement, release, err = s.prepare(ctx, sql, keep); err != nil {
		return nil, encoded, nil, err
	}
	if arrayValues(args) != nil {
		encoded.ParamValues, encoded.ParamFormats = arrayValues(args), []int16{pgtype.BinaryFormatCode}
		return statement, encoded, release, nil
	}
	err = encoded.Build(s.inner.Conn().TypeMap(), statement, s.forPgx(statement, args))
	if err == nil {
		return statement, encoded, release, nil
	}
	release()
	if !wasKept {
		return nil, encoded, nil, err
	}
	// Its parameters have the types that the columns had when it was prepared.
	delete(s.unit.kept, sql)
	s.deallocate(ctx, statement)
	return s.prepareFor(ctx, sql, args, keep)
}

func reusesPlan(args []any) bool {
	return !slices.ContainsFunc(args, func(arg any) bool {
		a, ok := arg.(*array)
		return ok && a.rows > reusedPlanRows
	})
}

// forPgx returns the arguments in the forms that pgx passes on faithfully.
func (s *session) forPgx(statement *pgconn.StatementDescription, args []any) []any {
	args = slices.Clone(args)
	for i, arg := range args[:min(len(args), len(statement.ParamOIDs))] {
		if a, ok := arg.(*array); ok {
			// pgx picks an encoding by the description's type, and bytea's is the bytes themselves.
			statement.ParamOIDs[i], args[i] = pgtype.ByteaOID, a.data
		} else if oid := statement.ParamOIDs[i]; slices.Contains(calendarTypes, oid) {
			if text, ok := s.spellAs(oid)(arg); ok {
				args[i] = text
			}
		}
	}
	return args
}

// calendarTypes go as text, because pgx's binary forms wrap a year that the server would refuse.
var calendarTypes = []uint32{
	pgtype.DateOID, pgtype.TimestampOID, pgtype.TimestamptzOID,
	pgtype.DateArrayOID, pgtype.TimestampArrayOID, pgtype.TimestamptzArrayOID,
}

// prepare returns a statement, and what to call after its use. Only a unit
// keeps statements, since only it can start over when DDL has broken one.
func (s *session) prepare(ctx context.Context, sql string, keep bool) (_ *pgconn.StatementDescription, release func(), err error) {
	keep = keep && s.unit != nil
	if keep && s.unit.kept[sql] != nil {
		return s.unit.kept[sql], func() {}, nil
	}
	statement, err := s.parse(ctx, sql)
	if err != nil {
		return nil, nil, s.unit.review(err)
	}
	if !keep {
		return statement, func() { s.deallocate(ctx, statement) }, nil
	}
	if len(s.unit.kept) >= maxStatements {
		s.deallocateAll(ctx, s.unit.kept)
	}
	s.unit.kept[sql] = statement
	return statement, func() {}, nil
}

func (s *session) parse(ctx context.Context, sql string) (statement *pgconn.StatementDescription, err error) {
	// The unit opens first, so that a faulty statement is undone with it.
	if err := s.run(ctx); err != nil {
		return nil, err
	}
	s.prepared++
	err = s.cancellable(ctx, func() error {
		statement, err = s.inner.Conn().Prepare(context.Background(), s.namePrefix+strconv.Itoa(s.prepared), sql)
		return err
	})
	return statement, err
}

// deallocate works in an aborted transaction too. It fails only with the
// connection, which takes the statement with it.
func (s *session) deallocate(ctx context.Context, statement *pgconn.StatementDescription) {
	defer s.watch(ctx, false)()
	_ = s.inner.Conn().Deallocate(context.Background(), statement.Name)
}

func (s *session) deallocateAll(ctx context.Context, kept statements) {
	for _, statement := range kept {
		s.deallocate(ctx, statement)
	}
	clear(kept)
}
