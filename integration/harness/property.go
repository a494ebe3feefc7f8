package harness

import (
	"math/rand/v2"

	"pgregory.net/rapid"

	"github.com/go-dbsl/go-dbsl/internal/dbtest/depth"
)

// CheckProperty runs a property on so many cases. Only the deep suite replaces the seed with a fresh one.
var CheckProperty = depth.CheckProperty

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
