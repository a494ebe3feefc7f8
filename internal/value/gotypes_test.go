package value

import (
	"database/sql"
	"reflect"
	"testing"
)

func TestIndirectShowsTheTypeOfNull(t *testing.T) {
	for _, c := range []struct {
		given, want any
		isNull      bool
	}{
		{new(new(any(7))), 7, false},
		{sql.Null[*string]{V: new("a"), Valid: true}, "a", false},
		{&sql.NullInt64{}, int64(0), true},
		{(**[]int)(nil), []int(nil), true},
		{map[string]int(nil), map[string]int(nil), true},
		{[]int{}, []int{}, false},
	} {
		got, isNull := Indirect(reflect.ValueOf(c.given))
		if !reflect.DeepEqual(got.Interface(), c.want) || isNull != c.isNull {
			t.Errorf("%T: got %#v, %t", c.given, got, isNull)
		}
	}
	if _, isNull := Indirect(reflect.ValueOf(new(any))); !isNull {
		t.Error("a nil interface is not NULL")
	}
	var loop any
	loop = &loop
	if _, isNull := Indirect(reflect.ValueOf(loop)); isNull {
		t.Error("a pointer to itself is NULL")
	}
}
