package random_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	"github.com/go-dbsl/go-dbsl/dbsl"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

// The values are so few that rows keep taking those which others hold, or have just given up.
func TestContestedKeysEndAsSingleRowsDo(t *testing.T) {
	t.Parallel()
	OnEveryTarget(t, func(t *testing.T, tg *Target) {
		if tg.Backend == cli_ini.Db2 {
			t.Skip("the contract does not say what Db2 draws")
		}
		f := tg.Open(t)
		pools := propertyPools(t, f)[:3]
		CheckProperty(t, 710_000_000, max(f.Scaled(40), 3), func(t *rapid.T) {
			pick := SeededPick(t)
			oneOf := func(choices ...string) string { return choices[pick(len(choices))] }
			ddl := "k INTEGER NOT NULL UNIQUE, a INTEGER UNIQUE, b INTEGER, v INTEGER" + oneOf("", ", note VARCHAR UNIQUE") +
				oneOf("", ", id BIGINT DEFAULT nextval('@_s') PRIMARY KEY") + oneOf("", ", UNIQUE (b)")
			tw := rapid.SampledFrom(pools).Draw(t, "route").In(t).Twins("CREATE SEQUENCE @_s", "CREATE TABLE @ ("+ddl+")")
			t.Cleanup(func() { tw.Both("DROP TABLE @", "DROP SEQUENCE @_s") })
			tw.Both("INSERT INTO @ (k, a, b) VALUES (1, 1, 1), (2, 2, 2), (3, 3, 3), (4, 4, NULL), (5, NULL, 5), (6, 6, 6)")
			spread, rows := 8+pick(3)*10, make([][]any, 1+pick(40))
			for i := range rows {
				rows[i] = []any{1 + pick(12), 1 + pick(spread), 1 + pick(2*spread), i}
				if pick(10) == 0 {
					rows[i][1] = nil
				}
			}
			verb, apply := oneOf("MODIFY", "MODIFY", "UPDATE"), tw.Single("UPDATE @ SET a = ?, b = ?, v = ? WHERE k = ?", 1, 2, 3, 0)
			if verb == "MODIFY" {
				apply = apply.OrElse(tw.Single("INSERT INTO @ (k, a, b, v) VALUES (?, ?, ?, ?)"))
			}
			statement := verb + " @ (k, a, b, v) FROM TABLE ? KEY (k)" + oneOf("", " ONLY CHANGED") + oneOf(Accept, Accept, Accept, "")
			t.Log(ddl, "\n", statement, "\n", rows)
			if tw.Compare(apply, rows, statement, rows) {
				tw.CompareValid("INSERT INTO @ (k) VALUES (?)", []int{99}) // which shows what was drawn
			}
		})
	})
}

// The oracle is the same statement row by row, since DuckDB's limits within one transaction apply.
func TestChangedTreesEndAsSingleRowsDo(t *testing.T) {
	t.Parallel()
	OnEveryTarget(t, func(t *testing.T, tg *Target) {
		if tg.Backend != cli_ini.DuckDB {
			t.Skip("only DuckDB updates a row by deleting it")
		}
		f := tg.Open(t)
		pools := propertyPools(t, f)
		CheckProperty(t, 720_000_000, max(f.Scaled(40), 3), func(t *rapid.T) {
			pick := SeededPick(t)
			oneOf := func(choices ...string) string { return choices[pick(len(choices))] }
			sets := rapid.SampledFrom(pools[:3]).Draw(t, "route").In(t)
			tw := sets.Twins("CREATE TABLE @ (id INTEGER PRIMARY KEY, parent INTEGER REFERENCES @ (id), v INTEGER CHECK (v <> 13))")
			t.Cleanup(func() { tw.Both("DROP TABLE @") })
			const stored = 12
			parents := make([]any, 2*stored+1)
			for id := 1; id < len(parents); id++ {
				if id > 1 {
					parents[id] = 1 + pick(id-1)
				}
				if id <= stored {
					tw.Both(strings.Replace(fmt.Sprintf("INSERT INTO @ VALUES (%d, %v, 0)", id, parents[id]), "<nil>", "NULL", 1))
				}
			}
			var rows [][]any
			for id, rarely := 1, 3+pick(40); id < len(parents); id++ {
				rows = append(rows, []any{id, parents[id], pick(3)})
				if id > stored/2 && pick(rarely) < 3 {
					rows[len(rows)-1][1] = 1 + pick(stored)
				}
				if pick(rarely) == 0 {
					rows = append(rows, []any{1 + pick(len(parents)), 1 + pick(len(parents)), 10 + pick(10)})
				}
			}
			if pick(3) == 0 {
				slices.Reverse(rows[:stored])
			}
			statement := oneOf("MODIFY", "MODIFY", "UPDATE") + " @ (id, parent, v) FROM TABLE ?" + oneOf("", " ONLY CHANGED") + oneOf("", " REJECT LIMIT 100")
			t.Log(parents, "\n", statement, "\n", rows)
			want, got := pools[3].In(t).Exec(On(tw.Model, statement), rows), sets.Exec(On(tw.Actual, statement), rows)
			if verdictOf(got) != verdictOf(want) {
				got.Failf("gave %s, and single rows %s", verdictOf(got), verdictOf(want))
			}
			WantSameRows(t, statement, tw.Contents(tw.Actual), tw.Contents(tw.Model))
		})
	})
}

func verdictOf(o *Outcome) string {
	where := func(e *dbsl.Error) string { return fmt.Sprint(e.Row, " ", e.SQLState) }
	if e, failed := errors.AsType[*dbsl.Error](o.Err); failed {
		return "an error in row " + where(e)
	}
	return fmt.Sprint(o.Affected, o.Inserted, o.Updated, o.Unchanged, o.Skipped, Mapped(o.Rejected, where))
}
