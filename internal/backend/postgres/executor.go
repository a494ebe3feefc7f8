package postgres

import (
	"cmp"
	"context"
	"database/sql/driver"
	"regexp"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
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

func (u *unit) Exec(ctx context.Context, command backend.Command) (affected int64, err error) {
	if err := u.session.misreading.check(command.SQL); err != nil {
		return 0, err
	}
	// Arrays need no description from the server, so a statement that would not stay prepared runs without one.
	write := step{sql: command.SQL, values: arrayValues(command.Args), formats: allBinary()}
	if write.values == nil || u.table != nil && !u.session.pooled && reusesPlan(command) {
		bound, err := u.bind(ctx, command)
		if err != nil {
			return 0, err
		}
		defer bound.release()
		write = step{name: bound.Name, values: bound.ParamValues, formats: bound.ParamFormats}
	}
	write.meanwhile = u.meanwhile
	write.tag = func(tag pgconn.CommandTag) { affected = tag.RowsAffected() }
	if command.Numbers != nil {
		write.row = func(row [][]byte) {
			number, _ := strconv.Atoi(string(row[len(row)-1])) // the server wrote an int8
			command.Numbers(number)
		}
	}
	if command.Last {
		err = u.runLast(ctx, write)
	} else {
		err = u.run(ctx, write)
	}
	return affected, withRowOfCharacter(err, command.Args)
}

// Query prepares a bare unit's statement again if DDL may have broken it.
func (u *unit) Query(ctx context.Context, command backend.Command) (driver.Rows, error) {
	kept := u.kept[command.SQL]
	rows, err := u.query(ctx, command)
	if !u.bare || kept == nil || !isSuspect(State(err)) || u.session.wire.TxStatus() != 'I' {
		return rows, err
	}
	delete(u.kept, command.SQL)
	u.session.deallocate(ctx, kept)
	return u.query(ctx, command)
}

// query goes through pgx's own driver, so that rows are typed as a passed-through query's are.
func (u *unit) query(ctx context.Context, command backend.Command) (driver.Rows, error) {
	s := u.session
	if err := u.run(ctx); err != nil {
		return nil, err
	}
	unpin, err := s.pin(ctx)
	if err != nil {
		return nil, err
	}
	bound, err := u.bind(ctx, command)
	if err != nil {
		return nil, cmp.Or(err, unpin())
	}
	stop := s.cancelAtEnd(ctx)
	r := &rows{
		types:     s.conn.TypeMap(),
		fields:    bound.Fields,
		withCause: func(err error) error { return u.staleIfSuspect(s.withCause(ctx, err)) },
		end: func() error {
			stop()
			bound.release()
			return unpin()
		},
	}
	inner, err := s.queryPrepared(bound.Name, s.forPgx(bound.ParamOIDs, command.Args))
	if err != nil {
		return nil, withRowOfCharacter(r.withCause(cmp.Or(err, r.end())), command.Args)
	}
	r.Rows = inner
	return r, nil
}

// pin opens a transaction behind a pooler, which might otherwise switch server connections while a statement is prepared.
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

func (u *unit) Prepare(ctx context.Context, command backend.Command) (backend.Prepared, error) {
	_, err := u.keep(ctx, command.SQL)
	return prepared{u, command.SQL}, u.staleIfSuspect(err)
}

// prepared finds its statement among those that the unit keeps.
type prepared struct {
	unit *unit
	sql  string
}

func (p prepared) Exec(ctx context.Context, args ...any) (int64, error) {
	p.unit.agePlans(1)
	return p.unit.Exec(ctx, backend.Command{SQL: p.sql, Args: args})
}

func (p prepared) Query(ctx context.Context, args ...any) (driver.Rows, error) {
	p.unit.agePlans(1)
	return p.unit.Query(ctx, backend.Command{SQL: p.sql, Args: args})
}

func (prepared) Close() error { return nil }

// allBinary gives the formats of any number of arguments.
func allBinary() []int16 { return []int16{pgtype.BinaryFormatCode} }

// arrayValues returns the arguments in binary form if they are all arrays, and otherwise nil.
func arrayValues(args []any) (values [][]byte) {
	for i, arg := range args {
		a, ok := arg.(*array)
		if !ok {
			return nil
		}
		values = append(slices.Grow(values, len(args)-i), a.data)
	}
	return values
}

// binding is a prepared statement with arguments that are encoded for it.
type binding struct {
	*pgconn.StatementDescription
	pgx.ExtendedQueryBuilder
	// release is to be called after the statement has run.
	release func()
}

// bind prepares a command, or finds it prepared, and encodes its arguments.
func (u *unit) bind(ctx context.Context, command backend.Command) (b binding, err error) {
	if err := u.session.misreading.check(command.SQL); err != nil {
		return b, err
	}
	// In a transaction, a bare unit could not start over when DDL has broken its statement.
	keeps := reusesPlan(command) && (!u.bare || u.session.wire.TxStatus() == 'I')
	wasKept := keeps && u.kept[command.SQL] != nil
	var statement *pgconn.StatementDescription
	if keeps {
		statement, err = u.keep(ctx, command.SQL)
		b.release = func() {}
	} else {
		statement, err = u.parse(ctx, command.SQL)
		b.release = func() { u.session.deallocate(ctx, statement) }
	}
	if err != nil {
		return b, u.staleIfSuspect(err)
	}
	b.StatementDescription = statement
	err = u.session.encode(&b, command.Args)
	if err == nil {
		return b, nil
	}
	b.release()
	if !wasKept {
		return b, err
	}
	// Its parameters have the types that the columns had when it was prepared.
	delete(u.kept, command.SQL)
	u.session.deallocate(ctx, statement)
	return u.bind(ctx, command)
}

// pastRange is how pgx refuses a number.
var pastRange = regexp.MustCompile(`than (maximum|minimum) value`)

// encode gives a binding other arguments. One that pgx refuses is a bad value, as it would be for the server.
func (s *session) encode(b *binding, args []any) error {
	if arrays := arrayValues(args); arrays != nil { // pgx would copy them
		b.ParamValues, b.ParamFormats = arrays, allBinary()
		return nil
	}
	types := s.conn.TypeMap()
	args = s.forPgx(b.ParamOIDs, args)
	err := b.Build(types, b.StatementDescription, args)
	switch {
	case err == nil:
		return s.misreading.checkEncoded(types, b, args)
	case len(args) != len(b.ParamOIDs):
		return err
	case pastRange.MatchString(err.Error()):
		return &fault.Error{State: fault.OutOfRange, Err: err}
	}
	return &fault.Error{State: fault.BadValue, Err: err}
}

// agePlans has the server plan again every so many rows. A plan made for a tiny table would go on scanning all of it.
func (u *unit) agePlans(rows int) {
	const oldest = 2048
	u.plansAge += rows
	if u.plansAge > oldest {
		u.pending, u.plansAge = append(u.pending, step{sql: "DISCARD PLANS"}), 0
	}
}

// reusesPlan reports whether a command should stay prepared. One with Last set is an insert, whose plan suits any size.
func reusesPlan(command backend.Command) bool {
	return command.Last || !slices.ContainsFunc(command.Args, func(arg any) bool {
		a, ok := arg.(*array)
		return ok && a.rows > reusedPlanRows && !a.isEstimated
	})
}

// forPgx returns the arguments in forms that pgx passes on unchanged. It overwrites the types of the parameters that take arrays.
func (s *session) forPgx(oids []uint32, args []any) []any {
	args = slices.Clone(args)
	for i, arg := range args[:min(len(args), len(oids))] {
		if a, ok := arg.(*array); ok {
			// pgx picks an encoding by the description's type, and bytea's is the bytes themselves.
			oids[i], args[i] = pgtype.ByteaOID, a.data
		} else if oid := oids[i]; slices.Contains(calendarTypes, oid) {
			if text, ok := s.formatAs(oid)(arg); ok {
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

// keep returns a statement that stays prepared with the unit's table.
func (u *unit) keep(ctx context.Context, sql string) (*pgconn.StatementDescription, error) {
	return u.keepIn(ctx, u.kept, sql)
}

func (u *unit) keepIn(ctx context.Context, kept statements, sql string) (*pgconn.StatementDescription, error) {
	if statement := kept[sql]; statement != nil {
		return statement, nil
	}
	statement, err := u.parse(ctx, sql)
	if err != nil {
		return nil, err
	}
	u.session.makeRoom(ctx, kept, 1)
	kept[sql] = statement
	return statement, nil
}

// makeRoom drops all the kept statements unless so many more fit.
func (s *session) makeRoom(ctx context.Context, kept statements, more int) {
	if len(kept)+more > maxStatements {
		s.deallocateAll(ctx, kept)
	}
}

func (u *unit) parse(ctx context.Context, sql string) (statement *pgconn.StatementDescription, err error) {
	// The unit opens first, so that a faulty statement is undone with it.
	if err := u.run(ctx); err != nil {
		return nil, err
	}
	if u.session.behindPooler {
		sql, err = u.session.tagWithTypes(ctx, sql)
		if err != nil {
			return nil, err
		}
	}
	u.session.prepared++
	err = u.session.cancellable(ctx, func() error {
		statement, err = u.session.conn.Prepare(context.Background(), u.session.namePrefix+strconv.Itoa(u.session.prepared), sql)
		return err
	})
	return statement, err
}

// deallocate works in an aborted transaction too. It fails only with the
// connection, which takes the statement with it.
func (s *session) deallocate(ctx context.Context, statement *pgconn.StatementDescription) {
	defer s.watch(ctx, nil)()
	_ = s.conn.Deallocate(context.Background(), statement.Name)
}

func (s *session) deallocateAll(ctx context.Context, kept statements) {
	for _, statement := range kept {
		s.deallocate(ctx, statement)
	}
	clear(kept)
}
