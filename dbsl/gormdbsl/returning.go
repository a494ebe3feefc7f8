package gormdbsl

import (
	"database/sql"
	"reflect"
	"slices"

	"gorm.io/gorm/clause"
	"gorm.io/gorm/schema"

	"github.com/go-dbsl/go-dbsl/internal/into"
)

// findReturnedFields notes the field of each column of RETURNING. It reports false unless each plainly has one.
func (b *batch) findReturnedFields() bool {
	stmt := b.db.Statement
	c, found := stmt.Clauses[returningClause]
	if !slices.Contains(stmt.BuildClauses, returningClause) {
		return !found && len(stmt.Schema.FieldsWithDefaultDBValue) == 0
	}
	returning, _ := c.Expression.(clause.Returning)
	for _, column := range returning.Columns {
		field := stmt.Schema.FieldsByDBName[column.Name]
		if field == nil || !field.Readable || column.Alias != "" || slices.Contains(b.fields, field) {
			return false
		}
		if !into.Fills(reflect.TypeOf(field.NewValuePool.Get())) { // as a []string, which pgx fills from Go 1.27 on
			return false
		}
		b.fields = append(b.fields, field)
	}
	return !found || len(b.fields) > 0 && len(stmt.ColumnMapping) == 0
}

// record gives GORM the outcome of a statement.
func (b *batch) record(result sql.Result, err error) {
	db := b.db
	if err == nil {
		db.RowsAffected, _ = result.RowsAffected() // this driver always knows
		if conflictOf(db.Statement).DoNothing && len(b.fields) > 0 {
			db.RowsAffected = b.countAsGORM(db.RowsAffected)
		}
		if db.Statement.Result != nil {
			db.Statement.Result.Result, db.Statement.Result.RowsAffected = result, db.RowsAffected
		}
		err = b.fillModels()
	}
	_ = db.AddError(err) // which returns what it has recorded
}

// fillModels sets the returned fields as gorm.Scan does, in the models whose rows were written.
func (b *batch) fillModels() error {
	stmt := b.db.Statement
	for column, field := range b.fields {
		scanned := field.NewValuePool.Get()
		for i, row := range b.returned {
			if row == nil {
				continue
			}
			err := into.Scan(reflect.ValueOf(scanned).Elem(), row[column])
			if err == nil {
				err = field.Set(stmt.Context, stmt.ReflectValue.Index(i), scanned)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// countAsGORM returns GORM's RowsAffected under DoNothing. On its way to a model
// for each written row, it also counts those that have a returned field set already.
func (b *batch) countAsGORM(written int64) int64 {
	stmt, passed := b.db.Statement, 0
	isSet := func(field *schema.Field) bool {
		_, isZero := field.ValueOf(stmt.Context, stmt.ReflectValue.Index(passed))
		return !isZero
	}
	for ; written > 0 && passed < stmt.ReflectValue.Len(); passed++ {
		if !slices.ContainsFunc(b.fields, isSet) {
			written--
		}
	}
	return int64(passed)
}
