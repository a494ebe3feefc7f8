package input

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
)

// Receivers returns the path to the field that takes each returned column, or nil if the type is one value and no row.
func (m *Mapper) Receivers(row reflect.Type, columns []string) ([][]int, error) {
	if !isRow(row) {
		return nil, nil
	}
	fields, err := cmp.Or(m, byDBTag).For(Receiving).fieldsOf(row)
	if err != nil {
		return nil, err
	}
	matched, err := matchFields(LabelsOf(fields), columns, nil)
	if err != nil {
		return nil, err
	}
	paths := make([][]int, len(columns))
	for column, name := range columns {
		i := slices.Index(matched, column)
		switch {
		case i < 0:
			return nil, fmt.Errorf("%s has no field for the returned column %s", row, name)
		case fields[i].encode != nil:
			return nil, fmt.Errorf("field %s of %s has a serializer, which only GORM can read", fields[i].Name, row)
		case isBehindPrivatePointer(row, fields[i].Path):
			return nil, fmt.Errorf("field %s of %s lies behind a pointer that is not exported", fields[i].Name, row)
		}
		paths[column] = fields[i].Path
	}
	return paths, nil
}

func isBehindPrivatePointer(row reflect.Type, path []int) bool {
	for end := range path {
		if member := row.FieldByIndex(path[:end+1]); !member.IsExported() && member.Type.Kind() == reflect.Pointer {
			return true
		}
	}
	return false
}
