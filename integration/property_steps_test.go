package integration

import (
	"slices"
	"strings"

	"pgregory.net/rapid"
)

// experiment is one random table and the way to make batches for it.
type experiment struct {
	*twins
	*shape
	rapid *rapid.T
	plan  batchPlan
	// stored holds the rows that the table starts with.
	stored [][]any
	// outcomes are those of the last statement, with a report and without.
	outcomes []*outcome
}

// step runs one array statement against its oracle, and reports whether it succeeded.
type step struct {
	name string
	run  func(e *experiment) bool
	// byKey says that it finds its rows by the primary key.
	byKey bool
}

var (
	loadStep   = step{name: "load", run: (*experiment).load}
	insertStep = step{name: "insert", run: (*experiment).insert}
	upsertStep = step{name: "upsert", run: (*experiment).upsert}
	modifyStep = step{name: "modify", run: (*experiment).modify, byKey: true}
	updateStep = step{name: "update", run: (*experiment).update, byKey: true}
	deleteStep = step{name: "delete", run: (*experiment).delete, byKey: true}
)

func (tg *target) steps() []step {
	steps := []step{loadStep, insertStep, modifyStep, updateStep, deleteStep}
	if tg.onConflict {
		steps = append(steps, upsertStep)
	}
	return steps
}

// newExperiment creates a table and stores some random rows in it.
func newExperiment(t *rapid.T, f *fixture, s *shape, plan batchPlan, stored int) *experiment {
	t.Log(s.ddl())
	e := &experiment{twins: f.in(t).twins(s.ddl()...), shape: s, rapid: t, plan: plan}
	t.Cleanup(func() { e.both(s.drops()...) })
	plan.size = stored
	b := e.drawBatch(t, plan)
	if !e.check(e.single(e.insertSQL()), b, e.insertSQL()+accept, b.columns...) {
		t.Fatal("the rows to store are refused")
	}
	for i, row := range b.rows {
		if !slices.Contains(e.outcomes[0].Skipped, i+1) {
			e.stored = append(e.stored, row)
		}
	}
	if s.referenced != nil {
		e.relatives = []string{"_child"}
		e.both(s.adoptSQL(drawEvenly(t, "rows to a child", []int{1, 2, 100})))
	}
	return e
}

// check is compare, and also checks what the statement draws from the table's sequence.
func (e *experiment) check(apply rowStatement, b batch, statement string, args ...any) bool {
	e.t.Helper()
	e.t.Logf("%s with %.2000s", statement, b)
	before := e.nextValues()
	reported, quiet := e.compareBothWays(apply, b.rows, statement, args...)
	e.outcomes = []*outcome{reported, quiet}
	after := e.nextValues()
	drawn := func(table string) int { return after[table] - before[table] - 1 }
	for table, o := range map[string]*outcome{e.actual: reported, e.quiet: quiet} {
		if o.err == nil && drawn(table) != drawn(e.model) {
			o.failf("drew %d sequence values, and single rows %d", drawn(table), drawn(e.model))
		}
		if drawn(table) > 2*len(b.rows) {
			o.failf("drew %d sequence values for %d rows", drawn(table), len(b.rows))
		}
	}
	return reported.err == nil
}

// nextValues draws one value from the sequence of each twin, if they have one.
func (e *experiment) nextValues() map[string]int {
	if e.counter == "" {
		return nil
	}
	values := map[string]int{}
	for _, table := range []string{e.actual, e.quiet, e.model} {
		var value int
		must(e.t, e.plain.QueryRow(on(table, "SELECT nextval('@_s')")).Scan(&value))
		values[table] = value
	}
	return values
}

func (e *experiment) either(label string) bool { return rapid.Bool().Draw(e.rapid, label) }

// drawChanges draws the rows for a statement that may change stored ones.
func (e *experiment) drawChanges() batch {
	if e.referenced != nil && e.either("detour") {
		return e.detour()
	}
	return e.drawBatch(e.rapid, e.plan)
}

// detour gives each stored row new values and then its old ones. The table
// ends as it began, and only a child can tell what happened in between.
func (e *experiment) detour() batch {
	const unused = 1000
	away := e.drawBatch(e.rapid, batchPlan{size: len(e.stored), pick: e.plan.pick, distinct: true, first: unused}).rows
	for i, row := range e.stored {
		copy(away[i], row[:len(e.primary)])
	}
	return boxedBatch(slices.Concat(away, e.stored), len(e.types))
}

