//go:build db2

// Package ibm links go_ibm_db. It imports nothing that go_ibm_db does not wait
// for too, so the command line is back as soon as that has been initialised.
package ibm

import (
	"database/sql"
	"database/sql/driver"

	_ "github.com/ibmdb/go_ibm_db" // registers its driver

	"github.com/go-dbsl/go-dbsl/internal/backend/db2/hideargs"
)

func init() { hideargs.Restore() }

// Driver returns go_ibm_db's driver. It fails if IBM's client could not be started.
func Driver() (driver.Driver, error) {
	db, err := sql.Open("go_ibm_db", "")
	if err != nil {
		return nil, err
	}
	return db.Driver(), db.Close()
}
