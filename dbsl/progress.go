package dbsl

import (
	"context"
	"sync"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/progress"
)

// Progress tells how far an array statement has got. Ask for it with [WithProgress].
type Progress struct {
	// RowsRead counts the input rows so far. Slices count all at once, and an iterator as it yields.
	RowsRead int64
	// RowsWritten counts those that have been sent to the server. They are not committed yet.
	RowsWritten int64
}

const progressInterval = 100 * time.Millisecond

type progressKey struct{}

// WithProgress returns a context whose array statements tell show how far they have got.
//
// While a statement runs, another goroutine calls show at most ten times a second, whenever a count has grown.
// A retry or a search for a bad row never takes a count back. If the statement succeeds, a last call has the
// Rows and RowsWritten of its [Report]. One statement's calls never overlap, and none comes after it has returned.
// The statement holds its connection meanwhile, so show must not use that.
func WithProgress(ctx context.Context, show func(Progress)) context.Context {
	return context.WithValue(ctx, progressKey{}, show)
}

// progressWatch shows one statement's progress. Without WithProgress it is nil.
type progressWatch struct {
	show    func(Progress)
	meter   progress.Meter
	quit    context.CancelFunc
	showing sync.WaitGroup
}

func watchProgress(ctx context.Context) (context.Context, *progressWatch) {
	show, _ := ctx.Value(progressKey{}).(func(Progress))
	if show == nil {
		return ctx, nil
	}
	watching, quit := context.WithCancel(ctx)
	w := &progressWatch{show: show, quit: quit}
	w.showing.Go(func() { w.poll(watching) })
	return progress.With(ctx, &w.meter), w
}

func (w *progressWatch) poll(ctx context.Context) {
	var shown Progress
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(progressInterval):
		}
		read, sent := w.meter.Counts()
		now := Progress{RowsRead: max(shown.RowsRead, read)}
		now.RowsWritten = max(shown.RowsWritten, min(sent, now.RowsRead)) // a few routes send a row twice
		if now != shown {
			w.show(now)
		}
		shown = now
	}
}

// stop returns once no call is under way. It may be called again.
func (w *progressWatch) stop() {
	if w != nil {
		w.quit()
		w.showing.Wait()
	}
}

// finish makes the last call, after a success.
func (w *progressWatch) finish(r *Report) {
	if w != nil {
		w.stop()
		w.show(Progress{RowsRead: r.Rows, RowsWritten: r.RowsWritten})
	}
}
