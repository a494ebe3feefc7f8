package rewrite

import (
	"iter"
	"slices"
	"strings"
)

var (
	queryWords  = wordSet("DELETE FROM INSERT MERGE SELECT UPDATE VALUES WITH")
	setWords    = wordSet("EXCEPT INTERSECT UNION")
	clauseWords = wordSet("FETCH FOR FROM GROUP HAVING INTO LIMIT OFFSET ORDER QUALIFY SELECT SET WHERE WINDOW")
)

// top yields the tokens outside brackets and CASE, apart from words that can only be names.
func (e Expr) top() iter.Seq2[int, Token] {
	return func(yield func(int, Token) bool) {
		brackets, cases := 0, 0
		for i, t := range e {
			if t.Kind == Word && (e.at(i-1).is(".") || e.at(i-1).is("AS")) {
				continue
			}
			if brackets+cases == 0 && !yield(i, t) {
				return
			}
			switch {
			case t.is("(") || t.is("[") || t.is("{"):
				brackets++
			case t.is(")") || t.is("]") || t.is("}"):
				brackets--
			case brackets == 0 && t.is("CASE"):
				cases++
			case brackets == 0 && cases > 0 && t.is("END"):
				cases--
			}
		}
	}
}

// sections divides e before each of the words. The first section may be empty.
func (e Expr) sections(words map[string]bool) (sections []Expr) {
	start := 0
	for i, t := range e.top() {
		comparison := t.is("FROM") && e.at(i-1).is("DISTINCT")
		if t.in(words) && !comparison && !e.at(i-1).is("WITHIN") {
			sections, start = append(sections, e[start:i]), i
		}
	}
	return append(sections, e[start:])
}

// without drops each of the words in turn from the start of e.
func (e Expr) without(words ...string) Expr {
	for _, word := range words {
		if e.startsWith(word) {
			e = e[1:]
		}
	}
	return e
}

func (e Expr) isQuery() bool {
	inside, rest, ok := e.group()
	if ok {
		return inside.isQuery() && (len(rest) == 0 || rest[0].in(setWords) || rest[0].in(clauseWords))
	}
	return e.at(0).in(queryWords)
}

// query follows a statement or a subquery, and returns its result.
func (t *tracer) query(e Expr, outer *scope) relation {
	in := &scope{outer: outer}
	if e.startsWith("WITH") {
		return t.query(t.with(e[1:], in), in)
	}
	body, returning, _ := e.cut("RETURNING")
	branches := e.sections(setWords)
	inside, _, isGroup := e.group()
	switch {
	case e.startsWith("INSERT"):
		t.insert(body[1:], in)
	case e.startsWith("MERGE"):
		t.merge(body[1:], in)
	case e.startsWith("UPDATE") || e.startsWith("DELETE"):
		t.change(body[1:], in)
	case !e.isQuery() && !isGroup: // CREATE TABLE … AS, EXPLAIN, COPY (…) and the like
		for i := range e {
			if e[i:].isQuery() && i > 0 {
				return t.query(e[i:], in)
			}
		}
		return relation{rest: unknown}
	case len(branches) > 1:
		return t.union(branches, in)
	case isGroup:
		return t.query(inside, in)
	case e.startsWith("VALUES"):
		return t.values(e[1:], in)
	default:
		return t.selection(e, in)
	}
	if len(returning) == 0 {
		return relation{columns: in.from[0].columns, rest: in.from[0].rest} // as FINAL TABLE reads it
	}
	return t.items(returning, in)
}

// with brings common table expressions into scope, and returns what follows them.
func (t *tracer) with(e Expr, in *scope) Expr {
	recursive := e.startsWith("RECURSIVE") || t.dialect.db2
	for e = e.without("RECURSIVE"); ; e = e[1:] {
		name, columns, rest := e.alias()
		_, rest, _ = rest.cut("AS")
		body, rest, _ := rest.without("NOT", "MATERIALIZED").group()
		if branches := body.sections(setWords); recursive && len(branches) > 1 {
			in.ctes = append(in.ctes, t.renamed(t.query(branches[0], in), name, columns))
		}
		in.ctes = append(in.ctes, t.renamed(t.query(body, in), name, columns))
		e = rest
		if !e.startsWith(",") {
			return e
		}
	}
}

func (t *tracer) union(branches []Expr, in *scope) relation {
	result := t.query(branches[0], in)
	for _, branch := range branches[1:] {
		branch = branch[1:].without("ALL", "DISTINCT")
		next := t.query(branch.without("BY", "NAME"), in)
		if branch.startsWith("BY") {
			result = t.joinOn(t.commonNames(result, next), result, next)
		} else {
			result = t.stack(result, next)
		}
	}
	return result
}

