package input

// Column is an argument that has a value for each row even where its marker could take a whole list, as one for JSON can.
type Column[T any] []T

// ColumnWithDefaults is a [Column] of an INSERT in which NULL stands for DEFAULT.
type ColumnWithDefaults []any

// SureColumn is either of them.
type SureColumn interface{ isColumn() }

func (Column[T]) isColumn()          {}
func (ColumnWithDefaults) isColumn() {}
