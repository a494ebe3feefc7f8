package load

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/infer"
	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/infile"
	"github.com/go-dbsl/go-dbsl/dbsl"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// create makes the table and writes the rows, in one transaction. It adds the key last if it can, which is faster.
func (l *loader) create(ctx context.Context, table *infer.Definition) error {
	switch {
	case table.KeySQL == "":
		return l.atomically(ctx, func() error { return l.createAndWrite(ctx, table.ColumnsSQL) })
	case l.needsKeyFirst():
		return l.atomically(ctx, func() error { return l.createAndWrite(ctx, table.ColumnsSQL+", "+table.KeySQL) })
	}
	isWritten := false
	err := l.atomically(ctx, func() error {
		err := l.createAndWrite(ctx, table.ColumnsSQL)
		isWritten = err == nil
		if isWritten {
			_, err = l.table.ExecContext(ctx, "ALTER TABLE "+l.table.quotedName()+" ADD "+table.KeySQL)
		}
		return err
	})
	if !l.isRead && !isWritten { // the source has failed, and a query cannot be read twice
		return err
	}
	state := dbsl.SQLState(err)
	isRefused := fault.BlamesRow(state) || state == fault.Conflict // DuckDB finds a duplicate only at the commit
	if isRefused || errors.As(err, new(*infile.Error)) {           // with the key in place, the driver names the first bad row
		return errStartOver
	}
	return err
}

// needsKeyFirst also holds for a dry run, since DuckDB checks a key that comes last only at the commit.
func (l *loader) needsKeyFirst() bool {
	meetsDuplicates := l.AcceptDuplicates || l.Modify || l.RejectLimit > 0
	return meetsDuplicates || l.isCareful || l.DryRun || l.table.dialect == sqltext.Db2
}

func (l *loader) createAndWrite(ctx context.Context, definitions string) error {
	_, err := l.table.ExecContext(ctx, "CREATE TABLE "+l.table.quotedName()+" ("+definitions+")")
	if err != nil {
		return fmt.Errorf("creating %s: %w", l.table.name, err)
	}
	err = l.table.describe(ctx)
	if err != nil {
		return err
	}
	return l.write(ctx)
}
