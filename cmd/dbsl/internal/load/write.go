package load

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/go-dbsl/go-dbsl/dbsl"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/memtable"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// writer writes the memory table of a load to the database table.
type writer struct {
	*settings
	in    *inputs
	table *table
	rows  *memtable.Table
	// columns holds the table's column for each slot, and omissions its omission.
	columns   []int
	omissions []omission
	// defaults holds each of the table's columns' default, if any row omits a slot.
	defaults []string
}

// verb is the start of an array statement.
type verb string

const (
	verbInsert verb = "INSERT INTO"
	verbModify verb = "MODIFY"
	verbUpdate verb = "UPDATE"
)

func (w *writer) verb() verb {
	if w.Modify {
		return verbModify
	}
	return verbInsert
}

func write(ctx context.Context, in *inputs, t *table, report *dbsl.Report) error {
	columns, err := in.assignSlots(t.name, t.Names())
	if err != nil {
		return err
	}
	rows, err := in.readRows(ctx, t, columns)
	if err != nil {
		return err
	}
	defer rows.Close()
	if slices.ContainsFunc(in.loadedFields(), func(f *field) bool { return f.converter.assumedUTC }) {
		in.notes = append(in.notes, "times without an offset were taken as UTC; --time-zone names another zone")
	}
	w := &writer{settings: in.settings, in: in, table: t, rows: rows, columns: columns}
	if err := w.findOmissions(ctx); err != nil {
		return err
	}
	batches, err := w.plan(ctx)
	if err != nil {
		return err
	}
	w.Progress("writing", 0, 0)
	// A lone statement is atomic by itself, and outside a transaction the driver can try it again.
	isLone := len(batches) == 1 && len(batches[0].slots) > 0 && len(w.slotsWith(updateLater)) == 0
	if isLone || w.table.tx != nil {
		return w.writeBatches(ctx, batches, report)
	}
	err = w.table.inTransaction(ctx, func() error { return w.writeBatches(ctx, batches, report) })
	if errors.Is(err, dbsl.ErrTransactionLost) {
		return w.findRefusedRow(ctx, batches, err)
	}
	return err
}

// writeBatches reports the route of the largest batch, and the counts of them all.
func (w *writer) writeBatches(ctx context.Context, batches []*batch, total *dbsl.Report) error {
	var written int64
	var skipped rowsource.Set
	var skippedRows []int
	for _, b := range batches {
		report, err := w.writeBatch(ctx, w.verb(), b)
		if err != nil {
			return err
		}
		if report.Rows >= total.Rows {
			*total = report
		}
		written += report.RowsWritten
		for _, row := range b.locate(report.Skipped...) {
			skipped, skippedRows = withRow(skipped, row), append(skippedRows, row+1)
		}
	}
	for _, b := range w.laterUpdates(skipped) {
		report, err := w.writeBatch(ctx, verbUpdate, b)
		if err != nil {
			return err
		}
		if report.RowsWritten != int64(b.size) {
			return fmt.Errorf("rows of table %s were deleted during the load: load again", w.table.name)
		}
	}
	total.Rows, total.RowsWritten, total.Skipped = int64(w.rows.Len()), written, skippedRows
	total.BytesEncoded, total.BytesSpilled = w.rows.Size()
	slices.Sort(total.Skipped)
	if len(total.Skipped) > 0 {
		total.Subrc = subrcSkipped
	}
	return nil
}

// subrcSkipped is a report's Subrc when a row was skipped.
const subrcSkipped = 4

func (w *writer) writeBatch(ctx context.Context, action verb, b *batch) (report dbsl.Report, err error) {
	if len(b.slots) == 0 {
		return w.insertDefaults(ctx, b)
	}
	columns, names := make([]vector.Column, len(b.slots)), make([]string, len(b.slots))
	for i, slot := range b.slots {
		columns[i] = w.rows.Columns()[slot]
		names[i] = columns[i].Name
	}
	rows := w.rows
	if w.needsCopy(b) {
		rows, err = memtable.New(columns, w.Spill)
		if err != nil {
			return report, err
		}
		defer rows.Close()
		if err := w.copyTo(rows, b); err != nil {
			return report, err
		}
	}
	_, err = w.table.to().ExecContext(dbsl.WithReport(ctx, &report), w.statement(action, names, "FROM TABLE ?"), rows)
	if refusal, ok := errors.AsType[*dbsl.Error](err); ok && refusal.Row > 0 {
		return report, w.rowFault(ctx, b.locate(refusal.Row)[0], refusal)
	}
	return report, err
}

