package fielduse

import (
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/analyse"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

var (
	comparisons = sqltext.Keywords("= == <> != < <= > >=")
	arithmetic  = sqltext.Keywords("+ - * / // %")
	// typeKeepers holds the functions whose result has the type of their arguments.
	typeKeepers = sqltext.Keywords("ABS ANY_VALUE COALESCE FIRST FIRST_VALUE GREATEST IFNULL LAG LAST LAST_VALUE LEAD LEAST MAX MIN NULLIF NVL")
	caseWords   = sqltext.Keywords("ELSE THEN WHEN")
	constants   = sqltext.Keywords("DEFAULT FALSE NULL TRUE")
	// literalTypes holds the types that matter before a string.
	literalTypes = sqltext.Keywords("DATE TIME TIMESTAMP TIMESTAMPTZ")
	// clockWords holds the clocks that need no parentheses.
	clockWords = sqltext.Keywords("CURRENT_DATE CURRENT_TIMESTAMP LOCALTIME LOCALTIMESTAMP")
	// clocks holds the types of the keywords and functions that tell the time.
	clocks = map[string]string{
		"CURRENT_DATE": "DATE", "TODAY": "DATE", "MAKE_DATE": "DATE", "TO_DATE": "DATE",
		"MAKE_INTERVAL": "INTERVAL", "TO_DAYS": "INTERVAL", "TO_HOURS": "INTERVAL", "TO_MINUTES": "INTERVAL", "TO_SECONDS": "INTERVAL",
		"LOCALTIME": "TIME", "LOCALTIMESTAMP": "TIMESTAMP", "MAKE_TIMESTAMP": "TIMESTAMP",
		"CURRENT_TIMESTAMP": instant, "NOW": instant, "CLOCK_TIMESTAMP": instant, "STATEMENT_TIMESTAMP": instant, "TO_TIMESTAMP": instant,
	}
)

// instant is the type that AT TIME ZONE asks of its operand.
const instant = "TIMESTAMPTZ"

func typed(sqlType string) flow { return flow{{origin: Origin{Type: sqlType}}} }

func (t *tracer) list(e sqltext.Expr, in *scope) (flows []flow) {
	for _, item := range e.Split(",") {
		flows = append(flows, t.expr(item, in))
	}
	return flows
}

// row follows a subquery, a row of values or a single value.
func (t *tracer) row(e sqltext.Expr, in *scope) (r relation) {
	inside, rest, ok := without(e, "ROW").Group()
	switch {
	case !ok || len(rest) > 0:
		return relation{columns: []column{{flow: t.expr(e, in)}}}
	case isQuery(inside):
		return t.query(inside, in)
	}
	for _, f := range t.list(inside, in) {
		r.columns = append(r.columns, column{flow: f})
	}
	return r
}

// expr follows an expression, from its weakest operators to its strongest.
func (t *tracer) expr(e sqltext.Expr, in *scope) flow {
	terms := e.Split("OR")
	if len(terms) == 1 {
		terms = e.Conjuncts()
	}
	if len(terms) > 1 {
		for _, term := range terms {
			t.expr(term, in)
		}
		return nil
	}
	e = without(e, "NOT")
	if len(e) == 0 || t.comparison(e, in) {
		return nil
	}
	if parts, plain := operands(e); len(parts) > 1 {
		var flows []flow
		for _, operand := range parts {
			flows = append(flows, t.expr(operand, in))
		}
		if plain {
			return t.unite(flows, Computed).beyond(Shifted)
		}
		return t.apply(flows)
	}
	if operand, zone, found := e.Cut("AT", "TIME", "ZONE"); found {
		t.expr(zone, in)
		return t.inZone(operand, in)
	}
	if operand, _, found := e.Cut("COLLATE"); found {
		return t.expr(operand, in)
	}
	if parts := e.Split(":"); len(parts) > 2 && len(parts[len(parts)-2]) == 0 {
		sqlType := parts[len(parts)-1]
		return t.cast(e[:len(e)-len(sqlType)-2], sqlType, in)
	}
	return t.primary(e, in)
}

// symbols yields each operator outside brackets, with its bounds. A sign belongs to what follows it.
func symbols(e sqltext.Expr, yield func(text string, start, end int) bool) {
	end := 0
	for i, t := range e.TopLevel() {
		if i < end || t.Kind != sqltext.Symbol {
			continue
		}
		var text string
		text, end = analyse.Operator(e, i, 1)
		if len(text) > 1 {
			text = text[:1] + strings.TrimRight(text[1:], "+-")
		}
		if text != "" && !yield(text, i, i+len(text)) {
			return
		}
	}
}

// operands divides e at its operators, and reports whether all are arithmetic.
func operands(e sqltext.Expr) (operands []sqltext.Expr, plain bool) {
	from, plain := 0, true
	symbols(e, func(text string, start, end int) bool {
		operands, from, plain = append(operands, e[from:start]), end, plain && arithmetic[text]
		return true
	})
	return append(operands, e[from:]), plain
}

// comparison follows e if it is one.
func (t *tracer) comparison(e sqltext.Expr, in *scope) bool {
	left, others, array := compared(e)
	if others == nil && array == nil {
		return false
	}
	if left.At(len(left) - 1).Is("NOT") {
		left = left[:len(left)-1]
	}
	row := t.row(left, in)
	for _, other := range others {
		t.meetRows(row, t.row(other, in), Compared)
	}
	t.meet(row.all(), t.expr(array, in).beyond(Inside), Compared)
	return true
}

// compared returns the left side of a comparison, and the values or the array that it is compared with.
func compared(e sqltext.Expr) (left sqltext.Expr, others []sqltext.Expr, array sqltext.Expr) {
	if left, right, found := e.Cut("IS"); found {
		_, right, _ = right.Cut("DISTINCT", "FROM")
		return left, []sqltext.Expr{right}, nil
	}
	if left, right, found := e.Cut("BETWEEN"); found {
		return left, without(right, "SYMMETRIC", "ASYMMETRIC").Split("AND"), nil
	}
	if left, right, found := e.Cut("IN"); found {
		others, array = members(right)
		return left, others, array
	}
	symbols(e, func(text string, start, end int) bool {
		if !comparisons[text] {
			return true
		}
		left, others = e[:start], []sqltext.Expr{e[end:]}
		set := without(e[end:], "ANY", "ALL", "SOME")
		inside, _, grouped := set.Group()
		switch {
		case !grouped || len(set) == len(e[end:]):
		case isQuery(inside):
			others = []sqltext.Expr{set}
		default:
			others, array = members(without(inside, "ARRAY"))
		}
		return false
	})
	return left, others, array
}

// members returns the members of a list in brackets, or else e as an array. A subquery stands for its rows.
func members(e sqltext.Expr) (members []sqltext.Expr, array sqltext.Expr) {
	inside, rest, grouped := e.Group()
	switch {
	case e.StartsWith("[") && e[len(e)-1].Is("]") && e.Index(":") < 0:
		return e[1 : len(e)-1].Split(","), nil
	case !grouped || len(rest) > 0:
		return nil, e
	case isQuery(inside):
		return []sqltext.Expr{e}, nil
	}
	return inside.Split(","), nil
}

// window follows FILTER and OVER, whose keys do not meet each other.
func (t *tracer) window(e sqltext.Expr, in *scope) {
	for i := range e.TopLevel() {
		inside, _, _ := e[i:].Group()
		for _, clause := range inside.Clauses(clauseWords) {
			t.list(without(clause, "WHERE", "ORDER", "PARTITION", "BY"), in)
		}
	}
}

func (t *tracer) inZone(operand sqltext.Expr, in *scope) flow {
	t.meet(t.expr(operand, in), typed(instant), Compared)
	return unknown
}

func (t *tracer) cast(operand, sqlType sqltext.Expr, in *scope) flow {
	var words []string
	for _, token := range sqlType.TopLevel() {
		if token.IsName() {
			words = append(words, strings.ToUpper(token.Text))
		}
	}
	name := strings.Join(words, " ")
	if sqlType.Has("[") {
		name += "[]"
	}
	result := typed(name)
	// The cast of a function's result says nothing about the function's arguments.
	direct := slices.DeleteFunc(slices.Clone(t.expr(operand, in)), func(term term) bool { return term.distance == Inside })
	t.meet(direct, result, Stored)
	return result
}

func (t *tracer) primary(e sqltext.Expr, in *scope) flow {
	name, afterName := e.CutName()
	inside, rest, isGroup := afterName.Group()
	last, endsCall := e[len(e)-1], len(rest) == 0 || rest[0].IsAny("OVER", "FILTER")
	switch {
	case len(e) == 1 && (!last.IsName() || last.In(constants)):
		return nil
	case len(e) == 1 && last.In(clockWords):
		return typed(clocks[strings.ToUpper(last.Text)])
	case e.StartsWith("INTERVAL") && len(e) > 1:
		t.opaque(e[1:], in)
		return nil
	case e.StartsWith("CASE") && last.Is("END"):
		return t.choice(e[1:len(e)-1], in)
	case name != nil && len(afterName) == 0:
		return t.resolve(name, in).at(Site{first: &e[0], last: &e[len(e)-1]})
	case e[0].In(literalTypes) && last.Kind == sqltext.Literal:
		return t.cast(nil, e[:len(e)-1], in)
	case isGroup && len(name) == 1 && endsCall:
		t.window(rest, in)
		return t.call(strings.ToUpper(name[0].Text), inside, in)
	case isGroup && e.StartsWith("(") && len(rest) == 0:
		row := t.row(e, in)
		if len(row.columns) > 1 {
			return row.all().beyond(Inside)
		}
		return row.all()
	}
	return t.opaque(e, in)
}

func (t *tracer) choice(e sqltext.Expr, in *scope) flow {
	parts := e.Clauses(caseWords)
	subject := t.expr(parts[0], in)
	var results []flow
	for _, part := range parts[1:] {
		f := t.expr(part[1:], in)
		if part.StartsWith("WHEN") {
			t.meet(subject, f, Compared)
		} else {
			results = append(results, f)
		}
	}
	return t.unite(results, Compared)
}

func (t *tracer) call(function string, arguments sqltext.Expr, in *scope) flow {
	list := arguments.Split(",")
	switch {
	case function == "EXISTS":
		t.query(arguments, &scope{outer: in, inExists: len(arguments.Clauses(setWords)) == 1})
		return nil
	case isQuery(arguments):
		return t.apply([]flow{t.query(arguments, in).all()})
	case function == "CAST" || function == "TRY_CAST":
		operand, sqlType, _ := arguments.Cut("AS")
		return t.cast(operand, sqlType, in)
	case function == "TIMEZONE" && len(list) == 2:
		t.expr(list[0], in)
		return t.inZone(list[1], in)
	case function == "DATE_TRUNC" && len(list) == 2:
		t.expr(list[0], in)
		return t.expr(list[1], in).beyond(Shifted)
	case function == "DATE" && len(list) == 1:
		return t.cast(arguments, sqltext.Expr{{Kind: sqltext.Word, Text: function}}, in)
	case typeKeepers[function]:
		return t.unite(t.list(without(arguments, "DISTINCT"), in), Compared)
	}
	result := t.apply(t.list(arguments, in))
	if clocks[function] != "" {
		return typed(clocks[function])
	}
	return result
}

// apply returns the result of a function or operator that is not known.
func (t *tracer) apply(arguments []flow) flow {
	for i := range arguments {
		arguments[i] = arguments[i].beyond(Inside)
	}
	return t.unite(arguments, Compared).with(unknown)
}

// opaque follows the names and brackets in an expression of a form that is not known.
func (t *tracer) opaque(e sqltext.Expr, in *scope) flow {
	var flows []flow
	for len(e) > 0 {
		name, rest := e.CutName()
		inside, after, isGroup := e.Group()
		switch {
		case isGroup && isQuery(inside):
			flows, e = append(flows, t.query(inside, in).all()), after
		case isGroup:
			flows, e = append(flows, t.list(without(inside, "WHERE"), in)...), after
		case name != nil && !rest.StartsWith("("):
			flows, e = append(flows, t.resolve(name, in)), rest
		case e.At(1).Is(".") && e.At(2).Is("*"):
			flows, e = append(flows, t.expand(e[:2], nil, in).all()), e[3:]
		default:
			e = e[1:]
		}
	}
	return t.apply(flows)
}
