package into_test

import (
	"database/sql"
	"encoding/json"
	"reflect"
	"testing"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/into"
)

func TestScan(t *testing.T) {
	type (
		code  int16
		stamp time.Time
	)
	day := time.Date(2001, 2, 3, 0, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		value, want any
		refused     bool
	}{
		{value: int64(7), want: uint(7)},
		{value: int32(7), want: code(7)},
		{value: "7", want: 7},
		{value: int64(7), want: "7"},
		{value: "1.5", want: float32(1.5)},
		{value: int64(1), want: true},
		{value: int64(7), want: new(7)},
		{value: nil, want: (*int)(nil)},
		{value: nil, want: []byte(nil)},
		{value: "{}", want: json.RawMessage("{}")},
		{value: day, want: stamp(day)},
		{value: day, want: &sql.NullTime{Time: day, Valid: true}},
		{value: nil, want: sql.NullInt64{}},
		{value: nil, want: 0, refused: true},
		{value: int64(1 << 15), want: code(0), refused: true},
		{value: int64(-1), want: uint(0), refused: true},
		{value: 1.5, want: 0, refused: true},
		{value: 1e300, want: float32(0), refused: true},
		{value: int64(7), want: day, refused: true},
	} {
		got := reflect.New(reflect.TypeOf(c.want)).Elem()
		err := into.Scan(got, c.value)
		if c.refused != (err != nil) || err == nil && !reflect.DeepEqual(got.Interface(), c.want) {
			t.Errorf("%#v into a %T: got %v, %v", c.value, c.want, got, err)
		}
	}
}
