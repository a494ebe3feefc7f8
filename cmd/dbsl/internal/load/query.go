package load

import (
	"context"
	"errors"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/source"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/internal/value"
)

func (l *loader) openQuery(ctx context.Context) error {
	if err := l.leaveChildrenOut(ctx); err != nil {
		return err
	}
	if err := l.sources.OpenQuery(ctx, l.From, l.queryIn); err != nil {
		return err
	}
	l.sources.Query.Round, l.sources.Query.IsAttached = l.Round, l.isAttached
	if l.Rejects == nil && l.Skipped == nil {
		return nil
	}
	return l.sources.Query.KeepRecords(l.Spill)
}

// queryIn returns the copy's query in the dialect of its source.
func (l *loader) queryIn(d sqltext.Dialect) string {
	switch name := l.sourceTable(d); {
	case name == "":
		return l.Query
	case l.ownRows != "":
		return "SELECT * FROM ONLY " + name
	default:
		return "SELECT * FROM " + name
	}
}

// sourceTable returns the quoted name of the table that is copied, or "" for a query.
func (s *settings) sourceTable(d sqltext.Dialect) string {
	if s.Query == "" {
		return quoted(d, nameOf(d, s.Table))
	}
	if name, isName := d.ParseName(s.Query); isName {
		return quoted(d, name)
	}
	return ""
}

func (l *loader) readQuery(ctx context.Context) (err error) {
	l.rows, err = rowsource.NewStore(l.loadedColumns(), l.Spill)
	if err == nil {
		err = l.sources.Query.ReadVectors(ctx, l.rows, l.countRead)
	}
	if !errors.Is(err, source.ErrNeedsValues) {
		return err
	}
	l.dropRows()
	if err := l.sources.Query.Start(ctx); err != nil {
		return err
	}
	return l.readValues(ctx)
}

func (l *loader) countRead(rows int) { l.Progress("reading", int64(rows), 0) }

// readValues has the driver's own code fill the memory table.
func (l *loader) readValues(ctx context.Context) (err error) {
	q, targets := l.sources.Query, make([]value.Target, len(l.columns))
	if l.Round {
		q.Result.Converter.Policy = value.Round
	}
	var keyFields []int
	for position, column := range l.columns {
		c, i := &l.table.Columns[column], q.FieldAt(position)
		targets[position] = value.Target{Column: c.Column, Rules: c.Rules, Field: i}
		targets[position].ServerParses = true // as for infinity
		q.Result.StoreIn(i, c, l.table.traits)
		if l.DeleteMissing && l.table.inMatch(c.Name) {
			keyFields = append(keyFields, i)
		}
	}
	refusals := q.Result.Input.Tolerate(l.RejectLimit, keyFields)
	l.rows, err = q.Encode(ctx, targets, l.Spill, l.countRead)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	for _, e := range refusals.Rows() {
		if err := l.refuse(source.Refusal{Row: e.Row - 1, Column: e.Column, Err: e.Err}); err != nil {
			return source.Record{Source: q.Source, Row: e.Row - 1}.Fault(e.Column, err)
		}
	}
	if e, ok := errors.AsType[*fault.Error](err); ok && e.Row > 0 && e.Column != "" {
		return source.Record{Source: q.Source, Row: e.Row - 1}.Fault(e.Column, e.Err)
	}
	return err
}
