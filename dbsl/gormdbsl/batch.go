package gormdbsl

import (
	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/schema"

	"github.com/go-dbsl/go-dbsl/internal/into"
)

// The names of GORM's clauses.
const (
	valuesClause    = "VALUES"
	conflictClause  = "ON CONFLICT"
	returningClause = "RETURNING"
)

// batch is one of GORM's inserts, with the values that GORM has computed for it.
type batch struct {
	db     *gorm.DB
	values clause.Values
	// fitsGORM says that GORM could send the batch by itself.
	fitsGORM bool
	// sql and args are those of the array statement.
	sql  string
	args []any
	// fields holds those of RETURNING, and returned their values for each model that was written.
	fields   []*schema.Field
	returned []into.Row
}

// newBatch has GORM's callback do all but write the VALUES list and run the statement.
// That stamps the models and completes the clauses, so it must not happen twice.
func newBatch(db *gorm.DB, gormCreate func(*gorm.DB)) *batch {
	stmt, config, dryRun := db.Statement, db.Config, *db.Config
	dryRun.DryRun = true
	db.Config = &dryRun
	defer func() { db.Config = config }()
	stmt.Clauses[valuesClause] = clause.Clause{Builder: func(clause.Clause, clause.Builder) {}}
	gormCreate(db)
	values, _ := stmt.Clauses[valuesClause].Expression.(clause.Values)
	return &batch{db: db, values: values, fitsGORM: len(values.Values)*len(values.Columns)+len(stmt.Vars) <= maxParameters}
}

// build gives GORM's statement the SQL and the arguments of some clauses, with these rows as its VALUES.
func (b *batch) build(rows [][]any, clauses []string) {
	stmt := b.db.Statement
	stmt.SQL.Reset()
	stmt.Vars = stmt.Vars[:0]
	stmt.Clauses[valuesClause] = clause.Clause{Expression: clause.Values{Columns: b.values.Columns, Values: rows}}
	stmt.Build(clauses...)
	stmt.Clauses[valuesClause] = clause.Clause{Expression: b.values}
}
