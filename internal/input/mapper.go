package input

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"
)

// Use is what a statement does with its rows.
type Use uint8

// The uses.
const (
	Comparing Use = iota // as DELETE and TABLE(?) do
	Inserting
	Upserting
	Updating
	Receiving // as RETURNING … INTO ? does
)

// Tag says what becomes of a struct's field.
type Tag struct {
	// Name is the column's or, with Inline, the prefix of the inner fields. If empty, the field's own name counts.
	Name         string
	Omit, Inline bool
	// These are as in [Label].
	Default, InsertOnly, Stamp bool
	// Fill, if set, gives what stands for a zero or nil. With Stamp it stands for any value.
	Fill func(now time.Time) any
	// Encode, if set, gives what is stored for the field's value.
	Encode func(value any) (any, error)
}

// ParseTag reads the syntax of a db tag, as in "created_at,insertonly".
func ParseTag(text string) Tag {
	name, list, _ := strings.Cut(text, ",")
	options := strings.Split(list, ",")
	return Tag{
		Name:       name,
		Omit:       name == "-",
		Inline:     slices.Contains(options, "inline"),
		Default:    slices.Contains(options, "default"),
		InsertOnly: slices.Contains(options, "insertonly"),
	}
}

// DBTag returns a field's db tag.
func DBTag(field reflect.StructField) Tag { return ParseTag(field.Tag.Get("db")) }

// Mapper says which column a struct's field is for. The nil Mapper reads db tags.
type Mapper struct {
	tag func(reflect.StructField, Use) Tag
	use Use
	// fields caches fieldsOf, by typeInUse.
	fields *sync.Map
}

type typeInUse struct {
	element reflect.Type
	use     Use
}

// NewMapper takes the function that gives the tag of an exported or embedded field.
func NewMapper(tag func(reflect.StructField, Use) Tag) *Mapper {
	return &Mapper{tag: tag, fields: new(sync.Map)}
}

var byDBTag = NewMapper(func(field reflect.StructField, _ Use) Tag { return DBTag(field) })

// For returns the mapper for one use of the rows. The one that NewMapper returns is for Comparing.
func (m *Mapper) For(use Use) *Mapper {
	if m == nil {
		return nil
	}
	return &Mapper{tag: m.tag, use: use, fields: m.fields}
}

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
