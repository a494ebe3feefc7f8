package postgres

import (
	"context"
	"database/sql/driver"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

func (s *session) CanSkip(table *backend.Table, rows int) (can, prefer bool) {
	d := describes(table)
	// ON CONFLICT refuses deferrable keys. It would forgive an exclusion violation,
	// but such a table goes row by row. confirmSkips would draw sequence values twice.
	can = d.RowByRow == "" && d.checkDeferred == "" &&
		(!d.facts.Remote || !slices.ContainsFunc(d.Columns, func(c backend.Column) bool { return c.Sequence }))
	return can, can && rows < s.traits.Thresholds.Sift
}

func (s *session) SkipSQL(insert *backend.Insert, source sqltext.Source) string {
	return rewrite.Postgres.Insert(skipping(insert, source))
}

func skipping(insert *backend.Insert, source sqltext.Source) rewrite.InsertSQL {
	sql := insert.SQL(source)
	sql.Conflict = "ON CONFLICT DO NOTHING"
	return sql
}

// numbering also returns the source's last column for each row written.
// RETURNING cannot see the source, and a column of the table needs the right to
// read it; but the server takes the rows one at a time, so a setting can carry the number.
func numbering(insert *backend.Insert, source sqltext.Source) rewrite.InsertSQL {
	sql := skipping(insert, source)
	sql.From += " WHERE set_config('dbsl.row', " + source.Columns[len(source.Columns)-1] + "::text, true) IS NOT NULL"
	if sql.Returning != "" {
		sql.Returning += ", "
	}
	sql.Returning += "current_setting('dbsl.row')::int8"
	return sql
}

func (s *session) InsertSkipping(ctx context.Context, insert *backend.Insert, wanted backend.Skipping) (outcome backend.Skipped, err error) {
	remote, total := describes(insert.Table).facts.Remote, insert.Rows.Len()
	if _, to := insert.Rows.Bounds(); remote && wanted.Written == nil {
		wanted.Written = rowsource.NewSet(to)
	}
	views, render := []rowsource.View{insert.Rows}, skipping
	if wanted.Written != nil {
		views, render = append(views, insert.Rows.Select(rowsource.RowNumber)), numbering
	}
	err = eachPiece(ctx, insert.Options, func(piece backend.Piece) error {
		sql, args := backend.Bind(s, rewrite.Postgres.Insert(render(insert, piece.Source)), piece.Args)
		outcome.SQL = sql
		var n int64
		var err error
		if wanted.Returned != nil {
			n, err = s.skipReturning(ctx, sql, args, wanted)
		} else {
			n, err = s.skip(ctx, sql, args, wanted.Written, wanted.Last && !remote && piece.Args[0].(*array).rows == total)
		}
		outcome.Written += n
		return err
	}, views...)
	if err == nil && remote {
		err = s.confirmSkips(ctx, insert, wanted.Written)
	}
	return outcome, err
}

func (s *session) skip(ctx context.Context, sql string, args []any, written rowsource.Set, last bool) (n int64, err error) {
	// Every plan for this statement is the same, so it stays prepared at any size.
	write, release, err := s.bind(ctx, sql, args, true)
	if err != nil {
		return 0, err
	}
	defer release()
	write.tag = func(tag pgconn.CommandTag) { n = tag.RowsAffected() }
	if written != nil {
		write.row = func(row [][]byte) {
			number, _ := strconv.Atoi(string(row[len(row)-1])) // the server wrote an int8
			written.Add(number)
		}
	}
	if last {
		err = s.unit.runLast(ctx, write)
	} else {
		err = s.run(ctx, write)
	}
	return n, err
}

func (s *session) skipReturning(ctx context.Context, sql string, args []any, wanted backend.Skipping) (int64, error) {
	rows, err := s.Query(ctx, sql, args...)
	if err != nil {
		return 0, err
	}
	if wanted.Written == nil {
		return wanted.Returned(rows, 0, nil)
	}
	return wanted.Returned(rows, 1, func(row []driver.Value) { wanted.Written.Add(int(row[len(row)-1].(int64))) })
}

// confirmSkips makes sure that each row which another server skipped was a
// duplicate. Its exclusion constraints, which ON CONFLICT forgives too, cannot be seen from here.
func (s *session) confirmSkips(ctx context.Context, insert *backend.Insert, written rowsource.Set) error {
	for start, end := range insert.Rows.Runs() {
		for row := start; row < end; row++ {
			if written.Has(row) {
				continue
			}
			err := s.unit.Try(func() error {
				return eachPiece(ctx, insert.Options, func(piece backend.Piece) error {
					sql, args := backend.Bind(s, rewrite.Postgres.Insert(insert.SQL(piece.Source)), piece.Args)
					_, err := s.Exec(ctx, sql, args...)
					return err
				}, insert.Rows.Range(row, row+1))
			})
			if err == nil {
				return fault.New(fault.Conflict, "a skipped row no longer clashes with a stored one")
			}
			if serverState(err) != fault.DuplicateKey {
				return err
			}
		}
	}
	return nil
}
