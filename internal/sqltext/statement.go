package sqltext

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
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
	// Verb is what the statement does. It may be Other for a write without markers.
	Verb Verb
	// Tokens is the statement without the clauses that no server knows.
	Tokens Expr
	// Plain is the text to pass through: the original, unless its markers
	// had to be respelled or a hint such as OPTION (MAXDOP 4) removed.
	Plain string
	// Length is that of the original text.
	Length int
	// Arguments is the number of arguments that the markers take, without that of INTO.
	Arguments int

	// FromTable is set for … FROM TABLE ?.
	FromTable bool
	// AcceptDuplicates is set for ACCEPTING DUPLICATE KEYS.
	AcceptDuplicates bool
	// Key is the list of KEY (columns), and OnlyChanged is set for ONLY CHANGED.
	Key         []Ident
	OnlyChanged bool
	// DeletesMissing is set for DELETING MISSING, and Scope is its condition, if it has one.
	DeletesMissing bool
	Scope          Expr
	// Rejects is set for REJECT LIMIT n, and RejectLimit is n.
	Rejects     bool
	RejectLimit int
	// TableArguments holds each TABLE(?), in order, unless FromTable is set.
	TableArguments []TableArgument
	// Degree is the degree of parallelism that a hint or ALTER SESSION asks
	// for: 0 if none, AllCores if it names no number.
	Degree int
	// Direct is set by the hint APPEND or WITH (TABLOCK), which asks for the direct path.
	Direct bool
	// AsSet is set by the hint AS_SET, which accepts how a set fires AFTER and statement triggers.
	AsSet bool
	// ParentsFirst lets a row refer to a later one of the same table. AS_SET sets it, and so does the command's hint PARENTS_FIRST.
	ParentsFirst bool

	// Written is the table that the statement writes, if it starts by naming one.
	Written Name
	// Table and Alias are set if the fields below describe the whole statement: an
	// INSERT of values, an UPDATE or DELETE with a WHERE, a … FROM TABLE ? or a [Merge].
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
	// ConflictFilter holds the condition of its DO UPDATE, if it has one.
	ConflictFilter []Expr
	// Set holds the assignments of an UPDATE, a conflict clause or a MERGE.
	Set []Assignment
	// Match holds the WHERE clause's column = ? terms, and Filter the others.
	Match  []Assignment
	Filter []Expr
	// Merge holds the rest of a MERGE.
	Merge *Merge
	// Returning is the list after RETURNING, and Into is set if INTO ? follows it.
	Returning Expr
	Into      bool
}

// Assignment is column = expression.
type Assignment struct {
	Column Ident
	Value  Expr
}

// Extended reports whether the statement has a clause of ours, so that no server would take it.
func (s *Statement) Extended() bool {
	takesRows := s.FromTable || len(s.TableArguments) > 0
	return takesRows || s.AcceptDuplicates || s.Rejects || s.Into || s.Verb == AlterSession
}

// Writes reports whether the statement may change data.
func (s *Statement) Writes() bool { return s.Verb != Other && s.Verb != AlterSession }

// Yields reports whether a statement that writes also returns rows, as with RETURNING.
func (s *Statement) Yields() bool {
	return len(s.Returning) > 0 || s.Tokens.At(0).IsAny("WITH", "SELECT")
}

// Parse recognises a statement. SQL that it does not know, even invalid SQL, is
// no error and is left to the server; a misuse of the driver's own clauses is.
func (d Dialect) Parse(sql string) (*Statement, error) {
	s := &Statement{Plain: sql, Length: len(sql)}
	if !mayNeedParsing(sql) {
		return s, nil
	}
	tokens, err := d.Lex(sql)
	if err != nil {
		return s, nil
	}
	for len(tokens) > 0 && tokens[len(tokens)-1].Is(";") {
		tokens = tokens[:len(tokens)-1]
	}
	all := len(tokens)
	s.Tokens = tokens
	if !tokens.Has(";") {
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

// withDollars respells each marker as $n.
func (e Expr) withDollars() Expr {
	e = slices.Clone(e)
	for i, t := range e {
		if t.Kind == Marker {
			next := e.At(i + 1)
			e[i].Text = dollarMarker(e.At(i-1).Text+t.Lead, t.Argument+1, next.Lead+next.Text)
		}
	}
	return e
}

// mayNeedParsing rules out, without lexing, most statements that have neither a
// marker nor a clause of ours.
func mayNeedParsing(sql string) bool {
	if strings.ContainsAny(sql, "?$") {
		return true
	}
	upper := strings.ToUpper(sql)
	isInText := func(word string) bool { return strings.Contains(upper, word) }
	return slices.ContainsFunc([]string{"ACCEPTING", "REJECT", "MAXDOP", "PARALLEL", "TABLOCK"}, isInText)
}

func (s *Statement) recognise() error {
	first := s.Tokens.At(0)
	if s.Tokens.StartsWith("ALTER", "SESSION") {
		return s.parseAlterSession()
	}
	if err := s.cutHints(); err != nil {
		return err
	}
	if err := cmp.Or(s.cutInto(), s.cutRejectLimit()); err != nil {
		return err
	}
	if before, after, found := s.Tokens.Cut("ACCEPTING", "DUPLICATE", "KEYS"); found {
		if len(after) > 0 && !after.StartsWith("RETURNING") {
			return fmt.Errorf("only REJECT LIMIT, RETURNING or OPTION can follow ACCEPTING DUPLICATE KEYS, not %s", after[0].Text)
		}
		s.AcceptDuplicates, s.Tokens = true, slices.Concat(before, after)
	}
	body, returning, _ := s.Tokens.Cut("RETURNING")
	s.Verb = openingOf(first.Text).verb
	if s.Tokens.changesData() {
		s.Verb = Write
	}
	body, err := s.cutFeedClauses(body)
	if err != nil {
		return err
	}
	shape := *s
	simple := s.Writes() && s.Verb != Write && shape.parseShape(body[1:])
	if simple || first.Is("MERGE") && shape.parseMerge(body) {
		*s = shape
	}
	s.Written = shape.Table
	if s.Writes() {
		s.Returning = returning
	}
	if !s.FromTable {
		s.TableArguments = s.Tokens.tableArguments()
	}
	return cmp.Or(s.check(), s.checkFeed(), s.checkInto())
}

// changesData reports whether a write stands inside a WITH or a FINAL TABLE.
func (e Expr) changesData() bool {
	for i, t := range e {
		if e.At(i-1).IsAny("(", ")") && t.IsAny("INSERT", "UPDATE", "DELETE", "MERGE") && e.At(i+1).IsName() {
			return e.At(0).IsAny("WITH", "SELECT")
		}
	}
	return false
}

// check refuses a misuse of the driver's own clauses.
func (s *Statement) check() error {
	addsRows := s.FromTable || s.Verb == Insert
	switch {
	case s.Verb == Modify && !s.FromTable:
		return errors.New("expected MODIFY table [(columns)] FROM TABLE ? " + feedClauses)
	case s.FromTable && s.Verb != Insert && s.Verb != Modify && len(s.Returning) > 0:
		return errors.New("RETURNING with FROM TABLE ? needs an INSERT or a MODIFY")
	case !s.AcceptDuplicates:
		return nil
	case s.Table == nil || !addsRows || len(s.TableArguments) > 0:
		return errors.New("ACCEPTING DUPLICATE KEYS needs INSERT INTO table [(columns)] VALUES (…) or … FROM TABLE ?")
	case s.HasConflictClause():
		return errors.New("ACCEPTING DUPLICATE KEYS cannot stand beside another conflict clause")
	}
	return nil
}
