package dbsl

import (
	"cmp"
	"reflect"

	"github.com/go-dbsl/go-dbsl/internal/gormtag"
	"github.com/go-dbsl/go-dbsl/internal/input"
)

// WithFieldMapper matches a struct's fields with columns by a function. It returns what the field's db tag
// would be, such as "item_id", "-" or "home_,inline", or "" to go by the db tag or the name as usual.
// Its answers are kept for each struct type, and it may be called from several goroutines.
func WithFieldMapper(tag func(reflect.StructField) string) Option {
	return withTags(func(field reflect.StructField, _ input.Use) input.Tag {
		return input.ParseTag(cmp.Or(tag(field), field.Tag.Get("db")))
	})
}

// WithFieldTag reads another tag, such as "json", before the db tag. The tag "gorm" is read as GORM
// reads it, with its permissions, defaults, timestamps and built-in serializers.
func WithFieldTag(key string) Option {
	if key == "gorm" {
		return withTags(gormtag.Of)
	}
	return WithFieldMapper(func(field reflect.StructField) string { return field.Tag.Get(key) })
}

func withTags(tag func(reflect.StructField, input.Use) input.Tag) Option {
	return func(c *choices) { c.mapper = input.NewMapper(tag) }
}
