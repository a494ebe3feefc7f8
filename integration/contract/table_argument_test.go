package contract_test

import (
	"database/sql"
	"fmt"
	"math"
	"reflect"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/go-dbsl/go-dbsl/dbsl"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

func TestTableArgumentInQueries(t *testing.T) {
	OnEveryRoute(t, func(_ *testing.T, f *Fixture) {
		f.Setup(TableT, "INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c')")
		for _, c := range []struct {
			query string
			args  []any
			want  []string
		}{
			{"SELECT t.v FROM t JOIN TABLE(?) AS k ON k.value = t.id ORDER BY 1", []any{[]int{3, 1, 3, 9}}, []string{"a", "c", "c"}},
			{"SELECT t.id FROM t JOIN TABLE(?) k ON k.id = t.id AND k.v = t.v", []any{[]Item{{ID: 1, V: "x"}, {ID: 2, V: "b"}}}, []string{"2"}},
			{"SELECT id FROM t WHERE v IN (SELECT value FROM table ( ? ) AS k) ORDER BY id", []any{[]string{"c", "a"}}, []string{"1", "3"}},
			{"SELECT k.value, t.v FROM TABLE(?) AS k LEFT JOIN t ON t.id = k.value ORDER BY 2", []any{[]*int{nil, new(1)}}, []string{"1|a", "NULL|NULL"}},
			{"WITH w AS (SELECT * FROM TABLE(?) AS k) SELECT * FROM w", []any{Items(7, 7, "x")}, []string{"7|x"}},
			{
				"SELECT id FROM t, TABLE(?) AS a WHERE v <> ? AND id = a.value AND id NOT IN (SELECT b.value FROM TABLE(?) AS b) AND id < ?",
				[]any{IDs(1, 3), "a", []int16{3}, 9},
				[]string{"2"},
			},
			{"SELECT id FROM t JOIN TABLE(?) AS k ON k.value = t.id", []any{[]int{}}, nil},
			{"SELECT COUNT(*) FROM t WHERE NOT EXISTS (SELECT 1 FROM TABLE(?) AS k WHERE k.id = t.id)", []any{[]Item(nil)}, []string{"3"}},
			{"SELECT 'TABLE(?)' FROM t WHERE id = 1", nil, []string{"TABLE(?)"}},
		} {
			f.WantQuery(c.query, c.args, c.want...)
		}
		_, got := f.Query("SELECT * FROM TABLE(?) AS k", 7)
		got.Fails()
	})
}

func TestTableArgumentInWrites(t *testing.T) {
	OnEveryRoute(t, func(t *testing.T, f *Fixture) {
		f.Setup(TableT)
		f.Exec("INSERT INTO t SELECT k.id * 2, k.v FROM TABLE(?) AS k", Items(1, 4, "v")).Affects(4)
		f.Exec("UPDATE t SET v = ? WHERE id IN (SELECT value FROM TABLE(?) AS k)", "set", []int{2, 2, 3, 4}).Affects(2)
		f.Exec("DELETE FROM t WHERE id IN (SELECT value FROM TABLE(?) AS k)", []int{}).Affects(0)
		f.Exec("INSERT INTO t SELECT k.id, k.v FROM TABLE(?) AS k", Items(1, 2, "no")).FailsWith(dbsl.ErrDuplicateKey)

		tx := f.Begin(t)
		tx.Exec("DELETE FROM t WHERE id NOT IN (SELECT value FROM TABLE(?) AS k)", IDs(3, 6)).Affects(2)
		Must(t, tx.Commit())
		f.WantT("4|set", "6|v")
	})
}

func TestTableArgumentTakesItsTypesFromGo(t *testing.T) {
	type row struct {
		Small   int16
		Big     uint64
		Float   float64
		Flag    bool
		Text    sql.NullString
		Data    []byte
		Stamp   time.Time
		OrderNo any `db:"order_no"`
	}
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		want := row{
			-3, math.MaxUint64, 0.1, true,
			sql.NullString{String: "żó😀", Valid: true},
			[]byte{0, 255},
			time.Date(2024, 2, 29, 12, 0, 0, 1000, time.UTC), int64(1 << 40),
		}
		var got row
		var big string
		Must(t, f.DB.QueryRow("SELECT k.small, CAST(k.big AS VARCHAR(30)), k.float, k.flag, k.text, k.data, k.stamp, k.order_no FROM TABLE(?) AS k",
			[]row{want}).Scan(&got.Small, &big, &got.Float, &got.Flag, &got.Text, &got.Data, &got.Stamp, &got.OrderNo))
		_, err := fmt.Sscan(big, &got.Big)
		Must(t, err)
		got.Stamp = got.Stamp.UTC()
		if !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	})
}

func TestTableArgumentHasNoLimitOnKeys(t *testing.T) {
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		f.Setup(TableT)
		n := f.Scaled(200_000)
		f.Exec(InsertT, IDs(n-1, n+1), "v").Writes(3)
		f.WantQuery("SELECT id FROM t JOIN TABLE(?) AS k ON k.value = t.id ORDER BY id", []any{IDs(1, n)}, Spell(n-1), Spell(n))

		// The rows outlive the call, and with it the caller's slice.
		keys := IDs(1, n)
		rows, err := f.DB.Query("SELECT k.value FROM TABLE(?) AS k ORDER BY 1", keys)
		clear(keys)
		runtime.GC()
		got, err := ReadRows(rows, err)
		Must(t, err)
		WantSameRows(t, "the keys", got, Mapped(IDs(1, n), Spell))
	})
}

func TestTableArgumentCountsAMemoryTableOfAnyType(t *testing.T) {
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		for _, rows := range []any{[]float64{0.5, 1.5}, []bool{true, false}, [][]byte{{0}, {255}}, []time.Time{Epoch, Epoch}} {
			f.WantQuery("SELECT COUNT(*) FROM TABLE(?) AS k", []any{TableOf(t, rows)}, "2")
		}
	})
}

func TestTableArgumentDoesNotRoundIntegersBesideFloats(t *testing.T) {
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		const query = "SELECT CAST(MAX(k.value) AS BIGINT) FROM TABLE(?) AS k"
		f.WantQuery(query, []any{slices.Values([]any{1<<24 + 1, float32(0.5)})}, "16777217")
		var got int64
		if err := f.DB.QueryRow(query, slices.Values([]any{1<<53 + 1, 0.5})).Scan(&got); err == nil {
			t.Errorf("2^53 + 1 came back as %d", got)
		}
	})
}
