package load

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/dbsl"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/bulk"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/input/rowsarg"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

var errNoRows = errors.New("there are no rows, so --delete-missing would delete every row: use DELETE if that is meant")

// write reads all the rows, and has the driver write them in one statement.
func (l *loader) write(ctx context.Context) error {
	if tried, err := l.insertInEngine(ctx); tried {
		return err
	}
	if tried, err := l.insertByPipe(ctx); tried {
		return err
	}
	if err := l.readOnce(ctx); err != nil {
		return err
	}
	if l.DeleteMissing && l.rows.Len() == 0 {
		return l.sources.Sources[0].Fault(0, "", errNoRows)
	}
	if err := l.checkChildrenKeys(ctx); err != nil {
		return err
	}
	advice := l.adviseDirect(ctx, l.rows.Len()) // before the new rows count as stored
	l.Progress("writing", 0, 0)
	if err := l.writeRows(ctx); err != nil {
		return l.explainFailure(ctx, err)
	}
	report := &l.summary.Report
	if report.Inserted > report.Rows/2 {
		l.summary.Advice = advice
	}
	report.RowsWritten -= report.Deleted
	report.BytesEncoded, report.BytesSpilled = l.rows.Size()
	for _, rejected := range report.Rejected {
		rejected.Err = l.causeOf(rejected)
	}
	return nil
}

// readOnce keeps the rows for a load that starts over, since a query need not give the same again.
func (l *loader) readOnce(ctx context.Context) error {
	if l.isRead {
		return nil
	}
	err := l.sources.WithAllFields(ctx, func() error { return l.read(ctx) })
	l.isRead = err == nil
	return err
}

// adviseDirect returns what --direct would do for so many rows if they are all new, or "" if that is little or nothing.
func (l *loader) adviseDirect(ctx context.Context, rows int) string {
	const fewestRows = 10_000
	if l.Direct || rows < fewestRows || l.table.hasTransaction() {
		return ""
	}
	plan, err := dbsl.Explain(ctx, l.table.conn, l.statement(directHints), rows)
	if err != nil || len(plan.Locks) == 0 { // the load itself reports any error
		return ""
	}
	return fmt.Sprintf("--direct would be faster: it sets %d of the table's foreign keys and indexes aside, and takes %s", len(plan.SetAside), strings.Join(plan.Locks, ", "))
}

// writeRows begins a transaction only if it has to. The statement is atomic by itself, and outside one the driver can try it again.
func (l *loader) writeRows(ctx context.Context) error {
	if !l.DryRun && !l.KeepIDs {
		return l.exec(ctx)
	}
	err := l.atomically(ctx, func() error {
		if l.RejectLimit > 0 { // at the commit no row could be rejected
			if err := l.table.checkDeferred(ctx); err != nil {
				return err
			}
		}
		if err := l.exec(ctx); err != nil {
			return err
		}
		return l.advanceSequences(ctx)
	})
	if l.table.traits.Savepoints || l.table.hasTransaction() || !fault.BlamesRow(dbsl.SQLState(err)) {
		return err
	}
	// Without savepoints, the driver can find or reject every bad row only in a transaction of its own.
	if l.DryRun {
		return l.exec(bulk.WithRollback(ctx))
	}
	if err := l.exec(ctx); err != nil {
		return err
	}
	if err := l.advanceSequences(context.WithoutCancel(ctx)); err != nil {
		return &CommittedError{err}
	}
	return nil
}

// exec runs the statement, and leaves its report in the summary.
func (l *loader) exec(ctx context.Context) error {
	rows := &rowsarg.Loaded{Rows: l.rows, Absent: l.absent}
	for _, r := range l.refused {
		rows.Refused = append(rows.Refused, &fault.Error{Row: r.Row + 1, Column: r.Column, State: fault.BadValue, Err: r.Err})
	}
	hints := usualHints
	if l.Direct {
		hints = directHints
	}
	ctx = dbsl.WithProgress(ctx, func(p dbsl.Progress) { l.Progress("writing", p.RowsWritten, p.RowsRead) })
	_, err := l.table.ExecContext(dbsl.WithReport(ctx, &l.summary.Report), l.statement(hints), rows)
	return err
}

