package sqlrows

import (
	"database/sql"
	"database/sql/driver"
	"reflect"
	"sync"
	"unsafe"
)

// This file reaches what database/sql knows of a result, but keeps in private fields.

// reachedEnd reports whether Next has returned false because no row was left. It
// does the same after a Close by another goroutine, and Err is nil both times.
func reachedEnd(rows *sql.Rows) bool {
	if _, err := rows.Columns(); err == nil { // the driver may have a further result set
		return true
	}
	hitEOF, _ := private[*bool](reflect.ValueOf(rows).Elem(), "hitEOF")
	return hitEOF != nil && *hitEOF
}

// private returns the address of a struct's field, if there is one of that name and type.
func private[Pointer any](of reflect.Value, name string) (address Pointer, found bool) {
	field := of.FieldByName(name)
	if !field.IsValid() {
		return address, false
	}
	return reflect.TypeAssert[Pointer](reflect.NewAt(field.Type(), unsafe.Pointer(field.UnsafeAddr())))
}

// whileOpen calls use unless the result is closed, and keeps it from closing meanwhile.
func whileOpen(rows *sql.Rows, use func()) {
	fields := reflect.ValueOf(rows).Elem()
	lock, hasLock := private[sync.Locker](fields, "closemu")
	closed, hasClosed := private[*bool](fields, "closed")
	if !hasLock || !hasClosed {
		return
	}
	lock.Lock()
	defer lock.Unlock()
	if !*closed {
		use()
	}
}

// beforeRelease has use called with a result's connection when the result closes. That is the
// only moment at which it is free for a query and not yet another's. Call it from whileOpen.
func beforeRelease(rows *sql.Rows, use func(driver.Conn)) {
	fields := reflect.ValueOf(rows).Elem()
	release, hasRelease := private[*func(error)](fields, "releaseConn")
	held := reflect.Indirect(fields.FieldByName("dc"))
	if !hasRelease || held.Kind() != reflect.Struct {
		return
	}
	lock, hasLock := private[sync.Locker](held, "Mutex")
	conn, hasConn := private[*driver.Conn](held, "ci")
	if !hasLock || !hasConn {
		return
	}
	original := *release
	*release = func(err error) {
		defer original(err)
		lock.Lock()
		defer lock.Unlock()
		if err == nil && *conn != nil {
			use(*conn)
		}
	}
}

// pgxRows returns pgx's struct behind a result and any wrappers, or the zero Value.
func pgxRows(rows *sql.Rows) reflect.Value {
	return findRows(rows, func(t reflect.Type) bool { return t.PkgPath() == "github.com/jackc/pgx/v5/stdlib" })
}

// arrivesAsText reports whether PostgreSQL sends a column as text, as it
// does to lib/pq, and to pgx in its modes for poolers. Call it from whileOpen.
func arrivesAsText(rows *sql.Rows, column int) bool {
	std := pgxRows(rows)
	if !std.IsValid() {
		return isLibPQ(rows)
	}
	field := std.FieldByName("rows")
	native := reflect.NewAt(field.Type(), unsafe.Pointer(field.UnsafeAddr())).Elem()
	descriptions := native.MethodByName("FieldDescriptions").Call(nil)[0]
	return descriptions.Index(column).FieldByName("Format").IsZero()
}
