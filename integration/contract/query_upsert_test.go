package contract_test

import (
	"testing"

	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

func TestUpsertOfAQueryRefusesARepeatedKey(t *testing.T) {
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		if f.Target != DuckDB && f.Target != Postgres {
			t.Skip("no ON CONFLICT")
		}
		f.Setup("CREATE TABLE u (v VARCHAR(10), id INTEGER UNIQUE)")
		const update = " ON CONFLICT (id) DO UPDATE SET v = excluded.v"
		twice := []Item{{ID: 1, V: "a"}, {ID: 2, V: "b"}, {ID: 1, V: "c"}}
		refused := []string{
			"INSERT INTO u (id, v) SELECT id, v FROM TABLE(?) AS k" + update,
			"INSERT INTO u AS old SELECT v, id FROM TABLE(?) AS k" + update + " RETURNING id",
			"WITH k AS (SELECT id FROM TABLE(?) AS k) INSERT INTO u (id) (SELECT id FROM k)" + update,
		}
		if f.Target == DuckDB {
			refused = append(refused, "INSERT OR REPLACE INTO u BY NAME SELECT * FROM TABLE(?) AS k")
		}
		for _, statement := range refused {
			f.Exec(statement, twice).Fails().WithState("21000")
			f.WantCount("u", 0)
			f.Exec(statement, twice[:2])
			f.WantCount("u", 2)
			f.Setup("DELETE FROM u")
		}

		tx := f.Begin(t)
		tx.Exec(refused[0], twice).Fails().WithState("21000")
		tx.Exec("INSERT INTO u (id, v) SELECT id, v FROM TABLE(?) AS k ON CONFLICT DO NOTHING", twice).Affects(2)
		tx.WantRows("SELECT id, v FROM u ORDER BY id", "1|a", "2|b")
		tx.Exec("INSERT INTO u (id, v) SELECT id, max(v) FROM TABLE(?) AS k GROUP BY id"+update, twice).Affects(2)
		tx.Exec("INSERT INTO u (id, v) SELECT id, v FROM TABLE(?) AS k WHERE v <> ?"+update+" WHERE u.id > ?", twice, "a", 0).Affects(2)
		tx.Exec("INSERT INTO u (id, v) SELECT NULLIF(id, 1), v FROM TABLE(?) AS k"+update, twice).Affects(3)
		tx.Exec("INSERT INTO u (v) SELECT v FROM TABLE(?) AS k"+update, twice).Affects(3)
		tx.WantRows("SELECT id, v FROM u WHERE id > 0 ORDER BY id", "1|c", "2|b")
	})
}
