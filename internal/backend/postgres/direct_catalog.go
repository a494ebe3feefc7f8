package postgres

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
)

//go:embed direct.sql
var directSQL string

// directFacts is what the catalog says about a table's foreign keys and indexes. Names in it are quoted for SQL, but for a part's own.
type directFacts struct {
	Table, Schema          string
	Rows                   int
	CannotSkip, CannotDrop string
	// FixedSnapshot says that the catalog may have been read as it once was, and ChecksNothing that the session skips foreign keys anyway.
	FixedSnapshot, ChecksNothing bool
	Partitions, Triggers         []uint32
	ForeignKeys                  []foreignKeyFacts
	Indexes                      []indexFacts
}

// partFacts holds the statements that drop a foreign key or an index, and those that make it again.
type partFacts struct {
	Name, Stays string
	Deferrable  bool
	Drop        string
	Restore     []string
}

type foreignKeyFacts struct {
	partFacts
	Columns []string
	Matches []keyMatch
	Parent  string
	// Only says that the rows of the parent's children do not count.
	Only, Deferred          bool
	ParentRows              int
	CannotCheck, CannotLock string
}

// keyMatch compares a parent's Column, as type Left, with a value that is Stored and then cast to Right.
type keyMatch struct{ Column, Operator, Stored, Left, Right string }

type indexFacts struct {
	partFacts
	Unique, Ascending bool
	// Expressions is its definition from USING on, if it has an expression or a condition.
	Expressions string
}

// catalogPatience bounds the wait for a table that someone has locked, whose size the catalog query asks for.
const catalogPatience = 20 * time.Millisecond

func (d *description) DirectPath(ctx context.Context) (path *backend.DirectPath, err error) {
	if d.session.unit != nil {
		return d.session.unit.directPath(ctx)
	}
	err = d.session.inspect(ctx, d, func(u *unit) error {
		u.pending = []step{u.start()} // savepoints need a transaction
		path, err = u.directPath(ctx)
		return err
	})
	return path, err
}

func (u *unit) directPath(ctx context.Context) (*backend.DirectPath, error) {
	err := u.run(ctx) // a failure to open the unit is not the path's to forgive
	if err != nil {
		return nil, err
	}
	controls := &directControls{unit: u}
	err = u.undoing(func() error {
		return controls.Impatiently(ctx, catalogPatience, func() (err error) {
			controls.facts, err = u.readCurrentDirectFacts(ctx)
			return err
		})
	})
	switch state := backend.Diagnose(u.session, err).State; {
	case err == nil:
		return controls.describe(), nil
	case state == stateLockTimeout || state == stateNotReady || state == fault.NoPrivilege:
		return &backend.DirectPath{Obstacle: "the table's parts cannot be listed: " + err.Error()}, nil
	}
	return nil, err
}

func (u *unit) readDirectFacts(ctx context.Context) (facts *directFacts, err error) {
	maySkip := "current_setting('is_superuser') = 'on'"
	if u.session.majorVersion() >= 15 {
		maySkip = "has_parameter_privilege('session_replication_role', 'SET')"
	}
	sql := strings.ReplaceAll(directSQL, "(maySkip)", "("+maySkip+")")
	err = u.readJSON(ctx, &facts, sql, fmt.Append(nil, u.table.facts.OID))
	return facts, err
}

func (s *session) majorVersion() int {
	major, _ := strconv.Atoi(firstNumber.FindString(s.wire.ParameterStatus("server_version"))) // 0 without one
	return major
}

// readCurrentDirectFacts fails where an old snapshot could hide a new trigger, foreign key or comment.
func (u *unit) readCurrentDirectFacts(ctx context.Context) (*directFacts, error) {
	facts, err := u.readDirectFacts(ctx)
	if err != nil || !facts.FixedSnapshot {
		return facts, err
	}
	isOld, err := u.committedSinceSnapshot(ctx)
	if err == nil && (isOld || len(facts.Partitions) > 1) { // a partition is not locked before its first row
		return nil, fault.New(stateNotReady, "the transaction's snapshot may hide a change of the catalog")
	}
	return facts, err
}

// schema spells out all that the direct path relies on, in an order that making a part again does not change.
func (f *directFacts) schema() []string {
	lines := []string{fmt.Sprint(f.Partitions, f.Triggers, f.CannotSkip, f.CannotDrop)}
	for _, key := range f.ForeignKeys {
		lines = append(lines, fmt.Sprint(key.partFacts))
	}
	for _, index := range f.Indexes {
		lines = append(lines, fmt.Sprint(index.partFacts))
	}
	slices.Sort(lines)
	return lines
}

func (c *directControls) describe() *backend.DirectPath {
	f, nested := c.facts, c.unit.nested
	path := &backend.DirectPath{
		Table: f.Table, Rows: f.Rows, CannotSkip: f.CannotSkip, CannotDrop: f.CannotDrop, Controls: c,
		Locks: backend.DirectLocks{Table: "ACCESS EXCLUSIVE", Row: "FOR KEY SHARE"},
	}
	for i, key := range f.ForeignKeys {
		if f.ChecksNothing || len(f.Partitions) > 1 && slices.ContainsFunc(f.ForeignKeys[:i], key.checksLike) {
			continue
		}
		// SET CONSTRAINTS may have deferred it in the caller's transaction, and would not apply to a new one.
		part := backend.Part{Name: key.Name, Stays: key.Stays, Deferred: key.Deferred || key.Deferrable && nested}
		if key.Deferrable && nested {
			part.Stays = cmp.Or(part.Stays, "it is deferrable, and SET CONSTRAINTS in your transaction may have changed its mode")
		}
		path.CannotSkip = cmp.Or(path.CannotSkip, key.CannotLock)
		var columns []int
		for _, name := range key.Columns { // one may stand twice
			columns = append(columns, c.unit.table.indexes([]string{name})...)
		}
		path.ForeignKeys = append(path.ForeignKeys, backend.ForeignKey{
			Part: part, Columns: columns, Parent: key.Parent, ParentRows: key.ParentRows,
			CannotCheck: key.CannotCheck, CountParents: key.countParents,
		})
	}
	for _, index := range f.Indexes {
		part := backend.Part{Name: index.Name, Stays: index.Stays, Deferred: index.Deferrable && nested}
		path.Indexes = append(path.Indexes, backend.Index{Part: part, Unique: index.Unique, Ascending: index.Ascending})
	}
	return path
}

// checksLike reports whether two foreign keys make the same check, as those of several partitions do.
func (k foreignKeyFacts) checksLike(other foreignKeyFacts) bool {
	sameCheck := k.Parent == other.Parent && k.CannotCheck == other.CannotCheck && k.Deferred == other.Deferred
	return sameCheck && slices.Equal(k.Columns, other.Columns) && slices.Equal(k.Matches, other.Matches)
}

func (k foreignKeyFacts) countParents(from string, values []string, locking backend.ParentLocking) string {
	terms := make([]string, len(k.Matches))
	for i, m := range k.Matches {
		terms[i] = fmt.Sprintf("CAST(dbsl_parent.%s AS %s) %s CAST(CAST(%s AS %s) AS %s)", m.Column, m.Left, m.Operator, values[i], m.Stored, m.Right)
	}
	parent, lock := k.Parent, ""
	if k.Only {
		parent = "ONLY " + parent
	}
	if locking == backend.KeepParents {
		lock = " FOR KEY SHARE OF dbsl_parent"
	}
	return fmt.Sprintf("SELECT count(*) FROM (SELECT FROM %s JOIN %s AS dbsl_parent ON %s%s) AS found", from, parent, strings.Join(terms, " AND "), lock)
}
