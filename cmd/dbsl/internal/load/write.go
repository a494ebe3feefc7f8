package load

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-dbsl/go-dbsl/dbsl"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/memtable"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// verb is the start of an array statement.
type verb string

const (
	verbInsert verb = "INSERT INTO"
	verbModify verb = "MODIFY"
	verbUpdate verb = "UPDATE"
)

func (l *loader) verb() verb {
	if l.Modify {
		return verbModify
	}
	return verbInsert
}

func (l *loader) write(ctx context.Context, table *backend.Shape, report *dbsl.Report) error {
	columns, err := l.assignSlots(table.Names())
	if err != nil {
		return err
	}
	rows, err := l.readRows(ctx, table, columns)
	if err != nil {
		return err
	}
	defer rows.Close()
	d := &delivery{table: table, rows: rows, columns: columns}
	if err := l.findGaps(ctx, d); err != nil {
		return err
	}
	batches, err := l.plan(ctx, d)
	if err != nil {
		return err
	}
	l.Progress("writing", 0, 0)
	// A lone statement is atomic by itself, and outside a transaction the driver can try it again.
	isLone := len(batches) == 1 && len(batches[0].slots) > 0 && len(d.slotsWith(updateLater)) == 0
	if isLone || l.tx != nil {
		return l.writeBatches(ctx, d, batches, report)
	}
	err = l.inTransaction(ctx, func() error { return l.writeBatches(ctx, d, batches, report) })
	if errors.Is(err, dbsl.ErrTransactionLost) {
		return l.placeLoss(ctx, d, batches, err)
	}
	return err
}

// writeBatches reports the route of the largest batch, and the counts of them all.
func (l *loader) writeBatches(ctx context.Context, d *delivery, batches []*batch, total *dbsl.Report) error {
	var written int64
	var skipped rowsource.Set
	for _, b := range batches {
		report, err := l.writeBatch(ctx, l.verb(), d, b)
		if err != nil {
			return err
		}
		if report.Rows >= total.Rows {
			*total = report
		}
		written += report.RowsWritten
		for row := range b.locate(report.Skipped) {
			skipped = withRow(skipped, row)
		}
	}
	for _, b := range d.laterUpdates(skipped) {
		report, err := l.writeBatch(ctx, verbUpdate, d, b)
		if err != nil {
			return err
		}
		if report.RowsWritten != int64(b.size) {
			return fmt.Errorf("rows of table %s were deleted during the load: load again", l.name)
		}
	}
	total.Rows, total.RowsWritten, total.Skipped = int64(d.rows.Len()), written, nil
	total.BytesEncoded, total.BytesSpilled = d.rows.Size()
	for row := range min(d.rows.Len(), 64*len(skipped)) {
		if skipped.Has(row) {
			total.Skipped, total.Subrc = append(total.Skipped, row+1), subrcSkipped
		}
	}
	return nil
}

// subrcSkipped is a report's Subrc when a row was skipped.
const subrcSkipped = 4

func (l *loader) writeBatch(ctx context.Context, action verb, d *delivery, b *batch) (report dbsl.Report, err error) {
	if len(b.slots) == 0 {
		return l.insertDefaults(ctx, d, b)
	}
	columns, names := make([]vector.Column, len(b.slots)), make([]string, len(b.slots))
	for i, slot := range b.slots {
		columns[i] = d.rows.Columns()[slot]
		names[i] = columns[i].Name
	}
	rows := d.rows
	if d.needsCopy(b) {
		rows, err = memtable.New(columns, l.Spill)
		if err != nil {
			return report, err
		}
		defer rows.Close()
		if err := d.copyTo(rows, b); err != nil {
			return report, err
		}
	}
	_, err = l.to().ExecContext(dbsl.WithReport(ctx, &report), l.statement(action, names, "FROM TABLE ?"), rows)
	if refusal, ok := errors.AsType[*dbsl.Error](err); ok && refusal.Row > 0 {
		row := slices.Collect(b.locate([]int{refusal.Row}))[0]
		return report, l.placeRefusal(ctx, row, refusal)
	}
	return report, err
}

// insertDefaults writes rows that give no column at all, which a memory table cannot hold.
func (l *loader) insertDefaults(ctx context.Context, d *delivery, b *batch) (report dbsl.Report, err error) {
	statement := l.statement(verbInsert, []string{d.rows.Columns()[0].Name}, "VALUES (DEFAULT)")
	report.Rows, report.Route = int64(b.size), dbsl.RouteRowByRow
	for number := 1; number <= b.size; number++ {
		result, err := l.to().ExecContext(ctx, statement)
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
func (l *loader) statement(action verb, columns []string, rows string) string {
	text := fmt.Sprintf("%s %s (%s) %s", action, l.tableSQL(), rewrite.QuoteList(columns), rows)
	if l.AcceptDuplicates && action != verbUpdate {
		text += " ACCEPTING DUPLICATE KEYS"
	}
	return text
}
