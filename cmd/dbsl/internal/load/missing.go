package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/input"
	"github.com/go-dbsl/go-dbsl/dbsl"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

var errUnknownKey = errors.New("without this row's key, --delete-missing cannot tell which rows are missing")

// fromTable returns a batch's rows, with the clauses that say how they match the stored ones.
func (w *writer) fromTable(b *batch) string {
	clauses, key := "FROM TABLE ?", w.table.match
	if b.verb == verbModify && key != nil && !key.Primary {
		clauses += " KEY (" + w.table.quotedColumns(key.Columns) + ")"
	}
	if b.verb == verbModify && w.OnlyChanged {
		clauses += " ONLY CHANGED"
	}
	if b.deletes {
		clauses += " DELETING MISSING"
	}
	if b.deletes && w.DeleteWhere != "" {
		clauses += " WHERE " + w.scope()
	}
	return clauses
}

// scope has a line end after the condition, which may end in a comment.
func (w *writer) scope() string { return "(" + cmp.Or(w.DeleteWhere, "1 = 1") + "\n)" }

// deleteMissing stands in for DELETING MISSING where no one statement has every row, and so every key.
func (w *writer) deleteMissing(ctx context.Context) error {
	t := w.table
	if w.rows.Len() == 0 {
		return w.sources.Sources[0].Fault(0, "", errors.New("there are no rows, so --delete-missing would delete every row: use DELETE if that is meant"))
	}
	if t.match == nil {
		return input.OptionErrorf("table %s has no primary key: name a unique key with --key", t.name)
	}
	var matches []string
	for _, column := range t.match.Columns {
		c := &t.Columns[column]
		if err := w.checkKeyColumn(ctx, column); err != nil {
			return err
		}
		stored, given := t.quotedName()+"."+rewrite.Quote(c.Name), "dbsl_keys."+rewrite.Quote(c.Name)
		match := fmt.Sprintf("%s %s %s %s", stored, c.Collation, cmp.Or(c.EqualsOperator, "="), c.Typed(given))
		if t.match.Nulls != backend.NullsDistinct && !c.NotNull {
			match = fmt.Sprintf("(%s OR %s IS NULL AND %s IS NULL)", match, stored, given)
		}
		matches = append(matches, match)
	}
	err := w.delete(ctx, fmt.Sprintf("DELETE FROM %s WHERE %s AND NOT EXISTS (SELECT 1 FROM TABLE(?) AS dbsl_keys WHERE %s)",
		t.quotedName(), w.scope(), strings.Join(matches, " AND ")))
	if failure, ok := errors.AsType[*dbsl.Error](err); ok {
		// The cause alone: no row of the input is to be rejected for it.
		return errors.New("deleting the missing rows: " + strings.TrimPrefix(failure.Error(), "dbsl: "))
	}
	return err
}

// keyRow is PostgreSQL's expression of a stored row's key.
func (t *table) keyRow() string { return "ROW(" + t.quotedColumns(t.match.Columns) + ")" }

func (w *writer) delete(ctx context.Context, statement string) error {
	if w.table.RewritesKeys {
		keys, err := w.table.queryTexts(ctx, statement+" RETURNING "+w.table.keyRow()+"::text", argumentOf(w.rows))
		w.deletedKeys, w.deleted = slices.Concat(keys...), int64(len(keys))
		return err
	}
	result, err := w.table.ExecContext(ctx, statement, argumentOf(w.rows))
	if err == nil {
		w.deleted, err = result.RowsAffected()
	}
	return err
}

// checkStillDeleted refuses, as DELETING MISSING does, a row that was missing only because a trigger rewrites its key.
func (w *writer) checkStillDeleted(ctx context.Context) error {
	if len(w.deletedKeys) == 0 {
		return nil
	}
	query := fmt.Sprintf("SELECT %[1]s::text FROM %[2]s WHERE %[1]s IS NOT NULL AND %[1]s::text IN (SELECT value FROM TABLE(?) AS k)", w.table.keyRow(), w.table.SQL)
	stored, err := w.table.queryTexts(ctx, query, w.deletedKeys)
	if len(stored) > 0 {
		return fmt.Errorf("--delete-missing would delete the row with the key %.200s, and a trigger would store another under it: give each key as the table stores it", stored[0][0])
	}
	return err
}

// checkKeyColumn refuses a row that lacks a part of its key.
func (w *writer) checkKeyColumn(ctx context.Context, column int) error {
	c, slot, row := &w.table.Columns[column], slices.Index(w.columns, column), 0
	if slot < 0 {
		return w.sources.Sources[0].Fault(w.sources.Sources[0].HeaderLine, c.Name, errors.New("--delete-missing needs this column of the key"))
	}
	for block, err := range rowsource.All(w.rows).Select(slot).Blocks() {
		if err != nil {
			return err
		}
		for i := 0; i < block.Rows(); i, row = i+1, row+1 {
			if block.Vectors[0].IsNull(i) && (c.NotNull || w.table.match.Primary) {
				return w.sources.RowFault(ctx, row, c.Name, fmt.Errorf("the value is NULL; %w", errUnknownKey))
			}
		}
	}
	return nil
}
