package fielduse

import (
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

var (
	queryWords  = sqltext.Keywords("DELETE FROM INSERT MERGE SELECT UPDATE VALUES WITH")
	setWords    = sqltext.Keywords("EXCEPT INTERSECT UNION")
	clauseWords = sqltext.Keywords("FETCH FOR FROM GROUP HAVING INTO LIMIT OFFSET ORDER QUALIFY SELECT SET WHERE WINDOW")
)

// without drops each of the words in turn from the start of e.
func without(e sqltext.Expr, words ...string) sqltext.Expr {
	for _, word := range words {
		if e.StartsWith(word) {
			e = e[1:]
		}
	}
	return e
}

func isQuery(e sqltext.Expr) bool {
	if inside, rest, ok := e.Group(); ok {
		continues := rest.At(0).In(setWords) || rest.At(0).In(clauseWords)
		return isQuery(inside) && (len(rest) == 0 || continues)
	}
	return e.At(0).In(queryWords)
}

// query follows a statement or a subquery, and returns its result.
func (t *tracer) query(e sqltext.Expr, outer *scope) relation {
	in := &scope{outer: outer}
	if e.StartsWith("WITH") {
		return t.query(t.with(e[1:], in), in)
	}
	body, returning, _ := e.Cut("RETURNING")
	branches := e.Clauses(setWords)
	inside, _, isGroup := e.Group()
	switch {
	case e.StartsWith("INSERT"):
		t.insert(body[1:], in)
	case e.StartsWith("MERGE"):
		t.merge(body[1:], in)
	case e.At(0).IsAny("UPDATE", "DELETE"):
		t.change(body[1:], in)
	case !isQuery(e) && !isGroup: // CREATE TABLE … AS, EXPLAIN, COPY (…) and the like
		for i := range e {
			if isQuery(e[i:]) && i > 0 {
				return t.query(e[i:], in)
			}
		}
		return relation{rest: unknown}
	case len(branches) > 1:
		return t.union(branches, in)
	case isGroup:
		return t.query(inside, in)
	case e.StartsWith("VALUES"):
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
func (t *tracer) with(e sqltext.Expr, in *scope) sqltext.Expr {
	recursive := e.StartsWith("RECURSIVE") || t.dialect == sqltext.Db2
	for e = without(e, "RECURSIVE"); ; e = e[1:] {
		name, columns, rest := alias(e)
		_, rest, _ = rest.Cut("AS")
		body, rest, _ := without(rest, "NOT", "MATERIALIZED").Group()
		if branches := body.Clauses(setWords); recursive && len(branches) > 1 {
			in.ctes = append(in.ctes, t.renamed(t.query(branches[0], in), name, columns))
		}
		in.ctes = append(in.ctes, t.renamed(t.query(body, in), name, columns))
		e = rest
		if !e.StartsWith(",") {
			return e
		}
	}
}

func (t *tracer) union(branches []sqltext.Expr, in *scope) relation {
	result := t.query(branches[0], in)
	for _, branch := range branches[1:] {
		branch = without(branch[1:], "ALL", "DISTINCT")
		next := t.query(without(branch, "BY", "NAME"), in)
		if branch.StartsWith("BY") {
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

func (t *tracer) values(e sqltext.Expr, in *scope) relation {
	rows := e.Clauses(clauseWords)[0].Split(",")
	result := t.row(rows[0], in)
	for _, row := range rows[1:] {
		result = t.stack(result, t.row(row, in))
	}
	return result
}

func (t *tracer) selection(e sqltext.Expr, in *scope) relation {
	clauses := e.Clauses(clauseWords)
	list := sqltext.Expr{{Kind: sqltext.Symbol, Text: "*"}} // DuckDB needs no SELECT
	for _, clause := range clauses {
		if clause.StartsWith("FROM") {
			t.from(clause[1:], in)
		} else if clause.StartsWith("SELECT") {
			list = without(clause[1:], "ALL", "DISTINCT")
		}
	}
	if list.StartsWith("ON") {
		var keys sqltext.Expr
		keys, list, _ = list[1:].Group()
		t.list(keys, in)
	}
	if in.outer.inExists && len(list) == 1 && list[0].Is("*") {
		list = nil
	}
	result := t.items(list, in)
	t.conditions(clauses, in)
	return result
}

// conditions follows the clauses that neither name tables nor give columns.
func (t *tracer) conditions(clauses []sqltext.Expr, in *scope) {
	for _, clause := range clauses {
		if clause.At(0).In(clauseWords) && !clause[0].IsAny("FROM", "INTO", "SELECT", "SET") {
			t.list(without(clause[1:], "BY"), in)
		}
	}
}

// items follows a select list.
func (t *tracer) items(e sqltext.Expr, in *scope) (result relation) {
	for _, item := range e.Split(",") {
		star := slices.IndexFunc(item, func(t sqltext.Token) bool { return t.Is("*") })
		if star == 0 || item.At(star-1).Is(".") && item.Index("*") == star {
			result = result.beside(t.expand(item[:star], item[star+1:], in))
			continue
		}
		value, name := namedValue(item)
		c := column{name: t.dialect.Stored(name), flow: t.expr(value, in)}
		if reference, rest := item.CutName(); reference != nil && len(rest) == 0 {
			c.flow = c.flow.at(Site{&item[0], &item[len(item)-1], true})
		}
		result.columns = append(result.columns, c)
		in.aliases.columns = append(in.aliases.columns, c)
	}
	return result
}

// expand returns the columns of * or of table.*.
func (t *tracer) expand(qualifier, modifiers sqltext.Expr, in *scope) relation {
	all := in.star
	if len(qualifier) > 1 {
		all, _ = t.inFrom(in, qualifier[len(qualifier)-2].Ident())
	}
	t.readWhole(all)
	list, rest, grouped := without(modifiers, "EXCLUDE").Group()
	if !grouped {
		list = without(modifiers, "EXCLUDE")
	}
	excluded, plain := list.Idents()
	onlyExcludes := plain && (!grouped || len(rest) == 0)
	if len(modifiers) > 0 && !onlyExcludes {
		return relation{rest: all.all().at(Site{}).with(t.opaque(modifiers, in))}
	}
	result := relation{rest: all.rest}
	for _, c := range all.columns {
		if !slices.ContainsFunc(excluded, func(id sqltext.Ident) bool { return t.dialect.Same(id, c.name) }) {
			result.columns = append(result.columns, column{name: c.name, flow: c.flow.at(Site{})})
		}
	}
	return result
}

// endsValue holds the words at the end of a select item that are not its alias.
var endsValue = sqltext.Keywords("DAY DAYS END FALSE HOUR HOURS MINUTE MINUTES MONTH MONTHS NULL PRECISION SECOND SECONDS TRUE YEAR YEARS ZONE")

// namedValue divides a select item into its value and its name.
func namedValue(e sqltext.Expr) (value sqltext.Expr, name sqltext.Ident) {
	n := len(e)
	last, before := e.At(n-1), e.At(n-2)
	switch {
	case e.At(0).IsName() && e.At(1).Is(":") && !e.At(2).Is(":"):
		return e[2:], e[0].Ident()
	case !last.IsName():
		return e, name
	case before.Is("AS"):
		return e[:n-2], last.Ident()
	case n == 1 || before.Kind == sqltext.Symbol && !strings.Contains(")]", before.Text):
		return e, last.Ident()
	case last.Is("END"), last.In(endsValue) && !e.At(n-3).Is(".") && n > 2:
		return e, name
	}
	return e[:n-1], last.Ident()
}

// target brings the table that a statement writes into scope.
func (t *tracer) target(e sqltext.Expr, in *scope) (rest sqltext.Expr) {
	name, rest := without(e, "OR", "IGNORE", "REPLACE", "INTO", "FROM", "ONLY").CutName()
	r := relation{rest: unknown}
	if name != nil {
		r = t.stored(name)
	}
	if rest.StartsWith("AS") && rest.At(1).IsName() {
		r.name, rest = rest[1].Ident(), rest[2:]
	} else if rest.At(0).IsName() && rest.At(1).In(afterTable) && !rest[0].In(afterTable) {
		r.name, rest = rest[0].Ident(), rest[1:]
	}
	in.from, in.star = []relation{r}, r
	return rest
}

// filled returns the columns that an INSERT fills, and what follows their list.
func (t *tracer) filled(e sqltext.Expr, table relation) (columns relation, rest sqltext.Expr) {
	list, rest, ok := e.Group()
	if ok && !isQuery(list) {
		return t.assigned(list, table), rest
	}
	table.columns = slices.DeleteFunc(slices.Clone(table.columns), func(c column) bool { return c.implicit })
	return table, e
}

// assigned returns the columns in the list of an INSERT, or to the left of an assignment.
func (t *tracer) assigned(list sqltext.Expr, table relation) (columns relation) {
	for _, item := range list.Split(",") {
		c := column{flow: unknown}
		if name, rest := item.CutName(); name != nil && len(rest) == 0 {
			c.flow = t.columnOf(table, name[len(name)-1])
		}
		columns.columns = append(columns.columns, c)
	}
	return columns
}

// store pairs a source with the columns that it fills, by position or BY NAME.
func (t *tracer) store(e sqltext.Expr, table relation, source func(sqltext.Expr) relation) {
	columns, rest := t.filled(without(e, "BY", "POSITION"), table)
	rows := source(without(rest, "NAME", "OVERRIDING", "SYSTEM", "USER", "VALUE"))
	if e.StartsWith("BY", "NAME") {
		columns = relation{}
		for _, c := range rows.columns {
			columns.columns = append(columns.columns, column{flow: t.columnOf(table, sqltext.Ident{Text: c.name, Quoted: true})})
		}
	}
	t.meetRows(rows, columns, Stored)
}

func (t *tracer) insert(e sqltext.Expr, in *scope) {
	e, conflict, _ := t.target(e, in).Cut("ON", "CONFLICT")
	table := in.from[0]
	t.store(e, table, func(source sqltext.Expr) relation { return t.query(source, in.outer) })
	in.from = append(in.from, t.renamed(table, sqltext.Ident{Text: "excluded"}, nil))
	_, update, _ := conflict.Cut("DO", "UPDATE")
	t.assign(update, in)
}

// change follows an UPDATE or a DELETE.
func (t *tracer) change(e sqltext.Expr, in *scope) {
	e = t.target(e, in)
	for _, clause := range e.Clauses(clauseWords) {
		if clause.At(0).IsAny("FROM", "USING") {
			t.from(clause[1:], in)
		}
	}
	t.assign(e, in)
}

// assign follows SET and WHERE.
func (t *tracer) assign(e sqltext.Expr, in *scope) {
	clauses := e.Clauses(clauseWords)
	t.conditions(clauses, in)
	for _, clause := range clauses {
		if !clause.StartsWith("SET") {
			continue
		}
		for _, assignment := range clause[1:].Split(",") {
			left, right, _ := assignment.Cut("=")
			if list, _, ok := left.Group(); ok {
				left = list
			}
			t.meetRows(t.row(right, in), t.assigned(left, in.from[0]), Stored)
		}
	}
}

func (t *tracer) merge(e sqltext.Expr, in *scope) {
	parts := without(t.target(e, in), "USING").Split("WHEN")
	t.joins(parts[0], in)
	table, source := in.from[0], in.from[len(in.from)-1]
	whole := func(sqltext.Expr) relation { return t.expand(nil, nil, &scope{star: source}) }
	for _, part := range parts[1:] {
		condition, action, _ := part.Cut("THEN")
		_, condition, _ = condition.Cut("AND")
		t.expr(condition, in)
		switch {
		case !action.At(0).IsAny("INSERT", "UPDATE"):
		case action.Index("VALUES") >= 0:
			t.store(action[1:], table, func(row sqltext.Expr) relation { return t.query(row, &scope{outer: in, from: in.from, star: source}) })
		case action.Index("=") >= 0:
			t.assign(action[1:], in)
		default: // DuckDB takes the source's columns
			t.store(action[1:], table, whole)
		}
	}
}
