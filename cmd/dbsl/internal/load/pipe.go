package load

import (
	"context"
	"errors"
	"slices"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/pipe"
	"github.com/go-dbsl/go-dbsl/dbsl"
	"github.com/go-dbsl/go-dbsl/dbsl/postgres"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/internal/sqltype"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// insertByPipe passes a PostgreSQL source's rows on as they arrive, where that has the same outcome.
// If a server refuses, the load starts over the usual way, which names the row, rejects it or waits for the lock.
func (l *loader) insertByPipe(ctx context.Context) (tried bool, err error) {
	t, q := l.table, l.sources.Query
	if q == nil || !q.MayPipe() || t.dialect != sqltext.Postgres || l.Direct {
		return false, nil
	}
	if !l.bindPlainInsert() || l.leavesTraces() || l.gainsFromKeyOrder() {
		return false, nil
	}
	err = l.shortCut(ctx, routePipe, func() (int64, error) {
		// The lock keeps the table as the driver is about to see it.
		_, err := t.ExecContext(ctx, pipe.Impatience+"; LOCK TABLE "+t.SQL+" IN ROW EXCLUSIVE MODE")
		if err != nil {
			return 0, err
		}
		if !l.copiesLikeInsert(ctx) {
			return 0, pipe.ErrUnfit
		}
		return pipe.Copy(ctx, q.ForPipe(len(l.columns)), pipe.Target{Conn: t.conn, Table: t.SQL, Columns: t.quotedColumns(l.columns)})
	})
	switch {
	case errors.Is(err, pipe.ErrUnfit):
		return false, nil
	case pipe.IsRefusal(err) && ctx.Err() == nil && !errors.Is(err, dbsl.ErrOutcomeUnknown):
		return true, errStartOver
	case err == nil:
		l.summary.Advice = l.adviseDirect(ctx, int(l.summary.Rows))
	}
	return true, err
}

// leavesTraces reports whether an insert may draw from a sequence. After a failed one, the rows would get other ids.
func (l *loader) leavesTraces() bool {
	for i, c := range l.table.Columns {
		if c.Sequence && !slices.Contains(l.columns, i) {
			return true
		}
	}
	return l.table.Triggers&backend.OnInsert != 0
}

// gainsFromKeyOrder reports whether a key's values tend to come in no order. The driver's sort then saves more than a pipe would.
func (l *loader) gainsFromKeyOrder() bool {
	return slices.ContainsFunc(l.columns, func(i int) bool {
		kind := l.table.Columns[i].Declared.Kind
		return l.table.InKey(i) && (kind == sqltype.UUID || kind == sqltype.Text || kind == sqltype.Blob)
	})
}

// copiesLikeInsert asks the driver, which knows of rules, policies, poolers and all else that is against COPY.
func (l *loader) copiesLikeInsert(ctx context.Context) bool {
	t := l.table
	// COPY stores an id in a GENERATED ALWAYS column, which keeps the driver from using it, and is just what --keep-ids wants.
	columns := slices.DeleteFunc(slices.Clone(l.columns), func(i int) bool { return l.KeepIDs && t.Columns[i].Sequence })
	plan, err := dbsl.Explain(ctx, t, "INSERT INTO "+t.quotedName()+" ("+t.quotedColumns(columns)+") FROM TABLE ?", vector.MaxRows)
	return err == nil && plan.Route == postgres.RouteCopy
}
