package db2

import (
	"cmp"
	"context"
	"maps"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
)

// hold fails with ErrStale if the scope's table has changed, and otherwise makes DDL on it wait.
// It also refuses a statement that the table makes unsafe.
func (s *session) hold(ctx context.Context, scope backend.Scope) (*table, error) {
	t := s.tables.Get(scope.Name.String())
	if t == nil || t.Shape() != scope.Table.Shape() {
		return nil, fault.ErrStale
	}
	if s.needsLock(t, scope) {
		err := s.conn.run(ctx, "LOCK TABLE "+t.shape.SQL+" IN EXCLUSIVE MODE")
		if err != nil && !isMissingTable(err) {
			return nil, err
		}
	}
	current, err := s.isCurrent(ctx, scope, t)
	switch {
	case err != nil:
		return nil, err
	case !current:
		s.tables.Drop(scope.Name.String())
		return nil, fault.ErrStale
	case scope.Op == nil:
		return t, nil
	}
	return t, cmp.Or(t.checkNotEnforcedKeys(scope.Op), s.checkUnlogged(t, scope.Op))
}

func (s *session) needsLock(t *table, scope backend.Scope) bool {
	// A lock needs the right to read. A temporary table has no other writers, and refuses one.
	if t.header["TYPE"] != "T" || t.shape.HiddenKeys != "" {
		return false
	}
	// Without a lock, two writers could both find a NOT ENFORCED key absent, and both insert it.
	if t.hasNotEnforcedKey() && scope.Op != nil && insertsUnlessStored(scope.Op) {
		return true
	}
	// Without a lock, each of two DELETING MISSING statements would keep the other's uncommitted rows.
	if scope.Op != nil && scope.Op.Statement.DeletesMissing {
		return true
	}
	// In the user's transaction the lock would outlast the statement.
	return scope.Contended && !s.conn.inUsersTransaction()
}

func (s *session) isCurrent(ctx context.Context, scope backend.Scope, t *table) (bool, error) {
	header, err := s.header(ctx, scope.Name, readStability)
	if err != nil || header != nil || t.header != nil {
		return maps.Equal(header, t.header), err
	}
	now, err := s.describeUnlisted(ctx, scope.Name)
	if State(err) == fault.NoTable {
		return false, nil
	}
	return err == nil && now.sameUnlisted(t), err
}