// stack returns the rows of two relations as one.
func (t *tracer) stack(upper, lower relation) relation {
	t.meetRows(upper, lower, Compared)
	if upper.rest != nil || lower.rest != nil || len(upper.columns) != len(lower.columns) {
		return relation{rest: upper.all().with(lower.all()).with(unknown)}
	}
	upper.columns = slices.Clone(upper.columns)
	for i := range upper.columns {
		upper.columns[i].flow = upper.columns[i].flow.with(lower.columns[i].flow)
	}
	return upper
}

func (t *tracer) values(e Expr, in *scope) relation {
	rows := e.sections(clauseWords)[0].split(",")
	result := t.row(rows[0], in)
	for _, row := range rows[1:] {
		result = t.stack(result, t.row(row, in))
	}
	return result
}

func (t *tracer) selection(e Expr, in *scope) relation {
	clauses := e.sections(clauseWords)
	list := Expr{{Kind: Symbol, Text: "*"}} // DuckDB needs no SELECT
	for _, clause := range clauses {
		if clause.startsWith("FROM") {
			t.from(clause[1:], in)
		} else if clause.startsWith("SELECT") {
			list = clause[1:].without("ALL", "DISTINCT")
		}
	}
	if list.startsWith("ON") {
		var keys Expr
		keys, list, _ = list[1:].group()
		t.list(keys, in)
	}
	if in.outer.tested && len(list) == 1 && list[0].is("*") {
		list = nil
	}
	result := t.items(list, in)
	t.conditions(clauses, in)
	return result
}

// conditions follows the clauses that neither name tables nor give columns.
func (t *tracer) conditions(clauses []Expr, in *scope) {
	for _, clause := range clauses {
		if clause.at(0).in(clauseWords) && !slices.ContainsFunc([]string{"FROM", "INTO", "SELECT", "SET"}, clause[0].is) {
			t.list(clause[1:].without("BY"), in)
		}
	}
}

// items follows a select list.
func (t *tracer) items(e Expr, in *scope) (result relation) {
	for _, item := range e.split(",") {
		star := slices.IndexFunc(item, func(t Token) bool { return t.is("*") })
		if star == 0 || item.at(star-1).is(".") && item.index("*") == star {
			result = result.beside(t.expand(item[:star], item[star+1:], in))
			continue
		}
		value, name := item.namedValue()
		c := column{name: t.dialect.Stored(name), flow: t.expr(value, in)}
		if reference, rest := item.name(); reference != nil && len(rest) == 0 {
			c.flow = c.flow.at(Site{&item[0], &item[len(item)-1], true})
		}
		result.columns = append(result.columns, c)
		in.aliases.columns = append(in.aliases.columns, c)
	}
	return result
}

// expand returns the columns of * or of table.*.
func (t *tracer) expand(qualifier, modifiers Expr, in *scope) relation {
	all := in.star
	if len(qualifier) > 1 {
		all, _ = t.inFrom(in, qualifier[len(qualifier)-2].ident())
	}
	t.readWhole(all)
	list, rest, grouped := modifiers.without("EXCLUDE").group()
	if !grouped {
		list = modifiers.without("EXCLUDE")
	}
	excluded, plain := list.idents()
	if len(modifiers) > 0 && (!plain || grouped && len(rest) > 0) {
		return relation{rest: all.all().at(Site{}).with(t.opaque(modifiers, in))}
	}
	result := relation{rest: all.rest}
	for _, c := range all.columns {
		if !slices.ContainsFunc(excluded, func(id Ident) bool { return t.dialect.Same(id, c.name) }) {
			result.columns = append(result.columns, column{name: c.name, flow: c.flow.at(Site{})})
		}
	}
	return result
}

// endsValue holds the words at the end of a select item that are not its alias.
var endsValue = wordSet("DAY DAYS END FALSE HOUR HOURS MINUTE MINUTES MONTH MONTHS NULL PRECISION SECOND SECONDS TRUE YEAR YEARS ZONE")

// namedValue divides a select item into its value and its name.
func (e Expr) namedValue() (value Expr, name Ident) {
	n := len(e)
	last, before := e.at(n-1), e.at(n-2)
	switch {
	case e.at(0).isName() && e.at(1).is(":") && !e.at(2).is(":"):
		return e[2:], e[0].ident()
	case !last.isName():
		return e, name
	case before.is("AS"):
		return e[:n-2], last.ident()
	case n == 1 || before.Kind == Symbol && !strings.Contains(")]", before.Text):
		return e, last.ident()
	case last.in(endsValue) && (last.is("END") || !e.at(n-3).is(".") && n > 2):
		return e, name
	}
	return e[:n-1], last.ident()
}

