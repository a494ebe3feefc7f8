//go:build db2

package db2

import (
	"fmt"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/backend/db2"
	"github.com/go-dbsl/go-dbsl/internal/backend/db2/mend"
)

func open(config *cli_ini.Config) (backend.Connector, error) {
	inner, err := mend.Driver()
	if err != nil {
		return nil, fmt.Errorf("go_ibm_db could not start IBM's client: %w", err)
	}
	return db2.Opener(inner)(config)
}
