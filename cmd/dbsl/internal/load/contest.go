package load

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// fewBatches is how many statements cost less than looking for a better order.
const fewBatches = 64

// plan returns the batches to run. Where a second unique key makes them many,
// it asks whether any two rows could meet on that key at all.
func (l *loader) plan(ctx context.Context, d *delivery) ([]*batch, error) {
	batches, err := l.schedule(d, d.table.Keys)
	if err != nil || len(batches) <= fewBatches || !l.Modify || isOrderBound(d.table) || d.table.PrimaryKey() == nil {
		return batches, err
	}
	var contested []backend.Key
	for _, key := range d.table.Keys {
		matters, err := l.mayBeContested(ctx, d, &key)
		if err != nil {
			return nil, fmt.Errorf("comparing the values of key %s: %w", key.Name, err)
		}
		if matters {
			contested = append(contested, key)
		}
	}
	return l.schedule(d, contested)
}

// mayBeContested reports whether two primary keys, in the table or the files, may have one value of a key.
func (l *loader) mayBeContested(ctx context.Context, d *delivery, key *backend.Key) (bool, error) {
	columns := slices.Concat(key.Columns, d.table.PrimaryKey().Columns)
	isUnclear := func(i int) bool {
		return !slices.Contains(d.columns, i) || d.table.Columns[i].Inexact || d.table.Columns[i].Collated
	}
	if key.Primary || key.Opaque != "" || key.Nulls != backend.NullsDistinct || slices.ContainsFunc(columns, isUnclear) || !d.showsValues(key) {
		return true, nil
	}
	var stored, given, aliases, filled []string
	for i, index := range columns {
		column, alias := &d.table.Columns[index], fmt.Sprint("c", i)
		stored = append(stored, rewrite.Quote(column.Name)+" AS "+alias)
		given = append(given, column.Typed("k."+rewrite.Quote(column.Name)))
		if i < len(key.Columns) {
			aliases = append(aliases, alias)
			filled = append(filled, alias+" IS NOT NULL")
		}
	}
	query := fmt.Sprintf("SELECT 1 FROM (SELECT %s FROM %s UNION SELECT %s FROM TABLE(?) AS k) AS owners WHERE %s GROUP BY %s HAVING count(*) > 1",
		strings.Join(stored, ", "), d.table.SQL, strings.Join(given, ", "), strings.Join(filled, " AND "), strings.Join(aliases, ", "))
	err := l.to().QueryRowContext(ctx, query, d.rows).Scan(new(int))
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	return true, err
}

// showsValues reports whether each row gives all of a key or leaves it alone.
func (d *delivery) showsValues(key *backend.Key) bool {
	for row := range d.rows.Len() {
		if slices.ContainsFunc(key.Columns, func(column int) bool { return d.omits(column, row) }) && !d.leavesAlone(key, row) {
			return false
		}
	}
	return true
}
