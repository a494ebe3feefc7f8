// Package script runs SQL text for the command, and gives the results as text.
package script

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/filereader"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/bulk"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/internal/sqltype"
)

// Column is a column of a result.
type Column struct {
	Name    string
	Numeric bool
	// Plain says that its values are not empty, and hold no comma, quote or line end, and no space at an end.
	Plain bool
}

// Printer takes the outcome of each statement.
type Printer interface {
	// Begin, Row and End frame a result. A row is valid until Row returns.
	Begin(columns []Column) error
	Row(cells []sql.NullString) error
	End() error
	// Done is for a statement without a result. Affected is -1 unless it writes rows.
	Done(affected int64) error
}

// Run runs the statements of a text one after another, up to the first that fails.
func Run(ctx context.Context, conn *sql.Conn, text string, out Printer) error {
	traits, err := bulk.TraitsOf(conn)
	if err != nil {
		return err
	}
	r := runner{conn: conn, traits: traits, out: out}
	tokens, err := r.traits.Dialect.Lex(text)
	if err != nil {
		return err
	}
	statements := split(tokens)
	if err := checkStatements(r.traits.Dialect, statements); err != nil {
		return err
	}
	for i, statement := range statements {
		switch err := r.run(ctx, statement); {
		case err != nil && len(statements) > 1:
			return fmt.Errorf("statement %d: %w", i+1, err)
		case err != nil:
			return err
		}
	}
	return nil
}

// split cuts at the semicolons outside parentheses and BEGIN … END.
func split(tokens sqltext.Expr) (statements []sqltext.Expr) {
	tokens = append(tokens, sqltext.Token{Text: ";"})
	start, depth, blocks := 0, 0, 0
	for i, t := range tokens {
		switch {
		case t.Text == "(":
			depth++
		case t.Text == ")":
			depth--
		case opensBlock(tokens[start:], i-start), blocks > 0 && t.Is("CASE") && !tokens[i-1].Is("END"):
			blocks++
		case blocks > 0 && t.Is("END") && !tokens[i+1].IsAny("IF", "FOR", "LOOP", "WHILE", "REPEAT"):
			blocks--
		case t.Text == ";" && (depth <= 0 && blocks == 0 || i == len(tokens)-1):
			if i > start {
				statements = append(statements, tokens[start:i])
			}
			start = i + 1
		}
	}
	return statements
}

// opensBlock tells the BEGIN of a compound statement from that of a transaction, and from a column's name.
func opensBlock(statement sqltext.Expr, i int) bool {
	return statement[i].Is("BEGIN") &&
		statement[i+1].IsAny("ATOMIC", "BEGIN", "DECLARE", "INSERT", "UPDATE", "DELETE", "MERGE", "SET", "CALL", "IF", "FOR", "WHILE", "RETURN", "EXECUTE")
}

type runner struct {
	conn   *sql.Conn
	traits *backend.Traits
	out    Printer
}

func (r runner) run(ctx context.Context, statement sqltext.Expr) error {
	text := statement[0].Lead + statement.String()
	action := sqltext.ActionOf(statement[0].Text)
	writes := action == sqltext.WritesRows
	if action == sqltext.Queries && r.traits.Dialect == sqltext.Postgres {
		return r.printPostgres(ctx, text)
	}
	// DuckDB would make a result up for a query that has none.
	if action == sqltext.Queries || action == sqltext.Unclassified || writes && statement.Has("RETURNING") {
		return r.query(ctx, text)
	}
	result, err := r.conn.ExecContext(ctx, text)
	if err != nil {
		return err
	}
	affected, err := result.RowsAffected()
	if err != nil || !writes {
		affected = -1
	}
	return r.out.Done(affected)
}

