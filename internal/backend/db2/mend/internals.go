//go:build db2

package mend

import (
	"errors"
	"fmt"
	"reflect"
	"unsafe"

	"github.com/ibmdb/go_ibm_db"
	"github.com/ibmdb/go_ibm_db/api"
)

// private names an unexported field of type F in go_ibm_db's struct S.
type private[S, F any] string

// These are all the unexported fields that this package touches.
const (
	stmtODBC    private[go_ibm_db.Stmt, *go_ibm_db.ODBCStmt] = "os"
	odbcHandle  private[go_ibm_db.ODBCStmt, api.SQLHSTMT]    = "h"
	odbcInUse   private[go_ibm_db.ODBCStmt, bool]            = "usedByRows"
	rowsODBC    private[go_ibm_db.Rows, *go_ibm_db.ODBCStmt] = "os"
	columnName  private[go_ibm_db.BaseColumn, string]        = "name"
	resultConn  private[go_ibm_db.Result, *go_ibm_db.Conn]   = "c"
	isDescribed private[go_ibm_db.Parameter, bool]           = "isDescribed"
)

// checkInternals matters because a program can select another go_ibm_db than this module does.
func checkInternals() error {
	return errors.Join(stmtODBC.check(), odbcHandle.check(), odbcInUse.check(), rowsODBC.check(), columnName.check(), resultConn.check(), isDescribed.check())
}

func (p private[S, F]) check() error {
	field, found := reflect.TypeFor[S]().FieldByName(string(p))
	if !found || field.Type != reflect.TypeFor[F]() {
		return fmt.Errorf("%v lacks the field %s of type %v; build with go_ibm_db v0.5.4", reflect.TypeFor[S](), string(p), reflect.TypeFor[F]())
	}
	return nil
}

func (p private[S, F]) of(owner *S) *F {
	return (*F)(reflect.ValueOf(owner).Elem().FieldByName(string(p)).Addr().UnsafePointer())
}

// bytesOf returns the memory of a value without pointers, as the client takes it.
func bytesOf[T any](value T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(&value)), unsafe.Sizeof(value))
}

func addressOf(buffer []byte) api.SQLPOINTER { return api.SQLPOINTER(unsafe.Pointer(&buffer[0])) }
