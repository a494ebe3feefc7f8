package split

import (
	"strconv"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/internal/sqltype"
)

// show gives a row's scalars in quotes, and all other values in angle brackets.
func show(v *Vector, row int) string {
	switch {
	case v.Own.IsNull(row):
		return "-"
	case !v.Kind.IsNested():
		return strconv.Quote(string(v.Own.Bytes(row)))
	}
	var members []string
	for at := v.Start(row); at < v.Start(row+1); at++ {
		for i := range v.Members {
			members = append(members, show(&v.Members[i], at))
		}
	}
	return "<" + strings.Join(members, " ") + ">"
}

func TestAppend(t *testing.T) {
	const refused = "-"
	var v Vector
	for name, rows := range map[string][][2]string{
		"VARCHAR[]": {
			{`[]`, `<>`}, {`[1,`, refused}, {`["NULL",NULL,"",-Inf]`, `<"NULL" - "" "-Inf">`}, {`["a`, refused}, {`["\"\\]"]`, `<"\"\\]">`},
			{`[null]`, refused}, {`[1, 2]`, refused}, {`[1,]`, refused}, {`[1]]`, refused}, {`["\`, refused}, {`NULL`, refused}, {``, refused},
		},
		"STRUCT(a DATE, b STRUCT(c INTEGER[]))": {
			{`(2024-02-29,([1,2]))`, `<"2024-02-29" <<"1" "2">>>`}, {`(1,([3,x]))`, refused}, {`(NULL,NULL)`, `<- ->`},
			{`(1)`, refused}, {`(1,([4]))`, `<"1" <<"4">>>`},
		},
		"MAP(VARCHAR, BOOLEAN)": {
			{`{"a"=true,"b"=NULL}`, `<"a" "true" "b" ->`}, {`{"a"=true,a=true}`, refused}, {`{NULL=true}`, refused}, {`{"a"=false}`, `<"a" "false">`},
		},
	} {
		v.Reset(sqltype.Parse(name))
		for _, row := range rows {
			if ok := v.Append([]byte(row[0])); ok != (row[1] != refused) {
				t.Errorf("%s: Append(%s) gave %v", name, row[0], ok)
			}
		}
		for i, row := range rows {
			if got := show(&v, i); got != row[1] {
				t.Errorf("%s: %s became %s, want %s", name, row[0], got, row[1])
			}
		}
	}
}