func (e *experiment) insertSQL() string {
	return "INSERT INTO @ " + columnList(e.columns()) + " VALUES (?" + strings.Repeat(", ?", len(e.columns())-1) + ")"
}

// whereKey compares the primary key with markers as they come.
func (e *experiment) whereKey() string { return " WHERE " + list(e.primary, " = ?", " AND ") }

// whereStoredKey finds the row that an insert of the same values wrote, as FROM TABLE does.
func (e *experiment) whereStoredKey() string {
	return " WHERE " + joined(e.primary, " AND ", func(c int) string { return columnName(c) + " = CAST(? AS " + e.types[c].sql + ")" })
}

// updateSQL returns the update without its WHERE, and the column for each marker of both.
func (e *experiment) updateSQL() (string, []int) {
	return "UPDATE @ SET " + list(e.others(), " = ?", ", "), slices.Concat(e.others(), e.primary)
}

// surelyClashes is the size from which a batch of random rows must be expected to break a unique key.
const surelyClashes = 100

// clause mostly accepts duplicates, since a batch that fails shows less.
func (e *experiment) clause() string {
	if e.plan.size < surelyClashes && rapid.IntRange(0, 3).Draw(e.rapid, "strict") == 3 {
		return ""
	}
	return accept
}

// secondKeyClause is clause for a statement that can clash only on a second key.
func (e *experiment) secondKeyClause() string {
	if e.unique == nil {
		return ""
	}
	return e.clause()
}

// load is a plain insert of distinct rows into the emptied table.
func (e *experiment) load() bool {
	for _, suffix := range e.relatives {
		e.both("DELETE FROM @" + suffix)
	}
	e.both("DELETE FROM @")
	return e.insertBatch(batchPlan{size: e.plan.size, pick: e.plan.pick, distinct: true}, "")
}

func (e *experiment) insert() bool { return e.insertBatch(e.plan, e.clause()) }

func (e *experiment) insertBatch(plan batchPlan, clause string) bool {
	b := e.drawBatch(e.rapid, plan)
	if e.either("from table") {
		return e.check(e.single(e.insertSQL()), b, "INSERT INTO @ FROM TABLE ?"+clause, b.drawTable(e.rapid))
	}
	return e.check(e.single(e.insertSQL()), b, e.insertSQL()+clause, b.columns...)
}

// upsert is an insert with the back end's own conflict clause.
func (e *experiment) upsert() bool {
	key := e.primary
	if key == nil || e.unique != nil && e.either("on the second key") {
		key = e.unique
	}
	changed := slices.DeleteFunc(e.others(), func(c int) bool { return slices.Contains(key, c) })
	action := "UPDATE SET " + joined(changed, ", ", func(c int) string { return columnName(c) + " = excluded." + columnName(c) })
	if rapid.IntRange(0, 3).Draw(e.rapid, "do nothing") == 3 {
		action = "NOTHING"
	}
	statement := e.insertSQL() + " ON CONFLICT " + columnList(key) + " DO " + action
	b := e.drawChanges()
	return e.check(e.single(statement), b, statement, b.columns...)
}

func (e *experiment) modify() bool {
	b := e.drawChanges()
	update, cells := e.updateSQL()
	apply := e.single(update+e.whereStoredKey(), cells...).orElse(e.single(e.insertSQL()))
	return e.check(apply, b, "MODIFY @ FROM TABLE ?"+e.secondKeyClause(), b.drawTable(e.rapid))
}

func (e *experiment) update() bool {
	update, cells := e.updateSQL()
	return e.change(update, cells, "UPDATE @ FROM TABLE ?"+e.secondKeyClause())
}

func (e *experiment) delete() bool {
	return e.change("DELETE FROM @", e.primary, "DELETE FROM @ FROM TABLE ?")
}

// change runs an update or a delete by key, with markers or in its other spelling.
func (e *experiment) change(withoutWhere string, cells []int, fromTable string) bool {
	b := e.drawChanges()
	if e.either("from table") {
		return e.check(e.single(withoutWhere+e.whereStoredKey(), cells...), b, fromTable, b.drawTable(e.rapid))
	}
	// Here the oracle runs the very same SQL, so it also says what an inexact key matches.
	statement := withoutWhere + e.whereKey()
	b = b.only(cells)
	return e.check(e.single(statement), b, statement, b.columns...)
}
