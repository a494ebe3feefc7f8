package sqltext

import (
	"cmp"
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// AllCores is the Degree of a directive that asks for parallelism without a number.
const AllCores = math.MaxInt32

var (
	hintComment  = regexp.MustCompile(`(?s)/\*\+(.*?)\*/`)
	appendHint   = regexp.MustCompile(`(?i)\bAPPEND(_VALUES)?\b`)
	asSetHint    = regexp.MustCompile(`(?i)\bAS_SET\b`)
	parentsHint  = regexp.MustCompile(`(?i)\bPARENTS_FIRST\b`)
	parallelHint = regexp.MustCompile(`(?i)\b(NO_?)?PARALLEL\b\s*(?:\(\s*(?:[^\s,()]+[\s,]+)?([^\s,()]+)\s*\))?`)
)

// cutHints reads the hints, and removes those that are no comments, since no server of ours knows them.
func (s *Statement) cutHints() error {
	s.readHintComments()
	return cmp.Or(s.cutTableLock(), s.cutMaxDegree())
}

// readHintComments reads /*+ APPEND */, /*+ AS_SET */, /*+ PARENTS_FIRST */ and /*+ PARALLEL(n) */.
func (s *Statement) readHintComments() {
	for _, t := range s.Tokens {
		if !strings.Contains(t.Lead, "/*+") {
			continue
		}
		for _, comment := range hintComment.FindAllStringSubmatch(t.Lead, -1) {
			s.Direct = s.Direct || appendHint.MatchString(comment[1])
			s.AsSet = s.AsSet || asSetHint.MatchString(comment[1])
			s.ParentsFirst = s.ParentsFirst || s.AsSet || parentsHint.MatchString(comment[1])
			if hint := parallelHint.FindStringSubmatch(comment[1]); hint != nil && s.Degree == 0 {
				s.Degree = hintedDegree(hint[1], hint[2])
			}
		}
	}
}

// cutTableLock removes WITH (TABLOCK), which is SQL Server's spelling of APPEND.
func (s *Statement) cutTableLock() error {
	before, after, found := s.Tokens.Cut("WITH", "(", "TABLOCK")
	if !found || !before.At(0).IsAny("INSERT", "MODIFY") {
		return nil
	}
	if !after.StartsWith(")") {
		return errors.New("expected WITH (TABLOCK), with no other table hint")
	}
	s.Direct, s.Tokens = true, slices.Concat(before, after[1:])
	return nil
}

// cutMaxDegree removes OPTION (MAXDOP n), which wins over PARALLEL(n).
func (s *Statement) cutMaxDegree() error {
	before, after, found := s.Tokens.Cut("OPTION", "(", "MAXDOP")
	if !found {
		return nil
	}
	degree, ok := after.At(0).count()
	if !ok || !after.At(1).Is(")") {
		return errors.New("expected OPTION (MAXDOP n), where n is a whole number")
	}
	s.Degree, s.Tokens = degree, slices.Concat(before, after[2:])
	if degree == 0 {
		s.Degree = AllCores
	}
	return nil
}

// hintedDegree reads a hint from its "NO_", which may be empty, and its argument.
func hintedDegree(negation, argument string) int {
	n, err := strconv.Atoi(argument)
	switch {
	case negation != "" || err == nil && n <= 1:
		return 1
	case strings.EqualFold(argument, "AUTO"):
		return 0
	case err != nil:
		return AllCores
	}
	return min(n, AllCores)
}

func (t Token) count() (int, bool) {
	n, err := strconv.ParseInt(t.Text, 10, 32)
	return int(n), err == nil && t.Kind == Literal
}

// parseAlterSession recognises ALTER SESSION … PARALLEL DML and leaves any other to the server.
func (s *Statement) parseAlterSession() error {
	e := s.Tokens[2:]
	if !e.At(1).Is("PARALLEL") {
		return nil
	}
	s.Verb = AlterSession
	degree, numbered := e.At(4).count()
	switch {
	case e.equals("ENABLE", "PARALLEL", "DML"):
	case e.equals("DISABLE", "PARALLEL", "DML"):
		s.Degree = 1
	case e.equals("FORCE", "PARALLEL", "DML"):
		s.Degree = AllCores
	case e[:len(e)-1].equals("FORCE", "PARALLEL", "DML", "PARALLEL") && numbered && degree > 0:
		s.Degree = degree
	default:
		return errors.New("expected ALTER SESSION {ENABLE | DISABLE} PARALLEL DML or ALTER SESSION FORCE PARALLEL DML [PARALLEL n], with n from 1")
	}
	return nil
}
