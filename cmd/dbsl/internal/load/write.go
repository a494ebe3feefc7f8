package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/colname"
	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/source"
	"github.com/go-dbsl/go-dbsl/dbsl"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// writer writes the memory table of a load to the database table.
type writer struct {
	*loader
	// omissions holds each slot's omission.
	omissions []omission
	// refused holds the rows that the driver has rejected in this attempt.
	refused []source.Refusal
	deleted int64
	// defaults holds each of the table's columns' default, or "" where an omitted column is NULL.
	defaults []string
}

// The starts of array statements. The hint lets a row refer to a later one.
const (
	verbInsert = "INSERT /*+ PARENTS_FIRST */ INTO"
	verbModify = "MODIFY /*+ PARENTS_FIRST */"
	verbUpdate = "UPDATE"
)

// argumentOf returns what the driver takes as it does a *memtable.Table.
func argumentOf(rows *rowsource.Store) *rowsource.Handle { return new(rowsource.NewHandle(rows)) }

func (l *loader) write(ctx context.Context) error {
	if l.rows == nil { // they are kept for a further attempt, since a query gives them only once
		if tried, err := l.insertInEngine(ctx); tried {
			return err
		}
		if err := l.sources.WithAllFields(ctx, func() error { return l.read(ctx) }); err != nil {
			return err
		}
	}
	if err := l.checkChildrenKeys(ctx); err != nil {
		return err
	}
	w := &writer{loader: l}
	if err := w.findOmissions(ctx); err != nil {
		return err
	}
	batches, err := w.plan(ctx)
	if err != nil {
		return err
	}
	w.Progress("writing", 0, 0)
	err = w.writeAtomically(ctx, batches)
	failure, ok := errors.AsType[*dbsl.Error](err)
	isComputed := func(c backend.Column) bool { return c.Generated && c.Name == failure.Column }
	switch isGenerated := ok && failure.SQLState == fault.GeneratedColumn; {
	case isGenerated && slices.ContainsFunc(w.table.Columns, isComputed):
		return fmt.Errorf("column %s is generated and takes no value: give --ignore %[1]q", failure.Column)
	case isGenerated && w.KeepIDs:
		return fmt.Errorf("%w (--ignore leaves the column out)", err)
	case isGenerated:
		return fmt.Errorf("%w (--keep-ids keeps a file's ids, and --ignore leaves its column out)", err)
	case !ok || failure.Row == 0:
		return err
	}
	r := w.refusalOf(failure)
	if !errors.Is(err, dbsl.ErrTransactionLost) || !fault.BlamesRow(failure.SQLState) || w.isRejected(r.Row) {
		return w.sources.RowFault(ctx, r.Row, r.Column, r.Err)
	}
	return cmp.Or(w.rejectAll(ctx, r), errStartOver)
}

func (w *writer) writeAtomically(ctx context.Context, batches []*batch) error {
	isSingle := len(batches) == 1 && len(batches[0].slots) > 0 && len(w.slotsWith(updateLater)) == 0
	deletesApart := w.DeleteMissing && (!isSingle || len(w.rejected) > 0 || w.rows.Len() == 0)
	if isSingle {
		batches[0].deletes = w.DeleteMissing && !deletesApart
	}
	// A lone statement is atomic by itself, and outside a transaction the driver can try it again.
	if isSingle && !deletesApart && !w.DryRun && !w.KeepIDs {
		return w.writeBatches(ctx, batches)
	}
	work := func() error {
		// At the commit no row could be rejected. But a row may refer to one in a later statement.
		if w.RejectLimit > 0 && w.table.dialect == sqltext.Postgres && (isSingle || len(w.table.References) == 0) {
			if _, err := w.table.ExecContext(ctx, "SET CONSTRAINTS ALL IMMEDIATE"); err != nil {
				return err
			}
		}
		if deletesApart {
			return w.deleteAndWrite(ctx, batches)
		}
		return w.writeBatches(ctx, batches)
	}
	err := w.atomically(ctx, work)
	if errors.Is(err, dbsl.ErrTransactionLost) && !w.table.hasTransaction() {
		return w.findRefusedRow(ctx, batches, err)
	}
	return err
}

