package gormdbsl

import (
	"reflect"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/schema"

	"github.com/go-dbsl/go-dbsl/internal/into"
)

// returnedFields returns the field of each column of RETURNING. It reports false unless each plainly has one.
func returnedFields(stmt *gorm.Statement) (fields []*schema.Field, known bool) {
	c, found := stmt.Clauses[returningClause]
	if !found {
		return nil, len(stmt.Schema.FieldsWithDefaultDBValue) == 0 || slices.Contains(stmt.BuildClauses, returningClause)
	}
	returning, _ := c.Expression.(clause.Returning)
	for _, column := range returning.Columns {
		field := stmt.Schema.FieldsByDBName[column.Name]
		if field == nil || !field.Readable || column.Alias != "" || slices.Contains(fields, field) {
			return nil, false
		}
		fields = append(fields, field)
	}
	return fields, len(fields) > 0 && len(stmt.ColumnMapping) == 0 && slices.Contains(stmt.BuildClauses, returningClause)
}

// fillModels sets the returned fields as gorm.Scan does, in the models whose rows were written.
func (b *batch) fillModels() error {
	stmt := b.db.Statement
	for i, row := range b.returned {
		for column, value := range row {
			field := b.fields[column]
			scanned := field.NewValuePool.Get()
			err := into.Scan(reflect.ValueOf(scanned).Elem(), value)
			if err == nil {
				err = field.Set(stmt.Context, stmt.ReflectValue.Index(i), scanned)
			}
			field.NewValuePool.Put(scanned)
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
