package load

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/cast"
	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/source"
	"github.com/go-dbsl/go-dbsl/dbsl"
)

// A rejected row keeps its place in the memory table, so that a row's number
// leads back to its record and --delete-missing sees its key. No batch lists it.

func (l *loader) isRejected(row int) bool {
	_, found := l.rejected[row]
	return found
}

// reject leaves a row of the memory table out, or returns why that fails the load.
func (l *loader) reject(r source.Refusal) error {
	if !l.isRejected(r.Row) {
		l.rejected[r.Row] = r
	}
	switch {
	case l.RejectLimit == 0, errors.Is(r.Err, cast.ErrAmbiguous):
		return r.Err
	case l.DeleteMissing && r.HidesKey:
		return fmt.Errorf("%w; %w", r.Err, errUnknownKey)
	case len(l.rejected) > l.RejectLimit:
		return l.pastLimit(r.Err)
	}
	return nil
}

func (l *loader) pastLimit(cause error) error {
	return fmt.Errorf("%w; that is one bad row more than --reject-limit %d", cause, l.RejectLimit)
}

// rejectAll is reject for rows that have been read.
func (l *loader) rejectAll(ctx context.Context, refused ...source.Refusal) error {
	for _, r := range refused {
		if err := l.reject(r); err != nil {
			return l.sources.RowFault(ctx, r.Row, r.Column, err)
		}
	}
	return nil
}

var lineEndEscaper = strings.NewReplacer("\r", `\r`, "\n", `\n`)

// listRejected writes the rejected rows and their causes. Without a file for them, the first causes become notes.
func (l *loader) listRejected(ctx context.Context) error {
	const mostNotes = 10
	rows := slices.Sorted(maps.Keys(l.rejected))
	for _, row := range rows {
		l.summary.Rejected = append(l.summary.Rejected, &dbsl.Error{Row: row + 1, Column: l.rejected[row].Column, Err: l.rejected[row].Err})
	}
	if l.Rejects != nil && len(rows) > 0 {
		if err := l.sources.CopyRows(ctx, rows, l.Rejects); err != nil {
			return err
		}
	}
	if l.Causes == nil {
		rows = rows[:min(len(rows), mostNotes)]
	}
	out := bufio.NewWriter(cmp.Or(l.Causes, io.Discard))
	err := l.sources.EachRecord(ctx, rows, func(record source.Record) error {
		r := l.rejected[record.Source.First+record.Row]
		cause := lineEndEscaper.Replace(record.Fault(r.Column, r.Err).Error())
		if l.Causes == nil {
			l.summary.Notes = append(l.summary.Notes, "rejected "+cause)
		}
		_, err := fmt.Fprintln(out, cause)
		return err
	})
	if more := len(l.rejected) - len(rows); more > 0 {
		l.summary.Notes = append(l.summary.Notes, fmt.Sprintf("%d more rows were rejected; --rejects lists them all", more))
	}
	return cmp.Or(err, out.Flush())
}

// listSkipped writes file:line:text for each skipped row.
func (l *loader) listSkipped(ctx context.Context) error {
	if l.Skipped == nil {
		return nil
	}
	rows := make([]int, len(l.summary.Skipped))
	for i, number := range l.summary.Skipped {
		rows[i] = number - 1
	}
	out := bufio.NewWriter(l.Skipped)
	err := l.sources.EachRecord(ctx, rows, func(r source.Record) error {
		_, err := fmt.Fprintf(out, "%s:%d:%s\n", r.Source.Name, cmp.Or(r.Line, r.Row+1), lineEndEscaper.Replace(string(r.Text)))
		return err
	})
	return cmp.Or(err, out.Flush())
}
