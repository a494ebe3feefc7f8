package random_test

import (
	"database/sql"
	"fmt"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

func TestUpsertsReturnWhatSingleRowsDo(t *testing.T) {
	t.Parallel()
	OnEveryTarget(t, func(t *testing.T, tg *Target) {
		if !tg.OnConflict {
			t.Skip("the back end has no ON CONFLICT")
		}
		f := tg.Open(t)
		pools := propertyPools(t, f)[:3]
		CheckProperty(t, 800_000_000, max(f.Scaled(40), 3), func(t *rapid.T) {
			checkReturningUpsert(t, rapid.SampledFrom(pools).Draw(t, "route").In(t))
		})
	})
}

func checkReturningUpsert(t *rapid.T, f *Fixture) {
	pick := SeededPick(t)
	oneOf := func(choices ...string) string { return choices[pick(len(choices))] }
	column := rapid.SampledFrom([]hotColumn{
		{"k", "SMALLINT", []any{1, 2, -3, nil}},
		{"k", "VARCHAR", []any{"a", "A", "", "longer than twelve bytes", nil}},
		{"k", "FLOAT8", []any{0.0, math.Copysign(0, -1), math.NaN(), 0.1}},
		{"k", "DECIMAL(4,1)", []any{"1.0", "1.04", "2", nil}},
	}).Draw(t, "key")
	key := oneOf("k", "k, j", "j, k")
	tw := f.Twins("CREATE SEQUENCE @_s", "CREATE TABLE @ (id INTEGER"+oneOf("", " DEFAULT nextval('@_s') PRIMARY KEY")+
		", k "+column.sqlType+", j INTEGER, n INTEGER, UNIQUE ("+key+"))")
	t.Cleanup(func() { tw.Both("DROP TABLE @", "DROP SEQUENCE @_s") })
	const adds = "UPDATE SET n = @.n + excluded.n"
	upsert := "INSERT INTO @ (k, j, n) VALUES ($1, $2, $3) ON CONFLICT (" + key + ") DO " +
		oneOf("NOTHING", adds, adds+" WHERE excluded.n % 3 > 0", adds+" WHERE @.n < 40") + " RETURNING " + oneOf("n", "n AS k")

	for _, into := range rapid.Permutation([]string{"", " INTO $4"}).Draw(t, "order") {
		numbers := IDs(1, 2+pick(30))
		keys := Mapped(numbers, func(int) any { return column.values[pick(len(column.values))] })
		others := Mapped(numbers, func(int) int { return pick(6) })
		var returned []string
		elements := slices.Repeat([]string{"0"}, len(numbers))
		for i, row := range Transposed([]any{keys, others, numbers}) {
			single := QueryRows(t, f.Plain, On(tw.Model, upsert), row...)
			returned = append(returned, single...)
			copy(elements[i:], single)
		}
		if into == "" {
			tw.WantQuery(On(tw.Actual, upsert), []any{keys, others, numbers}, returned...).Affects(len(returned))
		} else {
			var got []int
			tw.Exec(On(tw.Actual, upsert)+into, keys, others, numbers, sql.Out{Dest: &got}).Affects(len(returned))
			WantSameRows(t, fmt.Sprint(upsert, keys, others), Mapped(got, Spell), elements)
		}
		WantSameRows(t, upsert, tw.Contents(tw.Actual), tw.Contents(tw.Model))
	}
}
