package fielduse

import (
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// relation is a table, a subquery's result or a row.
type relation struct {
	name    sqltext.Ident
	columns []column
	// rest, if set, is the flow of further columns whose names and number are not known.
	rest flow
	// arguments holds the occurrences of TABLE(?) whose fields are directly its columns.
	arguments []int
}

type column struct {
	name     string // as a catalog would hold it
	flow     flow
	implicit bool
}

func (r relation) all() flow {
	all := r.rest
	for _, c := range r.columns {
		all = all.with(c.flow)
	}
	return all
}

func (r relation) beside(other relation) relation {
	return relation{
		columns: slices.Concat(r.columns, other.columns), rest: r.rest.with(other.rest),
		arguments: slices.Concat(r.arguments, other.arguments),
	}
}

// scope holds what the names in one query mean.
type scope struct {
	outer      *scope
	ctes, from []relation
	// star is what * stands for, and aliases the select list so far.
	star, aliases relation
	// inExists says that the query within is that of an EXISTS, so its * reads no column.
	inExists bool
}

func (t *tracer) find(r relation, id sqltext.Ident) int {
	return slices.IndexFunc(r.columns, func(c column) bool { return t.dialect.Same(id, c.name) })
}

func (t *tracer) columnOf(r relation, id sqltext.Ident) flow {
	if i := t.find(r, id); i >= 0 {
		return t.read(r.columns[i].flow)
	}
	return r.rest.with(unknown)
}

func (t *tracer) named(relations []relation, id sqltext.Ident) (relation, bool) {
	for _, r := range slices.Backward(relations) {
		if t.dialect.Same(id, t.dialect.Stored(r.name)) {
			return r, true
		}
	}
	return relation{}, false
}

func (t *tracer) inFrom(in *scope, id sqltext.Ident) (relation, bool) {
	for ; in != nil; in = in.outer {
		if r, ok := t.named(in.from, id); ok {
			return r, true
		}
	}
	return relation{rest: unknown}, false
}

// resolve returns the flow of a column's name.
func (t *tracer) resolve(name sqltext.Name, in *scope) (possible flow) {
	last := name[len(name)-1]
	if len(name) > 1 {
		r, ok := t.inFrom(in, name[len(name)-2])
		if !ok { // perhaps the member of a struct
			return t.resolve(name[:len(name)-1], in).beyond(Inside).with(unknown)
		}
		return t.columnOf(r, last)
	}
	for s := in; s != nil; s = s.outer {
		for _, r := range slices.Concat([]relation{s.star}, s.from, []relation{s.aliases}) {
			if i := t.find(r, last); i >= 0 {
				return possible.with(t.read(r.columns[i].flow))
			}
		}
		for _, r := range s.from {
			possible = possible.with(r.rest)
		}
	}
	if row, ok := t.inFrom(in, last); ok {
		t.readWhole(row)
		return row.all().beyond(Inside).with(unknown)
	}
	return possible.with(unknown)
}

func (t *tracer) argument(occurrence int) relation {
	r := relation{arguments: []int{occurrence}}
	for i, name := range t.fields[occurrence] {
		r.columns = append(r.columns, column{name: name, flow: flow{{isField: true, field: Field{occurrence, i}}}})
	}
	return r
}

func (t *tracer) stored(name sqltext.Name) relation {
	r := relation{name: name[len(name)-1]}
	for i, c := range t.catalog(name) {
		r.columns = append(r.columns, column{c.Name, flow{{origin: Origin{Table: name.String(), Column: i}}}, c.Implicit})
	}
	if r.columns == nil {
		r.rest = unknown
	}
	return r
}

func (t *tracer) table(name sqltext.Name, in *scope) relation {
	for ; in != nil && len(name) == 1; in = in.outer {
		if r, ok := t.named(in.ctes, name[0]); ok {
			return r
		}
	}
	return t.stored(name)
}

// renamed gives a relation's first columns other names.
func (t *tracer) renamed(r relation, name sqltext.Ident, columns []sqltext.Ident) relation {
	if name.Text != "" {
		r.name = name
	}
	if len(columns) == 0 {
		return r
	}
	t.readWhole(r)
	if r.rest != nil {
		return relation{name: r.name, rest: r.all()}
	}
	r.columns = slices.Clone(r.columns)
	for i := range min(len(columns), len(r.columns)) {
		r.columns[i].name = t.dialect.Stored(columns[i])
	}
	return r
}

var (
	joinWords = sqltext.Keywords("ANTI ASOF CROSS FULL INNER LEFT NATURAL OUTER POSITIONAL RIGHT SEMI")
	// afterTable holds the words that may follow a table and are not its alias.
	afterTable = sqltext.Keywords(`EXCEPT FETCH FOR GROUP HAVING INTERSECT JOIN LIMIT OFFSET ON ORDER PIVOT QUALIFY RETURNING SELECT SET
		TABLESAMPLE UNION UNPIVOT USING WHEN WHERE WINDOW WITH`)
)

// alias reads [AS] name [(columns)].
func alias(e sqltext.Expr) (name sqltext.Ident, columns []sqltext.Ident, rest sqltext.Expr) {
	if e.StartsWith("AS") {
		e = e[1:]
	} else if e.At(0).In(afterTable) || e.At(0).In(joinWords) {
		return name, nil, e
	}
	if !e.At(0).IsName() {
		return name, nil, e
	}
	list, rest, _ := e[1:].Group()
	columns, _ = list.Idents()
	return e[0].Ident(), columns, rest
}

// from brings the tables of a FROM clause into scope.
func (t *tracer) from(e sqltext.Expr, in *scope) {
	for _, item := range e.Split(",") {
		before := in.star
		in.star = relation{}
		t.joins(item, in)
		in.star = before.beside(in.star)
	}
}

func (t *tracer) joins(e sqltext.Expr, in *scope) {
	natural := false
	for _, part := range e.Split("JOIN") {
		end := len(part)
		for end > 0 && part[end-1].In(joinWords) && !part.At(end-2).Is(".") {
			end--
		}
		table, on, _ := part[:end].Cut("ON")
		table, using, _ := table.Cut("USING")
		right := t.source(table, in)
		list, _, _ := using.Group()
		shared, _ := list.Idents()
		if natural {
			shared = t.commonNames(in.star, right)
		}
		in.from = append(in.from, right)
		in.star = t.joinOn(shared, in.star, right)
		t.expr(on, in)
		natural = part[end:].Index("NATURAL") >= 0
	}
}

func (t *tracer) commonNames(left, right relation) (shared []sqltext.Ident) {
	both := left.beside(right)
	t.readWhole(both)
	if both.rest != nil {
		t.giveUp(both)
	}
	for _, c := range left.columns {
		id := sqltext.Ident{Text: c.name, Quoted: true}
		if t.find(right, id) >= 0 {
			shared = append(shared, id)
		}
	}
	return shared
}

// joinOn returns the columns of a join in which the shared ones are compared, and stand once.
func (t *tracer) joinOn(shared []sqltext.Ident, left, right relation) relation {
	var merged relation
	for _, id := range shared {
		sides := []flow{t.columnOf(left, id).at(Site{}), t.columnOf(right, id).at(Site{})}
		merged.columns = append(merged.columns, column{name: t.dialect.Stored(id), flow: t.unite(sides, Compared)})
	}
	both := left.beside(right)
	both.columns = slices.DeleteFunc(both.columns, func(c column) bool { return t.find(merged, sqltext.Ident{Text: c.name, Quoted: true}) >= 0 })
	return merged.beside(both)
}

// source reads one table of a FROM clause.
func (t *tracer) source(e sqltext.Expr, in *scope) relation {
	if e.At(0).IsAny("LATERAL", "ONLY") {
		e = e[1:]
	}
	if e.At(1).Is("TABLE") && e.At(2).Is("(") { // Db2's FINAL TABLE (…)
		e = e[2:]
	}
	var r relation
	_, afterArgument, isArgument := e.CutTableArgument()
	occurrence := slices.IndexFunc(t.tables, func(a sqltext.TableArgument) bool { return isArgument && &a.Tokens[0] == &e[0] })
	inside, afterGroup, isGroup := e.Group()
	name, rest := e.CutName()
	switch {
	case occurrence >= 0:
		r, rest, t.seen[occurrence] = t.argument(occurrence), afterArgument, true
	case isGroup && isQuery(inside):
		r, rest = t.query(inside, in), afterGroup
	case isGroup:
		nested := &scope{outer: in}
		t.joins(inside, nested)
		in.from = append(in.from, nested.from...)
		r, rest = nested.star, afterGroup
	case name != nil && !rest.StartsWith("("):
		r = t.table(name, in)
	default: // a function or a file
		inside, rest, _ = rest.Group()
		r.rest = t.opaque(inside, in)
	}
	as, columns, rest := alias(rest)
	if rest.Index("PIVOT") >= 0 || rest.Index("UNPIVOT") >= 0 {
		t.giveUp(r)
		return relation{rest: unknown}
	}
	return t.renamed(r, as, columns)
}
