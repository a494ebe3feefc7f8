package db2

import (
	"context"
	"database/sql/driver"
	"maps"
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/render"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

var _ backend.MissingFinder = sessionUnit{}

// FindMissing takes over when the keys must go as VALUES and one list cannot hold them. It reads the stored keys, and drops
// those that a piece of the input matches. Only the server compares values: the client sees their bytes in hexadecimal.
func (u sessionUnit) FindMissing(ctx context.Context, keys backend.Keys, use func(condition string, args []any) error) (bool, error) {
	columns := keys.Rows.Columns()
	found, err := u.supported(ctx)
	if err != nil || found.obstacle(columns) == "" || keys.Rows.Len()*len(columns) <= valuesMarkers {
		return false, err
	}
	scope, hexKey := "1 = 1", keyInHex(keys.Op)
	if condition := keys.Op.Statement.Scope; condition != nil {
		scope = "(" + condition.Render(sqltext.Slot) + ")"
	}
	missing := map[string]bool{}
	err = u.eachText(ctx, "SELECT "+hexKey+" FROM "+keys.Op.Shape.SQL+" WHERE "+scope, keys.Args, func(key string) { missing[key] = true })
	if err == nil {
		err = u.eachMatched(ctx, keys, func(key string) { delete(missing, key) })
	}
	if err != nil {
		return true, err
	}
	for some := range slices.Chunk(slices.Sorted(maps.Keys(missing)), valuesMarkers) {
		args, slots := slices.Clone(keys.Args), make([]string, len(some))
		for i, key := range some {
			slots[i], args = sqltext.Slot(len(args)), append(args, key)
		}
		if err := use(scope+" AND "+hexKey+" IN ("+strings.Join(slots, ", ")+")", args); err != nil {
			return true, err
		}
	}
	return true, nil
}

// keyInHex renders a stored row's key as one text, which neither a code page nor a Go type can change.
func keyInHex(op *backend.Op) string {
	parts := make([]string, len(op.Match))
	for i, m := range op.Match {
		parts[i] = "COALESCE(HEX(" + op.Shape.SQL + "." + sqltext.Quote(op.Inputs[m.Input].Name) + "), '-') || '.'"
	}
	return strings.Join(parts, " || ")
}

// eachMatched visits the stored keys that the input has. Each pattern of NULLs gets a plain join, which can use the index.
func (u sessionUnit) eachMatched(ctx context.Context, keys backend.Keys, visit func(key string)) error {
	op := keys.Op
	return u.send(ctx, keys.Rows, backend.Delivery{}, func(piece backend.Piece) error {
		for _, nulls := range keys.Patterns {
			query := "SELECT " + keyInHex(op) + " FROM " + piece.From + " JOIN " + op.Shape.SQL + " ON " + render.MatchesSource(op, piece.Source, nulls)
			if err := u.eachText(ctx, query, piece.Args, visit); err != nil {
				return err
			}
		}
		return nil
	})
}

func (u sessionUnit) eachText(ctx context.Context, query string, args []any, visit func(string)) error {
	return render.QueryEach(ctx, u, render.Bind(sqltext.Db2, backend.Reads, query, args), func(row []driver.Value) error {
		visit(string(row[0].([]byte)))
		return nil
	})
}
