package db2

import (
	"context"
	"fmt"
	"sync"

	"github.com/go-dbsl/go-dbsl/internal/cache"
	"github.com/go-dbsl/go-dbsl/internal/fault"
)

// aside runs statements that are meant to fail on some servers. In the user's transaction
// it gives them a connection of their own, since a failure there can cost an unlogged table.
func (s *session) aside(ctx context.Context, run func(*session) error) error {
	if !s.conn.inUsersTransaction() {
		return run(s)
	}
	tx := s.conn.tx
	if tx.noSideConnection != nil {
		return tx.noSideConnection
	}
	side, err := s.connect(ctx)
	if err == nil {
		defer func() { _ = side.conn.Close() }() // it holds nothing
		// The transaction may hold a lock that it needs, and the server cannot see that deadlock.
		err = side.conn.run(ctx, "SET CURRENT LOCK TIMEOUT NOT WAIT")
	}
	if err == nil {
		return run(side)
	}
	// The cause stays out of the chain: its SQLSTATE says nothing about the user's connection.
	err = fmt.Errorf("a second connection is needed inside a transaction, and failed: %s", s.config.Redact(err.Error()))
	if ctx.Err() == nil {
		tx.noSideConnection = err
	}
	return err
}

// verdict is what the server has made of a statement.
type verdict uint8

const (
	undecided verdict = iota // the error may pass
	accepted
	refused
)

// isVerdict reports whether an error blames the statement or its values, so
// that it would come again, rather than the moment.
func isVerdict(err error) bool {
	return inClass(stateOf(err), "07", "0A", "22", "38", "39", "42", "54", "56")
}

// verdicts holds those of a connector's sessions.
type verdicts struct {
	mutex sync.Mutex
	known cache.Map[verdict]
}

func (v *verdicts) get(question string) verdict {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	return v.known.Get(question)
}

func (v *verdicts) put(question string, answer verdict) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	v.known.Put(question, answer)
}

// ask runs a trial aside, unless its verdict is known. A GRANT can overturn a
// refusal, so that is trusted only where asking again would cost a connection.
func (s *session) ask(ctx context.Context, question string, trial func(*session) error) (verdict, error) {
	answer := s.verdicts.get(question)
	if answer == accepted || answer == refused && s.conn.inUsersTransaction() {
		return answer, nil
	}
	err := s.aside(ctx, trial)
	switch {
	case err == nil:
		answer = accepted
	case s.conn.ready(ctx) != nil:
		return undecided, err
	case isVerdict(err) && !isMissingTable(err): // the user's transaction may have created it
		answer = refused
	default:
		return undecided, nil
	}
	s.verdicts.put(question, answer)
	return answer, nil
}

// mayRead reports whether the user may read some tables, as far as that can be told.
// version sets a table apart from an earlier one of its name.
func (s *session) mayRead(ctx context.Context, tables, version string) (bool, error) {
	query := readTrial(tables)
	answer, err := s.ask(ctx, query+version, func(other *session) error {
		_, err := other.records(ctx, query)
		if tables == catalogViews && isMissingTable(err) {
			return fault.New(fault.NoPrivilege, "the server has no SYSCAT") // no transaction has created that
		}
		return err
	})
	return answer != refused, err
}

func readTrial(tables string) string { return "SELECT 1 FROM " + tables + " WHERE 1 = 0" }
