package plan

import (
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/sift"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/internal/sqltype"
)

// Fold is how the rows that follow a key's first become one. By then an upsert or a MERGE can only update too.
type Fold struct {
	sift.Folding
	// Update is that statement. Its inputs are the plan's, and then the running values.
	Update *backend.Op
	// Write runs it. It is nil if such rows change nothing.
	Write Writers
	// Constraints holds those that the update can break, and Proposed those that an upsert checks before it finds the stored row.
	Constraints, Proposed []backend.Constraint
	// Zoned holds the times that are compared with a column without a time zone. That changes their order only where clocks go back.
	Zoned []int
	// Evaluated holds the values that the server computes even for a row which takes no effect.
	Evaluated []backend.Value
	// Inserts says that each key is stored after its first row, and Indexed that it is stored once at most.
	Inserts, Indexed bool
	// Filtered is Change.Filtered.
	Filtered bool
	// Lock, if set, is the clause that keeps other writers from the stored rows while the client works out their fate.
	Lock string
	// Drawing, if set, writes the first rows, and uses up a sequence value for each of the others.
	Drawing backend.Writer
}

// folder turns a statement into a Fold.
type folder struct {
	*planner
	fold *Fold
	// failed says that the statement has a part which cannot be folded.
	failed bool
}

// fold returns nil unless folded rows provably end as single rows do.
func (p *planner) fold(step Step) *Fold {
	if p.Traits.Thresholds.Fold == 0 || p.Shape == nil || !p.hidesUnwrittenRows() {
		return nil
	}
	update := &backend.Op{
		Statement: &sqltext.Statement{Verb: sqltext.Update, Table: p.statement().Table},
		Dialect:   p.Dialect, Shape: p.Shape, Verb: sqltext.Update, Inputs: slices.Clone(p.Inputs),
	}
	f := &folder{planner: p, fold: &Fold{Update: update}}
	var set []sqltext.Assignment
	var conditions []sqltext.Expr
	switch step := step.(type) {
	case *Upsert:
		set, conditions = f.upsert(step)
	case *Change:
		set, conditions = f.change(step)
	default:
		return nil
	}
	f.assign(set)
	for _, condition := range conditions {
		f.filter(f.resolve(condition))
	}
	f.constrain()
	if p.Traits.EvaluatesEveryAction && (p.statement().Merge != nil || p.Verb == sqltext.Insert && conditions != nil) {
		f.fold.Evaluated = slices.Concat(update.Set, f.mergeInserts())
	}
	// Stored rows with one key can differ in their versions, and so in the rows that add to them.
	if f.failed || p.needsEveryWrite(update.Set) || !f.fold.Indexed && f.fold.Guard != nil && f.fold.Running != nil {
		return nil
	}
	// A key's first row has locked the stored one, unless it has failed a condition. An upsert's has even then.
	if conditions != nil && p.Verb != sqltext.Insert {
		f.fold.Lock = p.Traits.RowLock
	}
	if len(update.Set) > 0 {
		f.fold.Write = p.writers(update, backend.SkipsNone)
	}
	return f.fold
}

// hidesUnwrittenRows reports whether only a constraint, which a query can check, could tell that a row was not written.
func (p *planner) hidesUnwrittenRows() bool {
	shape, s := p.Shape, p.statement()
	switch {
	case shape.Triggers&p.events() != 0, shape.RowLock != "", shape.HiddenKeys != "", shape.Checked && !shape.ListsConstraints:
		return false
	case len(s.Returning) > 0, len(p.Read) > 0, p.PatternInputs() != nil, p.Presences() != nil:
		return false
	}
	return !slices.ContainsFunc(shape.Columns, func(c backend.Column) bool { return c.Restricted || c.Coerce != nil })
}

