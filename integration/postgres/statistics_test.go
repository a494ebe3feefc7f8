package postgres_test

import (
	"strings"
	"testing"

	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

// openTenants has a tenant, 9, that the statistics lack.
func openTenants(t *testing.T) *Fixture {
	f := Postgres.Open(t)
	f.Setup("CREATE TABLE p (region integer, tenant integer, sku integer, v integer, PRIMARY KEY (region, tenant, sku)) WITH (autovacuum_enabled = off)",
		"INSERT INTO p SELECT 1, g % 5, g, 0 FROM generate_series(1, 9000) AS g", "ANALYZE p",
		"INSERT INTO p SELECT 1, 9, g, 0 FROM generate_series(9001, 11001) AS g")
	return f
}

func TestPostgresReadsAnUnknownTenantsKeysOnce(t *testing.T) {
	type row struct{ Region, Tenant, SKU int }
	t.Parallel()
	f := openTenants(t)
	skus := IDs(9001, 11000)
	o := f.Exec("MODIFY p FROM TABLE ? DELETING MISSING WHERE region = 1 AND tenant = ?", Mapped(skus, func(sku int) row { return row{1, 9, sku} }), 9)
	deletion, _, _ := strings.Cut(o.Writes(2001).SQL, "\n")
	plan := strings.Join(QueryRows(t, f.Plain, "EXPLAIN "+deletion, 9, skus, skus, skus), "\n")
	if !strings.Contains(plan, "Anti Join") || strings.Contains(plan, "Nested Loop Anti Join") {
		t.Errorf("the keys are read again for each stored row:\n%s", plan)
	}
}

func TestPostgresMayHashAnUnknownTenantsRows(t *testing.T) {
	t.Parallel()
	f := openTenants(t)
	f.Setup("CREATE UNIQUE INDEX ON p (sku)", "ALTER TABLE p ADD CHECK (current_setting('enable_hashjoin') = 'on')")
	f.Exec("UPDATE p SET v = 1 WHERE region = 1 AND tenant = 9 AND sku = ?", IDs(9001, 11000)).Writes(2000).InBulk()
	f.Exec("UPDATE p SET v = 2 WHERE sku = ? AND (tenant = 9 AND v < ?)", IDs(9001, 11000), 2).Writes(2000).InBulk()
}

// IS NULL narrows the table as a tenant does, and the statistics may lack it too.
func TestPostgresMayHashTheRowsWithANullInTheirKey(t *testing.T) {
	type row struct {
		Tenant *int
		SKU, V int
	}
	t.Parallel()
	f := Postgres.Open(t)
	PGNeedsVersion(t, f, 15)
	f.Setup("CREATE TABLE p (tenant integer, sku integer, v integer, UNIQUE NULLS NOT DISTINCT (tenant, sku)) WITH (autovacuum_enabled = off)",
		"INSERT INTO p SELECT g % 5, g, 0 FROM generate_series(1, 3000) AS g", "ANALYZE p",
		"INSERT INTO p SELECT NULL, g, 0 FROM generate_series(1, 3000) AS g",
		"ALTER TABLE p ADD CHECK (current_setting('enable_hashjoin') = 'on')")
	rows := Mapped(IDs(1, 200), func(sku int) row { return row{nil, sku, 1} })
	f.Exec("UPDATE p FROM TABLE ? KEY (tenant, sku)", rows).Writes(200).InBulk()
}
