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

// connOf returns a result's connection with its lock, or nil.
func connOf(rows *sql.Rows) (*driver.Conn, sync.Locker) {
	held := reflect.Indirect(reflect.ValueOf(rows).Elem().FieldByName("dc"))
	if held.Kind() != reflect.Struct {
		return nil, nil
	}
	lock, hasLock := private[sync.Locker](held, "Mutex")
	if !hasLock {
		return nil, nil
	}
	conn, _ := private[*driver.Conn](held, "ci")
	return conn, lock
}

// whileIdle is whileOpen, and also keeps others off the connection, as Next does. There must be one for connOf.
func whileIdle(rows *sql.Rows, use func()) {
	whileOpen(rows, func() {
		_, lock := connOf(rows)
		lock.Lock()
		defer lock.Unlock()
		use()
	})
}

// beforeRelease has use called with a result's connection when the result closes. That is the
// only moment at which it is free for a query and not yet another's. Call it from whileOpen.
func beforeRelease(rows *sql.Rows, use func(driver.Conn)) {
	release, hasRelease := private[*func(error)](reflect.ValueOf(rows).Elem(), "releaseConn")
	conn, lock := connOf(rows)
	if !hasRelease || conn == nil {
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
func pgxRows(rows *sql.Rows) reflect.Value { return findRows(rows, isPgx) }

func isPgx(rows reflect.Type) bool { return rows.PkgPath() == "github.com/jackc/pgx/v5/stdlib" }

// nativeRows returns the pgx.Rows in that struct.
func nativeRows(std reflect.Value) reflect.Value {
	field := std.FieldByName("rows")
	return reflect.NewAt(field.Type(), unsafe.Pointer(field.UnsafeAddr())).Elem()
}

// arrivesAsText reports whether PostgreSQL sends a column as text, as it
// does to lib/pq, and to pgx in its modes for poolers. Call it from whileOpen.
func arrivesAsText(rows *sql.Rows, column int) bool {
	std := pgxRows(rows)
	if !std.IsValid() {
		return isLibPQ(rows)
	}
	descriptions := nativeRows(std).MethodByName("FieldDescriptions").Call(nil)[0]
	return descriptions.Index(column).FieldByName("Format").IsZero()
}
