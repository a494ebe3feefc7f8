package backend

import (
	"context"
	"sync"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	"github.com/go-dbsl/go-dbsl/internal/cache"
)

// WithOpener returns a dbsl.Option that replaces the registered opener, for a link package that
// has the user's own connector. The type parameters keep the option out of package dbsl's surface.
func WithOpener[Option ~func(Choices), Choices interface{ SetOpener(Opener) }](open Opener) Option {
	return func(c Choices) { c.SetOpener(open) }
}

var stateReaders sync.Map // cli_ini.Backend to func(error) string

// RegisterStates adds a back end to StateOf. read returns "" for any error but its inner driver's.
func RegisterStates(name cli_ini.Backend, read func(error) string) { stateReaders.Store(name, read) }

// StateOf returns the SQLSTATE of an error of any linked back end's inner driver, or "".
func StateOf(err error) string {
	for _, read := range stateReaders.Range {
		if state := read.(func(error) string)(err); state != "" {
			return state
		}
	}
	return ""
}

// Lasting is a Session that outlives the driver's connection, as when the user's own pool lends the same one again.
type Lasting interface {
	// Kept holds what the driver has to remember for as long as the session lasts.
	Kept() *cache.Map[any]
}

// Traced is a Session whose inner driver may have a tracer of the user's, which cannot see array statements by itself.
type Traced interface {
	// Tracer returns nil if there is none.
	Tracer() Tracer
}

// Tracer is told of an array statement's start, and through end of its outcome.
type Tracer func(ctx context.Context, statement string) (_ context.Context, end func(written int64, err error))
