package duckdb

import (
	"reflect"
	"strconv"
	"strings"
)

// listElement returns a list or array type's innermost type, and how deep that lies.
func listElement(sqlType string) (element string, depth int) {
	for ; strings.HasSuffix(sqlType, "]"); depth++ {
		sqlType = sqlType[:max(0, strings.LastIndexByte(sqlType, '['))]
	}
	return sqlType, depth
}

var listEscapes = strings.NewReplacer(`\`, `\\`, `'`, `\'`)

// appendList spells nested slices as text that casts to a list of the same
// values. It reports false for elements of which that is not certain.
func appendList(text []byte, v reflect.Value, element string, depth int) ([]byte, bool) {
	for v.Kind() == reflect.Interface || v.Kind() == reflect.Pointer {
		v = v.Elem()
	}
	switch {
	case !v.IsValid() || v.Kind() == reflect.Slice && v.IsNil():
		return append(text, "NULL"...), true
	case depth > 0 && (v.Kind() == reflect.Slice || v.Kind() == reflect.Array):
		text = append(text, '[')
		for i := range v.Len() {
			if i > 0 {
				text = append(text, ',')
			}
			var ok bool
			text, ok = appendList(text, v.Index(i), element, depth-1)
			if !ok {
				return nil, false
			}
		}
		return append(text, ']'), true
	case depth > 0 || v.Type().NumMethod() > 0, // perhaps a Valuer
		element == "JSON" || element == "VARIANT" || strings.HasPrefix(element, "UNION("): // these read text their own way
		return nil, false
	case v.Kind() == reflect.String:
		return append(text, "'"+listEscapes.Replace(v.String())+"'"...), true
	case v.Kind() == reflect.Bool:
		return strconv.AppendBool(text, v.Bool()), element == "BOOLEAN"
	case v.CanFloat():
		return strconv.AppendFloat(text, v.Float(), 'g', -1, 64), element == "FLOAT" || element == "DOUBLE"
	}
	digits, ok := formatInteger(v.Interface())
	return append(text, digits...), ok
}
