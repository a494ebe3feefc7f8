package random_test

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	"github.com/go-dbsl/go-dbsl/dbsl"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/depth"
	"github.com/go-dbsl/go-dbsl/memtable"
)

// propertyPools returns the database behind a pool for each route. Every pool
// has one connection, so that a session's setting holds for all its statements.
func propertyPools(t *testing.T, f *Fixture) []*Fixture {
	pools := []*Fixture{
		f,
		f.Under(Mode{LowThresholds: true}).With(t),
		f.With(t, dbsl.WithParallelThreshold(3), dbsl.WithLOBFileThreshold(100)),
		f.With(t, dbsl.WithMemoryTable(false)),
	}
	if f.Backend == cli_ini.Postgres {
		for _, way := range []DirectWay{SkippingChecks, DroppingForeignKeys} {
			pools = append(pools, f.Under(Mode{LowThresholds: true, Direct: way}).With(t))
		}
	}
	f.Plain.SetMaxOpenConns(1)
	for _, pool := range pools {
		pool.DB.SetMaxOpenConns(1)
	}
	return pools
}

func TestSmallBatchesEndAsSingleRowsDo(t *testing.T) {
	t.Parallel()
	OnEveryTarget(t, func(t *testing.T, tg *Target) {
		for i, th := range Themes {
			t.Run(th.Name, func(t *testing.T) {
				f := tg.Open(t)
				pools := propertyPools(t, f)
				types := th.Types(f)
				if types == nil {
					t.Skip("the back end has no " + th.Name)
				}
				for j, st := range tg.Steps() {
					t.Run(st.Name, func(t *testing.T) {
						depth.Sample(t, 5)
						// Seeds lie far apart, as rapid counts on from each.
						CheckProperty(t, 1+(10*i+j)*1_000_000, max(f.Scaled(25), 3), func(t *rapid.T) {
							pool := pools[rapid.IntRange(0, len(pools)-1).Draw(t, "route")]
							st.Run(DrawSmallCase(t, pool, th, types, st))
						})
					})
				}
			})
		}
	})
}

func TestBatchesAtTheBoundariesEndAsSingleRowsDo(t *testing.T) {
	const vectorRows = 2048 // DuckDB's
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		// The oracle is slow, so the two variants are made to meet at the vector's size.
		f = f.With(t, dbsl.WithParallelThreshold(vectorRows))
		for i, c := range []struct {
			step Step
			size int
		}{
			{InsertStep, vectorRows + 1},
			{ModifyStep, vectorRows},
			{UpdateStep, vectorRows + 1},
			{DeleteStep, vectorRows - 1},
			{LoadStep, memtable.BlockRows},
			{InsertStep, memtable.BlockRows + 1},
		} {
			if i > 0 && c.size > f.Scaled(10_000) {
				continue
			}
			t.Run(c.step.Name+" "+Spell(c.size), func(t *testing.T) {
				depth.Sample(t, 2)
				CheckProperty(t, 100+i, 1, func(t *rapid.T) {
					plan := BatchPlan{Size: c.size, Spread: c.size, Pick: SeededPick(t), ExactKeys: c.step.ByKey}
					s := DrawShape(t, f.ColumnTypes(), KeyPlan{Primary: c.step.ByKey, Alone: c.step.ByKey})
					if !c.step.Run(NewExperiment(t, f, s, plan, c.size/10)) {
						t.Skip("the batch is refused, and so shows nothing of its size") // rapid draws another, or fails
					}
				})
			})
		}
	})
}
