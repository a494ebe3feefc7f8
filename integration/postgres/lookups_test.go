package postgres_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

func TestPostgresLooksManyKeysUpAsItDoesAFew(t *testing.T) {
	t.Parallel()
	f := Postgres.Open(t)
	f.Setup("CREATE TABLE p (id int PRIMARY KEY, name text)", "INSERT INTO p SELECT i, i % 700 FROM generate_series(1, 3000) AS i", "ANALYZE p")
	type key struct {
		ID   *int
		Name string
	}
	random := rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{128, 129, 5000} {
		keys, ids, names := make([]key, n), make([]*int, n), make([]string, n)
		for i := range keys {
			id := random.IntN(4000)
			ids[i], names[i] = &id, fmt.Sprint(id%700)
			if i == 7 {
				ids[i] = nil
			}
			keys[i] = key{ids[i], names[i]}
		}
		for _, from := range []string{
			"p JOIN %s ON k.id = p.id AND k.name = p.name",
			"p WHERE id IN (SELECT k.id FROM %s)",
			"p WHERE (id, name) IN (SELECT k.id, k.name FROM %s)",
			"p WHERE id NOT IN (SELECT k.id FROM %s)",
			"p WHERE id NOT IN (SELECT k.id FROM %s WHERE k.id > 9)",
			"p WHERE id IN (SELECT k.id FROM %s LIMIT 50)",
			"p WHERE EXISTS (SELECT FROM %s WHERE k.name = p.name)",
		} {
			query := "SELECT count(*), sum(p.id) FROM " + from
			want := QueryRows(t, f.DB, fmt.Sprintf(query, "unnest($1::int[], $2::text[]) AS k (id, name)"), ids, names)
			WantSameRows(t, query, QueryRows(t, f.DB, fmt.Sprintf(query, "TABLE(?) AS k"), keys), want)
		}
	}
}

func TestPostgresKeepsBothZerosAmongManyKeys(t *testing.T) {
	t.Parallel()
	f := Postgres.Open(t)
	const query = "SELECT count(*) FROM (VALUES ('0'), ('-0')) AS p (name) WHERE name IN (SELECT value::text FROM TABLE(?) AS k)"
	zeros := append(make([]float64, 200), math.Copysign(0, -1))
	WantSameRows(t, query, QueryRows(t, f.DB, query, zeros), []string{"2"})
}

func TestPostgresPlansForManyKeys(t *testing.T) {
	t.Parallel()
	f := Postgres.Open(t)
	f.Setup("CREATE TABLE p (id int PRIMARY KEY, v int)", "INSERT INTO p SELECT i, i FROM generate_series(1, 100000) AS i", "ANALYZE p")
	for _, c := range []struct {
		from string
		keys int
		want string
	}{
		{"p JOIN TABLE(?) AS k ON k.value = id", 4000, "Index Scan"},
		{"p JOIN TABLE(?) AS k ON k.value = v", 4000, "Hash Join"},
		{"p WHERE id NOT IN (SELECT value FROM TABLE(?) AS k)", 400_000, "hashed SubPlan"},
	} {
		plan := strings.Join(QueryRows(t, f.DB, "EXPLAIN (COSTS OFF) SELECT v FROM "+c.from, IDs(1, c.keys)), "\n")
		if !strings.Contains(plan, c.want) {
			t.Errorf("%s has no %s:\n%.2000s", c.from, c.want, plan)
		}
	}
}
