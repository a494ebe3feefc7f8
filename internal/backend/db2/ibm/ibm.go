//go:build db2

// Package ibm links go_ibm_db, and restores the arguments that package hideargs has hidden from it.
// It imports nothing that is initialised later than go_ibm_db, so that this happens at once.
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
