package postgres_test

import (
	"strings"
	"testing"

	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

func TestPostgresBlamesTheRowOfAValueThatPgxRefuses(t *testing.T) {
	t.Parallel()
	for _, f := range []*Fixture{Postgres.Open(t), pgUntyped(t)} {
		f.Setup("CREATE TABLE t (id int PRIMARY KEY, v int)", "INSERT INTO t SELECT generate_series(1, 3), 0")
		for _, c := range []struct {
			statement, state string
			values           any
		}{
			{"UPDATE t SET v = v + ? WHERE id = ?", "22003", []int{1, 1 << 40, 1}},
			{"UPDATE t SET v = v + ? WHERE id = ? RETURNING v", "22003", []uint64{1, 1 << 63, 1}},
			{"UPDATE t SET v = (SELECT v + ?) WHERE id = ?", "22003", []int{1, -1 << 40, 1}},
			{"UPDATE t SET v = (SELECT v + ?) WHERE id = ?", "22000", []any{1, struct{}{}, 1}},
		} {
			f.Exec(c.statement, c.values, IDs(1, 3)).FailsAt(2, "").WithState(c.state)
			tolerant := strings.Replace(c.statement, "id = ?", "id = ? REJECT LIMIT 1", 1)
			_, got := f.Query(tolerant, c.values, IDs(1, 3))
			if len(got.Rejected) != 1 || got.Rejected[0].Row != 2 {
				got.Failf("rejected %v with error %v, want row 2", got.Rejected, got.Err)
			}
		}
		f.WantT("1|4", "2|0", "3|4")
	}
}
