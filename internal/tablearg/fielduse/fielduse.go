// Package fielduse follows the fields of each TABLE(?) through a statement, to the
// columns and types that they meet there. In JOIN TABLE(?) k ON k.day = item.sold
// the field day meets the column item.sold, and so should travel as its type.
package fielduse

import (
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// Trace is what a statement does with the fields of its TABLE(?).
type Trace struct {
	Meetings []Meeting
	// Pairs holds the fields that meet each other.
	Pairs [][2]Field
	// Named holds the fields that a name is known to mean.
	Named map[Field]bool
	// Whole says, for each occurrence, that the statement may read fields without naming them.
	Whole []bool
}

// Field is a field of one occurrence of TABLE(?).
type Field struct{ Occurrence, Index int }

// Meeting is a place where a field comes together with a value of another origin.
type Meeting struct {
	Field Field
	Origin
	Manner Manner
	// Distance is the greater of the field's and the other value's.
	Distance Distance
	// Site is where the statement names the field. It is zero for USING or *.
	Site Site
}

// Origin is what gives a value its type. It is zero where that is not known.
type Origin struct {
	// Table and Column are a name that the catalog was asked for, and an index into its answer.
	Table  string
	Column int
	// Type is the type of a cast or a literal, in upper case and without its parameters.
	Type string
}

// Manner is how a field meets a value.
type Manner uint8

// The manners. Compared includes the branches of a UNION, CASE or COALESCE.
const (
	Compared Manner = iota
	Stored
	Computed // they are operands of one arithmetic operator
)

// Distance is how much a value's type may have changed since its origin.
type Distance uint8

// The distances.
const (
	Direct  Distance = iota
	Shifted          // by arithmetic or date_trunc
	Inside           // by any other function or operator
)

// Site is a reference to a column.
type Site struct {
	first, last *sqltext.Token
	// item says that it is a whole item of a select list, and so names it.
	item bool
}

// CatalogColumn is a column of a stored table.
type CatalogColumn struct {
	Name string
	// Implicit says that an INSERT without a column list leaves it out.
	Implicit bool
}

// Follow follows the fields, whose names are given for each occurrence, through the
// statement. catalog returns a table's columns, or nil if they are not known.
func Follow(d sqltext.Dialect, s *sqltext.Statement, fields [][]string, catalog func(sqltext.Name) []CatalogColumn) Trace {
	t := &tracer{dialect: d, catalog: catalog, tables: s.TableArguments, fields: fields}
	t.Whole, t.seen = make([]bool, len(fields)), make([]bool, len(fields))
	t.Named = map[Field]bool{}
	t.query(s.Tokens, &scope{})
	// These read columns by pattern or by position.
	unnamed := slices.ContainsFunc(s.Tokens, func(t sqltext.Token) bool {
		return t.IsAny("COLUMNS", "PIVOT", "UNPIVOT") || t.Is("#") && d == sqltext.DuckDB
	})
	for i := range t.tables {
		t.Whole[i] = t.Whole[i] || unnamed
		if !t.seen[i] {
			t.giveUp(t.argument(i))
		}
	}
	return t.Trace
}

type tracer struct {
	Trace
	dialect sqltext.Dialect
	catalog func(sqltext.Name) []CatalogColumn
	tables  []sqltext.TableArgument
	fields  [][]string
	seen    []bool
}

// term is a field, or a value of another origin, that flows into an expression.
type term struct {
	isField  bool
	field    Field
	origin   Origin
	distance Distance
	site     Site
}

// flow holds the fields and columns that an expression's value may come from. A constant or a condition has none.
type flow []term

var unknown = flow{{}}

func (f flow) with(other flow) flow {
	f = slices.Clip(f)
	for _, term := range other {
		if !slices.Contains(f, term) {
			f = append(f, term)
		}
	}
	return f
}

// beyond returns the flow with each term at least that far from its origin.
func (f flow) beyond(distance Distance) (moved flow) {
	for _, term := range f {
		term.distance = max(term.distance, distance)
		moved = moved.with(flow{term})
	}
	return moved
}

// at returns the flow with a site for its fields.
func (f flow) at(site Site) (read flow) {
	for _, term := range f {
		if term.isField {
			term.site = site
		}
		read = read.with(flow{term})
	}
	return read
}

// meet records that each term of one flow comes together with each of the other.
func (t *tracer) meet(a, b flow, manner Manner) {
	for _, x := range a {
		for _, y := range b {
			field, other := x, y
			if y.isField {
				field, other = y, x
			}
			if other.isField && x.field != y.field {
				t.Pairs = append(t.Pairs, [2]Field{x.field, y.field})
			}
			// Inside a function and beside an unknown value, there is nothing to learn.
			saysNothing := field.distance == Inside && other.origin == (Origin{})
			if !field.isField || other.isField || saysNothing {
				continue
			}
			t.Meetings = append(t.Meetings, Meeting{field.field, other.origin, manner, max(x.distance, y.distance), field.site})
		}
	}
}

// unite lets flows meet each other, and returns them as one.
func (t *tracer) unite(flows []flow, manner Manner) (all flow) {
	for _, f := range flows {
		t.meet(all, f, manner)
		all = all.with(f)
	}
	return all
}

// meetRows pairs two rows by position.
func (t *tracer) meetRows(a, b relation, manner Manner) {
	if a.rest != nil || b.rest != nil {
		t.meet(a.all().with(b.all()), unknown, manner)
		return
	}
	for i := range min(len(a.columns), len(b.columns)) {
		t.meet(a.columns[i].flow, b.columns[i].flow, manner)
	}
}

// giveUp is for a relation whose columns cannot be followed further. They may all be read, and meet anything.
func (t *tracer) giveUp(r relation) {
	t.readWhole(r)
	t.meet(r.all().at(Site{}), unknown, Compared)
}

// read notes the fields in a flow as named, and returns it.
func (t *tracer) read(f flow) flow {
	for _, term := range f {
		if term.isField {
			t.Named[term.field] = true
		}
	}
	return f
}

func (t *tracer) readWhole(r relation) {
	for _, occurrence := range r.arguments {
		t.Whole[occurrence] = true
	}
}
