package integration

import (
	"errors"
	"fmt"
	"testing"

	"github.com/go-dbsl/go-dbsl/cli_ini"
)

func TestReturning(t *testing.T) {
	onEveryRoute(t, func(t *testing.T, f *fixture) {
		f.setup(tableT, "INSERT INTO t VALUES (2, 'old')")
		if !f.returning {
			_, got := f.query(insertT+" RETURNING id", ids(3, 4), "v")
			got.fails("RETURNING")
			f.wantT("2|old")
			return
		}
		f.wantQuery(insertT+accept+" RETURNING v, id + 10", []any{[]int{3, 2, 1, 3}, []any{"a", "b", nil, "d"}}, "a|13", "NULL|11").writes(2).skips(2, 4)
		f.wantQuery(insertTableT+" RETURNING *", []any{[]item{{5, "e"}, {4, "f"}}}, "5|e", "4|f").writes(2)
		f.wantQuery(insertT+accept+" RETURNING id", []any{ids(1, 2), "v"}).writes(0).skips(1, 2)
		f.wantQuery(insertT+" RETURNING id", []any{[]int{}, "v"}).writes(0)
		_, got := f.query(insertT+" RETURNING id", []int{9, 1}, "v")
		got.duplicateAt(2)
		_, got = f.query(insertT+" RETURNING missing", ids(8, 9), "v")
		got.fails("missing")
		f.exec(insertT+" RETURNING id", ids(6, 7), "exec").writes(2)

		// The write is complete even if the caller reads one row only.
		var first int
		must(t, f.db.QueryRow(insertT+" RETURNING id AS first", []int{9, 8}, "row").Scan(&first))
		if first != 9 {
			t.Errorf("the first row is %d, want 9", first)
		}
		f.wantT("1|NULL", "2|old", "3|a", "4|f", "5|e", "6|exec", "7|exec", "8|row", "9|row")
	})
}

func TestReturningFromArrayChanges(t *testing.T) {
	onEveryRoute(t, func(t *testing.T, f *fixture) {
		needs(t, f.backend != cli_ini.Db2, "RETURNING on UPDATE and DELETE")
		f.setup(tableT, "INSERT INTO t VALUES (1, 'old'), (2, 'old'), (3, 'old')")
		f.wantQuery("UPDATE t SET v = ? WHERE id = ? RETURNING id, v", []any{[]string{"a", "b", "c", "d"}, []int{3, 9, 1, 3}}, "3|a", "1|c", "3|d").writes(3)
		f.wantQuery("DELETE FROM t WHERE id = ? RETURNING v", []any{[]int{3, 1, 3}}, "d", "c").writes(2)
		f.wantQuery(insertT+" ON CONFLICT (id) DO UPDATE SET v = excluded.v RETURNING id, v",
			[]any{[]int{5, 2, 4, 5}, []string{"a", "b", "c", "d"}}, "5|a", "2|b", "4|c", "5|d").writes(4)
		f.wantT("2|b", "4|c", "5|d")
	})
}

func TestReturningNamesItsColumnsWithoutRows(t *testing.T) {
	onEveryRoute(t, func(t *testing.T, f *fixture) {
		needs(t, f.returning, "RETURNING")
		f.setup(tableT, "INSERT INTO t VALUES (1, 'old')")
		for _, keys := range [][]int{{2}, {1}, {}} {
			rows, err := f.db.Query(insertT+accept+` RETURNING id AS "key", v AS "text"`, keys, "v")
			must(t, err)
			names, err := rows.Columns()
			must(t, errors.Join(err, rows.Err(), rows.Close()))
			wantSameRows(t, fmt.Sprint("the columns for ", keys), names, []string{"key", "text"})
		}
	})
}

func TestGeneratedKeysCanBeMatchedToTheirRows(t *testing.T) {
	onEveryDatabase(t, func(t *testing.T, f *fixture) {
		needs(t, f.returning, "RETURNING")
		f.tableG()
		n := f.scaled(15_000)
		names := mapped(eitherWay(1, 1, n), spell)
		want := mapped(ids(1, n), func(id int) string { return fmt.Sprintf("%d|%s", id, names[id-1]) })
		f.wantQuery("INSERT /*+ PARALLEL(4) */ INTO g (name) VALUES (?) RETURNING id, name", []any{names}, want...).writes(n)

		returned, got := f.query("INSERT INTO g (name) VALUES (?)"+accept+" RETURNING id, name", []string{"z", "1", "y", "z", "x"})
		got.writes(3).skips(2, 4)
		f.wantRows(fmt.Sprintf("SELECT id, name FROM g WHERE id > %d ORDER BY name DESC", n), returned...)
	})
}

func TestSkippedRowsDrawSequenceValues(t *testing.T) {
	onEveryRoute(t, func(t *testing.T, f *fixture) {
		needs(t, f.backend != cli_ini.Db2, "promise of which values are drawn")
		f.tableG()
		f.exec("INSERT INTO g (name) VALUES (?)"+accept, []string{"a", "a", "b"}).writes(2).skips(2)
		f.exec("INSERT INTO g VALUES (DEFAULT, ?)"+accept, []string{"b", "c", "c"}).writes(1).skips(1, 3)
		f.exec("INSERT INTO g (name) VALUES ('d')").affects(1)
		f.wantRows("SELECT * FROM g ORDER BY id", "1|a", "3|b", "5|c", "7|d")
	})
}

func TestGeneratedKeyMayBeTheDuplicate(t *testing.T) {
	onEveryRoute(t, func(t *testing.T, f *fixture) {
		needs(t, f.backend != cli_ini.Db2, "promise of which values are drawn")
		f.tableG()
		f.setup("INSERT INTO g VALUES (2, 'taken')")
		f.exec("INSERT INTO g (name) VALUES (?)"+accept, []string{"a", "b", "b"}).writes(2).skips(2)
		f.wantRows("SELECT * FROM g ORDER BY id", "1|a", "2|taken", "3|b")
	})
}
