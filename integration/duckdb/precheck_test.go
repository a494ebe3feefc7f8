package duckdb_test

import (
	"database/sql"
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/dbsl"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/depth"
)

// checkedTables stores the ids 1 to 6 in @, of which 2 has a child.
var checkedTables = []string{
	"CREATE TABLE @_parent (id INTEGER PRIMARY KEY)",
	"INSERT INTO @_parent VALUES (1), (2)",
	`CREATE TABLE @ (id INTEGER PRIMARY KEY, n INTEGER NOT NULL CHECK (n >= 0), p INTEGER REFERENCES @_parent (id),
		most INTEGER DEFAULT 50, code VARCHAR DEFAULT 'a1' CHECK (regexp_matches(code, '^a')), luck DOUBLE DEFAULT random(),
		CHECK (n * 2 <= most * 2 AND n * 2 IS DISTINCT FROM (most + 1)), CHECK (luck >= 0), CHECK (n + random() > -100))`,
	"INSERT INTO @ (id, n, p) SELECT i, 5, 1 FROM range(1, 7) AS r(i)",
	"CREATE TABLE @_child (id INTEGER REFERENCES @ (id))",
	"INSERT INTO @_child VALUES (2)",
}

type checkedRow struct {
	ID   int
	N, P sql.Null[int64]
}

