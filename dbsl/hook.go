package dbsl

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/backend"
)

// Hook is called before each array statement, with its text. The statement runs under the context
// that the hook returns. Then end, unless it is nil, gets the report and the error.
// The report lists the skipped rows only if the caller used [WithReport].
//
// Both run while the statement holds its connection, and so on many goroutines at once.
type Hook func(ctx context.Context, statement string) (_ context.Context, end func(report *Report, err error))

var errPanicked = errors.New("dbsl: the statement panicked")

// hookRun is the calls of a connection's hooks for one statement.
type hookRun struct {
	conn      *conn
	statement string
	started   bool
	ends      []func(*Report, error)
}

// start calls the hooks, unless it has already.
func (h *hookRun) start(ctx context.Context) context.Context {
	if h.started {
		return ctx
	}
	h.started = true
	for _, hook := range h.conn.hooks {
		var end func(*Report, error)
		ctx, end = hook(ctx, h.statement)
		if end != nil {
			h.ends = append(h.ends, end)
		}
	}
	return ctx
}

// end tells the outcome to each hook that still waits for it, the innermost first.
func (h *hookRun) end(report Report, err error) {
	for len(h.ends) > 0 {
		last := len(h.ends) - 1
		end := h.ends[last]
		h.ends = h.ends[:last]
		end(new(report), h.conn.connector.redact(err))
	}
}

// withTracer adds the inner driver's tracer, if a session has one, as the innermost hook.
func withTracer(hooks []Hook, session backend.Session) []Hook {
	traced, ok := session.(backend.Traced)
	if !ok || traced.Tracer() == nil {
		return hooks
	}
	return append(slices.Clip(hooks), func(ctx context.Context, statement string) (context.Context, func(*Report, error)) {
		ctx, end := traced.Tracer()(ctx, statement)
		return ctx, func(r *Report, err error) { end(r.RowsWritten, err) }
	})
}

func logHook(logger *slog.Logger) Hook {
	return func(ctx context.Context, statement string) (context.Context, func(*Report, error)) {
		start := time.Now()
		return ctx, func(r *Report, err error) {
			level, attributes := slog.LevelInfo, append(r.attributes(), slog.String("statement", statement), slog.Duration("elapsed", time.Since(start)))
			if err != nil {
				level, attributes = slog.LevelError, append(attributes, slog.String("error", err.Error()))
			}
			logger.LogAttrs(ctx, level, "dbsl array statement", attributes...)
		}
	}
}

func (r *Report) attributes() []slog.Attr {
	attributes := []slog.Attr{
		slog.String("sql", r.SQL), slog.String("route", r.Route), slog.String("route_reason", r.RouteReason),
		slog.String("variant", r.Variant), slog.Int64("rows", r.Rows), slog.Int64("written", r.RowsWritten),
		slog.Int64("inserted", r.Inserted), slog.Int64("updated", r.Updated), slog.Int64("unchanged", r.Unchanged),
		slog.Int64("deleted", r.Deleted), slog.Int("rejected", len(r.Rejected)),
		slog.Int("subrc", r.Subrc), slog.Int64("bytes_encoded", r.BytesEncoded), slog.Int64("bytes_spilled", r.BytesSpilled),
		slog.Int("degree_planned", r.PlannedDegree), slog.Int("degree_observed", r.ObservedDegree),
		slog.String("degree_reason", r.DegreeReason), slog.Int("attempts", r.Attempts),
	}
	if len(r.SetAside)+len(r.LeftInPlace) == 0 {
		return attributes
	}
	return append(attributes, slog.Any("set_aside", r.SetAside), slog.Any("locks", r.Locks), slog.Any("left_in_place", r.LeftInPlace))
}
