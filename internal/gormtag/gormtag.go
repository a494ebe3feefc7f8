// Package gormtag reads a GORM model's fields as GORM does, without importing it. An insert
// stores what Create would, an upsert what Save of a slice would, and an update what Save of one row would.
package gormtag

import (
	"cmp"
	"reflect"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/input"
)

// field is a struct's field with the parts of a tag such as "column:name;not null", by their names in lower case.
type field struct {
	reflect.StructField
	settings map[string]string
}

func parse(member reflect.StructField) field {
	const escaped = "\x00" // stands in for a semicolon that ends no part
	f := field{member, map[string]string{}}
	for part := range strings.SplitSeq(strings.ReplaceAll(member.Tag.Get("gorm"), `\;`, escaped), ";") {
		name, value, hasValue := strings.Cut(strings.ReplaceAll(part, escaped, ";"), ":")
		if !hasValue {
			value = name
		}
		f.settings[strings.ToLower(strings.TrimSpace(name))] = strings.TrimSpace(value)
	}
	return f
}

func (f field) has(name string) bool {
	_, found := f.settings[name]
	return found
}

// turnedOn reports whether a switch is on, or the given default if the tag does not name it.
func (f field) turnedOn(name string, implied bool) bool {
	value, found := f.settings[name]
	if !found {
		return implied
	}
	return value != "" && !strings.EqualFold(value, "false")
}

// permits reports whether the field may be written by "create" or by "update".
func (f field) permits(action string) bool {
	if allowed, found := f.settings["<-"]; found {
		return allowed == "<-" || strings.Contains(allowed, action)
	}
	return !f.has("->") && !f.ignored()
}

func (f field) ignored() bool {
	return f.settings["-"] == "-" || strings.EqualFold(f.settings["-"], "all")
}

// omitted reports whether a use leaves the field out. Save of a slice updates only what it may also create.
func (f field) omitted(use input.Use) bool {
	switch {
	case f.has("foreignkey") || f.has("references") || f.has("many2many") || f.has("polymorphic"):
		return true
	case use == input.Receiving:
		return f.ignored()
	case use == input.Inserting || use == input.Upserting:
		return !f.permits("create")
	}
	return !f.permits("create") && !f.permits("update")
}

// Of returns what a use makes of a field. The db tag counts unless the gorm tag names a column.
func Of(member reflect.StructField, use input.Use) input.Tag {
	f, tag := parse(member), input.DBTag(member)
	if f.has("embedded") || f.Anonymous && f.has("embeddedprefix") {
		return input.Tag{Name: f.settings["embeddedprefix"], Inline: true, Omit: f.ignored()}
	}
	if column := f.settings["column"]; column != "" {
		tag.Name, tag.Omit = column, false
	}
	tag.Omit = tag.Omit || f.omitted(use)
	tag.InsertOnly = tag.InsertOnly || !f.permits("update")
	tag.Encode = f.encoder()
	f.applyDefault(&tag, use)
	f.applyClock(&tag, use)
	return tag
}

// serializer returns the name of the field's, or "".
func (f field) serializer() string {
	return strings.ToLower(cmp.Or(f.settings["json"], f.settings["serializer"]))
}
