package contract_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

func TestReturning(t *testing.T) {
	OnEveryRoute(t, func(t *testing.T, f *Fixture) {
		f.Setup(TableT, "INSERT INTO t VALUES (2, 'old')")
		if !f.Returning {
			_, got := f.Query(InsertT+" RETURNING id", IDs(3, 4), "v")
			got.Fails("RETURNING")
			f.WantT("2|old")
			return
		}
		f.WantQuery(InsertT+Accept+" RETURNING v, id + 10", []any{[]int{3, 2, 1, 3}, []any{"a", "b", nil, "d"}}, "a|13", "NULL|11").Writes(2).Skips(2, 4)
		f.WantQuery(InsertTableT+" RETURNING *", []any{[]Item{{ID: 5, V: "e"}, {ID: 4, V: "f"}}}, "5|e", "4|f").Writes(2)
		f.WantQuery(InsertT+Accept+" RETURNING id", []any{IDs(1, 2), "v"}).Writes(0).Skips(1, 2)
		f.WantQuery(InsertT+" RETURNING id", []any{[]int{}, "v"}).Writes(0)
		_, got := f.Query(InsertT+" RETURNING id", []int{9, 1}, "v")
		got.DuplicateAt(2)
		_, got = f.Query(InsertT+" RETURNING missing", IDs(8, 9), "v")
		got.Fails("missing")
		f.Exec(InsertT+" RETURNING id", IDs(6, 7), "exec").Writes(2)

		// The write is complete even if the caller reads one row only.
		var first int
		Must(t, f.DB.QueryRow(InsertT+" RETURNING id AS first", []int{9, 8}, "row").Scan(&first))
		if first != 9 {
			t.Errorf("the first row is %d, want 9", first)
		}
		f.WantT("1|NULL", "2|old", "3|a", "4|f", "5|e", "6|exec", "7|exec", "8|row", "9|row")
	})
}

func TestReturningFromArrayChanges(t *testing.T) {
	OnEveryRoute(t, func(t *testing.T, f *Fixture) {
		if f.Backend == cli_ini.Db2 {
			t.Skip("the back end has no RETURNING on UPDATE and DELETE")
		}
		f.Setup(TableT, "INSERT INTO t VALUES (1, 'old'), (2, 'old'), (3, 'old')")
		f.WantQuery("UPDATE t SET v = ? WHERE id = ? RETURNING id, v", []any{[]string{"a", "b", "c", "d"}, []int{3, 9, 1, 3}}, "3|a", "1|c", "3|d").Writes(3)
		f.WantQuery("DELETE FROM t WHERE id = ? RETURNING v", []any{[]int{3, 1, 3}}, "d", "c").Writes(2)
		f.WantQuery(InsertT+" ON CONFLICT (id) DO UPDATE SET v = excluded.v RETURNING id, v",
			[]any{[]int{5, 2, 4, 5}, []string{"a", "b", "c", "d"}}, "5|a", "2|b", "4|c", "5|d").Writes(4)
		f.WantT("2|b", "4|c", "5|d")
	})
}

func TestReturningNamesItsColumnsWithoutRows(t *testing.T) {
	OnEveryRoute(t, func(t *testing.T, f *Fixture) {
		if !f.Returning {
			t.Skip("the back end has no RETURNING")
		}
		f.Setup(TableT, "INSERT INTO t VALUES (1, 'old')")
		for _, keys := range [][]int{{2}, {1}, {}} {
			rows, err := f.DB.Query(InsertT+Accept+` RETURNING id AS "key", v AS "text"`, keys, "v")
			Must(t, err)
			names, err := rows.Columns()
			Must(t, errors.Join(err, rows.Err(), rows.Close()))
			WantSameRows(t, fmt.Sprint("the columns for ", keys), names, []string{"key", "text"})
		}
	})
}

func TestGeneratedKeysCanBeMatchedToTheirRows(t *testing.T) {
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		if !f.Returning {
			t.Skip("the back end has no RETURNING")
		}
		f.TableG()
		n := f.Scaled(15_000)
		names := Mapped(EitherWay(1, 1, n), Spell)
		want := Mapped(IDs(1, n), func(id int) string { return fmt.Sprintf("%d|%s", id, names[id-1]) })
		f.WantQuery("INSERT /*+ PARALLEL(4) */ INTO g (name) VALUES (?) RETURNING id, name", []any{names}, want...).Writes(n)

		returned, got := f.Query("INSERT INTO g (name) VALUES (?)"+Accept+" RETURNING id, name", []string{"z", "1", "y", "z", "x"})
		got.Writes(3).Skips(2, 4)
		f.WantRows(fmt.Sprintf("SELECT id, name FROM g WHERE id > %d ORDER BY name DESC", n), returned...)
	})
}

func TestSkippedRowsDrawSequenceValues(t *testing.T) {
	OnEveryRoute(t, func(t *testing.T, f *Fixture) {
		if f.Backend == cli_ini.Db2 {
			t.Skip("the back end has no promise of which values are drawn")
		}
		f.TableG()
		f.Exec("INSERT INTO g (name) VALUES (?)"+Accept, []string{"a", "a", "b"}).Writes(2).Skips(2)
		f.Exec("INSERT INTO g VALUES (DEFAULT, ?)"+Accept, []string{"b", "c", "c"}).Writes(1).Skips(1, 3)
		f.Exec("INSERT INTO g (name) VALUES ('d')").Affects(1)
		f.WantRows("SELECT * FROM g ORDER BY id", "1|a", "3|b", "5|c", "7|d")
	})
}

func TestGeneratedKeyMayBeTheDuplicate(t *testing.T) {
	OnEveryRoute(t, func(t *testing.T, f *Fixture) {
		if f.Backend == cli_ini.Db2 {
			t.Skip("the back end has no promise of which values are drawn")
		}
		f.TableG()
		f.Setup("INSERT INTO g VALUES (2, 'taken')")
		f.Exec("INSERT INTO g (name) VALUES (?)"+Accept, []string{"a", "b", "b"}).Writes(2).Skips(2)
		f.WantRows("SELECT * FROM g ORDER BY id", "1|a", "2|taken", "3|b")
	})
}
