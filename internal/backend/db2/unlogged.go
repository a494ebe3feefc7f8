package db2

import (
	"context"
	"regexp"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
)

// Db2 cannot undo a write that it has not logged. After a failed statement or a rollback, a
// NOT LOGGED temporary table is empty, and one that is NOT LOGGED INITIALLY can only be dropped.

// suspendsLogging matches a statement after which its transaction is unlogged, even within EXECUTE IMMEDIATE.
var suspendsLogging = regexp.MustCompile(`(?i)\bNOT\s+LOGGED\s+INITIALLY\b`)

const temporaryTablesView = "SYSIBMADM.ADMINTEMPTABLES"

const temporaryTableSQL = `SELECT LOGGED FROM ` + temporaryTablesView + `
WHERE APPLICATION_HANDLE = SYSPROC.MON_GET_APPLICATION_HANDLE() AND TABSCHEMA = 'SESSION' AND TABNAME = ?`

// mayBeUnlogged reports whether a table that the catalog lacks may be a NOT LOGGED temporary one.
func (s *session) mayBeUnlogged(ctx context.Context, parts []string) (bool, error) {
	declared := isInSessionSchema(parts)
	if !declared && len(parts) > 1 {
		return false, nil
	}
	readable, err := s.mayRead(ctx, temporaryTablesView, "")
	if err != nil || !readable {
		return declared, err
	}
	found, err := s.conn.records(ctx, temporaryTableSQL, parts[len(parts)-1])
	if len(found) == 0 {
		return declared, err
	}
	return found[0]["LOGGED"] != "Y", err
}

// failureCostsRows reports whether a failed write to the table would destroy stored rows.
func (s *session) failureCostsRows(t *table) bool {
	return t.unlogged || s.conn.tx != nil && s.conn.tx.unlogged
}

// checkUnlogged refuses a statement that finds its bad or duplicate rows by failing, if that would destroy stored rows.
func (s *session) checkUnlogged(t *table, op *backend.Op) error {
	if op.Statement.Rejects && s.failureCostsRows(t) {
		return fault.New(fault.NotSupported, "REJECT LIMIT finds a bad row by failing at it, which would cost the rows of a table that is not logged")
	}
	if !op.Statement.AcceptDuplicates || !s.failureCostsRows(t) {
		return nil
	}
	reason := t.whyUnforeseeable(op, t.shape.Keys)
	switch {
	case reason == "":
		return nil
	case t.unlogged:
		return fault.New(fault.NotSupported, "a duplicate key would empty the temporary table %s, and none can be found beforehand, since %s; declare the table LOGGED", t.shape.SQL, reason)
	}
	return fault.New(fault.NotSupported, "a duplicate key in %s would ruin the table that is NOT LOGGED INITIALLY, and none can be found beforehand, since %s; use a transaction that is logged", t.shape.SQL, reason)
}

// notUndone says that a rollback could not restore an unlogged table. It counts as a lost transaction,
// so that no retry hides the damage.
type notUndone struct{ table string }

func (e notUndone) Error() string {
	return "the temporary table " + e.table + " is not logged, so the rollback has emptied it or left part of the rows"
}

func (notUndone) Is(target error) bool { return target == fault.ErrTransactionLost }
