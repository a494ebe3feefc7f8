package dbsl

import (
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/bulk"
	"github.com/go-dbsl/go-dbsl/internal/cache"
)

// A connection remembers many short statements and a few long ones, whose tokens can take megabytes.
const (
	shortStatements, shortLength = 256, 8 << 10
	longStatements, longLength   = 4, 512 << 10
)

// parsedStatements holds a connection's statements, with their plans, by their text.
type parsedStatements struct {
	short, long cache.Map[*bulk.Statement]
}

// parsedOn returns the statements that the connector has parsed and planned on a session.
func (c *Connector) parsedOn(session backend.Session) *parsedStatements {
	lasting, lasts := session.(backend.Lasting)
	if lasts {
		if kept, ok := lasting.Kept().Get(c.name).(*parsedStatements); ok {
			return kept
		}
	}
	parsed := &parsedStatements{}
	parsed.short.Limit, parsed.long.Limit = shortStatements, longStatements
	if lasts {
		lasting.Kept().Put(c.name, parsed)
	}
	return parsed
}

func (c *conn) parse(query string) (*bulk.Statement, error) {
	kept := &c.parsed.short
	if len(query) > shortLength {
		kept = &c.parsed.long
	}
	if s := kept.Get(query); s != nil {
		return s, nil
	}
	s, refused := c.runner.Skim(query)
	if refused == nil && len(query) <= longLength {
		kept.Put(query, s)
	}
	return s, publicError(refused)
}
