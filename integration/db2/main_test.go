//go:build db2

// Package db2_test holds the tests of what only Db2 does.
package db2_test

import (
	"testing"

	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

func TestMain(m *testing.M) { Main(m, Db2Targets()...) }
