package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// directCosts were measured on PostgreSQL 15 with the table in memory. Least covers a connection's first, slow reading of the catalog.
var directCosts = backend.DirectCosts{
	Least: 40 * time.Millisecond, Recreate: 1500 * time.Microsecond,
	Check: 4400 * time.Nanosecond, Lookup: 600 * time.Nanosecond, Lock: 700 * time.Nanosecond, Scan: 120 * time.Nanosecond,
	Insert: 1100 * time.Nanosecond, Append: 450 * time.Nanosecond, Build: 300 * time.Nanosecond,
}

// directControls set a table's foreign keys and indexes aside. DDL and SET LOCAL are part
// of the transaction, so a rollback or a lost connection puts everything back too.
type directControls struct {
	unit  *unit
	facts *directFacts
	// indexes and foreignKeys make the dropped parts again.
	indexes, foreignKeys []step
}

// The settings that the controls change until Restore.
var skippingChecks, noTablespace = setting{"session_replication_role", "replica"}, setting{"default_tablespace", ""}

// set changes a setting at once, so that a refusal shows here.
func (c *directControls) set(ctx context.Context, s setting) error {
	c.unit.override(s, "")
	return c.unit.run(ctx)
}

var errUndo = errors.New("undo")

// undoing runs work in a savepoint that is always rolled back.
func (u *unit) undoing(work func() error) (err error) {
	_ = u.Nest(func() error {
		err = work()
		return errUndo
	})
	return err
}

// Impatiently also starts the controls afresh, since the work before it has been undone.
func (c *directControls) Impatiently(ctx context.Context, wait time.Duration, work func() error) error {
	c.indexes, c.foreignKeys = nil, nil
	timeout := setting{"lock_timeout", fmt.Sprint(wait.Milliseconds())}
	if err := c.set(ctx, timeout); err != nil {
		return err
	}
	if err := work(); err != nil {
		return err
	}
	c.unit.restore(timeout.name)
	return c.unit.run(ctx)
}

func (c *directControls) SkipChecks(ctx context.Context) error { return c.set(ctx, skippingChecks) }

func (c *directControls) LockTable(ctx context.Context) error {
	err := c.unit.run(ctx, step{sql: "LOCK TABLE ONLY " + c.facts.Table + " IN ACCESS EXCLUSIVE MODE"})
	if err == nil {
		err = c.confirm(c.unit.readCurrentDirectFacts(ctx))
	}
	if err != nil {
		return err
	}
	return c.set(ctx, noTablespace)
}

// confirm fails unless the catalog has been read, and says what it did at first.
func (c *directControls) confirm(now *directFacts, err error) error {
	if err == nil && !slices.Equal(now.schema(), c.facts.schema()) {
		return fault.New(stateNotReady, "the table's foreign keys, indexes or triggers have changed")
	}
	return err
}

func (c *directControls) DropForeignKeys(ctx context.Context, keys []backend.ForeignKey) (err error) {
	var parts []partFacts
	for _, key := range keys {
		i := slices.IndexFunc(c.facts.ForeignKeys, func(k foreignKeyFacts) bool { return k.Name == key.Name })
		parts = append(parts, c.facts.ForeignKeys[i].partFacts)
	}
	c.foreignKeys, err = c.drop(ctx, parts)
	return err
}

func (c *directControls) DropIndexes(ctx context.Context, indexes []backend.Index) (err error) {
	var parts []partFacts
	for _, index := range indexes {
		parts = append(parts, c.indexNamed(index.Name).partFacts)
	}
	c.indexes, err = c.drop(ctx, parts)
	return err
}

func (c *directControls) indexNamed(name string) *indexFacts {
	i := slices.IndexFunc(c.facts.Indexes, func(index indexFacts) bool { return index.Name == name })
	return &c.facts.Indexes[i]
}

// drop returns the steps that make the parts again.
func (c *directControls) drop(ctx context.Context, parts []partFacts) (restore []step, err error) {
	var drops []step
	for _, part := range parts {
		drops = append(drops, step{sql: part.Drop})
		for _, sql := range part.Restore {
			restore = append(restore, step{sql: sql})
			err = errors.Join(err, c.unit.session.misreading.check(sql))
		}
	}
	if err != nil {
		return nil, err
	}
	return restore, c.unit.run(ctx, drops...)
}

// Rehearse makes the index on an empty copy of the table. The server does not read
// every expression back as it prints it: a varchar's IN list gets other casts, for one.
func (c *directControls) Rehearse(ctx context.Context, index backend.Index) (stays string, err error) {
	u, expressions := c.unit, c.indexNamed(index.Name).Expressions
	if expressions == "" {
		return "", nil
	}
	table, name := c.facts.Schema+"."+sqltext.Quote(u.session.namePrefix+"table"), sqltext.Quote(u.session.namePrefix+"index")
	stays = "the server would spell its definition differently"
	err = u.undoing(func() error {
		return u.run(ctx,
			step{sql: "CREATE TABLE " + table + " (LIKE " + c.facts.Table + ")"},
			step{sql: "CREATE INDEX " + name + " ON " + table + expressions},
			step{
				sql:    "SELECT WHERE right(pg_get_indexdef($1::regclass), length($2)) = $2",
				values: [][]byte{[]byte(c.facts.Schema + "." + name), []byte(expressions)},
				row:    func([][]byte) { stays = "" },
			})
	})
	return stays, err
}

// Restore builds the indexes first, which also tells the planner the table's size before it checks the foreign keys.
func (c *directControls) Restore(ctx context.Context) error {
	if err := c.unit.run(ctx, slices.Concat(c.indexes, c.foreignKeys)...); err != nil {
		return err
	}
	c.unit.restore(skippingChecks.name, noTablespace.name)
	now, err := c.unit.readDirectFacts(ctx)
	if err == nil && c.indexes == nil { // others are then free to analyse an index or to build one
		now.Indexes = c.facts.Indexes
	}
	return c.confirm(now, err)
}
