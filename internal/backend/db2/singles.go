package db2

import (
	"context"
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/render"
)

// Singles needs no savepoint for a row, since Db2 undoes a failed statement by itself.
func (t *table) Singles(op *backend.Op) backend.Writer {
	if !op.Statement.AcceptDuplicates {
		return t.newSingles(op, render.Skipper{})
	}
	try := func(run func() error) error { return run() }
	foreseeable := slices.DeleteFunc(slices.Clone(t.shape.Keys), func(key backend.Key) bool {
		return t.whyUnforeseeable(op, []backend.Key{key}) != ""
	})
	return &skippingSingles{
		table:    t,
		Writer:   t.newSingles(op, t.skipper(t.notEnforcedKeys(), try)),
		asking:   t.newSingles(op, t.skipper(foreseeable, try)),
		unlogged: t.newSingles(op, t.skipper(foreseeable, nil)),
	}
}

// skipper asks about some keys before it tries a row.
func (t *table) skipper(keys []backend.Key, try func(func() error) error) render.Skipper {
	skipper := render.Skipper{Try: try}
	if len(keys) > 0 {
		skipper.Clash = clashQuery{&t.shape, keys}.render
	}
	return skipper
}

func (t *table) newSingles(op *backend.Op, skipper render.Skipper) backend.Writer {
	w := render.NewSingles(op, t.session, skipper)
	if t.shape.Triggers == 0 {
		return w
	}
	// FINAL TABLE fails where a trigger changes the table again, or stands instead of the insert.
	const final, unchecked = " FROM FINAL TABLE (INSERT ", " FROM NEW TABLE (INSERT "
	for _, insert := range w.Inserts {
		if len(op.Statement.Returning) > 0 {
			insert.SQL = strings.Replace(insert.SQL, final, unchecked, 1)
			insert.Slotted = strings.Replace(insert.Slotted, final, unchecked, 1)
		}
	}
	return w
}

// skippingSingles lets a duplicate's insert fail, or looks its keys up first if a failure could destroy an unlogged table.
type skippingSingles struct {
	table *table
	// Writer lets the server refuse a row, and asks only about the keys that it does not enforce.
	backend.Writer
	// asking looks all keys up first. unlogged does so too, and takes an insert that still fails for an error.
	asking, unlogged backend.Writer
}

func (w *skippingSingles) Write(ctx context.Context, u backend.Unit, batch backend.Batch, out *backend.Result) error {
	t := w.table
	// Only the insert itself shows that a duplicate also breaks a CHECK or a trigger's rule.
	checksFirst := t.header.number("CHECKCOUNT") > 0 || t.header.hasBeforeTriggers()
	switch {
	case t.session.failureCostsRows(t):
		return w.unlogged.Write(ctx, u, batch, out)
	case t.session.conn.inUsersTransaction() && !checksFirst: // a procedure may have suspended the logging
		return w.asking.Write(ctx, u, batch, out)
	}
	return w.Writer.Write(ctx, u, batch, out)
}
