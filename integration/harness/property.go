package harness

import (
	"flag"
	"math/rand/v2"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

// rapidFlags guards the flags, which are rapid's only way to take a seed.
var rapidFlags sync.Mutex

// CheckProperty runs a property on so many cases, from a fixed seed.
// The flags -rapid.seed and -rapid.checks choose others; seed 0 is a fresh one.
func CheckProperty(t *testing.T, seed, cases int, property func(*rapid.T)) {
	rapidFlags.Lock()
	defer rapidFlags.Unlock()
	if testing.Short() {
		cases *= 5 // rapid would run a fifth of them, which may be none
	}
	for name, value := range map[string]string{"rapid.seed": Spell(seed), "rapid.checks": Spell(cases), "rapid.nofailfile": "true"} {
		// Setting a flag's value directly leaves it out of Visit, which so lists the user's flags only.
		given := false
		flag.Visit(func(f *flag.Flag) { given = given || f.Name == name })
		if !given {
			Must(t, flag.Lookup(name).Value.Set(value))
		}
	}
	rapid.Check(t, property)
}

// DrawSmallCase draws a table of the theme, its stored rows and the plan for a small batch.
func DrawSmallCase(t *rapid.T, f *Fixture, th Theme, types []ColumnType, st Step) *Experiment {
	if th.zones {
		f.In(t).setZone(drawEvenly(t, "zone", sessionZones))
	}
	s := DrawShape(t, types, KeyPlan{Primary: st.ByKey, second: th.children})
	if th.sequence {
		s.drawCounter(t, f.Target)
	}
	if th.children {
		s.drawChild(t, f.Target)
	}
	plan := BatchPlan{
		Size:      rapid.SampledFrom([]int{8, 20, 3, 1, 40}).Draw(t, "rows"),
		Spread:    rapid.SampledFrom([]int{12, 4, 60, 2}).Draw(t, "spread"),
		Pick:      SeededPick(t),
		ExactKeys: rapid.IntRange(0, 3).Draw(t, "exact keys") == 3,
	}
	return NewExperiment(t, f, s, plan, rapid.SampledFrom([]int{10, 10, 0}).Draw(t, "stored"))
}

// SeededPick draws one seed for all the cells of a case, which are too many to draw singly.
func SeededPick(t *rapid.T) func(int) int {
	return rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "cells"), 0)).IntN
}
