package duckdb

import (
	"context"
	"database/sql/driver"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

var typing = backend.Typing{
	OwnNumbers: true, OpenNull: true, Digits: vector.MaxPrecision, JSON: "JSON", Brackets: "[]",
	ComparesAsText: func(c *backend.Column) bool { return c.Depth == 0 && strings.HasPrefix(c.SQLType, "ENUM(") },
}

var _ backend.Viewer = (*session)(nil)

func (s *session) ViewColumns(ctx context.Context, name rewrite.Name) (columns []backend.Column, err error) {
	query := "SELECT column_name, column_type FROM (DESCRIBE SELECT * FROM " + name.String() + ")"
	err = backend.QueryEach(ctx, s, query, nil, func(row []driver.Value) error {
		column := columnOfType(row[1].(string))
		column.Name = row[0].(string)
		columns = append(columns, column)
		return nil
	})
	return columns, err
}
