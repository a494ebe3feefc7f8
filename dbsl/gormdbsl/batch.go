package gormdbsl

import (
	"database/sql"
	"errors"
	"slices"
	"sync"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/schema"

	"github.com/go-dbsl/go-dbsl/dbsl"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/into"
)

// batch is one of GORM's inserts as an array statement.
type batch struct {
	db     *gorm.DB
	values clause.Values
	sql    string
	args   []any
	// fields holds those of RETURNING, and returned their values for each model that was written.
	fields   []*schema.Field
	returned []into.Row
}

// newBatch returns nil unless an array statement is sure to do what GORM's would.
func newBatch(db *gorm.DB, values clause.Values) *batch {
	stmt := db.Statement
	fields, known := returnedFields(stmt)
	if db.Error != nil || len(values.Columns) == 0 || !known || updatesKeyTwice(stmt, values) {
		return nil
	}
	markers := markersOf(values)
	if markers == nil {
		return nil
	}
	clauses := slices.Clone(stmt.BuildClauses)
	if cannotConflict(stmt, values) { // without the clause, the rows can go by COPY
		clauses = slices.DeleteFunc(clauses, func(name string) bool { return name == conflictClause })
	}
	b := &batch{db: db, values: values, fields: fields}
	build(stmt, clause.Values{Columns: values.Columns, Values: [][]any{markers}}, clauses)
	if len(fields) > 0 {
		stmt.SQL.WriteString(" INTO ")
		marker{sql.Out{Dest: &b.returned}}.Build(stmt)
	}
	// GORM's statement is a set too, for its triggers and its foreign keys.
	b.sql, b.args = "/*+ AS_SET */ "+stmt.SQL.String(), slices.Clone(stmt.Vars)
	return b
}

// fitsGORM reports whether GORM could send the batch by itself.
func (b *batch) fitsGORM() bool {
	columns := len(b.values.Columns)
	return len(b.values.Values)*columns+len(b.args)-columns <= maxParameters
}

// run leaves GORM's own SQL in the statement, for the logger. It reports false if GORM is to run that.
func (b *batch) run() (done bool) {
	stmt, logged := b.db.Statement, b.values
	if !b.fitsGORM() {
		logged.Values = logged.Values[:min(len(logged.Values), smallBatch)]
	}
	var building sync.WaitGroup
	building.Go(func() { build(stmt, logged, stmt.BuildClauses) })
	result, err := stmt.ConnPool.ExecContext(stmt.Context, b.sql, b.args...)
	building.Wait()
	switch {
	case err == nil:
		b.record(result)
	case b.fitsGORM() && blamesBatch(err): // GORM's statement then fails with the error that the program knows
		return false
	default:
		_ = b.db.AddError(serverError(err)) // which returns what it has recorded
	}
	return true
}

// record gives GORM the outcome of a statement that has succeeded.
func (b *batch) record(result sql.Result) {
	db := b.db
	db.RowsAffected, _ = result.RowsAffected() // this driver always knows
	if conflictOf(db.Statement).DoNothing && len(b.fields) > 0 {
		db.RowsAffected = b.countAsGORM(db.RowsAffected)
	}
	if db.Statement.Result != nil {
		db.Statement.Result.Result, db.Statement.Result.RowsAffected = result, db.RowsAffected
	}
	_ = db.AddError(b.fillModels()) // as in run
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