// checkedRows gives rows of which some are at fault.
func checkedRows(random *rand.Rand, ids []int) []checkedRow {
	const null = -1
	oneOf := func(numbers ...int64) sql.Null[int64] {
		n := numbers[random.IntN(len(numbers))]
		return sql.Null[int64]{V: n, Valid: n != null}
	}
	return Mapped(ids, func(id int) checkedRow {
		n := oneOf(-9, 60, math.MaxInt32, null, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
		return checkedRow{id, n, oneOf(9, null, 1, 1, 1, 1, 2, 2, 2, 2)}
	})
}

func TestTransactionOutlivesConstraintErrors(t *testing.T) {
	const (
		insert = "INSERT INTO @ (id, n, p) VALUES ($1, $2, $3)"
		update = "UPDATE @ SET n = $2, p = $3 WHERE id = $1"
		// FROM TABLE leaves an indexed column out where it stays the same.
		updateInPlace = "UPDATE @ SET n = $2 WHERE id = $1 AND p IS NOT DISTINCT FROM $3"
	)
	for _, c := range []struct {
		statement string
		// singles are tried in turn until one affects a row. Without any, the statement is its own.
		singles []string
		// distinct keeps the ids apart, because a row builds on what the last with its id has left.
		distinct bool
	}{
		{statement: insert},
		{statement: "INSERT INTO @ (id, n, p) VALUES ($1, $2::INTEGER + 1, $3)"},
		{statement: insert + Accept, singles: []string{insert}},
		{statement: insert + " ON CONFLICT DO NOTHING"},
		{statement: insert + " ON CONFLICT (id) DO UPDATE SET n = excluded.n, most = excluded.most", distinct: true},
		{statement: insert + " ON CONFLICT (id) DO UPDATE SET p = excluded.p", distinct: true},
		{statement: insert + " ON CONFLICT (id) DO UPDATE SET n = n + excluded.n WHERE excluded.p = 1", distinct: true},
		{statement: "INSERT INTO @ AS o (id, n, p) VALUES ($1, $2, $3) ON CONFLICT (id) DO UPDATE SET n = o.n - excluded.n", distinct: true},
		{statement: "MODIFY @ FROM TABLE ?", singles: []string{updateInPlace, update, insert}},
		{statement: "UPDATE @ FROM TABLE ?", singles: []string{updateInPlace, update}},
		{statement: update},
		{statement: "UPDATE @ SET n = n + $2 WHERE id = $1 AND p = $3"},
		{statement: "UPDATE @ SET n = n - $2, most = most - 1 WHERE id = $1 AND p <> $3"},
		{statement: "UPDATE @ SET n = n + $2 - 2147483640 WHERE id = $1 AND p <> $3", distinct: true},
		{statement: "DELETE FROM @ WHERE id = $1 AND n > $2 AND p = $3", distinct: true},
	} {
		t.Run(c.statement, func(t *testing.T) {
			depth.Sample(t, 2)
			f, random := DuckDB.Open(t), rand.New(rand.NewPCG(1, 2))
			f.Setup(Mapped(checkedTables, func(ddl string) string { return On("t", ddl) })...)
			if c.singles == nil {
				c.singles = []string{c.statement}
			}
			for range depth.Size(4, 12) {
				ids := Mapped(random.Perm(14)[:3], func(i int) int { return i + 1 })
				if !c.distinct {
					ids = append(ids, ids[random.IntN(3)])
				}
				compareInTransaction(t, f, c.statement, c.singles, checkedRows(random, ids))
			}
		})
	}
}

// failingRow runs single rows in a transaction that it rolls back, and returns the first that fails, or 0.
func failingRow(t *testing.T, f *Fixture, statement string, singles []string, rows []checkedRow) int {
	t.Helper()
	tx, err := f.Plain.Begin()
	Must(t, err)
	defer func() { _ = tx.Rollback() }()
	for i, row := range rows {
		var affected int64
		if strings.Contains(statement, Accept) {
			Must(t, tx.QueryRow("SELECT count(*) FROM t WHERE id = ?", row.ID).Scan(&affected))
		}
		for next := 0; affected == 0 && next < len(singles); next++ {
			affected, err = RowsAffected(tx.Exec(On("t", singles[next]), row.ID, row.N, row.P))
			if err != nil {
				return i + 1
			}
		}
	}
	return 0
}

func compareInTransaction(t *testing.T, f *Fixture, statement string, singles []string, rows []checkedRow) {
	t.Helper()
	want := failingRow(t, f, statement, singles, rows)
	args := []any{rows}
	if !strings.Contains(statement, "FROM TABLE") {
		args = []any{
			Mapped(rows, func(r checkedRow) int { return r.ID }),
			Mapped(rows, func(r checkedRow) sql.Null[int64] { return r.N }),
			Mapped(rows, func(r checkedRow) sql.Null[int64] { return r.P }),
		}
	}
	tx := f.Begin(t)
	defer func() { _ = tx.Rollback() }()
	got := tx.Exec(On("t", statement), args...)
	e, failed := errors.AsType[*dbsl.Error](got.Err)
	switch {
	case errors.Is(got.Err, dbsl.ErrTransactionLost):
		t.Errorf("%v lost the transaction: %v", rows, got.Err)
	case failed && e.SQLState == "23502" && !rows[e.Row-1].N.Valid && got.Attempts == 0: // conversion comes before all else
	case failed && e.Row != want, !failed && want > 0:
		t.Errorf("%v: %v, but single rows fail at %d", rows, got.Err, want)
	case failed:
		tx.WantRows("SELECT count(*), sum(n)::INTEGER FROM t", "6|30")
		Must(t, tx.Rollback())
		f.Exec(On("t", statement), args...).FailsAt(want, "")
	}
}

func TestPrecheckDrawsNoSequenceValue(t *testing.T) {
	f := DuckDB.Open(t)
	f.Setup("CREATE SEQUENCE s", "CREATE TABLE t (id INTEGER PRIMARY KEY DEFAULT nextval('s') CHECK (id > 0), n INTEGER CHECK (n > 0))")
	tx := f.Begin(t)
	tx.Exec("INSERT INTO t (n) VALUES (?)", []int{1, 0, 2}).FailsAt(2, "").WithState("23514")
	tx.Exec("INSERT INTO t (n) VALUES (?)", []int{7, 8}).Writes(2)
	Must(t, tx.Commit())
	f.WantRows("SELECT * FROM t ORDER BY id", "1|7", "2|8")
}

func TestPrecheckLeavesAloneWhatTryRefuses(t *testing.T) {
	f := DuckDB.Open(t)
	f.Setup("CREATE MACRO lucky(x) AS x + random() > 0",
		"CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER NOT NULL CHECK (lucky(n)), v VARCHAR CHECK (v::INTEGER IN (1, 2, 3, 4, 5, 6, 7, 8)))")
	tx := f.Begin(t)
	tx.Exec("INSERT INTO t VALUES (?, ? + random(), '1')", IDs(1, 2), IDs(1, 2)).Writes(2)
	tx.Exec("UPDATE t SET n = n + 1 WHERE id = ? AND n = ANY([1, 2, 3])", IDs(1, 2)).Writes(2)
	tx.Exec("INSERT INTO t VALUES (?, 1, ?)"+Accept, IDs(2, 3), []string{"x", "2"}).Writes(1)
	Must(t, tx.Commit())
}

func TestPrecheckLooksInsideLists(t *testing.T) {
	f := DuckDB.Open(t)
	f.Setup("CREATE TABLE t (id INTEGER, l INTEGER[])")
	tx := f.Begin(t)
	tx.Exec("INSERT INTO t VALUES (?, ?)", IDs(1, 3), []any{"[1]", nil, "[1, x]"}).FailsAt(3, "l")
	Must(t, tx.Commit())
}

func TestPrecheckFollowsTheChildren(t *testing.T) {
	f := DuckDB.Open(t)
	f.DB.SetMaxOpenConns(1)
	f.Setup(TableT, "INSERT INTO t VALUES (1, 'a'), (2, 'b')")
	for row, child := range []string{"first", "second"} {
		f.Setup("CREATE TABLE "+child+" (id INTEGER REFERENCES t (id))", "INSERT INTO "+child+" VALUES ("+Spell(row+1)+")")
		tx := f.Begin(t)
		tx.Exec(DeleteT, IDs(1, 2)).FailsAt(row+1, "").WithState("23503")
		Must(t, tx.Commit())
		f.Setup("DROP TABLE " + child)
	}
}

func TestPrecheckAddsUpTheRowsOfOneKey(t *testing.T) {
	f := DuckDB.Open(t)
	f.Setup("CREATE TABLE t (id INTEGER, n INTEGER CHECK (n >= 0))", "INSERT INTO t VALUES (1, 5), (1, 6), (2, 5)")
	const take = "UPDATE t SET n = n - ? WHERE id = ?"
	tx := f.Begin(t)
	tx.Exec(take, []int{3, 3, 3, 9}, []int{1, 2, 1, 2}).FailsAt(3, "").WithState("23514")
	tx.Exec(take, []int{-2e9, -2e9}, []int{2, 2}).FailsAt(2, "n")
	tx.Exec(take, []int{-5, 10}, []int{1, 1}).Writes(4)
	tx.Exec(take, []*int{nil, new(99)}, []int{2, 2}).Writes(2)
	Must(t, tx.Commit())
	f.WantRows("SELECT * FROM t ORDER BY id, n", "1|0", "1|1", "2|NULL")
}

func TestRowAfterARepeatedKeyIsNotCalledTheFirst(t *testing.T) {
	f := DuckDB.Open(t)
	f.Setup("CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER CHECK (n >= 0))", "INSERT INTO t VALUES (1, 5), (2, 5)")
	const take = "UPDATE t SET n = n - 1 * ? WHERE id = ?"
	tx := f.Begin(t)
	tx.Exec(take, []int{-5, 8}, []int{1, 1}).Writes(2)
	tx.Exec(take, []int{2, 2, 9}, []int{1, 1, 2}).Fails("in or before row 3").WithState("23514")
	Must(t, tx.Commit())
	f.Exec(take, []int{2, 2, 9}, []int{1, 1, 2}).FailsAt(2, "")
}

func TestReferencedRowFailsBeforeItsClashIsForgiven(t *testing.T) {
	type row struct{ ID, K int }
	f := DuckDB.Open(t)
	f.Setup("CREATE TABLE t (id INTEGER PRIMARY KEY, k INTEGER UNIQUE)", "INSERT INTO t VALUES (1, 1), (2, 2), (3, 3)",
		"CREATE TABLE child (id INTEGER REFERENCES t (id))", "INSERT INTO child VALUES (1)")
	f.Exec(UpdateT+Accept, []row{{2, 3}}).Writes(0).Skips(1)
	f.Exec(UpdateT+Accept, []row{{2, 3}, {1, 3}}).FailsAt(2, "").WithState("23503")
}

func TestPrecheckTakesAnEarlierRowForAParent(t *testing.T) {
	f := DuckDB.Open(t)
	f.Setup("CREATE TABLE t (id INTEGER PRIMARY KEY, parent INTEGER REFERENCES t (id))", "INSERT INTO t VALUES (1, NULL)")
	const insert = "INSERT INTO t VALUES (?, ?)"
	tx := f.Begin(t)
	tx.Exec(insert, IDs(2, 4), []int{1, 2, 3}).Writes(3)
	tx.Exec(insert, IDs(5, 8), []int{4, 5, 8, 1}).FailsAt(3, "").WithState("23503")
	Must(t, tx.Commit())
}