// upsert returns the assignments and conditions of a conflict clause.
func (f *folder) upsert(step *Upsert) (set []sqltext.Assignment, conditions []sqltext.Expr) {
	s, keys := f.statement(), f.arbiters()
	target, _, _ := s.Conflict.Cut("DO")
	if len(step.Keys) != 1 || f.whyDependent(keys) != "" || keys[0].Opaque != "" || target.Has("WHERE") {
		f.failed = true
		return nil, nil
	}
	f.fold.Inserts, f.fold.Indexed, set = true, true, s.Set
	for _, v := range f.Inserted() {
		f.failed = f.failed || (v.Input != backend.Computed || len(v.Expr.Arguments()) > 0) && !f.castChecks(v.Column)
		name := sqltext.Ident{Text: f.Shape.Columns[v.Column].Name, Quoted: true}
		switch {
		case slices.Contains(keys[0].Columns, v.Column):
			f.fold.Update.Match = append(f.fold.Update.Match, v)
		case s.Or.Has("REPLACE"):
			set = append(set, sqltext.Assignment{Column: name, Value: f.Dialect.Tokens("excluded." + sqltext.Quote(name.Text))})
		}
	}
	if f.draws() {
		f.fold.Drawing, _ = f.drawingWriter()
		f.failed = f.failed || f.fold.Drawing == nil
	}
	return set, s.ConflictFilter
}

// change returns the assignments and conditions of an UPDATE, a DELETE or a MERGE.
func (f *folder) change(step *Change) (set []sqltext.Assignment, conditions []sqltext.Expr) {
	s, update := f.statement(), f.fold.Update
	f.fold.Indexed, f.fold.Filtered, update.Match = step.Indexed, step.Filtered, f.Match
	if s.FromTable { // folding adds to LastWins only that the other rows are checked
		update.Set = f.Set
		f.failed = step.LastWins || f.Verb == sqltext.Delete || f.InPlace() != nil && f.Shape.Referenced || f.changesReferencedKey()
		f.failed = f.failed || slices.ContainsFunc(f.Set, func(v backend.Value) bool { return !f.castChecks(v.Column) })
		return nil, nil
	}
	if s.Merge == nil {
		f.failed = len(s.Set) == 0 && len(slices.Concat(s.Filter...).Arguments()) > 0
		return s.Set, s.Filter
	}
	f.failed = s.Merge.Deletes || s.Merge.ChoosesInserts || len(s.Merge.Matched) > 1
	f.fold.Inserts = len(s.Merge.Inserts) > 0
	for _, m := range f.Match { // such a marker keeps its own type
		compared := *f.Inputs[m.Input].Column
		f.failed = f.failed || update.Inputs[m.Input].Column != f.Inputs[m.Input].Column // and stands for one column only
		compared.Name = f.Shape.Columns[m.Column].Name
		update.Inputs[m.Input].Column = &compared
	}
	for _, when := range s.Merge.Matched {
		if _, condition, found := when.Cut("AND"); found {
			conditions = append(conditions, condition)
		}
	}
	f.failed = f.failed || len(s.Set) == 0 && conditions != nil // no update would evaluate them, though they may fail
	return s.Set, conditions
}

// mergeInserts returns what a MERGE's inserts compute from its markers, unless that cannot fail.
func (f *folder) mergeInserts() (values []backend.Value) {
	merge := f.statement().Merge
	for column := 0; merge != nil && column < len(f.Shape.Columns); column++ {
		for _, insert := range merge.Inserts {
			e := f.resolve(f.insertedInto(insert, column))
			input, isMarker := f.marker(e)
			if c := &f.Shape.Columns[column]; !isMarker || c.Cast || c.Type != f.Inputs[input].Type {
				values = append(values, backend.Value{Column: column, Input: backend.Computed, Expr: e})
			}
		}
	}
	return values
}

// castChecks reports whether a cast refuses all that a column would. One to PostgreSQL's bit(3), say, leaves out the length.
func (f *folder) castChecks(column int) bool {
	c := &f.Shape.Columns[column]
	return !c.Inexact || c.StoredType != "" || c.Declared.Kind == sqltype.JSON || c.Declared.Kind == sqltype.Decimal
}

// constrain finds the constraints that the update can break.
func (f *folder) constrain() {
	isGenerated := func(c int) bool { return c < 0 || f.Shape.Columns[c].Generated }
	for _, constraint := range f.Shape.Constraints {
		generated := slices.ContainsFunc(constraint.Columns, isGenerated)
		if generated || overlap(constraint.Columns, backend.ColumnsOf(f.fold.Update.Set)) {
			f.failed = f.failed || generated || constraint.Broken == ""
			f.fold.Constraints = append(f.fold.Constraints, constraint)
		}
		if f.Verb == sqltext.Insert && constraint.ChecksFirst {
			f.failed = f.failed || generated || constraint.Broken == "" || slices.ContainsFunc(constraint.Columns, f.TakesDefault)
			f.fold.Proposed = append(f.fold.Proposed, constraint)
		}
	}
}
