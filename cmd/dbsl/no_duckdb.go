//go:build !cgo

package main

import (
	"fmt"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/filereader"
	"github.com/go-dbsl/go-dbsl/internal/backend"
)

func init() {
	backend.Register(cli_ini.DuckDB, func(*cli_ini.Config) (backend.Connector, error) {
		return nil, fmt.Errorf("DuckDB %w, or name a PostgreSQL database, as in postgres://me@localhost/shop", filereader.ErrNeedsCgo)
	})
}
