//go:build cgo

package main

import _ "github.com/go-dbsl/go-dbsl/dbsl/duckdb"
