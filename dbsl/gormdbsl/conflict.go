package gormdbsl

import (
	"fmt"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/go-dbsl/go-dbsl/internal/value"
)

// conflictOf returns the zero clause for a statement without one.
func conflictOf(stmt *gorm.Statement) clause.OnConflict {
	conflict, _ := stmt.Clauses[conflictClause].Expression.(clause.OnConflict)
	return conflict
}

// mayMisplaceIDs reports whether a row may be left out, after which GORM would give the next row's id to its model.
func mayMisplaceIDs(stmt *gorm.Statement) bool {
	conflict := conflictOf(stmt)
	leavesOut := conflict.DoNothing || len(conflict.Where.Exprs) > 0
	_, asked := stmt.Clauses[returningClause]
	return leavesOut && stmt.ReflectValue.Len() > 1 && (asked || len(stmt.Schema.FieldsWithDefaultDBValue) > 0)
}

// cannotConflict reports whether the clause is about an id that every row has yet to draw, as for a has-many's new children.
func cannotConflict(stmt *gorm.Statement, values clause.Values) bool {
	conflict := conflictOf(stmt)
	if conflict.OnConstraint != "" { // GORM then ignores the columns, which UpdateAll has filled in all the same
		return false
	}
	target, id := conflict.Columns, stmt.Schema.PrioritizedPrimaryField
	return id != nil && id.AutoIncrement && len(target) == 1 && target[0].Name == id.DBName && columnIndex(values, id.DBName) < 0
}

func columnIndex(values clause.Values, name string) int {
	return slices.IndexFunc(values.Columns, func(column clause.Column) bool { return column.Name == name })
}

// updatesKeyTwice reports whether an upsert repeats a key. The server refuses that of GORM, where an array statement would keep the last row.
func updatesKeyTwice(stmt *gorm.Statement, values clause.Values) bool {
	conflict := conflictOf(stmt)
	var key []int
	for _, column := range conflict.Columns {
		key = append(key, columnIndex(values, column.Name))
	}
	if conflict.DoNothing || len(key) == 0 || slices.Contains(key, -1) {
		return false
	}
	seen := make(map[string]bool, len(values.Values))
	for _, row := range values.Values {
		text := spellKey(row, key)
		if seen[text] {
			return true
		}
		seen[text] = text != ""
	}
	return false
}

// spellKey returns "" for a key that equals no other.
func spellKey(row []any, key []int) string {
	var text []byte
	for _, column := range key {
		plain, err := value.Plain(row[column])
		if err != nil || plain == nil || isDefault(row[column]) {
			return ""
		}
		text = fmt.Append(text, plain, "\x00")
	}
	return string(text)
}
