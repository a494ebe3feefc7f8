package gormdbsl

import (
	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// The names of GORM's clauses.
const (
	valuesClause    = "VALUES"
	conflictClause  = "ON CONFLICT"
	returningClause = "RETURNING"
)

// computeValues has GORM's callback do all but write the VALUES list and run the statement.
// That stamps the models and completes the clauses, so it must not happen twice.
func computeValues(db *gorm.DB, gormCreate func(*gorm.DB)) clause.Values {
	config, dryRun := db.Config, *db.Config
	dryRun.DryRun = true
	db.Config = &dryRun
	defer func() { db.Config = config }()
	db.Statement.Clauses[valuesClause] = clause.Clause{Builder: func(clause.Clause, clause.Builder) {}}
	gormCreate(db)
	values, _ := db.Statement.Clauses[valuesClause].Expression.(clause.Values)
	return values
}

// build gives a statement the SQL and the arguments of some of its clauses.
func build(stmt *gorm.Statement, values clause.Values, clauses []string) {
	stmt.SQL.Reset()
	stmt.Vars = stmt.Vars[:0]
	stmt.Clauses[valuesClause] = clause.Clause{Expression: values}
	stmt.Build(clauses...)
}

// marker binds its argument as it is, where GORM would spread a slice over many markers.
type marker struct{ argument any }

func (m marker) Build(builder clause.Builder) {
	stmt := builder.(*gorm.Statement)
	stmt.Vars = append(stmt.Vars, m.argument)
	stmt.BindVarTo(stmt, stmt, m.argument)
}