// PARENTS_FIRST lets a row refer to a later one.
const usualHints, directHints = "/*+ PARENTS_FIRST */", "/*+ PARENTS_FIRST APPEND */"

// statement always lists the columns: without that the driver takes a key of 0 for one that was left unset.
func (l *loader) statement(hints string) string {
	t, verb := l.table, "INSERT "+hints+" INTO"
	if l.Modify {
		verb = "MODIFY " + hints
	}
	statement := fmt.Sprintf("%s %s (%s)", verb, t.quotedName(), t.quotedColumns(l.columns))
	if l.KeepIDs && t.dialect == sqltext.Postgres {
		statement += " OVERRIDING SYSTEM VALUE"
	}
	statement += " FROM TABLE ?"
	if l.Modify && t.match != nil && !t.match.Primary {
		statement += " KEY (" + t.quotedColumns(t.match.Columns) + ")"
	}
	if l.OnlyChanged {
		statement += " ONLY CHANGED"
	}
	if l.DeleteMissing {
		statement += " DELETING MISSING"
	}
	if l.DeleteMissing && l.DeleteWhere != "" {
		statement += " WHERE (" + l.DeleteWhere + "\n)" // the condition may end in a comment
	}
	if l.AcceptDuplicates {
		statement += " ACCEPTING DUPLICATE KEYS"
	}
	if l.RejectLimit > 0 {
		statement += fmt.Sprint(" REJECT LIMIT ", l.RejectLimit)
	}
	return statement
}

// explainFailure puts the driver's error in terms of the flags, and places it at its row's line.
func (l *loader) explainFailure(ctx context.Context, err error) error {
	failure, ok := errors.AsType[*dbsl.Error](err)
	if !ok {
		return err
	}
	if rejected := l.summary.Rejected; len(rejected) > l.RejectLimit {
		last := rejected[len(rejected)-1]
		return l.sources.RowFault(ctx, last.Row-1, last.Column, l.pastLimit(l.causeOf(last)))
	}
	isComputed := func(c backend.Column) bool { return c.Generated && c.Name == failure.Column }
	switch isGenerated := failure.SQLState == fault.GeneratedColumn; {
	case isGenerated && slices.ContainsFunc(l.table.Columns, isComputed):
		return fmt.Errorf("column %s is generated and takes no value: give --ignore %[1]q", failure.Column)
	case isGenerated && l.KeepIDs:
		return fmt.Errorf("%w (--ignore leaves the column out)", err)
	case isGenerated:
		return fmt.Errorf("%w (--keep-ids keeps a file's ids, and --ignore leaves its column out)", err)
	case failure.Row == 0:
		return err
	}
	cause := l.causeOf(failure)
	if l.DeleteMissing && l.RejectLimit > 0 && l.table.inMatch(failure.Column) {
		cause = withoutKey(cause)
	}
	return l.sources.RowFault(ctx, failure.Row-1, failure.Column, cause)
}

// causeOf returns why a row was refused, without the driver's own SQL and with the flag that would help.
func (l *loader) causeOf(failure *dbsl.Error) error {
	if refusal, ok := l.refused[failure.Row-1]; ok {
		return refusal.Err
	}
	cause, _, _ := strings.Cut(failure.Err.Error(), "\n\n") // after an empty line, DuckDB quotes the SQL
	cause, _, _ = strings.Cut(cause, " when casting from source column")
	switch {
	case !errors.Is(failure, dbsl.ErrDuplicateKey):
	case l.Modify:
		cause += " (--accept-duplicates skips such rows)"
	default:
		cause += " (--accept-duplicates skips such rows, and --modify updates them)"
	}
	return errors.New(cause)
}