// target brings the table that a statement writes into scope.
func (t *tracer) target(e Expr, in *scope) (rest Expr) {
	name, rest := e.without("OR", "IGNORE", "REPLACE", "INTO", "FROM", "ONLY").name()
	r := relation{rest: unknown}
	if name != nil {
		r = t.stored(name)
	}
	if rest.startsWith("AS") && rest.at(1).isName() {
		r.name, rest = rest[1].ident(), rest[2:]
	} else if rest.at(0).isName() && rest.at(1).in(afterTable) && !rest[0].in(afterTable) {
		r.name, rest = rest[0].ident(), rest[1:]
	}
	in.from, in.star = []relation{r}, r
	return rest
}

// filled returns the columns that an INSERT fills, and what follows their list.
func (t *tracer) filled(e Expr, table relation) (columns relation, rest Expr) {
	list, rest, ok := e.group()
	if ok && !list.isQuery() {
		return t.assigned(list, table), rest
	}
	table.columns = slices.DeleteFunc(slices.Clone(table.columns), func(c column) bool { return c.implicit })
	return table, e
}

// assigned returns the columns in the list of an INSERT, or to the left of an assignment.
func (t *tracer) assigned(list Expr, table relation) (columns relation) {
	for _, item := range list.split(",") {
		c := column{flow: unknown}
		if name, rest := item.name(); name != nil && len(rest) == 0 {
			c.flow = t.columnOf(table, name[len(name)-1])
		}
		columns.columns = append(columns.columns, c)
	}
	return columns
}

// store pairs a source with the columns that it fills, by position or BY NAME.
func (t *tracer) store(e Expr, table relation, source func(Expr) relation) {
	columns, rest := t.filled(e.without("BY", "POSITION"), table)
	rows := source(rest.without("NAME", "OVERRIDING", "SYSTEM", "USER", "VALUE"))
	if e.startsWith("BY", "NAME") {
		columns = relation{}
		for _, c := range rows.columns {
			columns.columns = append(columns.columns, column{flow: t.columnOf(table, Ident{c.name, true})})
		}
	}
	t.meetRows(rows, columns, Stored)
}

func (t *tracer) insert(e Expr, in *scope) {
	e, conflict, _ := t.target(e, in).cut("ON", "CONFLICT")
	table := in.from[0]
	t.store(e, table, func(source Expr) relation { return t.query(source, in.outer) })
	in.from = append(in.from, t.renamed(table, Ident{Text: "excluded"}, nil))
	_, update, _ := conflict.cut("DO", "UPDATE")
	t.assign(update, in)
}

// change follows an UPDATE or a DELETE.
func (t *tracer) change(e Expr, in *scope) {
	e = t.target(e, in)
	for _, clause := range e.sections(clauseWords) {
		if clause.startsWith("FROM") || clause.startsWith("USING") {
			t.from(clause[1:], in)
		}
	}
	t.assign(e, in)
}

// assign follows SET and WHERE.
func (t *tracer) assign(e Expr, in *scope) {
	clauses := e.sections(clauseWords)
	t.conditions(clauses, in)
	for _, clause := range clauses {
		if !clause.startsWith("SET") {
			continue
		}
		for _, assignment := range clause[1:].split(",") {
			left, right, _ := assignment.cut("=")
			if list, _, ok := left.group(); ok {
				left = list
			}
			t.meetRows(t.row(right, in), t.assigned(left, in.from[0]), Stored)
		}
	}
}

func (t *tracer) merge(e Expr, in *scope) {
	parts := t.target(e, in).without("USING").split("WHEN")
	t.joins(parts[0], in)
	table, source := in.from[0], in.from[len(in.from)-1]
	whole := func(Expr) relation { return t.expand(nil, nil, &scope{star: source}) }
	for _, part := range parts[1:] {
		condition, action, _ := part.cut("THEN")
		_, condition, _ = condition.cut("AND")
		t.expr(condition, in)
		switch writes := action.startsWith("INSERT") || action.startsWith("UPDATE"); {
		case !writes:
		case action.index("VALUES") >= 0:
			t.store(action[1:], table, func(row Expr) relation { return t.query(row, &scope{outer: in, from: in.from, star: source}) })
		case action.index("=") >= 0:
			t.assign(action[1:], in)
		default: // DuckDB takes the source's columns
			t.store(action[1:], table, whole)
		}
	}
}
