package postgres_test

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/dbsl"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/depth"
)

type tenantRow struct{ Region, Tenant, SKU int }

// openPolicy lets the driver's role see only one tenant's rows, and returns the keys of some.
func openPolicy(t *testing.T, tenant int, skus []int) (*Fixture, []tenantRow) {
	t.Parallel()
	f := pgAsRole(t, openTenants(t), "GRANT SELECT, DELETE, UPDATE (v) ON p TO @", "ALTER TABLE p ENABLE ROW LEVEL SECURITY",
		"CREATE POLICY reading ON p FOR SELECT USING (true)",
		fmt.Sprint("CREATE POLICY changing ON p FOR UPDATE USING (region = 1 AND tenant = ", tenant, ")"),
		fmt.Sprint("CREATE POLICY deleting ON p FOR DELETE USING (region = 1 AND tenant = ", tenant, ")"))
	return f, Mapped(skus, func(sku int) tenantRow { return tenantRow{1, tenant, sku} })
}

func TestPostgresJoinsThePolicysKnownTenant(t *testing.T) {
	f, keys := openPolicy(t, 0, Mapped(IDs(1, 200), func(i int) int { return 5 * i }))
	f.Exec("DELETE FROM p FROM TABLE ?", keys[:100]).Writes(100).InBulk()
	f.Exec("DELETE FROM p FROM TABLE ?", keys[100:103]).Writes(3).RowByRow()
}

func TestPostgresHashesThePolicysUnknownTenant(t *testing.T) {
	skus := IDs(9001, 11000)
	f, keys := openPolicy(t, 9, skus)
	f.Setup("ALTER TABLE p ADD CHECK (v <> 1 OR current_setting('enable_nestloop') = 'off')")
	f.Exec("UPDATE p SET v = 1 WHERE tenant = ? AND sku = ?", 9, skus).Writes(2000).InBulk()
	f.Exec("UPDATE p SET v = 2 WHERE tenant = ? AND sku = ?", 9, skus[:100]).Writes(100).RowByRow()
	f.Exec("DELETE FROM p FROM TABLE ?", keys[:100]).Writes(100).RowByRow()
	tx := f.Begin(t)
	tx.Exec("DELETE FROM p FROM TABLE ?", keys[100:]).Writes(1900).InBulk()
	tx.WantRows("SHOW enable_nestloop", "on")
}

// Each verb has a policy of its own, so a row may be visible and yet protected. An update may protect it from the next.
func TestPostgresPoliciesActAsOnSingleRows(t *testing.T) {
	t.Parallel()
	owner := Postgres.Open(t)
	f := pgAsRole(t, owner)
	role := QueryRows(t, f.DB, "SELECT current_user")[0]
	asRole, err := sql.Open("pgx", pgEdit(f, func(u *url.URL) { u.RawQuery += "&role=" + role }))
	Must(t, err)
	defer asRole.Close()
	type row struct{ ID, Code, State int }
	random := rand.New(rand.NewPCG(depth.Seed(1), 0))
	inBulk := 0
	for round := range depth.Size(16, 160) {
		tw := f.Twins("CREATE TABLE @ (id int PRIMARY KEY, code int UNIQUE, state int CHECK (state < 9))",
			"INSERT INTO @ SELECT g, g, CASE WHEN g > 300 THEN g % 4 ELSE 0 END FROM generate_series(1, 400) AS g", "ANALYZE @",
			"GRANT ALL ON @ TO "+role, "ALTER TABLE @ ENABLE ROW LEVEL SECURITY", "CREATE POLICY reading ON @ FOR SELECT USING (state <> 1)",
			"CREATE POLICY changing ON @ FOR UPDATE USING (state <> 2) WITH CHECK (true)", "CREATE POLICY deleting ON @ FOR DELETE USING (state <> 3)")
		highest := []int{300, 450}[random.IntN(2)]
		rows := make([]row, 80)
		for i := range rows {
			rows[i] = row{1 + random.IntN(highest), 1000 + i, []int{0, 0, 0, 2}[random.IntN(4)]}
		}
		switch odd := &rows[random.IntN(len(rows))]; random.IntN(6) {
		case 0:
			odd.Code = 1 + random.IntN(400)
		case 1:
			odd.State = []int{1, 9}[random.IntN(2)]
		}
		single, statement := "UPDATE @ SET code = $2, state = $3 WHERE id = $1", "UPDATE @ FROM TABLE ?"+[]string{"", Accept}[random.IntN(2)]
		cells := Mapped(rows, func(r row) []any { return []any{r.ID, r.Code, r.State} })
		if round%2 == 1 {
			single, statement = "DELETE FROM @ WHERE id = $1", "DELETE FROM @ FROM TABLE ?"
		}
		apply := func(cells []any) (int64, error) {
			return RowsAffected(asRole.Exec(On(tw.Model, single), cells[:strings.Count(single, "$")]...))
		}
		if tw.Compare(apply, cells, statement, rows) && tw.Array(statement, rows).Route != dbsl.RouteRowByRow {
			inBulk++
		}
	}
	if inBulk == 0 {
		t.Error("every statement went row by row")
	}
}

// Each join reads all the tenant's rows, so small sets would add up to quadratic time. The check fails in any set.
func TestPostgresKeepsAnUnknownTenantsSmallSetsSingle(t *testing.T) {
	type row struct{ Region, Tenant, SKU, V int }
	f, _ := openPolicy(t, 9, nil)
	f.Setup("ALTER TABLE p ADD CHECK (v = 0 OR current_query() NOT LIKE '%unnest%')")
	rows := Mapped(IDs(1, 2000), func(i int) row { return row{1, 9, 9001 + i%50, i} })
	wantAttempts(f.Exec("UPDATE p FROM TABLE ?", rows).Writes(2000), 1)
}

func wantAttempts(o *Outcome, attempts int) {
	if o.Attempts != attempts {
		o.Failf("took %d attempts, want %d", o.Attempts, attempts)
	}
}

// Without a key, each single row would scan the table.
func TestPostgresJoinsAnUnknownTenantByAnyColumn(t *testing.T) {
	f, _ := openPolicy(t, 9, nil)
	f.Exec("DELETE FROM p WHERE v = ?", IDs(0, 99)).Writes(2001).InBulk()
}

func TestPostgresJoinsUnderAPolicyBesideAnEmptyPartition(t *testing.T) {
	t.Parallel()
	f := pgAsRole(t, Postgres.Open(t), TableT+" PARTITION BY RANGE (id)", "CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (1000)",
		"CREATE TABLE high PARTITION OF t DEFAULT", "INSERT INTO t SELECT g, 'a' FROM generate_series(1, 900) AS g", "ANALYZE t",
		"GRANT ALL ON t TO @", "ALTER TABLE t ENABLE ROW LEVEL SECURITY", "CREATE POLICY own ON t USING (v = 'a')")
	f.Exec("DELETE FROM t WHERE id = ?", IDs(1, 100)).Writes(100).InBulk()
}

// Another attempt would meet the same row, and make the table's other writers wait.
func TestPostgresTakesAProtectedRowForNoRace(t *testing.T) {
	f, keys := openPolicy(t, 0, Mapped(IDs(1, 100), func(i int) int { return 5 * i }))
	wantAttempts(f.Exec("DELETE FROM p FROM TABLE ?", append(keys, tenantRow{1, 1, 1})).Writes(100).RowByRow(), 2)
}
