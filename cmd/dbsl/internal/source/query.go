package source

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/colname"
	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/delimited"
	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/filereader"
	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/infile"
	"github.com/go-dbsl/go-dbsl/internal/bulk"
	"github.com/go-dbsl/go-dbsl/internal/input/sqlrows"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// Query is the result that a copy reads. The driver's own rules carry its values over.
type Query struct {
	*Source
	// Dialect is that of the database which it reads.
	Dialect sqltext.Dialect
	Result  *sqlrows.Result
	Types   []*sql.ColumnType
	// MoneyScale is the decimals of money in a PostgreSQL source, and ProcessID the server's process that runs the query there.
	MoneyScale, ProcessID int
	// Round is --round.
	Round bool
	// IsAttached says that it reads a table through the target's own engine.
	IsAttached bool

	text   string
	conn   *sql.Conn
	cursor *sql.Rows
	// pending is the query, while the cursor is only that of its columns.
	pending string
	// rollBack ends the transaction that it is read in.
	rollBack func() error
}

// OpenQuery adds a query's result.
func (s *Set) OpenQuery(ctx context.Context, db *sql.DB, query func(sqltext.Dialect) string) error {
	s.Progress("running the query", 0, 0)
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	q := &Query{Source: &Source{File: &infile.File{Name: "--from"}, numbered: true}, conn: conn}
	s.Query, s.Sources = q, append(s.Sources, q.Source)
	traits, err := bulk.TraitsOf(conn)
	if err == nil {
		q.Dialect, q.text = traits.Dialect, query(traits.Dialect)
		err = q.run(ctx)
	}
	if err != nil {
		return fmt.Errorf("reading --from: %w", err)
	}
	q.Types, err = q.cursor.ColumnTypes()
	if err != nil {
		return err
	}
	var names []string
	for _, column := range q.Types {
		q.Fields = append(q.Fields, Field{Name: colname.Tidy(column.Name())})
		names = append(names, column.Name())
	}
	header := delimited.Printer{}.AppendHeader(nil, names)
	q.frame = func() (frame, error) { return frame{before: string(header) + "\n", between: "\n", after: "\n"}, nil }
	return q.openResult(ctx)
}

func (q *Query) openResult(ctx context.Context) (err error) {
	q.Result, err = sqlrows.Open(ctx, q.cursor)
	if err == nil {
		q.Result.Converter.MoneyScale, q.Result.Converter.Remedy = &q.MoneyScale, "give --round, or cast it in the query"
	}
	return err
}

// run starts the query, or only asks for its columns.
func (q *Query) run(ctx context.Context) error {
	tokens, err := q.Dialect.Lex(q.text)
	if end := slices.IndexFunc(tokens, func(t sqltext.Token) bool { return t.Text == ";" }); end >= 0 && end < len(tokens)-1 {
		return errors.New("the query must be one statement") // another could end the transaction
	} else if end >= 0 {
		tokens = tokens[:end]
	}
	if err == nil && q.Dialect == sqltext.DuckDB {
		err = filereader.CheckNoPipe(tokens)
	}
	if err == nil {
		err = q.begin(ctx)
	}
	if err != nil {
		return err
	}
	if empty := q.withoutRows(tokens); empty != "" {
		q.cursor, err = q.conn.QueryContext(ctx, empty) //nolint:rowserrcheck // it has no rows
		if err == nil {
			q.pending = tokens.String()
			return nil
		}
		// Not every statement may stand in parentheses, and the error has aborted the transaction.
		if err := errors.Join(q.rollBack(), q.begin(ctx)); err != nil {
			return err
		}
	}
	q.cursor, err = q.conn.QueryContext(ctx, q.text) //nolint:rowserrcheck // sqlrows asks
	return err
}

// withoutRows returns a query of the same columns, where those decide how the rows are best read, and else "".
func (q *Query) withoutRows(query sqltext.Expr) string {
	switch q.Dialect {
	case sqltext.DuckDB:
		return "(" + query.String() + ") LIMIT 0"
	case sqltext.Postgres:
		return "SELECT * FROM (" + query.String() + ") AS q LIMIT 0"
	default:
		return ""
	}
}

// Start makes Result that of the query's rows.
func (q *Query) Start(ctx context.Context) error {
	if q.pending == "" {
		return nil
	}
	return q.restart(ctx, q.pending)
}

func (q *Query) restart(ctx context.Context, query string) (err error) {
	q.pending = ""
	_ = q.cursor.Close()                            // it has no more rows
	q.cursor, err = q.conn.QueryContext(ctx, query) //nolint:rowserrcheck // sqlrows asks
	if err != nil {
		return fmt.Errorf("reading --from: %w", err)
	}
	return q.openResult(ctx)
}

