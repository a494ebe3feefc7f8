package harness

import (
	"slices"
	"strings"

	"pgregory.net/rapid"

	"github.com/go-dbsl/go-dbsl/cli_ini"
)

// Experiment is one random table and the way to make batches for it.
type Experiment struct {
	*Twins
	*Shape
	rapid *rapid.T
	plan  BatchPlan
	// stored holds the rows that the table starts with.
	stored [][]any
	// Outcomes are those of the last statement, with a report and without.
	Outcomes []*Outcome
	// into, if set, ends each statement in RETURNING … INTO ?.
	into *intoClause
}

// Step runs one array statement against its oracle, and reports whether it succeeded.
type Step struct {
	Name string
	Run  func(e *Experiment) bool
	// ByKey says that it finds its rows by the primary key.
	ByKey bool
}

// One step for each kind of array statement.
var (
	LoadStep   = Step{Name: "load", Run: (*Experiment).load}
	InsertStep = Step{Name: "insert", Run: (*Experiment).Insert}
	upsertStep = Step{Name: "upsert", Run: (*Experiment).upsert}
	ModifyStep = Step{Name: "modify", Run: (*Experiment).modify, ByKey: true}
	UpdateStep = Step{Name: "update", Run: (*Experiment).update, ByKey: true}
	DeleteStep = Step{Name: "delete", Run: (*Experiment).delete, ByKey: true}
)

// Steps returns the steps that the back end has statements for.
func (tg *Target) Steps() []Step {
	steps := []Step{LoadStep, InsertStep, ModifyStep, UpdateStep, DeleteStep}
	if tg.OnConflict {
		steps = append(steps, upsertStep)
	}
	return steps
}

// NewExperiment creates a table and stores some random rows in it.
func NewExperiment(t *rapid.T, f *Fixture, s *Shape, plan BatchPlan, stored int) *Experiment {
	t.Log(s.ddl())
	e := &Experiment{Twins: f.In(t).Twins(s.ddl()...), Shape: s, rapid: t, plan: plan}
	t.Cleanup(func() { e.Both(s.drops()...) })
	plan.Size = stored
	b := e.drawBatch(t, plan)
	if !e.check(e.Single(e.insertSQL()), b, e.insertSQL()+Accept, b.columns...) {
		t.Fatal("the rows to store are refused")
	}
	for i, row := range b.rows {
		if !slices.Contains(e.Outcomes[0].Skipped, i+1) {
			e.stored = append(e.stored, row)
		}
	}
	if s.referenced != nil {
		e.Relatives = []string{"_child"}
		e.Both(s.adoptSQL(drawEvenly(t, "rows to a child", []int{1, 2, 100})))
	}
	return e
}

// check is compare, and also checks what the statement draws from the table's sequence.
func (e *Experiment) check(apply rowStatement, b Batch, statement string, args ...any) bool {
	e.T.Helper()
	if e.into != nil {
		apply, statement, args = e.into.addTo(apply, statement, args)
	}
	e.T.Logf("%s with %.2000s", statement, b)
	before := e.nextValues()
	reported, quiet := e.compareBothWays(apply, b.rows, statement, args...)
	e.Outcomes = []*Outcome{reported, quiet}
	after := e.nextValues()
	drawn := func(table string) int { return after[table] - before[table] - 1 }
	for table, o := range map[string]*Outcome{e.Actual: reported, e.quiet: quiet} {
		if o.Err == nil && drawn(table) != drawn(e.Model) {
			o.Failf("drew %d sequence values, and single rows %d", drawn(table), drawn(e.Model))
		}
		if drawn(table) > 2*len(b.rows) {
			o.Failf("drew %d sequence values for %d rows", drawn(table), len(b.rows))
		}
	}
	return reported.Err == nil
}

// nextValues draws one value from the sequence of each twin, if they have one.
func (e *Experiment) nextValues() map[string]int {
	if e.counter == "" {
		return nil
	}
	values := map[string]int{}
	for _, table := range []string{e.Actual, e.quiet, e.Model} {
		var value int
		Must(e.T, e.Plain.QueryRow(On(table, "SELECT nextval('@_s')")).Scan(&value))
		values[table] = value
	}
	return values
}

func (e *Experiment) either(label string) bool { return rapid.Bool().Draw(e.rapid, label) }

// drawChanges draws the rows for a statement that may change stored ones.
func (e *Experiment) drawChanges() Batch {
	if e.referenced != nil && e.either("detour") {
		return e.detour()
	}
	return e.drawBatch(e.rapid, e.plan)
}

// detour gives each stored row new values and then its old ones. The table
// ends as it began, and only a child can tell what happened in between.
func (e *Experiment) detour() Batch {
	const unused = 1000
	away := e.drawBatch(e.rapid, BatchPlan{Size: len(e.stored), Pick: e.plan.Pick, distinct: true, first: unused}).rows
	for i, row := range e.stored {
		copy(away[i], row[:len(e.primary)])
	}
	return boxedBatch(slices.Concat(away, e.stored), len(e.types))
}

func (e *Experiment) insertSQL() string {
	return "INSERT INTO @ " + columnList(e.columns()) + " VALUES (?" + strings.Repeat(", ?", len(e.columns())-1) + ")"
}

