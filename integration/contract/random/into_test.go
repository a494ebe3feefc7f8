package random_test

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/depth"
)

func TestIntoGetsWhatSingleRowsReturn(t *testing.T) {
	t.Parallel()
	OnEveryTarget(t, func(t *testing.T, tg *Target) {
		for i, th := range Themes {
			t.Run(th.Name, func(t *testing.T) {
				f := tg.Open(t)
				pools, types := propertyPools(t, f), th.Types(f)
				if types == nil || f.Backend == cli_ini.Db2 {
					t.Skip("the back end has no " + th.Name + ", or its single rows have no RETURNING")
				}
				for j, st := range tg.IntoSteps() {
					t.Run(st.Name, func(t *testing.T) {
						depth.Sample(t, 5)
						CheckProperty(t, 500_000+(10*i+j)*1_000_000, max(f.Scaled(15), 3), func(t *rapid.T) {
							pool := pools[rapid.IntRange(0, len(pools)-1).Draw(t, "route")]
							st.Run(DrawSmallCase(t, pool, th, types, st))
						})
					})
				}
			})
		}
	})
}
