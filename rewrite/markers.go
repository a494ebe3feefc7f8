package rewrite

import (
	"slices"
	"strings"
)

// collectors holds the words after which a parenthesised marker is one list.
var collectors = []string{"ANY", "ALL", "SOME", "UNNEST"}

// TakesList reports whether an argument stands where only a list can, as in = ANY(?).
func (s *Statement) TakesList(argument int) bool {
	for i, t := range s.Tokens {
		if t.Kind == Marker && t.Argument == argument && (s.Tokens.at(i-1).is("IN") ||
			s.Tokens.at(i-1).is("(") && slices.ContainsFunc(collectors, s.Tokens.at(i-2).is)) {
			return true
		}
	}
	return false
}

var scalarOperators = wordSet("= == <> != < <= > >= + - * / // % LIKE ILIKE BETWEEN")

// Operand reports whether an argument is an operand of arithmetic or of a
// comparison, and the name on the other side, if there is one. That is all there
// is to go by at a marker whose type the server cannot tell.
func (s *Statement) Operand(argument int) (other Ident, ok bool) {
	for i, t := range s.Tokens {
		for _, step := range []int{-1, 1} {
			if t.Kind != Marker || t.Argument != argument {
				continue
			}
			operator, beyond := s.Tokens.operator(i+step, step)
			if !scalarOperators[operator] {
				continue
			}
			for step > 0 && s.Tokens.at(beyond+1).is(".") {
				beyond += 2
			}
			if name := s.Tokens.at(beyond); name.isName() {
				other = name.ident()
			}
			return other, true
		}
	}
	return other, false
}

// operator reads a keyword or a run of operator characters in one direction, and returns the index beyond it.
func (e Expr) operator(i, step int) (text string, beyond int) {
	if e.at(i).Kind == Word {
		return strings.ToUpper(e[i].Text), i + step
	}
	for ; e.at(i).Kind == Symbol && strings.Contains("=<>!+-*/%@&|~^", e[i].Text); i += step {
		if step < 0 {
			text = e[i].Text + text
		} else {
			text += e[i].Text
		}
	}
	return text, i
}

// InMergeSource reports whether an argument is, by itself, a column of the one row that a MERGE reads.
func (s *Statement) InMergeSource(argument int) bool {
	_, source, _ := s.Tokens.cut("USING")
	var m Merge
	return s.Tokens.startsWith("MERGE") && m.parseSource(source) != nil &&
		slices.ContainsFunc(m.Row, func(a Assignment) bool { return slices.Contains(a.Value.Arguments(), argument) })
}
