package integration

import (
	"flag"
	"math/rand/v2"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/go-dbsl/go-dbsl/dbsl"
	dbslpostgres "github.com/go-dbsl/go-dbsl/dbsl/postgres"
	"github.com/go-dbsl/go-dbsl/memtable"
)

// rapidFlags guards the flags, which are rapid's only way to take a seed.
var rapidFlags sync.Mutex

// checkProperty runs a property on so many cases, from a fixed seed.
// The flags -rapid.seed and -rapid.checks choose others; seed 0 is a fresh one.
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

// drawSmallCase draws a table of the theme, its stored rows and the plan for a small batch.
func drawSmallCase(t *rapid.T, f *fixture, th theme, types []columnType, st step) *experiment {
	if th.zones {
		f.in(t).setZone(drawEvenly(t, "zone", sessionZones))
	}
	s := drawShape(t, types, keyPlan{primary: st.byKey, second: th.children})
	if th.sequence {
		s.drawCounter(t, f.target)
	}
	if th.children {
		s.drawChild(t, f.target)
	}
	plan := batchPlan{
		size:      rapid.SampledFrom([]int{8, 20, 3, 1, 40}).Draw(t, "rows"),
		spread:    rapid.SampledFrom([]int{12, 4, 60, 2}).Draw(t, "spread"),
		pick:      seededPick(t),
		exactKeys: rapid.IntRange(0, 3).Draw(t, "exact keys") == 3,
	}
	return newExperiment(t, f, s, plan, rapid.SampledFrom([]int{10, 10, 0}).Draw(t, "stored"))
}

// propertyPools returns the database behind a pool for each route. Every pool
// has one connection, so that a session's setting holds for all its statements.
func (f *fixture) propertyPools(t *testing.T) []*fixture {
	pools := []*fixture{
		f,
		f.under(mode{lowThresholds: true}).with(t),
		f.with(t, dbsl.WithParallelThreshold(3), dbsl.WithLOBFileThreshold(100)),
		f.with(t, dbsl.WithMemoryTable(false)),
	}
	f.plain.SetMaxOpenConns(1)
	for _, pool := range pools {
		pool.db.SetMaxOpenConns(1)
	}
	return pools
}

func TestSmallBatchesEndAsSingleRowsDo(t *testing.T) {
	t.Parallel()
	onEveryTarget(t, func(t *testing.T, tg *target) {
		for i, th := range themes {
			t.Run(th.name, func(t *testing.T) {
				f := tg.open(t)
				pools := f.propertyPools(t)
				types := th.types(f)
				needs(t, types != nil, th.name)
				for j, st := range tg.steps() {
					t.Run(st.name, func(t *testing.T) {
						// Seeds lie far apart, as rapid counts on from each.
						checkProperty(t, 1+(10*i+j)*1_000_000, max(f.scaled(25), 3), func(t *rapid.T) {
							pool := pools[rapid.IntRange(0, len(pools)-1).Draw(t, "route")]
							st.run(drawSmallCase(t, pool, th, types, st))
						})
					})
				}
			})
		}
	})
}

func TestPostgresCopiesAndSiftsRandomRows(t *testing.T) {
	// In this mode the log shows the route of the statement without a report.
	f := postgres.openUnder(t, mode{unreported: true, lowThresholds: true})
	taken := map[string]int{}
	checkProperty(t, 1, max(f.scaled(60), 20), func(t *rapid.T) {
		e := drawSmallCase(t, f, plainTheme, f.columnTypes(), insertStep)
		if !e.insert() {
			return
		}
		for _, o := range e.outcomes {
			taken[pgWay(o)+" with "+o.mode.String()]++
		}
	})
	for _, m := range []mode{{lowThresholds: true}, f.mode} {
		if taken[siftedAndCopied+" with "+m.String()] == 0 {
			t.Errorf("no batch was %s with %s: %v", siftedAndCopied, m, taken)
		}
	}
	t.Log(taken)
}

const siftedAndCopied = "sifted and copied"

// pgWay names the way of an insert. COPY cannot skip a row, so one that it left out was sifted beforehand.
func pgWay(o *outcome) string {
	if o.Route == dbslpostgres.RouteCopy && o.RowsWritten < o.Rows {
		return siftedAndCopied
	}
	return o.Route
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
			step step
			size int
		}{
			{insertStep, vectorRows + 1},
			{modifyStep, vectorRows},
			{updateStep, vectorRows + 1},
			{deleteStep, vectorRows - 1},
			{loadStep, memtable.BlockRows},
			{insertStep, memtable.BlockRows + 1},
		} {
			if i > 0 && c.size > f.scaled(10_000) {
				continue
			}
			t.Run(c.step.name+" "+spell(c.size), func(t *testing.T) {
				checkProperty(t, 100+i, 1, func(t *rapid.T) {
					plan := batchPlan{size: c.size, spread: c.size, pick: seededPick(t), exactKeys: c.step.byKey}
					s := drawShape(t, f.columnTypes(), keyPlan{primary: c.step.byKey, alone: c.step.byKey})
					if !c.step.run(newExperiment(t, f, s, plan, c.size/10)) {
						t.Fatal("the batch is refused, and so shows nothing of its size")
					}
				})
			})
		}
	})
}
