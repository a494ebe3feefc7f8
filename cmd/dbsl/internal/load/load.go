// Package load writes the rows of files, or of a query's result, to a table, all or nothing.
// They are gathered in one memory table, and go from there in one array statement.
package load

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/infer"
	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/infile"
	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/source"
	"github.com/go-dbsl/go-dbsl/dbsl"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// Summary tells how a load went.
type Summary struct {
	// Report numbers the rows across all files. Its RowsWritten leaves out the deleted ones.
	dbsl.Report
	Table string
	// DryRun says that all was rolled back.
	DryRun bool
	// Created holds the table's columns, if the load made it. Added holds those that it gave an existing one.
	Created, Added []infer.Column
	// Notes holds what was assumed about the files.
	Notes []string
	// Advice, if set, names a flag that would have made the load faster.
	Advice  string
	Elapsed time.Duration
}

// loader is one load.
type loader struct {
	*settings
	table   *table
	sources *source.Set
	// rows holds every row once they are read, also the refused ones, and columns the table's column for each of its own.
	rows    *rowsource.Store
	columns []int
	// absent holds the rows that lack each of those columns, or nil.
	absent []rowsource.Set
	// defaults holds what stands in for a column's absent cells, or nil.
	defaults []*vector.Vector
	// refused holds, by row, the first fault of each row that could not be read.
	refused map[int]source.Refusal
	// moreRejects holds the files for the rejected rows of each layout but the first.
	moreRejects []*os.File
	// ownRows is set where a copy leaves the rows of child tables alone. It is a condition that only the table's own rows meet.
	ownRows string
	// isCareful says that the load has started over, and takes no short cut. isRead says that rows is complete.
	isCareful, isRead bool
	summary           Summary
}

// Load writes the rows of all the files, or nothing. The database must be the
// dbsl driver's. With a [*CommittedError] it also returns the summary.
func Load(ctx context.Context, db *sql.DB, options Options) (*Summary, error) {
	start := time.Now()
	s, err := options.parse()
	if err != nil {
		return nil, err
	}
	if len(s.Files) == 0 && (s.From == nil || s.Table == "") {
		return nil, infile.OptionErrorf("name a file to load, or a database and a table to copy")
	}
	for _, path := range s.Files { // before a table is named after a mistyped one
		if _, err := os.Stat(path); err != nil && path != infile.Standard {
			return nil, &infile.Error{File: path, Err: errors.Unwrap(err)}
		}
	}
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	l := &loader{settings: s, table: &table{conn: conn, executor: conn}, refused: map[int]source.Refusal{}}
	if err := l.table.find(ctx, s); err != nil {
		return nil, err
	}
	l.sources = &source.Set{Options: s.sourceOptions(l.table)}
	defer l.sources.Close()
	defer l.dropRows()
	if err := l.run(ctx); err != nil {
		return nil, err
	}
	l.summary.Table, l.summary.DryRun, l.summary.Elapsed = l.table.name.String(), s.DryRun, time.Since(start)
	l.summary.Notes = append(l.summary.Notes, l.sources.Notes()...)
	err = errors.Join(l.listRejected(ctx), l.listSkipped(ctx))
	if err != nil && !l.DryRun {
		err = &CommittedError{fmt.Errorf("listing the skipped or rejected rows failed: %w", err)}
	}
	return &l.summary, err
}

// errStartOver says that a short cut has failed and cost the transaction: one in short_cuts.go, or a key added last.
var errStartOver = errors.New("start over")

func (l *loader) run(ctx context.Context) error {
	if err := l.openSources(ctx); err != nil {
		return err
	}
	if len(l.sources.Sources) == 0 && (l.table.Shape == nil || l.DeleteMissing) {
		return &infile.Error{File: l.Files[0], Err: errors.New("the array is empty, but --create and --delete-missing need rows")}
	} else if len(l.sources.Sources) == 0 {
		return nil
	}
	attempt, err := l.plan(ctx)
	if err != nil {
		return err
	}
	if err := attempt(ctx); !errors.Is(err, errStartOver) {
		return err
	}
	l.isCareful = true
	return attempt(ctx)
}

// plan finds the columns that have to be made, and returns the function that makes them and writes the rows.
func (l *loader) plan(ctx context.Context) (attempt func(context.Context) error, err error) {
	switch {
	case l.table.Shape == nil:
		definition, err := infer.Table(ctx, l.sources, infer.Options{Key: l.Key, Types: l.Type})
		if err != nil {
			return nil, err
		}
		l.summary.Created = definition.Columns
		return func(ctx context.Context) error { return l.create(ctx, definition) }, nil
	case l.AddColumns:
		l.summary.Added, err = infer.NewColumns(ctx, l.sources, l.table.Shape, l.Type)
	}
	if len(l.summary.Added) > 0 {
		return l.addColumns, nil
	}
	return l.write, err
}

func (l *loader) openSources(ctx context.Context) error {
	if l.From != nil {
		return l.openQuery(ctx)
	}
	for _, path := range l.Files {
		if err := l.sources.Open(ctx, path); err != nil {
			return err
		}
	}
	return l.openMoreRejects()
}

// MissingTableError says that the table does not exist and was not to be created.
type MissingTableError struct{ Table string }

func (e *MissingTableError) Error() string {
	return fmt.Sprintf("table %s does not exist: add --create to make it, or name another with --table", e.Table)
}

// CommittedError is a failure that came after the rows were committed.
type CommittedError struct{ Err error }

func (e *CommittedError) Error() string { return "the rows are loaded, but " + e.Err.Error() }
func (e *CommittedError) Unwrap() error { return e.Err }
