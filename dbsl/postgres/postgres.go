// Package postgres is the PostgreSQL back end of the dbsl driver. It is pure Go,
// on pgx, and needs nothing on the server. Import it for its side effect:
//
//	import _ "github.com/go-dbsl/go-dbsl/dbsl/postgres"
//
//	db, err := sql.Open("dbsl", "postgres://user@host/database")
package postgres

import (
	"github.com/go-dbsl/go-dbsl/cli_ini"
	_ "github.com/go-dbsl/go-dbsl/dbsl" // registers the driver
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/backend/postgres"
)

// RouteCopy is the route in the report of an insert whose rows went by COPY.
const RouteCopy = postgres.RouteCopy

func init() { backend.Register(cli_ini.Postgres, postgres.Open) }
