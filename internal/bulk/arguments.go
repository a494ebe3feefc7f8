package bulk

import (
	"reflect"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/input"
	"github.com/go-dbsl/go-dbsl/internal/value"
)

// describeArguments returns what a plan needs to know of a call's arguments.
func describeArguments(args []any) []backend.Argument {
	arguments := make([]backend.Argument, len(args))
	for i, arg := range args {
		a, t := &arguments[i], reflect.TypeOf(arg)
		if input.MayBeColumn(arg) {
			a.MayBeBytes = input.IsNamedBytes(t)
			t = t.Elem()
			a.Depth, a.Boxed = sliceDepth(reflect.ValueOf(arg), value.MaxIndirections), t.Kind() == reflect.Interface
		}
		_, a.IsColumn = arg.(input.SureColumn)
		_, a.Defaults = arg.(input.ColumnWithDefaults)
		a.Kind = input.BoundKind(t)
	}
	return arguments
}

// sliceDepth counts the lists nested in a value, up to limit.
func sliceDepth(v reflect.Value, limit int) int {
	v, _ = value.Indirect(v) // NULL has the depth of its type
	if !v.IsValid() || limit == 0 {
		return 0
	}
	if v.Kind() == reflect.Struct && v.Type().NumMethod() > 0 {
		if _, isArray := v.Type().MethodByName("Dimensions"); isArray { // as pgx's Array has
			return 1
		}
	}
	if v.Kind() != reflect.Array && v.Kind() != reflect.Slice {
		return 0
	}
	if v.Type().Elem().Kind() == reflect.Uint8 && !input.IsNamedBytes(v.Type()) {
		return 0
	}
	// The first element that is set stands for all, since only an interface can differ from its type.
	element := reflect.Zero(v.Type().Elem())
	for i := 0; holdsInterface(element.Type(), limit) && i < v.Len(); i++ {
		if !v.Index(i).IsZero() {
			element = v.Index(i)
			break
		}
	}
	return 1 + sliceDepth(element, limit-1)
}

func holdsInterface(t reflect.Type, limit int) bool {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array:
		return limit > 0 && holdsInterface(t.Elem(), limit-1)
	default:
		return t.Kind() == reflect.Interface
	}
}
