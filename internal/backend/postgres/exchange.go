package postgres

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/go-dbsl/go-dbsl/internal/fault"
)

// A step is one statement of an exchange.
type step struct {
	// The statement is sql or, if name is set, the one prepared under that name.
	sql, name string
	values    [][]byte
	formats   []int16
	// parsed, if set, gets the statement's description, and nothing is executed.
	parsed func(*pgconn.StatementDescription)
	// row, if set, sees each row as text, and tag the command's tag.
	row func([][]byte)
	tag func(pgconn.CommandTag)
	// meanwhile, if set, runs while the server works on the statement.
	meanwhile func()
}

// exchange runs steps in one round trip, up to the first that fails, and
// returns how many succeeded. The end of ctx cancels them.
func (s *session) exchange(ctx context.Context, steps ...step) (done int, err error) {
	for i := range steps {
		if err := s.misreading.check(steps[i].sql); err != nil {
			return 0, err
		}
	}
	err = s.cancellable(ctx, func() error {
		done, err = s.roundTrip(steps)
		return err
	})
	return done, err
}

// finish is an exchange that must not be cancelled, such as a commit or a rollback.
func (s *session) finish(ctx context.Context, steps ...step) (done int, err error) {
	defer s.watch(ctx, nil)()
	return s.roundTrip(steps)
}

// roundTrip sends the steps in pipeline mode and reads their results.
func (s *session) roundTrip(steps []step) (done int, err error) {
	p := s.wire.StartPipeline(context.Background())
	for i := range steps {
		switch st := &steps[i]; {
		case st.parsed != nil:
			p.SendPrepare("", st.sql, nil)
		case st.name != "":
			p.SendQueryPrepared(st.name, st.values, st.formats, nil)
		default:
			p.SendQueryParams(st.sql, st.values, nil, st.formats, nil)
		}
	}
	for err = p.Sync(); err == nil && done < len(steps); {
		err = steps[done].read(p)
		if err == nil {
			done++
		}
	}
	if closeErr := p.Close(); err == nil {
		err = closeErr
	}
	return done, err
}

func (st *step) read(p *pgconn.Pipeline) error {
	if st.meanwhile != nil {
		st.meanwhile()
	}
	result, err := p.GetResults()
	if err != nil {
		return err
	}
	switch result := result.(type) {
	case *pgconn.StatementDescription:
		st.parsed(result)
	case *pgconn.ResultReader:
		for st.row != nil && result.NextRow() {
			st.row(result.Values())
		}
		tag, err := result.Close()
		if err == nil && st.tag != nil {
			st.tag(tag)
		}
		return err
	}
	return nil
}

// cancellable runs a call, and asks the server to cancel it when ctx ends. The call must not pass
// ctx to pgx, which would close the connection and so lose the user's transaction.
func (s *session) cancellable(ctx context.Context, call func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	defer s.cancelAtEnd(ctx)()
	return s.withCause(ctx, call())
}

// withCause adds the context's error to a failure that came of the context's end.
func (s *session) withCause(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil && (State(err) == fault.Cancelled || s.wire.IsClosed()):
		return fmt.Errorf("%w (%w)", ctx.Err(), fault.Final(err))
	}
	return fault.Final(err)
}

const (
	// cancelDelay lets the server get past the SAVEPOINT that opens an exchange.
	cancelDelay = 20 * time.Millisecond
	// cancelInterval repeats the request, which a server between two messages ignores.
	cancelInterval = 250 * time.Millisecond
	// patience is how long a server may stay silent after the context has ended.
	patience = 10 * time.Second
)

// cancelAtEnd has the end of ctx cancel the server's statement, until stop is called.
func (s *session) cancelAtEnd(ctx context.Context) (stop func()) {
	return s.watch(ctx, s.wire.CancelRequest)
}

// watch acts on the end of ctx until stop is called: it repeats cancel, which
// may be nil, and closes the connection when patience runs out.
func (s *session) watch(ctx context.Context, cancel func(context.Context) error) (stop func()) {
	if ctx.Done() == nil {
		return func() {}
	}
	stopped, finished := make(chan struct{}), make(chan struct{})
	withdraw := context.AfterFunc(ctx, func() {
		defer close(finished)
		limit, release := context.WithTimeout(context.Background(), patience)
		defer release()
		for pause := cancelDelay; ; pause = cancelInterval {
			select {
			case <-stopped:
				return
			case <-limit.Done():
				_ = s.wire.Conn().Close() // the call in progress reports it
				return
			case <-time.After(pause):
				if cancel != nil {
					_ = cancel(limit) // the next round tries again
				}
			}
		}
	})
	return func() {
		if !withdraw() {
			close(stopped)
			<-finished // a request still under way could hit the next statement
		}
	}
}
