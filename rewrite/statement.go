package rewrite

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/lexicon"
)

// MaxStatementLength is the longest statement, in bytes, that can run as an array statement.
const MaxStatementLength = 2 << 20

// Verb is what a statement does.
type Verb uint8

// The verbs. Write is any other statement that may change data, such as MERGE or CALL.
const (
	Other Verb = iota
	Insert
	Modify
	Update
	Delete
	Write
	AlterSession
)

// Statement is recognised SQL. It is read-only and can be shared.
type Statement struct {
	Verb Verb
	// Tokens is the statement without the clauses that no server knows.
	Tokens Expr
	// Plain is the text to pass through: the original, unless its markers
	// had to be respelled or an OPTION clause removed.
	Plain string
	// Length is that of the original text.
	Length int
	// Arguments is the number of arguments that the markers take.
	Arguments int

	// FromTable is set for … FROM TABLE ?.
	FromTable bool
	// AcceptDuplicates is set for ACCEPTING DUPLICATE KEYS.
	AcceptDuplicates bool
	// TableArguments are the arguments that stand in TABLE(?).
	TableArguments []int
	// Degree is the degree of parallelism that a hint or ALTER SESSION asks
	// for: 0 if none, AllCores if it names no number.
	Degree int

	// Written is the table that the statement writes, if it starts by naming one.
	Written Name
	// Table is set if the statement has one of the shapes described below.
	Table Name
	Alias Ident
	// Columns is the column list of an INSERT, or of a MODIFY or UPDATE … FROM TABLE.
	Columns []Ident
	// Overriding is PostgreSQL's OVERRIDING … VALUE.
	Overriding Expr
	// Values holds the rows of a VALUES list.
	Values [][]Expr
	// Or is DuckDB's OR IGNORE or OR REPLACE, and Conflict an ON CONFLICT clause.
	Or, Conflict Expr
	// Set holds the assignments of an UPDATE, a conflict clause or a MERGE.
	Set []Assignment
	// Match holds the WHERE clause's column = ? terms, and Filter the others.
	Match  []Assignment
	Filter []Expr
	// Merge holds the rest of a MERGE.
	Merge *Merge
	// Returning is what follows RETURNING.
	Returning Expr
}

// Assignment is column = expression.
type Assignment struct {
	Column Ident
	Value  Expr
}

// Extended reports whether only this driver understands the statement.
func (s *Statement) Extended() bool {
	return s.FromTable || s.AcceptDuplicates || len(s.TableArguments) > 0 || s.Verb == AlterSession
}

// Writes reports whether the statement may change data.
func (s *Statement) Writes() bool { return s.Verb != Other && s.Verb != AlterSession }

// Yields reports whether a statement that writes also returns rows.
func (s *Statement) Yields() bool {
	return len(s.Returning) > 0 || s.Tokens.StartsWith("WITH") || s.Tokens.StartsWith("SELECT")
}

// Parse recognises a statement. SQL that it does not know, even invalid SQL, is
// no error and is left to the server; a misuse of the driver's own clauses is.
func (d Dialect) Parse(sql string) (*Statement, error) {
	s := &Statement{Plain: sql, Length: len(sql)}
	if !mayConcern(sql) {
		return s, nil
	}
	tokens, err := d.Lex(sql)
	if err != nil {
		return s, nil
	}
	for len(tokens) > 0 && tokens[len(tokens)-1].Is(";") {
		tokens = tokens[:len(tokens)-1]
	}
	single := !slices.ContainsFunc(tokens, func(t Token) bool { return t.Is(";") })
	all := len(tokens)
	s.Tokens = tokens
	if single {
		if err := s.recognise(); err != nil {
			return nil, err
		}
	} else if tokens.Index("ACCEPTING", "DUPLICATE", "KEYS") >= 0 {
		return nil, errors.New("ACCEPTING DUPLICATE KEYS needs a statement of its own, without others beside it")
	}
	for _, argument := range s.Tokens.Arguments() {
		s.Arguments = max(s.Arguments, argument+1)
	}
	if strings.Contains(sql, "\x00") {
		if s.Extended() {
			return nil, errors.New("the statement contains a NUL character")
		}
		return &Statement{Plain: sql}, nil
	}
	switch {
	case d == Postgres && slices.ContainsFunc(s.Tokens, func(t Token) bool { return t.Kind == Marker && t.Text == "?" }):
		s.Plain = s.Tokens.At(0).Lead + s.Tokens.withDollars().String()
	case len(s.Tokens) < all:
		s.Plain = s.Tokens.At(0).Lead + s.Tokens.String()
	}
	return s, nil
}

