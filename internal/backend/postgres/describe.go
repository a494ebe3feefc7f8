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
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// maxTables bounds the descriptions that a session keeps.
const maxTables = 64

func (s *session) Describe(ctx context.Context, name rewrite.Name, fresh bool) (*backend.Table, error) {
	d := s.tables[name.String()]
	if d == nil {
		return s.describeAnew(ctx, name.String())
	}
	// Outside a transaction the catalog is current at every isolation level, so the guard can be set.
	if fresh || d.guard.stamp == nil && s.wire.TxStatus() == 'I' {
		err := s.aside(ctx, d, func(u *unit) error { return u.verify(ctx, d.readLock()) })
		if errors.Is(err, fault.ErrStale) {
			return s.describeAnew(ctx, name.String())
		} else if err != nil {
			return nil, err
		}
	}
	return &d.Table, nil
}

func (s *session) describeAnew(ctx context.Context, name string) (*backend.Table, error) {
	var facts *tableFacts
	err := s.aside(ctx, nil, func(u *unit) (err error) {
		facts, _, err = u.readFacts(ctx, name)
		return err
	})
	if err != nil {
		return nil, err
	}
	if old := s.tables[name]; old != nil && reflect.DeepEqual(old.facts, facts) {
		return &old.Table, nil
	}
	for other, d := range s.tables {
		if other == name || len(s.tables) >= maxTables {
			delete(s.tables, other)
			s.unprepare(ctx, d)
		}
	}
	d := s.newDescription(name, facts)
	s.tables[name] = d
	return &d.Table, nil
}

// unprepare drops the statements that were prepared for a table.
func (s *session) unprepare(ctx context.Context, d *description) {
	if d.guard.statement != nil && !s.pooled {
		s.deallocate(ctx, d.guard.statement)
	}
	d.guard = guard{}
	s.deallocateAll(ctx, d.kept)
}

func (s *session) Markers(ctx context.Context, sql string) ([]backend.Marker, error) {
	var parameters []columnFacts
	err := s.aside(ctx, nil, func(u *unit) error {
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
	if serverState(err) != "" && ctx.Err() == nil && !s.wire.IsClosed() {
		return nil, nil // running the statement will show its fault
	} else if err != nil {
		return nil, err
	}
	markers := make([]backend.Marker, len(parameters))
	for i := range parameters {
		markers[i] = backend.Marker{Known: true, Column: s.newColumn(&parameters[i], true)}
	}
	return markers, nil
}

// EmptyResult selects a NULL of each of the statement's result types.
func (s *session) EmptyResult(ctx context.Context, sql string) (driver.Rows, error) {
	var nulls []string
	describe := func(u *unit) error {
		var fields []pgconn.FieldDescription
		err := u.run(ctx, step{sql: sql, parsed: func(statement *pgconn.StatementDescription) { fields = statement.Fields }})
		if err != nil {
			return err
		}
		steps := make([]step, len(fields))
		for i, field := range fields {
			steps[i].sql = fmt.Sprintf("SELECT format_type(%d, %d)", field.DataTypeOID, field.TypeModifier)
			steps[i].row = func(row [][]byte) {
				nulls = append(nulls, "CAST(NULL AS "+string(row[0])+") AS "+rewrite.Quote(field.Name))
			}
		}
		return u.run(ctx, steps...)
	}
	var err error
	if s.unit != nil {
		err = describe(s.unit)
	} else {
		err = s.aside(ctx, nil, describe)
	}
	if err != nil {
		return nil, err
	}
	return s.Query(ctx, "SELECT "+strings.Join(nulls, ", ")+" WHERE false")
}
