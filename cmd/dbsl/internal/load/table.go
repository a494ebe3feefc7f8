package load

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"github.com/go-dbsl/go-dbsl/dbsl"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// table is the table to load into, and the connection that reaches it.
type table struct {
	// Shape is nil until the table exists.
	*backend.Shape
	name    rewrite.Name
	dialect rewrite.Dialect
	conn    *sql.Conn
	tx      *sql.Tx // nil outside a transaction
}

func findTable(ctx context.Context, conn *sql.Conn, s *settings) (*table, error) {
	t := &table{conn: conn}
	err := backend.WithSession(conn, func(session backend.Session) error {
		t.dialect = session.Traits().Dialect
		return nil
	})
	if err != nil {
		return nil, err
	}
	text, isName := s.Table, false
	if text == "" {
		text, _ = splitName(s.Files[0])
	} else {
		t.name, isName = t.dialect.ParseName(text)
	}
	if !isName {
		t.name = rewrite.Name{{Text: text, Quoted: !plainName.MatchString(text)}}
	}
	switch err := t.describe(ctx); {
	case s.Create && errors.As(err, new(*MissingTableError)):
		return t, nil
	case err != nil:
		return nil, err
	}
	return t, t.checkKey(s)
}

// describe sets the table's Shape.
func (t *table) describe(ctx context.Context) error {
	return backend.WithSession(t.conn, func(session backend.Session) error {
		switch described, err := session.Describe(ctx, backend.Inquiry{Name: t.name, Age: backend.Current}); {
		case fault.StateOf(err) == fault.NoTable:
			return &MissingTableError{t.name.String()}
		case err != nil:
			return err
		default:
			t.Shape = described.Shape()
			return nil
		}
	})
}

// checkKey refuses a --key that an existing table does not have, since duplicates would get in.
func (t *table) checkKey(s *settings) error {
	key, err := s.keyColumns(t.Names())
	if err != nil || len(key) == 0 {
		return err
	}
	slices.Sort(key)
	if primary := t.PrimaryKey(); primary == nil || !slices.Equal(key, slices.Sorted(slices.Values(primary.Columns))) {
		return OptionError{fmt.Errorf("table %s exists, and --key is not its primary key: leave --key out, or name a new table with --table", t.name)}
	}
	return nil
}

func (t *table) quotedName() string {
	parts := make([]string, len(t.name))
	for i, part := range t.name {
		parts[i] = t.dialect.Stored(part)
	}
	return rewrite.Quote(parts...)
}

// inTransaction sets t.tx for the length of work, and commits if that succeeds.
func (t *table) inTransaction(ctx context.Context, work func() error) error {
	// The transaction outlives the context so that its rollback is done on return.
	tx, err := t.conn.BeginTx(context.WithoutCancel(ctx), nil)
	if err != nil {
		return err
	}
	t.tx = tx
	defer func() {
		t.tx = nil
		_ = tx.Rollback() // the server also rolls back when the connection is lost
	}()
	if err := work(); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return t.commit(tx)
}

func (t *table) commit(tx *sql.Tx) error {
	err := tx.Commit()
	if err == nil || errors.Is(err, dbsl.ErrTransactionLost) {
		return err
	}
	state := ""
	_ = backend.WithSession(t.conn, func(session backend.Session) error { // without a session the doubt stays
		state = backend.Diagnose(session, err).State
		return nil
	})
	if fault.LeavesDoubt(state) {
		return fault.Unknown(err)
	}
	return err
}

// executor is a connection or a transaction.
type executor interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// to returns where statements go.
func (t *table) to() executor {
	if t.tx != nil {
		return t.tx
	}
	return t.conn
}
