package postgres_test

import (
	"slices"
	"testing"

	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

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
			f := Postgres.Open(t)
			PGNeedsVersion(t, f, c.version)
			f.Setup(TableT)
			rows, err := f.DB.Query(c.statement, []int{})
			Must(t, err)
			defer rows.Close()
			names, err := rows.Columns()
			Must(t, err)
			if !slices.Equal(names, c.want) || rows.Next() {
				t.Errorf("the columns are %v, want %v and no row", names, c.want)
			}
		})
	}
}

func TestPostgresSkipsDuplicatesOfATemporalKey(t *testing.T) {
	f := Postgres.Open(t)
	PGNeedsVersion(t, f, 18)
	f.Setup("CREATE TABLE p (id int4range, during int4range, v int, PRIMARY KEY (id, during WITHOUT OVERLAPS), EXCLUDE (v WITH =))")
	const insert = "INSERT INTO p VALUES ('[1,1]', ?, ?)"
	f.Exec(insert+Accept, []string{"[1,5)", "[1,5)", "[4,6)", "[5,9)"}, IDs(1, 4)).Writes(2).Skips(2, 3)
	f.Exec(insert, []string{"[9,10)", "[1,2)"}, IDs(5, 6)).DuplicateAt(2)
	f.Exec(insert+Accept, []string{"[9,10)"}, 1).FailsAt(1, "").WithState("23P01")
}
