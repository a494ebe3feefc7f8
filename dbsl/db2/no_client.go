//go:build !db2

package db2

import (
	"errors"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	"github.com/go-dbsl/go-dbsl/internal/backend"
)

func open(*cli_ini.Config) (backend.Connector, error) {
	return nil, errors.New("this program was built without Db2 support: install IBM's client (clidriver), " +
		"point CGO_CFLAGS, CGO_LDFLAGS and LD_LIBRARY_PATH at it, and build with -tags db2; docs/db2.md has the steps")
}
