package duckdb

import (
	"context"
	"database/sql/driver"
	"regexp"
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/analyse"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// constraints are what the engine checks beside unique keys and NOT NULL.
type constraints struct {
	checks []check
	// parents holds the table's foreign keys, and children those that refer to it.
	parents, children []reference
	// looked says that the checks' functions have been looked up.
	looked bool
}

type check struct {
	expression string
	columns    []int
	// unknown holds the functions that may be volatile, which TRY refuses.
	unknown []string
}

// reference is a foreign key as one of its two tables sees it.
type reference struct {
	text    string
	columns []int
	// other is the other table's SQL, and theirs names its columns.
	other  string
	theirs []string
}

// A foreign key cannot leave its schema.
const constraintsQuery = `SELECT table_name, constraint_type, constraint_name, constraint_text, constraint_column_names,
	coalesce(expression, ''), coalesce(referenced_table, ''), referenced_column_names
	FROM duckdb_constraints() WHERE database_name = $1 AND schema_name = $2
	AND (table_name = $3 OR lower(referenced_table) = lower($3)) ORDER BY constraint_index`

// addConstraint takes a row of constraintsQuery.
func (t *table) addConstraint(at place, row []driver.Value) {
	beside := func(name string) string {
		if sqltext.DuckDB.Same(sqltext.Ident{Text: name}, at.table) {
			return at.sql()
		}
		return place{at.database, at.schema, name}.sql()
	}
	owner, kind, text, columns := beside(row[0].(string)), row[1].(string), row[3].(string), texts(row[4])
	switch kind {
	case "PRIMARY KEY", "UNIQUE":
		t.addKey(backend.Key{Name: row[2].(string), Primary: kind == "PRIMARY KEY", Columns: t.find(columns)})
	case "CHECK":
		t.addCheck(row[5].(string), t.find(columns))
	case "FOREIGN KEY":
		parent, keys := beside(row[6].(string)), texts(row[7])
		if owner == at.sql() {
			t.addParent(reference{text, t.find(columns), parent, keys})
		}
		if parent == at.sql() {
			t.shape.Referenced, t.children = true, append(t.children, reference{text, t.find(keys), owner, columns})
		}
		if owner == parent {
			t.addReference(t.find(columns), t.find(keys))
		}
	}
}

// markReinserts finds the columns whose update is a delete and an insert. indexed holds those that some index reads.
func (t *table) markReinserts(indexed []int) {
	for i := range t.shape.Columns {
		c := &t.shape.Columns[i]
		c.Reinserts = t.shape.InKey(i) || slices.Contains(indexed, i) || among(t.parents, i) || holdsList.MatchString(c.SQLType)
	}
}

// holdsList matches the types that the engine cannot update in place.
var holdsList = regexp.MustCompile(`^(STRUCT\(.*)?(\b(MAP|UNION)\(|\[\d*\])|\]$`)

func (t *table) find(names []string) (columns []int) {
	for _, name := range names {
		columns = append(columns, t.shape.Find(sqltext.DuckDB, sqltext.Ident{Text: name}))
	}
	return columns
}

func (t *table) addCheck(expression string, columns []int) {
	tokens, constraint := sqltext.DuckDB.Tokens(expression), backend.Constraint{Columns: columns}
	if t.meansSameOutside(tokens, columns) {
		constraint.Broken = "CAST(" + expression + " AS INTEGER) = 0"
	}
	if constraint.Broken != "" && !analyse.EscapesTry(tokens) {
		t.checks = append(t.checks, check{expression, columns, analyse.MayBeVolatile(tokens)})
	}
	t.shape.Checked, t.shape.Constraints = true, append(t.shape.Constraints, constraint)
}

// meansSameOutside reports whether a query can evaluate a check as its table does.
func (t *table) meansSameOutside(check sqltext.Expr, columns []int) bool {
	for i, token := range check {
		isOwn := t.shape.Find(sqltext.DuckDB, token.Ident()) >= 0 || sqltext.DuckDB.Same(token.Ident(), t.shape.Name)
		if token.IsName() && check.At(i+1).Is(".") && !isOwn {
			return false
		}
	}
	return !slices.ContainsFunc(columns, func(c int) bool { return c < 0 || t.shape.Columns[c].Collated })
}

func (t *table) addParent(parent reference) {
	constraint := backend.Constraint{Columns: parent.columns}
	if parent.other != t.shape.SQL {
		constraint.Broken = t.lacksParent(parent)
	}
	t.shape.Checked, t.shape.Constraints, t.parents = true, append(t.shape.Constraints, constraint), append(t.parents, parent)
}

// newValue names a column of a row that is about to be written, and that a query gives the table's name.
func (t *table) newValue(column int) string {
	return sqltext.Quote(t.shape.Name, t.shape.Columns[column].Name)
}

// lacksParent renders whether such a row refers to one that is not stored.
func (t *table) lacksParent(parent reference) string {
	missing := "NOT EXISTS (FROM " + parent.other + t.joins(parent, t.newValue) + ")"
	for _, c := range parent.columns {
		missing += " AND " + t.newValue(c) + " IS NOT NULL"
	}
	return missing
}

// isOwnParent renders whether such a row refers to itself, which the engine refuses.
func (t *table) isOwnParent(parent reference) string {
	terms := make([]string, len(parent.columns))
	for i, key := range t.find(parent.theirs) {
		terms[i] = t.newValue(key) + " " + t.shape.Columns[key].Collation + " = " + t.newValue(parent.columns[i])
	}
	return strings.Join(terms, " AND ")
}

// A macro has no stability, and may hide anything.
const steadyQuery = `SELECT bool_and(coalesce(stability <> 'VOLATILE', false)) FROM duckdb_functions() WHERE function_name = lower($1)`

// dropVolatileChecks is put off until the checks are needed, because the list of functions is slow.
func (t *table) dropVolatileChecks(ctx context.Context) error {
	if t.looked {
		return nil
	}
	var kept []check
	for _, c := range t.checks {
		steady := true
		for i := 0; steady && i < len(c.unknown); i++ {
			var err error
			steady, err = queryValue[bool](uninterrupted(ctx), t.session, steadyQuery, c.unknown[i])
			if err != nil {
				return err
			}
		}
		if steady {
			kept = append(kept, c)
		}
	}
	t.checks, t.looked = kept, true
	return nil
}

// constrains reports whether a check or a foreign key reads a column.
func (t *table) constrains(column int) bool {
	checked := slices.ContainsFunc(t.checks, func(c check) bool { return slices.Contains(c.columns, column) })
	return checked || among(t.parents, column) || among(t.children, column)
}

// joins renders a reference's condition between the other table and the expressions for this one's columns.
func (t *table) joins(r reference, ours func(column int) string) string {
	terms := make([]string, len(r.columns))
	for i, c := range r.columns {
		terms[i] = "dbsl_other." + sqltext.Quote(r.theirs[i]) + " " + t.shape.Columns[c].Collation + " = " + ours(c)
	}
	return " AS dbsl_other WHERE " + strings.Join(terms, " AND ")
}

// reinserts reports whether the engine runs an update of these columns as a delete and an insert, which no child may see.
func (t *table) reinserts(columns []int) bool {
	return slices.ContainsFunc(columns, func(c int) bool { return t.shape.Columns[c].Reinserts })
}

func among(references []reference, column int) bool {
	return slices.ContainsFunc(references, func(r reference) bool { return slices.Contains(r.columns, column) })
}

// isReferred renders whether a child refers to the row with these expressions for its columns.
func (t *table) isReferred(child reference, ours func(column int) string) string {
	return "EXISTS (FROM " + child.other + t.joins(child, ours) + ")"
}

// unlessReferred renders further terms for a clash of the row in from. The engine meets its children before the clash.
func (t *table) unlessReferred(assigned []int, from string) (terms string) {
	if !t.reinserts(assigned) {
		return ""
	}
	stored := func(c int) string { return "(SELECT " + sqltext.Quote(t.shape.Columns[c].Name) + from + ")" }
	for _, child := range t.children {
		terms += " AND NOT " + t.isReferred(child, stored)
	}
	return terms
}
