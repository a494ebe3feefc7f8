package gormdbsl

import (
	"database/sql"
	"errors"
	"slices"
	"sync"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/go-dbsl/go-dbsl/dbsl"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/into"
)

// buildArray reports false unless an array statement is sure to do what GORM's would.
func (b *batch) buildArray() bool {
	stmt, markers := b.db.Statement, markersOf(b.values)
	if markers == nil || updatesKeyTwice(stmt, b.values) {
		return false
	}
	clauses := slices.Clone(stmt.BuildClauses)
	if cannotConflict(stmt, b.values) { // without the clause, the rows can go by COPY
		clauses = slices.DeleteFunc(clauses, func(name string) bool { return name == conflictClause })
	}
	b.build([][]any{markers}, clauses)
	if len(b.fields) > 0 {
		stmt.SQL.WriteString(" INTO ")
		marker{sql.Out{Dest: &b.returned}}.Build(stmt)
	}
	// GORM's statement is a set too, for its triggers and its foreign keys.
	b.sql, b.args = "/*+ AS_SET */ "+stmt.SQL.String(), slices.Clone(stmt.Vars)
	return true
}

// marker binds its argument as it is, where GORM would spread a slice over many markers.
type marker struct{ argument any }

func (m marker) Build(builder clause.Builder) {
	stmt := builder.(*gorm.Statement)
	stmt.Vars = append(stmt.Vars, m.argument)
	stmt.BindVarTo(stmt, stmt, m.argument)
}

// runArray leaves GORM's own SQL in the statement, for the logger. It reports false if GORM is to run that.
func (b *batch) runArray() (done bool) {
	stmt, logged := b.db.Statement, b.values.Values
	if !b.fitsGORM {
		logged = logged[:min(len(logged), smallBatch)]
	}
	var building sync.WaitGroup
	building.Go(func() { b.build(logged, stmt.BuildClauses) })
	result, err := stmt.ConnPool.ExecContext(stmt.Context, b.sql, b.args...)
	building.Wait()
	if b.fitsGORM && blamesBatch(err) { // GORM's statement then fails with the error that the program knows
		return false
	}
	b.record(result, serverError(err))
	return true
}

// blamesBatch reports whether the values or the SQL were refused, and the transaction is as it was.
func blamesBatch(err error) bool {
	state := dbsl.SQLState(err)
	refused := fault.IsDataError(state) || fault.BlamesStatement(state) || state == into.State
	return refused && !errors.Is(err, dbsl.ErrTransactionLost)
}

// serverError returns the inner driver's error, if there is one, since TranslateError does not unwrap.
func serverError(err error) error {
	var server interface {
		error
		SQLState() string
	}
	if errors.As(err, &server) && !errors.Is(err, dbsl.ErrTransactionLost) && dbsl.SQLState(err) != fault.Cancelled {
		return server
	}
	return err
}