// withDollars respells each marker as $n, kept apart from the words beside it.
func (e Expr) withDollars() Expr {
	e = slices.Clone(e)
	for i, t := range e {
		if t.Kind != Marker {
			continue
		}
		e[i].Text = "$" + strconv.Itoa(t.Argument+1)
		if before := e.At(i - 1).Text; t.Lead == "" && before != "" && lexicon.IsWordPart(before[len(before)-1]) {
			e[i].Lead = " "
		}
		if after := e.At(i + 1); after.Lead == "" && after.Text != "" && lexicon.IsWordPart(after.Text[0]) {
			e[i+1].Lead = " "
		}
	}
	return e
}

// mayConcern rules out, without lexing, most statements that have neither a
// marker nor a clause of ours.
func mayConcern(sql string) bool {
	for i := range len(sql) {
		switch sql[i] | 0x20 {
		case '?', '$':
			return true
		case 'p':
			if hasPrefixFold(sql[i:], "PARALLEL") || hasPrefixFold(sql[i:], "PTING") || hasPrefixFold(sql[i:], "PTION") {
				return true
			}
		}
	}
	return false
}

func hasPrefixFold(s, prefix string) bool {
	return len(s) >= len(prefix) && strings.EqualFold(s[:len(prefix)], prefix)
}

func (s *Statement) recognise() error {
	first := s.Tokens.At(0)
	if s.Tokens.StartsWith("ALTER", "SESSION") {
		return s.parseAlterSession()
	}
	if err := s.cutHints(); err != nil {
		return err
	}
	if before, after, found := s.Tokens.Cut("ACCEPTING", "DUPLICATE", "KEYS"); found {
		if len(after) > 0 && !after.StartsWith("RETURNING") {
			return fmt.Errorf("only RETURNING or OPTION can follow ACCEPTING DUPLICATE KEYS, not %s", after[0].Text)
		}
		s.AcceptDuplicates, s.Tokens = true, append(before[:len(before):len(before)], after...)
	}
	body, returning, _ := s.Tokens.Cut("RETURNING")
	shape := *s
	s.Verb = openingOf(first.Text).verb
	if s.Tokens.changesData() {
		s.Verb = Write
	}
	shape.Verb = s.Verb
	if first.Is("MERGE") && shape.parseMerge(body) || s.Writes() && s.Verb != Write && shape.parseShape(body[1:]) {
		*s = shape
	}
	s.Written = shape.Table
	if s.Writes() {
		s.Returning = returning
	}
	if !s.FromTable {
		for i := range s.Tokens {
			if table, _, ok := s.Tokens[i:].CutTableArgument(); ok {
				s.TableArguments = append(s.TableArguments, table.Argument)
			}
		}
	}
	return s.check()
}

// changesData reports whether a write stands inside a WITH or a FINAL TABLE.
func (e Expr) changesData() bool {
	for i, t := range e {
		if (e.At(i-1).Is("(") || e.At(i-1).Is(")")) &&
			openingOf(t.Text).action == WritesRows && !t.Is("MODIFY") && e.At(i+1).IsName() {
			return e.StartsWith("WITH") || e.StartsWith("SELECT")
		}
	}
	return false
}

func (s *Statement) check() error {
	switch {
	case s.Verb == Modify && !s.FromTable:
		return errors.New("expected MODIFY table [(columns)] FROM TABLE ? [ACCEPTING DUPLICATE KEYS]")
	case s.FromTable && len(s.Tokens.Arguments()) > 1:
		return errors.New("a statement with FROM TABLE ? takes no other marker")
	case s.FromTable && s.Verb != Insert && len(s.Returning) > 0:
		return errors.New("RETURNING with FROM TABLE ? needs an INSERT")
	case !s.AcceptDuplicates:
		return nil
	case s.Table == nil || !s.FromTable && s.Verb != Insert || len(s.TableArguments) > 0:
		return errors.New("ACCEPTING DUPLICATE KEYS needs INSERT INTO table [(columns)] VALUES (…) or … FROM TABLE ?")
	case len(s.Or)+len(s.Conflict) > 0:
		return errors.New("ACCEPTING DUPLICATE KEYS cannot stand beside another conflict clause")
	}
	return nil
}
