//go:build db2

package mend

import (
	"database/sql"
	"reflect"
	"testing"

	"github.com/ibmdb/go_ibm_db"
	"github.com/ibmdb/go_ibm_db/api"
)

func TestInternalsAreChecked(t *testing.T) {
	if err := checkInternals(); err != nil {
		t.Error(err)
	}
	for _, wrong := range []private[go_ibm_db.Stmt, int]{"os", "missing"} {
		if wrong.check() == nil {
			t.Errorf("the field %s passed as an int", wrong)
		}
	}
}

func TestColumnIsWholeOrAnError(t *testing.T) {
	column := go_ibm_db.NewVariableWidthColumn(&go_ibm_db.BaseColumn{}, api.SQL_C_WCHAR, 4).(*go_ibm_db.BindableColumn)
	column.IsBound = true
	odbc := &go_ibm_db.ODBCStmt{Cols: []go_ibm_db.Column{column}}
	mendColumns(odbc)
	var none api.SQLHSTMT
	value, err := odbc.Cols[0].Value(none, 0)
	if err != nil || !reflect.DeepEqual(value, []byte{}) {
		t.Errorf("an empty wide string gave %#v, %v", value, err)
	}
	column.Len = 10
	value, err = odbc.Cols[0].Value(none, 0)
	if err == nil {
		t.Errorf("five characters in room for four gave %q", value)
	}
}

func TestNarrowDecimalHasRoomForItsText(t *testing.T) {
	const answer = "-0,12"
	var got string
	o, err := newOutput(sql.Out{Dest: &got}, 1, &go_ibm_db.Parameter{SQLType: api.SQL_DECIMAL, Size: 2, Decimal: 2})
	if err != nil {
		t.Fatal(err)
	}
	*o.length = api.SQLLEN(copy(o.buffer, answer))
	err = o.assign()
	if err != nil || got != "-0.12" {
		t.Errorf("got %q, %v", got, err)
	}
	*o.length = api.SQLLEN(len(o.buffer))
	if o.assign() == nil {
		t.Error("a value that was cut short was assigned")
	}
}