// Survey shows the text of each value of some fields, and then starts the query again.
func (q *Query) Survey(ctx context.Context, fields []int, visit func(f *Field, text string)) error {
	if err := q.checkRepeatable(ctx, q.Fields[fields[0]].Name); err != nil {
		return err
	}
	if err := q.Start(ctx); err != nil {
		return err
	}
	texts := make([]sql.NullString, len(q.Fields))
	targets := slices.Repeat([]any{new(any)}, len(q.Fields))
	for _, field := range fields {
		targets[field] = &texts[field]
	}
	for q.cursor.Next() {
		if err := q.cursor.Scan(targets...); err != nil {
			return fmt.Errorf("reading --from: %w", err)
		}
		for _, field := range fields {
			visit(&q.Fields[field], texts[field].String)
		}
	}
	if err := q.cursor.Err(); err != nil {
		return fmt.Errorf("reading --from: %w", err)
	}
	return q.restart(ctx, q.text)
}

// postgresOutput has values written in full and in one way. It is local, so that a pooler passes it to no other client.
// TimeZone and lc_monetary stay: the query's meaning depends on the first, and a stored amount's on the second.
// A scan must start at the table's first row, not where a failed pipe has stopped, or a row's number would tell nothing.
const postgresOutput = `SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = postgres;
	SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = hex; SET LOCAL synchronize_seqscans = off`

// begin lets the query change nothing: the rows of a DELETE … RETURNING would be lost if the copy then failed.
// Db2 has no transaction that only reads, so there the rollback sees to that.
func (q *Query) begin(ctx context.Context) error {
	if q.Dialect == sqltext.Db2 {
		tx, err := q.conn.BeginTx(ctx, nil)
		if err != nil {
			return err
		}
		q.rollBack = tx.Rollback
		return nil
	}
	if _, err := q.conn.ExecContext(ctx, "BEGIN TRANSACTION READ ONLY"); err != nil {
		return err
	}
	q.rollBack = func() error { _, err := q.conn.ExecContext(context.WithoutCancel(ctx), "ROLLBACK"); return err }
	if q.Dialect != sqltext.Postgres {
		return nil
	}
	if _, err := q.conn.ExecContext(ctx, postgresOutput); err != nil {
		return err
	}
	return q.conn.QueryRowContext(ctx, "SELECT pg_catalog.scale(0::money::numeric), pg_catalog.pg_backend_pid()").Scan(&q.MoneyScale, &q.ProcessID)
}

// release frees the source's connection, and so its locks. A failure does no harm, as nothing is to be kept there.
func (q *Query) release() {
	if q.cursor != nil {
		_ = q.cursor.Close()
	}
	if q.rollBack != nil {
		_ = q.rollBack()
	}
	_ = q.conn.Close()
}

func (q *Query) close() {
	q.release()
	if q.originals != nil {
		_ = q.originals.Close() // nothing in it is wanted any more
	}
}

var lineColumn = []vector.Column{{Name: "line", Type: vector.Type{Kind: vector.Blob}}}

// KeepRecords has each row kept as a line of CSV, for a copy that may have to list some.
func (q *Query) KeepRecords(spill rowsource.Options) (err error) {
	q.originals, err = rowsource.NewStore(lineColumn, spill)
	return err
}

// Encode reads all the rows, as [input.Input.Encode] does.
func (q *Query) Encode(ctx context.Context, targets []value.Target, spill rowsource.Options, progress func(rows int)) (*rowsource.Store, error) {
	defer q.release()
	lines := vector.NewBlock(lineColumn)
	flush := func() error {
		if lines.Rows() == 0 {
			return nil
		}
		defer lines.Reset()
		return q.originals.Put(q.originals.Len(), lines)
	}
	q.Result.Count = func(rows int) {
		q.Rows += rows
		if q.Rows%vector.BlockRows < rows {
			progress(q.Rows)
		}
	}
	if q.originals != nil {
		q.Result.Watch = func(row []any) error {
			lines.Vectors[0].AppendBytes(q.lineOf(row))
			if lines.Rows() == vector.BlockRows || lines.Size() > partSize {
				return flush()
			}
			return nil
		}
	}
	rows, _, err := q.Result.Input.Encode(ctx, targets, spill)
	if err != nil {
		return nil, err
	}
	progress(q.Rows)
	if err := flush(); err != nil {
		return nil, errors.Join(err, rows.Close())
	}
	return rows.(*rowsource.Store), nil // as for any stream
}

func (q *Query) lineOf(row []any) []byte {
	cells := make([]sql.NullString, len(row))
	for i, value := range row {
		if value != nil {
			cells[i] = sql.NullString{String: q.Result.Format(i, value), Valid: true}
		}
	}
	return delimited.Printer{}.AppendRow(nil, cells)
}

func (src *Source) eachOriginal(rows []int, visit func(Record) error) error {
	cursor := src.originals.Cursor([]int{0})
	defer cursor.Close()
	for len(rows) > 0 {
		block, from, to, err := cursor.At(rows[0])
		for ; err == nil && len(rows) > 0 && rows[0] < to; rows = rows[1:] {
			err = visit(Record{Source: src, Row: rows[0], Text: block.Vectors[0].Bytes(rows[0] - from)})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
