package gormtag

import (
	"database/sql/driver"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/input"
	"github.com/go-dbsl/go-dbsl/internal/value"
)

// This file has what GORM stores in place of a zero: a default, or the time.

// basic returns a zero of the type by which GORM treats a field. For a Valuer that is
// the type of what it gives or, if it gives NULL as sql.NullString does, of its first field.
func basic(t reflect.Type) reflect.Value {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	zero := reflect.New(t)
	valuer, isValuer := zero.Interface().(driver.Valuer)
	if !isValuer || zero.MethodByName("GormDataType").IsValid() {
		return zero.Elem()
	}
	stored, err := valuer.Value()
	switch {
	case err == nil && stored != nil:
		return reflect.ValueOf(stored)
	case t.Kind() == reflect.Struct && t.NumField() > 0 && !t.ConvertibleTo(value.TimeType) && t.Field(0).Type != zero.Type():
		return basic(t.Field(0).Type)
	}
	return zero.Elem()
}

// computed matches a default that the server works out, as now(), current_date or GORM's (-).
var computed = regexp.MustCompile(`(?i)\(.*\)|^$|^(current[_ ]|local)`)

func (f field) applyDefault(tag *input.Tag, use input.Use) {
	kind := f.Type.Kind()
	counts := f.turnedOn("autoincrement", f.Name == "ID" && kind >= reflect.Int && kind <= reflect.Uint64)
	tag.Default = tag.Default || counts
	text, hasDefault := f.settings["default"]
	isKey := f.Name == "ID" || f.turnedOn("primarykey", false) || f.turnedOn("primary_key", false)
	if !hasDefault || use == input.Updating && !isKey {
		return
	}
	stored, isLiteral := literal(text, basic(f.Type))
	if isLiteral && use != input.Comparing {
		tag.Fill = func(time.Time) any { return stored }
		return
	}
	tag.Default = true
	tag.InsertOnly = tag.InsertOnly || computed.MatchString(text)
}

// literal parses a default that GORM stores by itself, instead of leaving it to the column.
func literal(text string, like reflect.Value) (stored any, ok bool) {
	var err error
	switch {
	case text == "" || strings.EqualFold(text, "null") || strings.Contains(text, "(") && strings.Contains(text, ")"):
	case like.Kind() == reflect.String:
		stored = strings.Trim(strings.Trim(text, "'"), `"`)
	case like.Kind() == reflect.Bool:
		stored, err = strconv.ParseBool(text)
	case like.CanInt():
		stored, err = strconv.ParseInt(text, 0, 64)
	case like.CanUint():
		stored, err = strconv.ParseUint(text, 0, 64)
	case like.CanFloat():
		stored, err = strconv.ParseFloat(text, 64)
	case like.CanConvert(value.TimeType):
		stored, err = parseTime(text)
	}
	return stored, stored != nil && err == nil
}

func parseTime(text string) (at time.Time, err error) {
	for _, layout := range []string{time.DateOnly, time.DateTime, time.RFC3339} {
		at, err = time.ParseInLocation(layout, text, time.Local)
		if err == nil {
			break
		}
	}
	return at, err
}

// applyClock is for CreatedAt, UpdatedAt and their like.
func (f field) applyClock(tag *input.Tag, use input.Use) {
	creates := f.turnedOn("autocreatetime", f.Name == "CreatedAt")
	updates := f.turnedOn("autoupdatetime", f.Name == "UpdatedAt")
	if !creates && !updates || use == input.Comparing {
		return
	}
	clock := clockFor(basic(f.Type), f.settings["autocreatetime"]+f.settings["autoupdatetime"])
	switch {
	case clock == nil:
		return
	case updates && use != input.Inserting:
		tag.Fill, tag.Stamp, tag.Default, tag.InsertOnly = clock, true, false, !f.permits("update")
	case !f.has("default") && !tag.Default:
		tag.Fill = clock
	}
	// Unlike GORM's Save of one row, an update never overwrites CreatedAt with a zero.
	tag.InsertOnly = tag.InsertOnly || creates
}

// clockFor returns nil for a type that cannot hold a time.
func clockFor(like reflect.Value, unit string) func(time.Time) any {
	unit = strings.ToLower(unit)
	switch {
	case like.CanConvert(value.TimeType):
		return func(now time.Time) any { return now }
	case !like.CanInt() && !like.CanUint():
		return nil
	case strings.Contains(unit, "nano"):
		return func(now time.Time) any { return now.UnixNano() }
	case strings.Contains(unit, "milli"):
		return func(now time.Time) any { return now.UnixMilli() }
	}
	return func(now time.Time) any { return now.Unix() }
}
