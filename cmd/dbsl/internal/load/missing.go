package load

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/infile"
	"github.com/go-dbsl/go-dbsl/internal/bulk"
	"github.com/go-dbsl/go-dbsl/internal/fault"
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
		clauses += " WHERE (" + w.DeleteWhere + "\n)" // the condition may end in a comment
	}
	return clauses
}

// deleteMissing is for rows of which no one statement has all, and so every key.
func (w *writer) deleteMissing(ctx context.Context) (*bulk.Deletion, error) {
	t, first := w.table, w.sources.Sources[0]
	if w.rows.Len() == 0 {
		return nil, first.Fault(0, "", errors.New("there are no rows, so --delete-missing would delete every row: use DELETE if that is meant"))
	}
	if t.match == nil {
		return nil, infile.OptionErrorf("table %s has no primary key: name a unique key with --key", t.name)
	}
	var key []string
	for _, column := range t.match.Columns {
		if !slices.Contains(w.columns, column) {
			return nil, first.Fault(first.HeaderLine, t.Columns[column].Name, errors.New("--delete-missing needs this column of the key"))
		}
		key = append(key, t.Columns[column].Name)
	}
	statement := w.statement(verbModify, key, w.fromTable(&batch{verb: verbModify, deletes: true}))
	deletion, err := bulk.DeleteMissing(ctx, t.conn, statement, argumentOf(w.rows))
	if failure, ok := errors.AsType[*fault.Error](err); ok && failure.Row > 0 {
		return nil, w.sources.RowFault(ctx, failure.Row-1, failure.Column, fmt.Errorf("%w; %w", failure.Err, errUnknownKey))
	}
	return deletion, err
}

// deleteAndWrite deletes the missing rows first, as one statement would.
func (w *writer) deleteAndWrite(ctx context.Context, batches []*batch) error {
	deletion, err := w.deleteMissing(ctx)
	if err != nil {
		return err
	}
	w.deleted = deletion.Rows()
	if err := w.writeBatches(ctx, batches); err != nil {
		return err
	}
	return deletion.Check(ctx)
}
