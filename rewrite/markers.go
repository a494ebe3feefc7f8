package rewrite

import (
	"slices"
	"strings"
)

// collectors holds the words after which a parenthesised marker is one list.
var collectors = []string{"ANY", "ALL", "SOME", "UNNEST"}

// TakesList reports whether an argument stands where only a list can, as in = ANY(?).
func (s *Statement) TakesList(argument int) bool { return s.lists[argument] }

func (s *Statement) findLists() {
	s.findNegatedLists()
	for i, t := range s.Tokens {
		if t.Kind == Marker && (s.Tokens.at(i-1).is("IN") ||
			s.Tokens.at(i-1).is("(") && slices.ContainsFunc(collectors, s.Tokens.at(i-2).is)) {
			if s.lists == nil {
				s.lists = map[int]bool{}
			}
			s.lists[t.Argument] = true
		}
	}
}

// scalarFunctions holds functions whose first argument is never a list.
var scalarFunctions = wordSet("ABS CEIL CEILING EXP FLOOR HEX LN LOWER LTRIM MD5 POWER REPLACE ROUND RTRIM SHA256 SIGN SQRT STRFTIME STRPTIME SUBSTR TRIM TRUNC UPPER")

var scalarOperators = wordSet("= == <> != < <= > >= + - * / // % LIKE ILIKE BETWEEN")

// Operand reports whether an argument is an operand of arithmetic, a comparison or a
// scalar function, and the name on the other side, if there is one. That is all there
// is to go by at a marker whose type the server cannot tell.
func (s *Statement) Operand(argument int) (other Ident, ok bool) {
	for i, t := range s.Tokens {
		if t.Kind != Marker || t.Argument != argument || s.Tokens.at(i+1).is("[") {
			continue
		}
		if s.Tokens.at(i-1).is("(") && scalarFunctions[strings.ToUpper(s.Tokens.at(i-2).Text)] {
			return other, true
		}
		for _, step := range []int{-1, 1} {
			operator, beyond := s.Tokens.operator(i+step, step)
			if operator == "||" && s.Tokens.at(beyond).Kind == Literal {
				return other, true
			}
			if !scalarOperators[operator] || step < 0 && s.Tokens.namesArgument(beyond) && operator == "=" {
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

// namesArgument reports whether token i, before an =, belongs to a call's name := or name =.
func (e Expr) namesArgument(i int) bool {
	if !e.at(i-1).is(",") && !e.at(i-1).is("(") {
		return e.at(i).is(":")
	}
	for depth := 0; i > 0; i-- {
		if e[i].is(")") {
			depth++
		} else if e[i].is("(") {
			if depth--; depth < 0 {
				return e[i-1].isName() && !beforeOperand[strings.ToUpper(e[i-1].Text)]
			}
		}
	}
	return false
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

// InSourceRow reports whether an argument is, by itself, a column of what a MERGE or an INSERT … SELECT reads.
func (s *Statement) InSourceRow(argument int) bool {
	is := func(e Expr) bool { n, ok := e.typedMarker(); return ok && n == argument }
	if _, list, found := s.Tokens.cut("SELECT"); s.Verb == Insert && found {
		list, _, _ = list.cut("WHERE")
		list, _, _ = list.cut("FROM")
		return slices.ContainsFunc(list.split(","), func(item Expr) bool { value, _, _ := item.cut("AS"); return is(value) })
	}
	_, source, _ := s.Tokens.cut("USING")
	var m Merge
	return s.Tokens.startsWith("MERGE") && m.parseSource(source) != nil &&
		slices.ContainsFunc(m.Row, func(a Assignment) bool { return is(a.Value) })
}
