package load

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"time"

	"github.com/go-dbsl/go-dbsl/dbsl"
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
	t, err := findTable(ctx, conn, s)
	if err != nil {
		return nil, err
	}
	in := &inputs{settings: s}
	defer in.close()
	for _, path := range s.Files {
		if err := in.open(ctx, path, t.Shape); err != nil {
			return nil, err
		}
	}
	if err := in.ignoreFields(); err != nil {
		return nil, err
	}

	summary := &Summary{Table: t.name.String()}
	if t.Shape == nil {
		err = createAndWrite(ctx, in, t, summary)
	} else {
		err = write(ctx, in, t, &summary.Report)
	}
	if err != nil {
		return nil, err
	}
	summary.Notes, summary.Elapsed = in.notes, time.Since(start)
	for _, src := range in.sources {
		summary.Notes = append(summary.Notes, src.notes...)
	}
	if err := in.listSkipped(ctx, summary.Skipped); err != nil {
		return summary, &CommittedError{fmt.Errorf("listing the skipped lines failed: %w", err)}
	}
	return summary, nil
}

func createAndWrite(ctx context.Context, in *inputs, t *table, summary *Summary) (err error) {
	summary.Created, err = in.createStatement(ctx, t)
	if err != nil {
		return err
	}
	return t.inTransaction(ctx, func() error {
		if _, err := t.tx.ExecContext(ctx, summary.Created); err != nil {
			return fmt.Errorf("creating table %s: %w", t.name, err)
		}
		if err := t.describe(ctx); err != nil {
			return err
		}
		return write(ctx, in, t, &summary.Report)
	})
}

// InputError is a fault in a file, with its place as far as that is known.
type InputError struct {
	File string
	// Line is the physical line on which the row starts. A Parquet file has a Row instead.
	Line, Row int
	Column    string
	Err       error
}

func (e *InputError) Error() string {
	place := e.File
	if e.Line > 0 {
		place += ", line " + strconv.Itoa(e.Line)
	} else if e.Row > 0 {
		place += ", row " + strconv.Itoa(e.Row)
	}
	if e.Column != "" {
		place += ", column " + e.Column
	}
	return place + ": " + e.Err.Error()
}

func (e *InputError) Unwrap() error { return e.Err }

// MissingTableError says that the table does not exist and was not to be created.
type MissingTableError struct{ Table string }

func (e *MissingTableError) Error() string {
	return fmt.Sprintf("table %s does not exist: add --create to make it, or name another with --table", e.Table)
}

// CommittedError is a failure that came after the rows were committed.
type CommittedError struct{ Err error }

func (e *CommittedError) Error() string { return "the rows are loaded, but " + e.Err.Error() }
func (e *CommittedError) Unwrap() error { return e.Err }
