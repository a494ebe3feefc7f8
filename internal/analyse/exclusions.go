package analyse

import (
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// MatchesOthers finds a slice in a negated condition. DELETE … WHERE id <> ? would run once for each id, and each run
// would delete the rows of all the other ids. WHERE team = ? AND id <> ? is safe, because another slice limits each
// run to its own rows. argument is one of the slices at fault.
func MatchesOthers(s *sqltext.Statement, isSlice []bool) (argument int, found bool) {
	// An insert writes rows of its own for each element, whatever its condition says.
	changesRows := s.Tokens.Has("DELETE") || s.Tokens.Has("UPDATE") && s.Tokens.Index("INSERT") < 0 || s.Tokens.StartsWith("MERGE")
	if !changesRows {
		return 0, false
	}
	r := conditionReader{isSlice: isSlice, sources: sliceSources(s.Tokens, isSlice)}
	e := r.clauses(s.Tokens)
	return e.argument, e.kind == excludes
}

// MergesOthers is MatchesOthers for a MERGE's WHEN NOT MATCHED BY SOURCE, which is about every row that ON does not pick.
func MergesOthers(s *sqltext.Statement, isSlice []bool) bool {
	r := conditionReader{isSlice: isSlice, inCondition: true}
	return slices.ContainsFunc(s.Tokens.Split("WHEN"), func(clause sqltext.Expr) bool {
		condition, action, _ := clause.Cut("THEN")
		takesRest := condition.StartsWith("NOT", "MATCHED", "BY", "SOURCE") && !action.StartsWith("DO", "NOTHING")
		return takesRest && r.condition(condition[4:]).kind != picks
	})
}

// effect is what the slices in a condition do to the rows that it matches.
type effect struct {
	kind     effectKind
	argument int
}

type effectKind uint8

const (
	neither  effectKind = iota
	excludes            // it matches all rows but the element's own, as id <> ? does
	picks               // it matches only the element's own rows, as id = ? does
)

// both is the effect of AND, where a part that picks makes an exclusion harmless.
func both(a, b effect) effect {
	if a.kind >= b.kind {
		return a
	}
	return b
}

// oneOf is the effect of OR, where no part makes up for another.
func oneOf(a, b effect) effect {
	if a.kind == excludes || a.kind == neither && b.kind != excludes {
		return a
	}
	return b
}

// conditionReader finds the effect of a part of a statement. It is passed by value, so a NOT holds only within its part.
type conditionReader struct {
	isSlice []bool
	// sources maps the s of USING (VALUES (?)) AS s to the argument of that slice, so that s.id counts as the slice.
	sources map[string]int
	negated bool
	// inCondition is set within WHERE, ON and the like. Elsewhere a slice only supplies rows, and is compared with nothing.
	inCondition bool
	depth       int
	// affirmed, if set, collects the markers that nothing negates.
	affirmed map[*sqltext.Token]bool
}

// deepestCondition keeps the time linear for a statement of many nested brackets. A list below it counts as negated.
const deepestCondition = 64

var (
	startsClause = sqltext.Keywords("SELECT FROM JOIN USING ON WHERE HAVING WHEN THEN ELSE SET RETURNING UNION ORDER")
	// assigns holds the clauses whose slices are values, and choose no rows.
	assigns         = sqltext.Keywords("SET RETURNING")
	startsCondition = sqltext.Keywords("ON WHERE HAVING WHEN")
)

// and joins two effects. Under NOT, AND and OR change places.
func (r conditionReader) and(a, b effect) effect {
	if r.negated {
		return oneOf(a, b)
	}
	return both(a, b)
}

func (r conditionReader) or(a, b effect) effect { return r.not().and(a, b) }

func (r conditionReader) not() conditionReader {
	r.negated = !r.negated
	return r
}

// clauses reads a statement, or what a pair of brackets holds.
func (r conditionReader) clauses(e sqltext.Expr) effect {
	r.depth++
	if r.depth > deepestCondition {
		return effect{}
	}
	if kept, dropped, found := e.Cut("EXCEPT"); found {
		return r.and(r.clauses(kept), r.not().clauses(dropped))
	}
	var effects []effect
	for i, clause := range e.Clauses(startsClause) {
		e = e[len(clause):]
		inner := r
		inner.inCondition = r.inCondition || clause.At(0).In(startsCondition)
		if (i == 0 || clause.StartsWith("WHEN")) && leadsToFalse(e) {
			inner = inner.not()
		}
		for _, item := range clause.Split(",") { // the FALSE of coalesce(id = ?, FALSE) negates nothing
			found := inner.condition(item)
			if !clause.At(0).In(assigns) {
				effects = append(effects, found)
			}
		}
	}
	return r.all(effects)
}

// leadsToFalse reports whether the next branch in the rest of a CASE gives false.
func leadsToFalse(rest sqltext.Expr) bool {
	_, result, _ := rest.Cut("THEN")
	return isFalse(result.At(0))
}

func isFalse(t sqltext.Token) bool {
	return slices.Contains([]string{"false", "0", "'f'", "'false'", "'0'"}, strings.ToLower(t.Text))
}

func (r conditionReader) condition(e sqltext.Expr) effect {
	var alternatives []effect
	for _, alternative := range e.Split("OR") {
		var terms []effect
		for _, term := range alternative.Conjuncts() {
			terms = append(terms, r.term(term))
		}
		alternatives = append(alternatives, fold(terms, r.and))
	}
	return fold(alternatives, r.or)
}

// term reads one comparison, such as NOT lower(name) LIKE ?.
func (r conditionReader) term(e sqltext.Expr) effect {
	parts, isBound := topLevelParts(e), false
	for _, p := range parts {
		operator := operatorAt(e, p.from)
		isBound = isBound || bounds[operator]
		if negations[operator] && !r.comparesValues(e) || r.negates(e, p) {
			r = r.not()
		}
	}
	var operands []effect
	for _, p := range parts {
		if e[p.from].IsAny("(", "[", "{", "CASE") {
			operands = append(operands, r.clauses(e[p.from+1:p.to]))
		} else {
			operands = append(operands, r.operand(e[p.from:]))
		}
	}
	// placed < ? neither picks an element's own rows nor spares them.
	if isBound && !e.Has("SELECT") {
		return effect{}
	}
	return r.all(operands)
}

// comparesValues knows x <> (SELECT max(x) FROM t WHERE id NOT IN (?)), whose <> does not undo the NOT of the list.
func (r conditionReader) comparesValues(e sqltext.Expr) bool {
	countsRows := e.Index("(", "SELECT", "COUNT") >= 0
	return r.affirmed != nil && e.Index("(", "SELECT") >= 0 && !countsRows && e.Index("ALL") < 0
}

// all joins the effects of a query's clauses or a comparison's operands. One without a slice changes nothing there.
func (r conditionReader) all(effects []effect) effect {
	return fold(slices.DeleteFunc(effects, func(e effect) bool { return e.kind == neither }), r.and)
}

// operand returns the effect of the marker, or the source's column, that e starts with.
func (r conditionReader) operand(e sqltext.Expr) effect {
	argument, isSlice := e[0].Argument, e[0].Kind == sqltext.Marker && r.isSlice[e[0].Argument]
	if e[0].IsName() && e.At(1).Is(".") {
		argument, isSlice = r.sources[aliasOf(e[0])]
	}
	if r.affirmed != nil && isSlice {
		r.affirmed[&e[0]] = !r.negated
	}
	switch {
	case !isSlice, !r.inCondition && len(r.sources) > 0:
		return effect{}
	case r.negated && r.inCondition:
		return effect{excludes, argument}
	}
	return effect{picks, argument}
}

var (
	bounds    = sqltext.Keywords("< <= > >=")
	negations = sqltext.Keywords("<> != ^= !~ !~* !~~ !~~* !~~~")
)

// operatorAt returns the operator of symbols that starts at i, without the sign of the number after it, or "".
func operatorAt(e sqltext.Expr, i int) string {
	if before, _ := Operator(e, i-1, -1); e[i].Kind != sqltext.Symbol || before != "" && e[i-1].Kind == sqltext.Symbol {
		return ""
	}
	operator, _ := Operator(e, i, 1)
	return strings.TrimRight(operator, "+-")
}

// negates reports whether a word or a constant in a term turns it round. Two of them, as in IS NOT FALSE, cancel out.
func (r conditionReader) negates(e sqltext.Expr, part span) bool {
	i := part.from
	switch t := e[i]; {
	case t.Is("NOT"), t.Is("FALSE"):
		return true
	case t.Is("DISTINCT"):
		return e.At(i + 1).Is("FROM")
	case t.Is("NULL"): // IS NULL finds the rows that a subquery does not
		return e.At(i-1).Is("NOT") || e.At(i-1).Is("IS") && e.Has("SELECT")
	case t.Is("NULLIF"): // nullif(id, ?) IS NOT NULL is id <> ?
		_, rest, _ := e[i+1:].Group()
		return rest.StartsWith("IS", "NOT", "NULL")
	case t.Is("CASE"): // CASE WHEN id = ? THEN 'keep' ELSE 'drop' END = 'drop'
		otherwise := e.At(part.to - 2)
		_, compared := Operator(e, part.to, 1)
		isText := e.At(part.to-3).Is("ELSE") && strings.HasPrefix(otherwise.Text, "'") && !isFalse(otherwise)
		return isText && e.At(compared).Text == otherwise.Text
	case !isFalse(t), e.At(i-1).Is(">") && !e.At(i-2).Is("<"):
		return false
	}
	// The 0 of id % ? = 0 is only a number. That of count(*) = 0 or (id IN (?)) = 0 means false.
	isCompared := e.At(i-1).IsAny("=", ">", "FROM") || e.At(i+1).IsAny("=", "<", "!", "IS")
	return e[i].Text == "0" && e.Has("COUNT") || isCompared && r.testsList(e)
}

// testsList reports whether a term's value may tell if a list with a slice has matched. That of (SELECT qty FROM …) does not.
func (r conditionReader) testsList(e sqltext.Expr) bool {
	for i := range e.TopLevel() {
		selectsColumn := e[i:].StartsWith("(", "SELECT") && e.At(i+2).IsName() && !e.At(i+3).IsAny("(", "IN")
		if selectsColumn && !e.At(i-1).IsAny("IN", "EXISTS", "ANY", "ALL", "SOME") {
			return false
		}
	}
	for i := range e {
		if slices.ContainsFunc(listAfter(e[i:]).Arguments(), func(argument int) bool { return r.isSlice[argument] }) {
			return true
		}
	}
	return false
}

// span is the tokens [from, to).
type span struct{ from, to int }

// topLevelParts returns each token outside brackets, together with any brackets or CASE that it opens.
func topLevelParts(e sqltext.Expr) (parts []span) {
	for i := range e.TopLevel() {
		if len(parts) > 0 {
			parts[len(parts)-1].to = i
		}
		parts = append(parts, span{i, len(e)})
	}
	return parts
}

// sliceSources finds the sources, such as (VALUES (?)) AS s, that have a slice and whose columns the statement names as s.id.
func sliceSources(e sqltext.Expr, isSlice []bool) map[string]int {
	qualifiers := map[string]bool{}
	for i, t := range e {
		if t.IsName() && e.At(i+1).Is(".") {
			qualifiers[aliasOf(t)] = true
		}
	}
	sources := map[string]int{}
	for i := range e.TopLevel() {
		inside, rest, _ := e[i:].Group()
		if rest.StartsWith("AS") {
			rest = rest[1:]
		}
		arguments := inside.Arguments()
		first := slices.IndexFunc(arguments, func(argument int) bool { return isSlice[argument] })
		if alias := aliasOf(rest.At(0)); first >= 0 && qualifiers[alias] {
			sources[alias] = arguments[first]
		}
	}
	return sources
}

func aliasOf(t sqltext.Token) string { return strings.ToLower(strings.Trim(t.Text, `"`)) }

// fold joins some effects. Without any there is none.
func fold(effects []effect, join func(a, b effect) effect) (joined effect) {
	for i, e := range effects {
		if i == 0 {
			joined = e
		}
		joined = join(joined, e)
	}
	return joined
}
