package db2

import "github.com/go-dbsl/go-dbsl/internal/backend"

var typing = backend.Typing{
	WallClock: true,
	Digits:    maxPrecision,
	Opaque:    func(c *backend.Column) bool { return c.Format != nil && !c.Cast },
}
