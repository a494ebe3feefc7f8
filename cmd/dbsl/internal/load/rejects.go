package load

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/cast"
	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/source"
)

// A refused row keeps its place in the memory table, so that a row's number
// leads back to its record and --delete-missing sees its key. The driver leaves it out.

// refuse notes a row that could not be read, or returns why reading need not go on.
func (l *loader) refuse(r source.Refusal) error {
	if _, known := l.refused[r.Row]; !known {
		l.refused[r.Row] = r
	}
	switch {
	case l.RejectLimit == 0, errors.Is(r.Err, cast.ErrAmbiguous):
		return r.Err
	case l.DeleteMissing && r.HidesKey:
		return withoutKey(r.Err)
	case len(l.refused) > l.RejectLimit:
		return l.pastLimit(r.Err)
	}
	return nil
}

func withoutKey(cause error) error {
	return fmt.Errorf("%w; without this row's key, --delete-missing cannot tell which rows are missing", cause)
}

func (l *loader) pastLimit(cause error) error {
	return fmt.Errorf("%w; that is one bad row more than --reject-limit %d", cause, l.RejectLimit)
}

// openMoreRejects gives each layout a file of its own. In a shared one, a row could not go on lacking a column.
func (l *loader) openMoreRejects() error {
	layouts := l.sources.Layouts()
	for i := 1; i < len(layouts) && l.MoreRejects != nil; i++ {
		file, err := l.MoreRejects(i+1, layouts[i][0].Extension)
		if err != nil {
			return err
		}
		l.moreRejects = append(l.moreRejects, file)
	}
	return nil
}

// saveRejected writes every layout's file if any row is rejected, so that one load takes them all.
func (l *loader) saveRejected(ctx context.Context, rows []int) error {
	if l.Rejects == nil || len(rows) == 0 {
		return nil
	}
	for i, layout := range l.sources.Layouts() {
		out := l.Rejects
		if i > 0 && l.moreRejects != nil {
			file := l.moreRejects[i-1]
			out = file
			const note = "%s has another format or header, so the rejected rows of files like it (%d) are in %s"
			l.summary.Notes = append(l.summary.Notes, fmt.Sprintf(note, layout[0].Name, layout.Count(rows), file.Name()))
		}
		if err := l.sources.CopyRows(ctx, layout, rows, out); err != nil {
			return err
		}
	}
	return nil
}

var lineEndEscaper = strings.NewReplacer("\r", `\r`, "\n", `\n`)

// listRejected writes the rejected rows and their causes. Without a file for them, the first causes become notes.
func (l *loader) listRejected(ctx context.Context) error {
	const mostNotes = 10
	rejected := l.summary.Rejected
	rows := make([]int, len(rejected))
	for i, e := range rejected {
		rows[i] = e.Row - 1
	}
	if err := l.saveRejected(ctx, rows); err != nil {
		return err
	}
	if l.Causes == nil {
		rows = rows[:min(len(rows), mostNotes)]
	}
	out := bufio.NewWriter(cmp.Or(l.Causes, io.Discard))
	err := l.sources.EachRecord(ctx, rows, func(record source.Record) error {
		cause := lineEndEscaper.Replace(record.Fault(rejected[0].Column, rejected[0].Err).Error())
		rejected = rejected[1:]
		if l.Causes == nil {
			l.summary.Notes = append(l.summary.Notes, "rejected "+cause)
		}
		_, err := fmt.Fprintln(out, cause)
		return err
	})
	if more := len(l.summary.Rejected) - len(rows); more > 0 {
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
