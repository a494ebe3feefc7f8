package postgres_test

import (
	"testing"

	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

func TestTableArgumentFollowsAnAlteredTextColumn(t *testing.T) {
	f := Postgres.Open(t)
	f.DB.SetMaxOpenConns(1)
	const lookup = "SELECT id FROM t WHERE v IN (SELECT value FROM TABLE(?) AS k)"
	f.Setup(TableT, "INSERT INTO t VALUES (1, '2024-01-15')")
	f.WantQuery(lookup, []any{[]string{"2024-01-15"}}, "1")
	f.Setup("ALTER TABLE t ALTER v TYPE DATE USING v::date")
	f.WantQuery(lookup, []any{[]string{"2024-1-15"}}, "1")
	f.Setup("ALTER TABLE t ALTER v TYPE TEXT")
	f.WantQuery(lookup, []any{[]string{"2024-1-15"}})
}

func TestTableArgumentOnPostgresExtensionsAndDomains(t *testing.T) {
	f := InBerlin(Postgres.Open(t))
	f.Setup("CREATE DOMAIN stamp AS TIMESTAMP", "CREATE TABLE m (id INTEGER, c stamp)", "CREATE VIEW seen AS SELECT * FROM m",
		"INSERT INTO m VALUES (1, '2024-01-15 00:00'), (2, '2024-01-15 01:00'), (3, '2024-01-15 09:00')")
	FindsAsAMarker(f, Midnight.In(Tokyo))

	_, err := f.Plain.Exec("CREATE EXTENSION citext")
	if err != nil {
		t.Skip("the back end has no citext")
	}
	f.Setup("DROP TABLE m CASCADE", "CREATE TABLE m (id INTEGER, c citext)", "CREATE VIEW seen AS SELECT * FROM m", "INSERT INTO m VALUES (1, 'Ab'), (2, 'b')")
	FindsAsAMarker(f, "aB")
}

func TestTableArgumentIsNotRoundedForAnotherColumn(t *testing.T) {
	f := Postgres.Open(t)
	f.Setup("CREATE TABLE n (r REAL, d DOUBLE PRECISION)", "INSERT INTO n VALUES (0.1, 0)")
	f.Exec("UPDATE n SET d = k.value FROM TABLE(?) AS k WHERE r = k.value", []float64{0.1}).Fails("TABLE(? LIKE t)")
}
