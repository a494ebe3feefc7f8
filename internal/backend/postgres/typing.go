package postgres

import "github.com/go-dbsl/go-dbsl/internal/backend"

var typing = backend.Typing{WallClock: true, JSON: "jsonb", Brackets: "{}"}