// whereKey compares the primary key with markers as they come.
func (e *Experiment) whereKey() string { return " WHERE " + List(e.primary, " = ?", " AND ") }

// whereStoredKey finds the row that an insert of the same values wrote, as FROM TABLE does.
func (e *Experiment) whereStoredKey() string {
	return " WHERE " + joined(e.primary, " AND ", func(c int) string { return ColumnName(c) + " = CAST(? AS " + e.types[c].sql + ")" })
}

// updateSQL returns the update without its WHERE, and the column for each marker of both.
func (e *Experiment) updateSQL() (string, []int) {
	return "UPDATE @ SET " + List(e.others(), " = ?", ", "), slices.Concat(e.others(), e.primary)
}

// updateByKey is the single-row statement of MODIFY and UPDATE … FROM TABLE. On DuckDB they
// leave out a unique key that stays the same, since assigning it fails for a row with children.
func (e *Experiment) updateByKey() rowStatement {
	update, cells := e.updateSQL()
	whole := e.Single(update+e.whereStoredKey(), cells...)
	if e.Backend != cli_ini.DuckDB || e.referenced == nil || e.unique == nil {
		return whole
	}
	rest := e.others()[len(e.unique):]
	same := joined(e.unique, "", func(c int) string {
		return " AND encode(" + ColumnName(c) + "::VARCHAR) IS NOT DISTINCT FROM encode(CAST(? AS " + e.types[c].sql + ")::VARCHAR)"
	})
	sameKey := "UPDATE @ SET " + List(rest, " = ?", ", ") + e.whereStoredKey() + same
	return e.inPlace(sameKey, slices.Concat(rest, e.primary, e.unique)...).OrElse(whole)
}

// surelyClashes is the size from which a batch of random rows must be expected to break a unique key.
const surelyClashes = 100

// clause mostly accepts duplicates, since a batch that fails shows less.
func (e *Experiment) clause() string {
	if e.plan.Size < surelyClashes && rapid.IntRange(0, 3).Draw(e.rapid, "strict") == 3 {
		return ""
	}
	return Accept
}

// secondKeyClause is clause for a statement that can clash only on a second key.
func (e *Experiment) secondKeyClause() string {
	if e.unique == nil {
		return ""
	}
	return e.clause()
}

// load is a plain insert of distinct rows into the emptied table.
func (e *Experiment) load() bool {
	for _, suffix := range e.Relatives {
		e.Both("DELETE FROM @" + suffix)
	}
	e.Both("DELETE FROM @")
	return e.insertBatch(BatchPlan{Size: e.plan.Size, Pick: e.plan.Pick, distinct: true}, "")
}

// Insert inserts a drawn batch, and reports whether it was accepted.
func (e *Experiment) Insert() bool { return e.insertBatch(e.plan, e.clause()) }

func (e *Experiment) insertBatch(plan BatchPlan, clause string) bool {
	b := e.drawBatch(e.rapid, plan)
	if e.either("from table") {
		return e.check(e.Single(e.insertSQL()), b, "INSERT INTO @ FROM TABLE ?"+clause, b.drawTable(e.rapid))
	}
	return e.check(e.Single(e.insertSQL()), b, e.insertSQL()+clause, b.columns...)
}

// upsert is an insert with the back end's own conflict clause.
func (e *Experiment) upsert() bool {
	key := e.primary
	if key == nil || e.unique != nil && e.either("on the second key") {
		key = e.unique
	}
	changed := slices.DeleteFunc(e.others(), func(c int) bool { return slices.Contains(key, c) })
	action := "UPDATE SET " + joined(changed, ", ", func(c int) string { return ColumnName(c) + " = excluded." + ColumnName(c) })
	if rapid.IntRange(0, 3).Draw(e.rapid, "do nothing") == 3 {
		action = "NOTHING"
	}
	statement := e.insertSQL() + " ON CONFLICT " + columnList(key) + " DO " + action
	b := e.drawChanges()
	return e.check(e.Single(statement), b, statement, b.columns...)
}

func (e *Experiment) modify() bool {
	b := e.drawChanges()
	apply := e.updateByKey().OrElse(e.Single(e.insertSQL()))
	return e.check(apply, b, "MODIFY @ FROM TABLE ?"+e.secondKeyClause(), b.drawTable(e.rapid))
}

func (e *Experiment) update() bool {
	update, cells := e.updateSQL()
	return e.change(update, cells, e.updateByKey(), "UPDATE @ FROM TABLE ?"+e.secondKeyClause())
}

func (e *Experiment) delete() bool {
	byKey := e.Single("DELETE FROM @"+e.whereStoredKey(), e.primary...)
	return e.change("DELETE FROM @", e.primary, byKey, "DELETE FROM @ FROM TABLE ?")
}

// change runs an update or a delete by key, with markers or in its other spelling.
func (e *Experiment) change(withoutWhere string, cells []int, byKey rowStatement, fromTable string) bool {
	b := e.drawChanges()
	if e.either("from table") {
		return e.check(byKey, b, fromTable, b.drawTable(e.rapid))
	}
	// Here the oracle runs the very same SQL, so it also says what an inexact key matches.
	statement := withoutWhere + e.whereKey()
	b = b.only(cells)
	return e.check(e.Single(statement), b, statement, b.columns...)
}
