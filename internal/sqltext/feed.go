package sqltext

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// Unlimited is the RejectLimit of REJECT LIMIT UNLIMITED.
const Unlimited = math.MaxInt32

// beforeNames holds the words after which reject is a name, as in FROM reject LIMIT 5.
var beforeNames = Keywords("FROM JOIN BY WHERE HAVING ON AND OR NOT SELECT")

// cutRejectLimit reads and removes REJECT LIMIT n, which ends a write or stands before its RETURNING.
func (s *Statement) cutRejectLimit() error {
	before, after, found := s.Tokens.Cut("REJECT", "LIMIT")
	last := before.At(len(before) - 1)
	endsValue := last.Kind != Symbol && !last.In(beforeNames) || last.IsAny(")", "]", "}", "*")
	writes := openingOf(s.Tokens.At(0).Text).verb != Other || s.Tokens.changesData()
	if !found || !endsValue || !writes {
		return nil
	}
	limit, ok := after.At(0).count()
	if after.StartsWith("UNLIMITED") {
		limit, ok = Unlimited, true
	}
	if !ok {
		return errors.New("expected REJECT LIMIT n, where n is a whole number or UNLIMITED")
	}
	if len(after) > 1 && !after[1].Is("RETURNING") {
		return fmt.Errorf("only RETURNING or OPTION can follow REJECT LIMIT n, not %s", after[1].Text)
	}
	s.Rejects, s.RejectLimit, s.Tokens = true, limit, slices.Concat(before, after[1:])
	return nil
}

// cutFeedClauses reads the clauses that may follow FROM TABLE ?, and returns the statement without them.
func (s *Statement) cutFeedClauses(body Expr) (Expr, error) {
	rest, ok := body[max(body.Index("FROM", "TABLE"), 0):].fromTable()
	if !ok || !s.Writes() || !rest.StartsWith("KEY", "(") && !rest.StartsWith("ONLY", "CHANGED") && !rest.StartsWith("DELETING", "MISSING") {
		return body, nil
	}
	body = body[:len(body)-len(rest)]
	if rest.StartsWith("KEY") {
		var list Expr
		list, rest, _ = rest[1:].Group()
		s.Key, ok = list.Idents()
		if !ok || len(s.Key) == 0 {
			return nil, errors.New("expected KEY (columns)")
		}
	}
	if rest.StartsWith("ONLY", "CHANGED") {
		s.OnlyChanged, rest = true, rest[2:]
	}
	if rest.StartsWith("DELETING", "MISSING") {
		s.DeletesMissing, rest = true, rest[2:]
	}
	if s.DeletesMissing && len(rest) > 1 && rest.StartsWith("WHERE") {
		s.Scope, rest = rest[1:], nil
	}
	if len(rest) > 0 || s.Scope.Index("ONLY", "CHANGED") >= 0 {
		return nil, errors.New("the clauses after FROM TABLE ? stand in this order: " + feedClauses)
	}
	return body, nil
}

const feedClauses = "[KEY (columns)] [ONLY CHANGED] [DELETING MISSING [WHERE condition]] [ACCEPTING DUPLICATE KEYS] [REJECT LIMIT n] [RETURNING …]"

// checkFeed refuses these clauses in a statement that does not take them.
func (s *Statement) checkFeed() error {
	takes := func(verbs ...Verb) bool { return s.FromTable && slices.Contains(verbs, s.Verb) }
	switch {
	case s.Key != nil && !takes(Modify, Update, Delete):
		return errors.New("KEY needs MODIFY, UPDATE or DELETE … FROM TABLE ?")
	case s.OnlyChanged && !takes(Modify, Update):
		return errors.New("ONLY CHANGED needs MODIFY or UPDATE … FROM TABLE ?")
	case s.DeletesMissing && !takes(Modify):
		return errors.New("DELETING MISSING needs MODIFY … FROM TABLE ?")
	case s.FromTable && len(s.Tokens.Arguments()) > 1+len(s.Scope.Arguments()):
		return errors.New("a statement with FROM TABLE ? takes no other marker, except in the condition of DELETING MISSING")
	case s.Scope != nil && (s.Tokens.Arguments()[0] != 0 || slices.Contains(s.Scope.Arguments(), 0)):
		return errors.New("the rows are the first argument, and the condition of DELETING MISSING takes the others")
	case len(s.Scope.tableArguments()) > 0:
		return errors.New("the condition of DELETING MISSING cannot read TABLE(?)")
	case s.Rejects && len(s.TableArguments) > 0:
		return errors.New("REJECT LIMIT needs FROM TABLE ? or a slice for each marker; a statement that reads TABLE(?) has no outcome for each row")
	case s.Rejects && s.AcceptDuplicates && len(s.Values) > 1:
		return errors.New("REJECT LIMIT beside ACCEPTING DUPLICATE KEYS needs a VALUES of one row")
	}
	return nil
}
