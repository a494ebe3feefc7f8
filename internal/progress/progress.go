// Package progress counts the rows of a running statement, for dbsl.WithProgress.
package progress

import (
	"context"
	"sync/atomic"
)

// Meter holds one statement's counts. Any goroutine may use it, and a nil Meter counts nothing.
type Meter struct{ read, sent atomic.Int64 }

type meterKey struct{}

// With returns a context whose statement counts on a meter.
func With(ctx context.Context, m *Meter) context.Context {
	return context.WithValue(ctx, meterKey{}, m)
}

// From returns a context's meter, or nil.
func From(ctx context.Context) *Meter {
	m, _ := ctx.Value(meterKey{}).(*Meter)
	return m
}

// SetRead notes how many rows have been taken from the caller.
func (m *Meter) SetRead(rows int) {
	if m != nil {
		m.read.Store(int64(rows))
	}
}

// AddSent notes further rows that are on their way to the server.
func (m *Meter) AddSent(rows int) {
	if m != nil {
		m.sent.Add(int64(rows))
	}
}

// Rewind takes the rows that were sent back to an earlier count, after a rollback.
func (m *Meter) Rewind(sent int64) {
	if m != nil {
		m.sent.Store(sent)
	}
}

// Counts returns the rows read and sent so far.
func (m *Meter) Counts() (read, sent int64) {
	if m == nil {
		return 0, 0
	}
	return m.read.Load(), m.sent.Load()
}
