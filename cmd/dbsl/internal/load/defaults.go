package load

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/convert"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// unknownDefault stands for a default whose expression the catalog does not give.
const unknownDefault = "?"

// The defaults of a view's columns may be those of the table behind it.
const postgresDefaults = `SELECT a.attname, CASE WHEN c.relkind NOT IN ('r', 'p') THEN $2
		ELSE coalesce(pg_catalog.pg_get_expr(d.adbin, d.adrelid), pg_catalog.pg_get_expr(t.typdefaultbin, 0), t.typdefault, '') END
	FROM pg_catalog.pg_attribute a
	JOIN pg_catalog.pg_class c ON c.oid = a.attrelid
	JOIN pg_catalog.pg_type t ON t.oid = a.atttypid
	LEFT JOIN pg_catalog.pg_attrdef d ON d.adrelid = a.attrelid AND d.adnum = a.attnum
	WHERE a.attrelid = $1::text::regclass AND a.attnum > 0`

// columnDefaults returns the expression of each column's default, or "" where an omitted column is NULL.
func (l *loader) columnDefaults(ctx context.Context, table *backend.Shape) ([]string, error) {
	catalog, err := l.catalogDefaults(ctx, table)
	if err != nil {
		return nil, fmt.Errorf("reading the defaults of table %s: %w", l.name, err)
	}
	defaults := make([]string, len(table.Columns))
	for i, c := range table.Columns {
		switch {
		case c.Generated:
			defaults[i] = unknownDefault
		case catalog[c.Name] != "":
			defaults[i] = catalog[c.Name]
		case c.Default != "":
			defaults[i] = c.Default
		case c.Sequence || l.dialect == rewrite.Db2 && table.HiddenKeys != "":
			defaults[i] = unknownDefault
		}
	}
	return defaults, nil
}

// catalogDefaults returns, by name, the defaults that PostgreSQL's description of a table leaves out.
func (l *loader) catalogDefaults(ctx context.Context, table *backend.Shape) (map[string]string, error) {
	if l.dialect != rewrite.Postgres {
		return nil, nil
	}
	rows, err := l.to().QueryContext(ctx, postgresDefaults, table.SQL, unknownDefault)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	defaults := map[string]string{}
	for rows.Next() {
		var name, expression string
		if err := rows.Scan(&name, &expression); err != nil {
			return nil, err
		}
		defaults[name] = expression
	}
	return defaults, rows.Err()
}

// steadyDefault matches what has one value throughout a statement: a literal or the time, perhaps cast.
var steadyDefault = regexp.MustCompile(
	`(?i)^(CAST\()?('([^']|'')*'|-?[\d.]+|true|false|null|now\(\)|current_timestamp|current_date)(::[\w ."]+(\[\])?| AS [\w ]+\))?$`)

// randomDefault matches what is drawn anew for each row, but in no order.
var randomDefault = regexp.MustCompile(`(?i)^(uuid|uuidv4|gen_random_uuid|random)\(\)$`)

// isCounted reports whether a column's default may depend on how many rows came before.
func (d *delivery) isCounted(column int) bool {
	expression := d.defaults[column]
	return d.table.Columns[column].Sequence && !steadyDefault.MatchString(expression) && !randomDefault.MatchString(expression)
}

// steadyValue returns a vector that holds the one value of a column's default,
// or nil where the server has to fill each row.
func (l *loader) steadyValue(ctx context.Context, c *backend.Column, expression string) (*vector.Vector, error) {
	// The text of bytes is not their value, and Db2 has no cast to text of any length.
	if !steadyDefault.MatchString(expression) || c.Type.Kind == vector.Blob || l.dialect == rewrite.Db2 {
		return nil, nil
	}
	var text sql.NullString
	err := l.to().QueryRowContext(ctx, "SELECT CAST("+c.Typed(expression)+" AS TEXT)").Scan(&text)
	if err != nil {
		return nil, fmt.Errorf("computing the default of column %s: %w", c.Name, err)
	}
	input, err := convert.ColumnInput([]sql.NullString{text})
	if err != nil {
		return nil, err
	}
	rules := c.Rules
	rules.Exact = true
	encoded, _, err := input.Encode(ctx, []convert.Target{{Column: c.Column, Rules: rules}}, rowsource.Options{})
	if errors.As(err, new(*fault.Error)) || errors.Is(err, convert.ErrNeedsDriver) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = encoded.Close() }() // it has no file
	value := &vector.NewBlock(encoded.Columns()).Vectors[0]
	for block, err := range rowsource.All(encoded).Blocks() {
		if err != nil {
			return nil, err
		}
		value.AppendRange(&block.Vectors[0], 0, 1)
	}
	return value, nil
}
