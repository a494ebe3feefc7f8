// Package duckdb links the embedded column-organized engine into the dbsl
// driver, for connection strings of the form duckdb:PATH. It needs cgo.
//
//	import _ "github.com/go-dbsl/go-dbsl/dbsl/duckdb"
package duckdb

import (
	"github.com/go-dbsl/go-dbsl/cli_ini"
	_ "github.com/go-dbsl/go-dbsl/dbsl" // registers the driver
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/backend/duckdb"
)

func init() { backend.Register(cli_ini.DuckDB, duckdb.Open) }
