package postgres

import (
	"maps"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/backend"
)

type constraintFacts struct {
	// Check is the expression, or "" for a foreign key.
	Check   string
	Columns []string
	// Plain says that it reads some columns, and neither the whole row, a system column nor a column with a collation of its own.
	Plain bool
}

// addConstraints needs the shape's columns.
func (d *description) addConstraints() {
	f, shape := d.facts, &d.shape
	mayRefuse := func(c columnFacts) bool { return c.Type.Domain || c.Generated }
	shape.ListsConstraints = !f.RowSecurity && !f.Exclusion && !f.Remote && !f.Partition && len(f.Tree) == 1 &&
		f.Encoding == "UTF8" && !slices.ContainsFunc(f.Columns, mayRefuse)
	for _, name := range slices.Sorted(maps.Keys(f.Constraints)) {
		facts := f.Constraints[name]
		constraint := backend.Constraint{Columns: d.indexes(facts.Columns), ChecksFirst: facts.Check != ""}
		isPadded := func(c int) bool { return shape.Columns[c].Padded }
		switch {
		case facts.Check == "":
		case facts.Plain && !slices.ContainsFunc(constraint.Columns, isPadded):
			constraint.Broken = "(" + facts.Check + ") IS FALSE"
		default:
			constraint.Columns = d.allColumns()
		}
		shape.Constraints = append(shape.Constraints, constraint)
	}
}
