package integration

import (
	"slices"
	"testing"
)

func pgNeedsVersion(t *testing.T, f *fixture, major int) {
	t.Helper()
	var version int
	must(t, f.plain.QueryRow("SELECT current_setting('server_version_num')::int / 10000").Scan(&version))
	needs(t, version >= major, "PostgreSQL "+spell(major))
}

func TestPostgresEmptyBatchReturnsItsColumns(t *testing.T) {
	for _, c := range []struct {
		version   int
		statement string
		want      []string
	}{
		{12, "UPDATE t SET v = 'a' FROM (VALUES (1)) AS o (n) WHERE id = ? RETURNING o.n, v", []string{"n", "v"}},
		{17, "MERGE INTO t USING (VALUES (?::int)) AS s (id) ON t.id = s.id WHEN MATCHED THEN DELETE RETURNING merge_action()", []string{"merge_action"}},
		{18, "UPDATE t SET v = 'a' WHERE id = ? RETURNING old.v, new.id", []string{"v", "id"}},
		{18, "INSERT INTO t (id) FROM TABLE ? RETURNING old.v, new.id", []string{"v", "id"}},
	} {
		t.Run(c.statement, func(t *testing.T) {
			f := postgres.open(t)
			pgNeedsVersion(t, f, c.version)
			f.setup(tableT)
			rows, err := f.db.Query(c.statement, []int{})
			must(t, err)
			defer rows.Close()
			names, err := rows.Columns()
			must(t, err)
			if !slices.Equal(names, c.want) || rows.Next() {
				t.Errorf("the columns are %v, want %v and no row", names, c.want)
			}
		})
	}
}

func TestPostgresSkipsDuplicatesOfATemporalKey(t *testing.T) {
	f := postgres.open(t)
	pgNeedsVersion(t, f, 18)
	f.setup("CREATE TABLE p (id int4range, during int4range, v int, PRIMARY KEY (id, during WITHOUT OVERLAPS), EXCLUDE (v WITH =))")
	const insert = "INSERT INTO p VALUES ('[1,1]', ?, ?)"
	f.exec(insert+accept, []string{"[1,5)", "[1,5)", "[4,6)", "[5,9)"}, ids(1, 4)).writes(2).skips(2, 3)
	f.exec(insert, []string{"[9,10)", "[1,2)"}, ids(5, 6)).duplicateAt(2)
	f.exec(insert+accept, []string{"[9,10)"}, 1).failsAt(1, "").withState("23P01")
}
