package duckdb

import (
	"context"
	"database/sql/driver"
	"strings"
)

// definition is the part of the catalog in which any change to a description shows.
type definition struct {
	place
	// created holds the DDL of the table, and referring that of the tables which may refer to it.
	created           string
	referring         []string
	indexes, triggers catalogRows
	collation         string
}

// addTables takes the rows of tablesQuery.
func (d *definition) addTables(tables catalogRows) {
	spelled := strings.ReplaceAll(strings.ToLower(d.table), `"`, `""`)
	for _, row := range tables {
		_, references, _ := strings.Cut(row[3].(string), " REFERENCES ")
		if placeOf(row) == d.place {
			d.created = row[3].(string)
		} else if strings.Contains(strings.ToLower(references), spelled) {
			d.referring = append(d.referring, row[3].(string))
		}
	}
}

// Each query only scans one list, which takes the engine less time than to search, join or sort its rows.
const (
	tablesQuery   = "SELECT database_name, schema_name, table_name, sql FROM duckdb_tables()"
	viewsQuery    = "SELECT database_name, schema_name, view_name FROM duckdb_views()"
	indexesQuery  = "SELECT index_name, expressions::VARCHAR[], is_unique FROM duckdb_indexes()" + ofTable
	triggersQuery = "SELECT event_manipulation, action_timing = 'AFTER' OR for_each = 'STATEMENT' FROM duckdb_triggers()" + ofTable
	ofTable       = " WHERE database_name = $1 AND schema_name = $2 AND table_name = $3"
)

type catalogRows [][]driver.Value

// catalogReader gives no rows after its first error.
type catalogReader struct {
	session *session
	err     error
}

func (c *catalogReader) read(ctx context.Context, query string, args ...any) (rows catalogRows) {
	if c.err != nil {
		return nil
	}
	rows, c.err = c.session.readCatalog(ctx, query, args)
	return rows
}

func (c *catalogReader) about(ctx context.Context, at place, query string) catalogRows {
	return c.read(ctx, query, at.database, at.schema, at.table)
}