// insertDefaults writes rows that give no column at all, which a memory table cannot hold.
func (w *writer) insertDefaults(ctx context.Context, b *batch) (report dbsl.Report, err error) {
	statement := w.statement(verbInsert, []string{w.rows.Columns()[0].Name}, "VALUES (DEFAULT)")
	report.Rows, report.Route = int64(b.size), dbsl.RouteRowByRow
	for number := 1; number <= b.size; number++ {
		result, err := w.table.to().ExecContext(ctx, statement)
		if err != nil {
			return report, err
		}
		written, err := result.RowsAffected()
		if err != nil {
			return report, err
		}
		report.RowsWritten += written
		if written == 0 {
			report.Skipped = append(report.Skipped, number)
		}
	}
	return report, nil
}

// statement always lists the columns: without that the driver takes a key of 0 for one that was left unset.
func (w *writer) statement(action verb, columns []string, rows string) string {
	text := fmt.Sprintf("%s %s (%s) %s", action, w.table.quotedName(), rewrite.QuoteList(columns), rows)
	if w.AcceptDuplicates && action != verbUpdate {
		text += " ACCEPTING DUPLICATE KEYS"
	}
	return text
}

// errTrial has a transaction rolled back although nothing failed.
var errTrial = errors.New("trial")

// findRefusedRow finds the line of an error that ended the transaction before the driver
// could name the row, as a CHECK does on DuckDB. It bisects: each trial writes
// the first so many rows in a transaction of its own, and rolls it back.
func (w *writer) findRefusedRow(ctx context.Context, batches []*batch, err error) error {
	refusal, ok := errors.AsType[*dbsl.Error](err)
	const dataError, constraintError = "22", "23"
	if !ok || !strings.HasPrefix(refusal.SQLState, dataError) && !strings.HasPrefix(refusal.SQLState, constraintError) || w.drawsFromSequence() {
		return err
	}
	least := err // of the fewest rows that fail
	row := sort.Search(w.rows.Len(), func(last int) bool {
		trialErr := w.table.inTransaction(ctx, func() error { return w.tryRows(ctx, batches, last+1) })
		if errors.Is(trialErr, errTrial) {
			return false
		}
		least = trialErr
		return true
	})
	refusal, ok = errors.AsType[*dbsl.Error](least)
	if !ok || ctx.Err() != nil || row == w.rows.Len() {
		return least
	}
	return w.rowFault(ctx, row, refusal)
}

// drawsFromSequence reports whether a trial could use up values of a sequence.
func (w *writer) drawsFromSequence() bool {
	for i := range w.table.Columns {
		slot := slices.Index(w.columns, i)
		if w.usesSequence(i) && (slot < 0 || w.omissions[slot].rows != nil) {
			return true
		}
	}
	return false
}

// tryRows writes the rows before end, and returns errTrial if that succeeds.
func (w *writer) tryRows(ctx context.Context, batches []*batch, end int) error {
	for _, b := range batches {
		part := b.before(end)
		if part.size == 0 {
			continue
		}
		if _, err := w.writeBatch(ctx, w.verb(), part); err != nil {
			return err
		}
	}
	return errTrial
}

// rowFault turns a row of the memory table, from 0, into a file and a line.
func (w *writer) rowFault(ctx context.Context, row int, refusal *dbsl.Error) error {
	// After an empty line, DuckDB quotes the driver's own SQL.
	cause, _, _ := strings.Cut(refusal.Err.Error(), "\n\n")
	if errors.Is(refusal, dbsl.ErrDuplicateKey) {
		advice := "--accept-duplicates skips such rows"
		if !w.Modify {
			advice += ", and --modify updates them"
		}
		cause += " (" + advice + ")"
	}
	for _, src := range w.in.sources {
		if row < src.rows {
			return src.rowFault(ctx, row, refusal.Column, errors.New(cause))
		}
		row -= src.rows
	}
	return refusal
}
