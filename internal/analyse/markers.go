package analyse

import (
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// scalarFunctions holds functions whose first argument is never a list.
var scalarFunctions = sqltext.Keywords("ABS CEIL CEILING EXP FLOOR HEX LN LOWER LTRIM MD5 POWER REPLACE ROUND RTRIM SHA256 SIGN SQRT STRFTIME STRPTIME SUBSTR TRIM TRUNC UPPER")

var scalarOperators = sqltext.Keywords("= == <> != < <= > >= + - * / // % LIKE ILIKE BETWEEN")

// Operand reports whether an argument is an operand of arithmetic, a comparison or a
// scalar function, and the name on the other side, if there is one. Where the server
// gives a marker no type, this shows that it takes no list.
func Operand(s *sqltext.Statement, argument int) (other sqltext.Ident, ok bool) {
	for i, t := range s.Tokens {
		if t.Kind != sqltext.Marker || t.Argument != argument || s.Tokens.At(i+1).Is("[") {
			continue
		}
		if s.Tokens.At(i-1).Is("(") && s.Tokens.At(i-2).In(scalarFunctions) {
			return other, true
		}
		for _, step := range []int{-1, 1} {
			operator, beyond := Operator(s.Tokens, i+step, step)
			if operator == "||" && s.Tokens.At(beyond).Kind == sqltext.Literal {
				return other, true
			}
			isNamed := operator == "=" && step < 0 && namesArgument(s.Tokens, beyond)
			if !scalarOperators[operator] || isNamed {
				continue
			}
			for step > 0 && s.Tokens.At(beyond+1).Is(".") {
				beyond += 2
			}
			if name := s.Tokens.At(beyond); name.IsName() {
				other = name.Ident()
			}
			return other, true
		}
	}
	return other, false
}

// namesArgument reports whether the = after token i names a function's argument, as in f(name := ?) or f(name = ?).
func namesArgument(e sqltext.Expr, i int) bool {
	if !e.At(i-1).IsAny(",", "(") {
		return e.At(i).Is(":")
	}
	for depth := 0; i > 0; i-- {
		if e[i].Is(")") {
			depth++
		} else if e[i].Is("(") {
			depth--
			if depth < 0 {
				return e[i-1].IsName() && !e[i-1].In(sqltext.BeforeOperand)
			}
		}
	}
	return false
}

// Operator reads a keyword or a run of operator characters in one direction, and returns the index beyond it.
func Operator(e sqltext.Expr, i, step int) (text string, beyond int) {
	if e.At(i).Kind == sqltext.Word {
		return strings.ToUpper(e[i].Text), i + step
	}
	for ; e.At(i).Kind == sqltext.Symbol && strings.Contains("=<>!+-*/%@&|~^", e[i].Text); i += step {
		if step < 0 {
			text = e[i].Text + text
		} else {
			text += e[i].Text
		}
	}
	return text, i
}

// InSourceRow reports whether an argument is, by itself, a column of what a MERGE or an INSERT … SELECT reads.
func InSourceRow(s *sqltext.Statement, argument int) bool {
	is := func(e sqltext.Expr) bool { n, ok := e.TypedMarker(); return ok && n == argument }
	if _, list, found := s.Tokens.Cut("SELECT"); s.Verb == sqltext.Insert && found {
		list, _, _ = list.Cut("WHERE")
		list, _, _ = list.Cut("FROM")
		return slices.ContainsFunc(list.Split(","), func(item sqltext.Expr) bool { value, _, _ := item.Cut("AS"); return is(value) })
	}
	return slices.ContainsFunc(s.MergeRow(), func(a sqltext.Assignment) bool { return is(a.Value) })
}
