package backend

import (
	"context"
	"time"
)

// DirectTable is a Table whose foreign keys and indexes can be set aside while rows are inserted.
type DirectTable interface {
	// DirectPath reads the catalog, in the session's unit if one is in progress.
	DirectPath(ctx context.Context) (*DirectPath, error)
}

// DirectPath describes the work that a table does for each new row, and what of it this session may set aside.
type DirectPath struct {
	// Obstacle, if set, is why nothing can be set aside.
	Obstacle string
	// CannotSkip is why Controls.SkipChecks is not allowed, and CannotDrop the same for Controls.Drop. Each is "" if it is.
	CannotSkip, CannotDrop string
	// Table is the table's name, and Rows estimates how many it holds.
	Table       string
	Rows        int
	ForeignKeys []ForeignKey
	Indexes     []Index
	// Locks names the lock that each control takes.
	Locks    DirectLocks
	Controls DirectControls
}

// DirectLocks names the locks on a table whose parts are dropped, and on the rows that a skipped check relies on.
type DirectLocks struct{ Table, Row string }

// Part is a foreign key or an index.
type Part struct {
	Name string
	// Stays is why it cannot be dropped and made again exactly as it is, or "".
	Stays string
	// Deferred says that its check may wait for the commit. No part can be made again while one does.
	Deferred bool
}

// ForeignKey is a foreign key from the table.
type ForeignKey struct {
	Part
	Columns []int
	// Parent is the table that it refers to, and ParentRows estimates its size.
	Parent     string
	ParentRows int
	// CannotCheck is why CountParents may judge otherwise than the server, or "".
	CannotCheck string
	// CountParents renders a query for the number of rows of a source that have a parent, given the SQL of each
	// column's value. With KeepParents it also locks those parents against a delete or a change of their key.
	CountParents func(from string, values []string, locking ParentLocking) string
}

// ParentLocking says whether a query locks the parents that it finds.
type ParentLocking uint8

// The choices.
const (
	ReadParents ParentLocking = iota
	KeepParents
)

// Index is an index of the table. If it is Unique, one of the shape's Keys has its Name.
type Index struct {
	Part
	Unique bool
	// Ascending says that the stored rows came in its order, so that the new ones probably do too.
	Ascending bool
}

// DirectControls set parts aside in the session's unit. Their effects last until Restore, or until the unit or the enclosing Nest is undone.
type DirectControls interface {
	// Impatiently runs work, in which a statement fails once it has waited so long for a lock.
	Impatiently(ctx context.Context, wait time.Duration, work func() error) error
	// SkipChecks stops the check of every foreign key.
	SkipChecks(ctx context.Context) error
	// LockTable keeps everyone else off the table, and fails unless the description still holds. It has to precede Drop.
	LockTable(ctx context.Context) error
	// DropForeignKeys also keeps everyone else off their parents.
	DropForeignKeys(ctx context.Context, keys []ForeignKey) error
	// Rehearse returns why an index would not come back as it is, or "". Finding that out takes more than reading the catalog.
	Rehearse(ctx context.Context, index Index) (stays string, err error)
	DropIndexes(ctx context.Context, indexes []Index) error
	// Restore puts all back, and fails unless the table is then as it was described.
	Restore(ctx context.Context) error
}

// DirectCosts are the times from which the direct path is chosen. Only their ratios matter.
// They are zero where the back end has no such path.
type DirectCosts struct {
	// Least is the smallest gain for which it is worth reading the catalog.
	Least time.Duration
	// Check is the server's check of one foreign key for one row. Lookup finds one key in an index, as one of many.
	// Lock keeps one parent. Scan reads one row when a foreign key is added.
	Check, Lookup, Lock, Scan time.Duration
	// Insert puts one entry in an index, Append does so at its end, and Build is one row's share of a new index.
	Insert, Append, Build time.Duration
	// Recreate is what dropping and making one part costs on an empty table.
	Recreate time.Duration
}
