package integration

import (
	"flag"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/go-dbsl/go-dbsl/dbsl"
	"github.com/go-dbsl/go-dbsl/memtable"
)

// rapidFlags guards the flags, which are rapid's only way to take a seed.
var rapidFlags sync.Mutex

// checkProperty runs a property on so many cases, from a fixed seed.
// The flags -rapid.seed and -rapid.checks choose others.
func checkProperty(t *testing.T, seed, cases int, property func(*rapid.T)) {
	rapidFlags.Lock()
	defer rapidFlags.Unlock()
	if testing.Short() {
		cases *= 5 // rapid would run a fifth of them, which may be none
	}
	for name, value := range map[string]string{"rapid.seed": spell(seed), "rapid.checks": spell(cases), "rapid.nofailfile": "true"} {
		// Setting a flag's value directly leaves it out of Visit, which so lists the user's flags only.
		given := false
		flag.Visit(func(f *flag.Flag) { given = given || f.Name == name })
		if !given {
			must(t, flag.Lookup(name).Value.Set(value))
		}
	}
	rapid.Check(t, property)
}

// experiment is one random table and the way to make batches for it.
type experiment struct {
	*twins
	*shape
	rapid *rapid.T
	plan  batchPlan
}

// A step runs one array statement against its oracle, and reports whether it succeeded.
var steps = map[string]func(e *experiment) bool{
	"load":   (*experiment).load,
	"insert": (*experiment).insert,
	"modify": (*experiment).modify,
	"update": (*experiment).update,
	"delete": (*experiment).delete,
}

func (e *experiment) either(label string) bool { return rapid.Bool().Draw(e.rapid, label) }

func (e *experiment) insertSQL() string {
	return "INSERT INTO @ VALUES (?" + strings.Repeat(", ?", len(e.columns())-1) + ")"
}

func (e *experiment) whereKey() string { return " WHERE " + list(e.primary, " = ?", " AND ") }

// updateSQL returns the update by primary key, and the column for each of its markers.
func (e *experiment) updateSQL() (string, []int) {
	return "UPDATE @ SET " + list(e.others(), " = ?", ", ") + e.whereKey(), slices.Concat(e.others(), e.primary)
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

// load is a plain insert of distinct rows into the emptied table.
func (e *experiment) load() bool {
	e.both("DELETE FROM @")
	return e.insertBatch(batchPlan{size: e.plan.size, pick: e.plan.pick, distinct: true}, "")
}

func (e *experiment) insert() bool { return e.insertBatch(e.plan, e.clause()) }

func (e *experiment) insertBatch(plan batchPlan, clause string) bool {
	b := e.drawBatch(e.rapid, plan)
	if e.either("from table") {
		return e.compare(e.single(e.insertSQL()), b.rows, "INSERT INTO @ FROM TABLE ?"+clause, b.drawTable(e.rapid))
	}
	return e.compare(e.single(e.insertSQL()), b.rows, e.insertSQL()+clause, b.columns...)
}

func (e *experiment) modify() bool {
	b := e.drawBatch(e.rapid, e.plan)
	update, cells := e.updateSQL()
	clause := ""
	if e.unique != nil {
		clause = e.clause()
	}
	return e.compare(e.single(update, cells...).orElse(e.single(e.insertSQL())), b.rows, "MODIFY @ FROM TABLE ?"+clause, b.drawTable(e.rapid))
}

func (e *experiment) update() bool {
	update, cells := e.updateSQL()
	return e.change(update, cells, "UPDATE @ FROM TABLE ?")
}

func (e *experiment) delete() bool {
	return e.change("DELETE FROM @"+e.whereKey(), e.primary, "DELETE FROM @ FROM TABLE ?")
}

func (e *experiment) change(withMarkers string, cells []int, fromTable string) bool {
	plan := e.plan
	if e.either("from table") {
		b := e.drawBatch(e.rapid, plan)
		return e.compare(e.single(withMarkers, cells...), b.rows, fromTable, b.drawTable(e.rapid))
	}
	// Here the oracle runs the very same SQL, so it also says what an inexact key matches.
	plan.exactKeys = e.either("exact keys")
	b := e.drawBatch(e.rapid, plan).only(cells)
	return e.compare(e.single(withMarkers), b.rows, withMarkers, b.columns...)
}

// newExperiment creates a random table and stores some rows in it.
func newExperiment(t *rapid.T, f *fixture, verb string, plan batchPlan, stored int) *experiment {
	byKey := verb != "insert" && verb != "load"
	s := drawShape(t, f.columnTypes(), byKey, byKey && plan.size >= surelyClashes)
	t.Log(s.ddl())
	plan.exactKeys = byKey
	e := &experiment{f.in(t).twins(s.ddl()...), s, t, plan}
	t.Cleanup(func() { e.both("DROP TABLE @") })
	e.plan.size = stored
	b := e.drawBatch(t, e.plan)
	e.compare(e.single(e.insertSQL()), b.rows, e.insertSQL()+accept, b.columns...)
	e.plan.size = plan.size
	return e
}

func TestSmallBatchesEndAsSingleRowsDo(t *testing.T) {
	onEveryDatabase(t, func(t *testing.T, f *fixture) {
		pools := []*fixture{f, f.with(t, dbsl.WithParallelThreshold(3), dbsl.WithLOBFileThreshold(100)), f.with(t, dbsl.WithMemoryTable(false))}
		for verb, step := range steps {
			t.Run(verb, func(t *testing.T) {
				checkProperty(t, 1, max(f.scaled(25), 3), func(t *rapid.T) {
					plan := batchPlan{
						size:   rapid.SampledFrom([]int{8, 20, 3, 1, 40}).Draw(t, "rows"),
						spread: rapid.SampledFrom([]int{12, 4, 60}).Draw(t, "spread"),
						pick:   seededPick(t),
					}
					pool := pools[rapid.IntRange(0, len(pools)-1).Draw(t, "route")]
					step(newExperiment(t, pool, verb, plan, rapid.SampledFrom([]int{10, 0}).Draw(t, "stored")))
				})
			})
		}
	})
}

// seededPick draws one seed for all the cells of a case, which are too many to draw singly.
func seededPick(t *rapid.T) func(int) int {
	return rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "cells"), 0)).IntN
}

func TestBatchesAtTheBoundariesEndAsSingleRowsDo(t *testing.T) {
	const vectorRows = 2048 // DuckDB's
	onEveryDatabase(t, func(t *testing.T, f *fixture) {
		// The oracle is slow, so the two variants are made to meet at the vector's size.
		f = f.with(t, dbsl.WithParallelThreshold(vectorRows))
		for i, c := range []struct {
			verb string
			size int
		}{
			{"insert", vectorRows + 1}, {"modify", vectorRows}, {"update", vectorRows + 1}, {"delete", vectorRows - 1},
			{"load", memtable.BlockRows}, {"insert", memtable.BlockRows + 1},
		} {
			if i > 0 && c.size > f.scaled(10_000) {
				continue
			}
			t.Run(c.verb+" "+spell(c.size), func(t *testing.T) {
				checkProperty(t, 100+i, 1, func(t *rapid.T) {
					plan := batchPlan{size: c.size, spread: c.size, pick: seededPick(t)}
					if !steps[c.verb](newExperiment(t, f, c.verb, plan, c.size/10)) {
						t.Fatal("the batch is refused, and so shows nothing of its size")
					}
				})
			})
		}
	})
}
