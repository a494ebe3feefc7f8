package postgres

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/render"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// maxTables bounds the descriptions that a session keeps.
const maxTables = 64

func (s *session) Describe(ctx context.Context, inquiry backend.Inquiry) (backend.Table, error) {
	d, err := s.describe(ctx, inquiry)
	if err != nil {
		return nil, err
	}
	return d, s.followMoney(ctx, d.shape.Columns)
}

func (s *session) describe(ctx context.Context, inquiry backend.Inquiry) (*description, error) {
	name := inquiry.Name.String()
	if err := misreadingOf(s.wire).check(name); err != nil {
		return nil, err
	}
	d := s.tables.Get(name)
	if d == nil || d.guard.failed {
		return s.describeAnew(ctx, name)
	}
	// Outside a transaction the catalog is current at every isolation level, so the guard can be set.
	if inquiry.Age == backend.Current || d.guard.stamp == nil && s.wire.TxStatus() == 'I' {
		err := s.inspect(ctx, d, func(u *unit) error { return u.verify(ctx, d.readLock()) })
		if errors.Is(err, fault.ErrStale) {
			return s.describeAnew(ctx, name)
		} else if err != nil {
			return nil, err
		}
	}
	return d, nil
}

func (s *session) describeAnew(ctx context.Context, name string) (*description, error) {
	var facts *tableFacts
	var fingerprint string
	err := s.inspect(ctx, nil, func(u *unit) (err error) {
		facts, fingerprint, err = u.readFacts(ctx, name)
		return err
	})
	if err != nil {
		return nil, err
	}
	if old := s.tables.Get(name); old != nil && reflect.DeepEqual(old.facts, facts) {
		old.guard.failed, old.fingerprint = false, fingerprint
		return old, nil
	}
	d := s.newDescription(name, facts)
	d.fingerprint = fingerprint
	s.tables.Put(name, d)
	return d, nil
}

// unprepare drops the statements that were prepared for a table.
func (s *session) unprepare(ctx context.Context, d *description) {
	if d.guard.statement != nil && !s.pooled {
		s.deallocate(ctx, d.guard.statement)
	}
	d.guard = guard{}
	s.deallocateAll(ctx, d.kept)
}

func (s *session) Markers(ctx context.Context, statement *sqltext.Statement, _ []backend.Argument) ([]backend.Marker, error) {
	sql, arguments := sqltext.Number(sqltext.Postgres, sqltext.WithSlots(statement.Tokens))
	var parameters []columnFacts
	err := s.inspect(ctx, nil, func(u *unit) error {
		err := u.run(ctx, step{sql: sql, parsed: func(statement *pgconn.StatementDescription) {
			for _, oid := range statement.ParamOIDs {
				parameters = append(parameters, columnFacts{OID: oid, Modifier: noModifier})
			}
		}})
		if err != nil {
			return err
		}
		return u.readTypes(ctx, parameters)
	})
	if State(err) != "" && ctx.Err() == nil && !s.wire.IsClosed() {
		return nil, nil // running the statement will show its fault
	} else if err != nil {
		return nil, err
	}
	markers := make([]backend.Marker, len(parameters))
	for i := range parameters {
		markers[i] = backend.Marker{Known: true, Column: s.newColumn(&parameters[i])}
		if parameters[i].Type.Hidden {
			markers[i].SQLType = ""
		}
	}
	return backend.ByArgument(statement, markers, arguments), nil
}

// EmptyResult selects a NULL of each of the statement's result types.
func (u *unit) EmptyResult(ctx context.Context, op *backend.Op) (driver.Rows, error) {
	slotted := sqltext.WithSlots(op.Statement.Tokens)
	if op.Statement.FromTable {
		insert := render.InsertOne(op)
		insert.Overriding = "OVERRIDING SYSTEM VALUE" // GENERATED ALWAYS refuses a marker, although the rows may take the default
		slotted = sqltext.Postgres.Insert(insert)
	}
	sql, _ := sqltext.Number(sqltext.Postgres, slotted)
	var fields []pgconn.FieldDescription
	err := u.run(ctx, step{sql: sql, parsed: func(statement *pgconn.StatementDescription) { fields = statement.Fields }})
	if err != nil {
		return nil, err
	}
	steps, nulls := make([]step, len(fields)), make([]string, len(fields))
	for i, field := range fields {
		steps[i].sql = fmt.Sprintf("SELECT format_type(%d, %d)", field.DataTypeOID, field.TypeModifier)
		steps[i].row = func(row [][]byte) { nulls[i] = "CAST(NULL AS " + string(row[0]) + ") AS " + sqltext.Quote(field.Name) }
	}
	if err := u.run(ctx, steps...); err != nil {
		return nil, err
	}
	return u.Query(ctx, backend.Command{SQL: "SELECT " + strings.Join(nulls, ", ") + " WHERE false"})
}
