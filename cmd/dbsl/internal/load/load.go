package load

import (
	"bufio"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/filereader"
	"github.com/go-dbsl/go-dbsl/dbsl"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// Summary tells how a load went.
type Summary struct {
	// Report numbers the rows across all files.
	dbsl.Report
	Table string
	// Created is the statement that made the table, if the load did.
	Created string
	// Notes holds what was assumed about the files.
	Notes   []string
	Elapsed time.Duration
}

type loader struct {
	*settings
	conn    *sql.Conn
	tx      *sql.Tx // nil outside a transaction
	dialect rewrite.Dialect
	name    rewrite.Name
	sources []*source
	notes   []string
}

// Load writes the rows of all the files, or nothing. The database must be the
// dbsl driver's. With a [*CommittedError] it also returns the summary.
func Load(ctx context.Context, db *sql.DB, options Options) (*Summary, error) {
	start := time.Now()
	s, err := options.parse()
	if err != nil {
		return nil, err
	}
	if err := checkPaths(s.Files); err != nil {
		return nil, err
	}
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	l := &loader{settings: s, conn: conn}
	table, err := l.findTable(ctx)
	if err != nil {
		return nil, err
	}

	reader, err := filereader.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	for _, path := range s.Files {
		src, err := openSource(ctx, path, reader, table, s)
		if err != nil {
			return nil, err
		}
		defer src.close()
		l.sources = append(l.sources, src)
	}
	l.ignoreFields()

	summary := &Summary{Table: l.name.String()}
	if table == nil {
		err = l.createAndWrite(ctx, summary)
	} else {
		err = l.write(ctx, table, &summary.Report)
	}
	if err != nil {
		return nil, err
	}
	for _, src := range l.sources {
		l.notes = append(l.notes, src.notes...)
	}
	summary.Notes, summary.Elapsed = l.notes, time.Since(start)
	if err := l.listSkipped(ctx, summary.Skipped); err != nil {
		return summary, &CommittedError{fmt.Errorf("listing the skipped lines failed: %w", err)}
	}
	return summary, nil
}

// findTable returns nil if the table is to be created.
func (l *loader) findTable(ctx context.Context) (*backend.Shape, error) {
	err := backend.WithSession(l.conn, func(session backend.Session) error {
		l.dialect = session.Traits().Dialect
		return nil
	})
	if err != nil {
		return nil, err
	}
	text, isName := l.Table, false
	if text == "" {
		text, _ = splitName(l.Files[0])
	} else {
		l.name, isName = l.dialect.ParseName(text)
	}
	if !isName {
		l.name = rewrite.Name{{Text: text, Quoted: !plainName.MatchString(text)}}
	}
	table, err := l.describe(ctx)
	if _, missing := errors.AsType[*MissingTableError](err); missing && l.Create {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return table, l.checkKey(table)
}

func (l *loader) describe(ctx context.Context) (*backend.Shape, error) {
	var table backend.Table
	err := backend.WithSession(l.conn, func(session backend.Session) (err error) {
		table, err = session.Describe(ctx, backend.Inquiry{Name: l.name, Age: backend.Current})
		return err
	})
	if fault.StateOf(err) == fault.NoTable {
		return nil, &MissingTableError{l.name.String()}
	}
	if err != nil {
		return nil, err
	}
	return table.Shape(), nil
}

// checkKey refuses a --key that an existing table does not have, since duplicates would get in.
func (l *loader) checkKey(table *backend.Shape) error {
	key, err := l.keyColumns(table.Names())
	if err != nil || len(key) == 0 {
		return err
	}
	slices.Sort(key)
	if primary := table.PrimaryKey(); primary == nil || !slices.Equal(key, slices.Sorted(slices.Values(primary.Columns))) {
		return OptionError{fmt.Errorf("table %s exists, and --key is not its primary key: leave --key out, or name a new table with --table", l.name)}
	}
	return nil
}

func (l *loader) tableSQL() string {
	parts := make([]string, len(l.name))
	for i, part := range l.name {
		parts[i] = l.dialect.Stored(part)
	}
	return rewrite.Quote(parts...)
}

func (l *loader) createAndWrite(ctx context.Context, summary *Summary) (err error) {
	summary.Created, err = l.createStatement(ctx)
	if err != nil {
		return err
	}
	return l.inTransaction(ctx, func() error {
		if _, err := l.tx.ExecContext(ctx, summary.Created); err != nil {
			return fmt.Errorf("creating table %s: %w", l.name, err)
		}
		table, err := l.describe(ctx)
		if err != nil {
			return err
		}
		return l.write(ctx, table, &summary.Report)
	})
}

// inTransaction sets l.tx for the length of work, and commits if that succeeds.
func (l *loader) inTransaction(ctx context.Context, work func() error) error {
	// The transaction outlives the context so that its rollback is done on return.
	tx, err := l.conn.BeginTx(context.WithoutCancel(ctx), nil)
	if err != nil {
		return err
	}
	l.tx = tx
	defer func() {
		l.tx = nil
		_ = tx.Rollback() // the server also rolls back when the connection is lost
	}()
	if err := work(); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return l.commit(tx)
}

func (l *loader) commit(tx *sql.Tx) error {
	err := tx.Commit()
	if err == nil || errors.Is(err, dbsl.ErrTransactionLost) {
		return err
	}
	state := ""
	_ = backend.WithSession(l.conn, func(session backend.Session) error { // without a session the doubt stays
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
func (l *loader) to() executor {
	if l.tx != nil {
		return l.tx
	}
	return l.conn
}

// listSkipped writes file:line:text for each of the rows, which count from 1 and ascend.
func (l *loader) listSkipped(ctx context.Context, skipped []int) error {
	if l.Skipped == nil {
		return nil
	}
	out, before := bufio.NewWriter(l.Skipped), 0
	for _, src := range l.sources {
		row := 0
		err := src.eachRow(ctx, func(line int, text []byte) (err error) {
			if len(skipped) == 0 {
				return errStop
			}
			row++
			if before+row != skipped[0] {
				return nil
			}
			skipped = skipped[1:]
			if line == 0 {
				line = row
			}
			_, err = fmt.Fprintf(out, "%s:%d:%s\n", src.name, line, lineEndEscaper.Replace(string(text)))
			return err
		})
		if err != nil {
			return err
		}
		before += src.rows
	}
	return out.Flush()
}

var lineEndEscaper = strings.NewReplacer("\r", `\r`, "\n", `\n`)
