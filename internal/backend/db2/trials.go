package db2

import (
	"context"
	"fmt"
	"sync"

	"github.com/go-dbsl/go-dbsl/internal/cache"
	"github.com/go-dbsl/go-dbsl/internal/fault"
)

// aside runs trials: statements that show what a server supports, and so may fail. During the user's
// transaction they get a second connection, since a failure in it can destroy an unlogged table.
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
		defer func() { _ = side.conn.Close() }() // it has no work to lose
		// A trial that waited for a lock of the user's transaction would wait for ever, and the server would see no deadlock.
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

// verdict is the outcome of a trial.
type verdict uint8

const (
	undecided verdict = iota // not tried yet, or the error may be temporary
	accepted
	refused
)

// isPermanent reports whether the statement or its values have caused an error, so that a second try would fail too.
func isPermanent(err error) bool {
	return fault.InClass(State(err), "07", "0A", "22", "38", "39", "42", "54", "56")
}

// verdicts holds the outcomes of trials for all sessions of a connector.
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

// ask runs a trial aside, unless its verdict is known. A GRANT can overturn a refusal, so a
// refused trial is repeated, except in the user's transaction, where that takes a second connection.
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
	case isPermanent(err) && !isMissingTable(err): // a second connection cannot see a table that the user has not committed
		answer = refused
	default:
		return undecided, nil
	}
	s.verdicts.put(question, answer)
	return answer, nil
}

// mayRead is false if the server refuses to let the user read some tables.
// version keeps the verdict on a dropped table from applying to a new one of its name.
func (s *session) mayRead(ctx context.Context, tables, version string) (bool, error) {
	query := readTrial(tables)
	answer, err := s.ask(ctx, query+version, func(other *session) error {
		_, err := other.conn.records(ctx, query)
		if tables == catalogViews && isMissingTable(err) {
			return fault.New(fault.NoPrivilege, "the server has no SYSCAT") // no uncommitted DDL can explain that
		}
		return err
	})
	return answer != refused, err
}

func readTrial(tables string) string { return "SELECT 1 FROM " + tables + " WHERE 1 = 0" }
