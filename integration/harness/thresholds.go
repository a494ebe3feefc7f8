package harness

import (
	"context"
	"database/sql/driver"

	"github.com/go-dbsl/go-dbsl/dbsl"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/bulk"
)

// LowThresholds is a connector whose sessions treat a few rows as they otherwise treat hundreds.
type lowThresholds struct{ *dbsl.Connector }

func (c lowThresholds) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	session := conn.(interface{ Runner() *bulk.Runner }).Runner().Session
	thresholds := &session.Traits().Thresholds
	*thresholds = backend.Thresholds{Set: 2, Stream: 1, Sift: 1, Sort: min(thresholds.Sort, 2), Fold: min(thresholds.Fold, 2)}
	return conn, nil
}
