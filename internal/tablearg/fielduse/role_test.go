package fielduse

import (
	"testing"

	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

func TestRoleOf(t *testing.T) {
	for sql, want := range map[string]Role{
		"SELECT * FROM t JOIN TABLE(?) AS k ON k.value = id":                                  Joined,
		"SELECT * FROM TABLE(? LIKE t) k INNER JOIN t USING (id)":                             Joined,
		"SELECT * FROM t WHERE id IN (SELECT value FROM TABLE(?))":                            Searched,
		"DELETE FROM t WHERE (a, b) NOT IN (SELECT k.a, k.b FROM TABLE(?) k WHERE (a > 1))":   Searched,
		"UPDATE t SET v = 1 WHERE EXISTS (SELECT 1 FROM TABLE(?) k WHERE k.value = id)":       Searched,
		"SELECT * FROM TABLE(?) k":                                                            Listed,
		"SELECT * FROM TABLE(?) k LEFT JOIN t ON k.value = id":                                Listed,
		"SELECT * FROM t CROSS JOIN TABLE(?) k":                                               Listed,
		"SELECT * FROM t JOIN (SELECT value, row_number() OVER () FROM TABLE(?) k) n ON true": Listed,
		"SELECT ARRAY(SELECT value FROM TABLE(?) k)":                                          Listed,
		"INSERT INTO u SELECT value FROM TABLE(?) k JOIN t ON k.value = id":                   Listed,
		"SELECT * FROM t WHERE id IN (SELECT sum(value) FROM TABLE(?) k)":                     Listed,
		"SELECT * FROM t WHERE id IN (SELECT value FROM TABLE(?) k LIMIT 3)":                  Listed,
		"SELECT * FROM t WHERE id IN (SELECT value FROM TABLE(?) k WHERE value > 0 LIMIT 3)":  Listed,
		"SELECT 1 WHERE EXISTS (SELECT FROM TABLE(?) k WHERE true HAVING count(*) > 1)":       Listed,
		"SELECT * FROM t WHERE NOT EXISTS (SELECT 1 FROM TABLE(?) k WHERE k.value = id)":      Listed,
	} {
		s, err := sqltext.Postgres.Parse(sql)
		if err != nil {
			t.Fatal(err)
		}
		if got := RoleOf(s, 0); got != want {
			t.Errorf("%s: role %d, want %d", sql, got, want)
		}
	}
}