func (r runner) query(ctx context.Context, text string) error {
	if r.traits.Dialect == sqltext.DuckDB {
		if printed, err := r.printVectors(ctx, text); printed {
			return err
		}
	}
	rows, err := r.conn.QueryContext(ctx, text)
	if err != nil && errors.Is(err, r.traits.NoResultSet) {
		return r.out.Done(-1)
	} else if err != nil {
		return err
	}
	defer rows.Close()
	types, err := rows.ColumnTypes()
	if err != nil {
		return err
	}
	columns, texts, cells := make([]Column, len(types)), make([]sql.NullString, len(types)), make([]any, len(types))
	for i, t := range types {
		sqlType := sqltype.Parse(t.DatabaseTypeName())
		columns[i], cells[i] = newColumn(t.Name(), sqlType.Kind), &cell{sqlType, &texts[i]}
	}
	out := &result{out: r.out, columns: columns}
	for err == nil && rows.Next() {
		err = rows.Scan(cells...)
		if err == nil {
			err = out.row(texts)
		}
	}
	return out.end(cmp.Or(err, rows.Err()))
}

// result prints the rows of one statement. It begins with the first, so that an error before that leaves no header behind.
type result struct {
	out Printer
	// columns is empty if the statement turns out to have no result.
	columns []Column
	begun   bool
}

func (r *result) begin() error {
	if r.begun {
		return nil
	}
	r.begun = true
	return r.out.Begin(r.columns)
}

func (r *result) row(cells []sql.NullString) error {
	if len(r.columns) == 0 {
		return nil
	}
	return cmp.Or(r.begin(), r.out.Row(cells))
}

// end takes the error that has ended the rows, if any.
func (r *result) end(err error) error {
	switch {
	case err != nil:
		return err
	case len(r.columns) == 0:
		return r.out.Done(-1)
	}
	return cmp.Or(r.begin(), r.out.End())
}

// checkStatements refuses, before anything runs, a text that would hang or seem to succeed in vain.
func checkStatements(d sqltext.Dialect, statements []sqltext.Expr) error {
	if len(statements) == 0 {
		return errors.New("the text holds no statement")
	}
	begun := 0
	for i, statement := range statements {
		if d == sqltext.Postgres && copiesThroughClient(statement) {
			return fmt.Errorf("nothing was run: statement %d is a COPY with STDIN or STDOUT; use 'dbsl load' to read rows, and SELECT to print them", i+1)
		}
		if d == sqltext.DuckDB {
			if err := filereader.CheckNoPipe(statement); err != nil {
				return fmt.Errorf("nothing was run: %w", err)
			}
		}
		if beginsTransaction(statement) {
			begun = i + 1
		} else if endsTransaction(statement) {
			begun = 0
		}
	}
	if begun > 0 {
		return fmt.Errorf("nothing was run: statement %d begins a transaction that never ends, so its work would be lost; add COMMIT or ROLLBACK", begun)
	}
	return nil
}

func copiesThroughClient(statement sqltext.Expr) bool {
	return statement[0].Is("COPY") && (holds(statement, "FROM", "STDIN", "STDOUT") || holds(statement, "TO", "STDIN", "STDOUT"))
}

func beginsTransaction(statement sqltext.Expr) bool {
	if sqltext.ActionOf(statement[0].Text) == sqltext.Begins {
		return !statement[len(statement)-1].Is("END") // which closes a compound statement
	}
	return endsTransaction(statement) && holds(statement, "AND", "CHAIN")
}

func endsTransaction(statement sqltext.Expr) bool {
	if statement[0].Is("PREPARE") {
		return holds(statement, "PREPARE", "TRANSACTION")
	}
	action := sqltext.ActionOf(statement[0].Text)
	return (action == sqltext.Commits || action == sqltext.RollsBack) && !holds(statement, "TO")
}

// holds reports whether a word stands in a statement and, if any are given, one of the next words after it.
func holds(statement sqltext.Expr, word string, next ...string) bool {
	for i := 1; i < len(statement); i++ {
		if statement[i-1].Is(word) && (len(next) == 0 || statement[i].IsAny(next...)) {
			return true
		}
	}
	return false
}