// writeBatches reports the route of the largest batch, and the counts of them all.
func (w *writer) writeBatches(ctx context.Context, batches []*batch) error {
	var total, sum dbsl.Report
	skipped := rowsource.NewSet(w.rows.Len())
	for _, b := range batches {
		report, err := w.writeBatch(ctx, b)
		if err != nil {
			return err
		}
		if report.Rows >= total.Rows {
			total = report
		}
		sum.RowsWritten += report.RowsWritten - report.Deleted
		sum.Inserted += report.Inserted
		sum.Updated += report.Updated
		sum.Unchanged += report.Unchanged
		w.deleted += report.Deleted
		for _, number := range report.Skipped {
			skipped.Add(b.rowAt(number - 1))
		}
		for _, rejected := range report.Rejected {
			r := w.refusalOf(rejected)
			r.Row, r.HidesKey = b.rowAt(r.Row), r.HidesKey && !b.deletes // there the driver has seen to it
			w.refused = append(w.refused, r)
		}
	}
	for _, b := range w.laterUpdates(skipped) {
		if report, err := w.writeBatch(ctx, b); err != nil || report.RowsWritten != int64(len(b.rows)) {
			return cmp.Or(err, fmt.Errorf("rows of table %s were deleted during the load: load again", w.table.name))
		}
	}
	if err := w.rejectAll(ctx, w.refused...); err != nil {
		return err
	}
	total.Rows, total.RowsWritten, total.Skipped, total.Rejected, total.Subrc = int64(w.rows.Len()), sum.RowsWritten, nil, nil, 0
	total.Inserted, total.Updated, total.Unchanged, total.Deleted = sum.Inserted, sum.Updated, sum.Unchanged, w.deleted
	total.BytesEncoded, total.BytesSpilled = w.rows.Size()
	for row := range rowsource.All(w.rows).Only(skipped).Numbers() {
		total.Skipped = append(total.Skipped, row+1)
	}
	if len(total.Skipped)+len(w.rejected) > 0 {
		const subrcLeftOut = 4
		total.Subrc = subrcLeftOut
	}
	w.summary.Report = total
	return w.advanceSequences(ctx)
}

// room returns how many more rows may be rejected.
func (w *writer) room() int { return w.RejectLimit - len(w.rejected) - len(w.refused) }

// writeBatch gives an error the number of its row in the memory table.
func (w *writer) writeBatch(ctx context.Context, b *batch) (dbsl.Report, error) {
	if len(b.slots) == 0 {
		return w.insertDefaults(ctx, b)
	}
	names := make([]string, len(b.slots))
	for i, slot := range b.slots {
		names[i] = w.rows.Columns()[slot].Name
	}
	statement := w.statement(b.verb, names, w.fromTable(b))
	if b.rows == nil {
		return w.exec(ctx, b, statement, argumentOf(w.rows))
	}
	rows, err := w.copyOf(b)
	if err != nil {
		return dbsl.Report{}, err
	}
	defer func() { _ = rows.Close() }() // it has been written, or is not wanted
	return w.exec(ctx, b, statement, argumentOf(rows))
}

// insertDefaults writes rows that give no column at all. A memory table cannot hold those, but a struct can ask for a default.
func (w *writer) insertDefaults(ctx context.Context, b *batch) (dbsl.Report, error) {
	columns := w.rows.Columns()
	name := columns[max(0, slices.IndexFunc(columns, func(c vector.Column) bool { return colname.IsPlain(c.Name) }))].Name
	tag := reflect.StructTag("db:" + strconv.Quote(name+",default"))
	row := reflect.StructOf([]reflect.StructField{{Name: "Value", Type: reflect.TypeFor[*string](), Tag: tag}})
	rows := reflect.MakeSlice(reflect.SliceOf(row), len(b.rows), len(b.rows))
	return w.exec(ctx, b, w.statement(verbInsert, []string{name}, "FROM TABLE ?"), rows.Interface())
}

func (w *writer) exec(ctx context.Context, b *batch, statement string, rows any) (report dbsl.Report, err error) {
	if w.RejectLimit > 0 {
		statement += fmt.Sprint(" REJECT LIMIT ", w.room())
	}
	_, err = w.table.ExecContext(dbsl.WithReport(ctx, &report), statement, rows)
	failure, ok := errors.AsType[*dbsl.Error](err)
	if last := len(report.Rejected) - 1; ok && last >= w.room() {
		failure = report.Rejected[last]
		failure.Err, err = w.pastLimit(causeOf(failure)), failure
	}
	if ok && failure.Row > 0 {
		failure.Row = b.rowAt(failure.Row-1) + 1
	}
	return report, err
}

// statement always lists the columns: without that the driver takes a key of 0 for one that was left unset.
func (w *writer) statement(verb string, columns []string, rows string) string {
	if w.KeepIDs && w.table.dialect == sqltext.Postgres && verb != verbUpdate {
		rows = "OVERRIDING SYSTEM VALUE " + rows
	}
	if w.AcceptDuplicates && verb != verbUpdate {
		rows += " ACCEPTING DUPLICATE KEYS"
	}
	return fmt.Sprintf("%s %s (%s) %s", verb, w.table.quotedName(), sqltext.QuoteList(columns), rows)
}

func causeOf(failure *dbsl.Error) error {
	cause, _, _ := strings.Cut(failure.Err.Error(), "\n\n") // after an empty line, DuckDB quotes the driver's own SQL
	cause, _, _ = strings.Cut(cause, " when casting from source column")
	return errors.New(cause)
}

func (w *writer) refusalOf(failure *dbsl.Error) source.Refusal {
	r := source.Refusal{Row: failure.Row - 1, Column: failure.Column, Err: causeOf(failure)}
	r.HidesKey = w.table.inMatch(r.Column) && fault.IsDataException(failure.SQLState)
	if errors.Is(failure, dbsl.ErrDuplicateKey) && w.Modify {
		r.Err = fmt.Errorf("%w (--accept-duplicates skips such rows)", r.Err)
	} else if errors.Is(failure, dbsl.ErrDuplicateKey) {
		r.Err = fmt.Errorf("%w (--accept-duplicates skips such rows, and --modify updates them)", r.Err)
	}
	return r
}
