package contract_test

import (
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	"github.com/go-dbsl/go-dbsl/dbsl"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

const idInto = " RETURNING id INTO ?"

func onEveryReturningRoute(t *testing.T, test func(t *testing.T, f *Fixture)) {
	t.Helper()
	OnEveryRoute(t, func(t *testing.T, f *Fixture) {
		if !f.Returning {
			t.Skip("the back end has no RETURNING")
		}
		test(t, f)
	})
}

func wantElements[T any](t *testing.T, got []T, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Fatalf("the slice is %v, want %s", got, want)
	}
}

func TestIntoFillsTheInputItself(t *testing.T) {
	type row struct {
		ID   uint `db:"id,default"`
		Name string
	}
	onEveryReturningRoute(t, func(t *testing.T, f *Fixture) {
		f.TableG()
		n := f.Scaled(6000)
		rows := Mapped(EitherWay(1, 1, n), func(i int) row { return row{Name: Spell(i)} })
		wantStored := func() {
			t.Helper()
			sorted := slices.SortedFunc(slices.Values(rows), func(a, b row) int { return int(a.ID) - int(b.ID) })
			f.WantRows("SELECT id, name FROM g ORDER BY id", Mapped(sorted, func(r row) string { return fmt.Sprint(r.ID, "|", r.Name) })...)
		}
		f.Exec("INSERT INTO g FROM TABLE ?"+idInto, rows, sql.Out{Dest: &rows}).Writes(n)
		wantStored()

		// Given ids, generated ones and stored rows alternate.
		for i := range 30 {
			rows = append(rows, row{ID: uint(i % 2 * (1e6 - i)), Name: fmt.Sprint("new", i)})
		}
		f.Exec("INSERT INTO g FROM TABLE ?"+idInto, rows[n:], sql.Out{Dest: new(rows[n:])}).Writes(30)
		wantStored()
		rows = slices.Insert(rows, 1, row{Name: "modify"})
		rows[0].ID, rows[2].ID = 0, 0
		pointers := []*row{&rows[0], &rows[1], &rows[2]}
		f.Exec("MODIFY g (name) FROM TABLE ? KEY (name)"+idInto, pointers, sql.Out{Dest: &pointers}).Writes(3)
		wantStored()
	})
}

func TestIntoLeavesUnwrittenRowsAlone(t *testing.T) {
	onEveryReturningRoute(t, func(t *testing.T, f *Fixture) {
		f.Setup("CREATE TABLE t (id INTEGER NOT NULL PRIMARY KEY, v VARCHAR(10) CHECK (v <> 'bad'))", "INSERT INTO t VALUES (2, 'old')")
		ids := []int{-1, -1, -1, -1}
		f.Exec(InsertT+Accept+idInto, []int{3, 2, 3, 1}, "a", sql.Out{Dest: &ids}).Writes(2).Skips(2, 3)
		wantElements(t, ids, "[3 -1 -1 1]")

		var grown []*Item
		rows := []any{"x", 4, 1, 5, 6}
		f.Exec(InsertT+" REJECT LIMIT 3 RETURNING v, id INTO ?", rows, []string{"a", "b", "c", "bad", "e"}, sql.Out{Dest: &grown}).Writes(2)
		wantElements(t, Mapped(grown, func(item *Item) string { return fmt.Sprint(item) }), "[<nil> &{4 b} <nil> <nil> &{6 e}]")

		var texts []sql.NullString
		changes := []Item{{ID: 7, V: "f"}, {ID: 2, V: "old"}, {ID: 8, V: "bad"}, {ID: 7, V: "g"}, {ID: 1, V: "h"}}
		f.Exec(ModifyT+" ONLY CHANGED REJECT LIMIT 1 RETURNING v INTO ?", slices.Values(changes), sql.Out{Dest: &texts}).Writes(3)
		wantElements(t, texts, "[{f true} {old true} { false} {g true} {h true}]")

		f.Exec(InsertT+idInto, []int{10, 11, 1, 12}, "a", sql.Out{Dest: &ids}).DuplicateAt(3)
		wantElements(t, ids, "[3 -1 -1 1]")
		var none []int
		f.Exec(InsertT+idInto, []int{10, 1}, "a", sql.Out{Dest: &none}).DuplicateAt(2)
		f.Exec(InsertT+idInto, []int{}, "a", sql.Out{Dest: &none}).Writes(0)
		wantElements(t, none, "[]")
	})
}

func TestIntoUnderConflictClauses(t *testing.T) {
	onEveryReturningRoute(t, func(t *testing.T, f *Fixture) {
		if !f.OnConflict {
			t.Skip("the back end has no ON CONFLICT")
		}
		f.Setup(TableT)
		const update = "ON CONFLICT (id) DO UPDATE SET v = excluded.v"
		for clause, want := range map[string]string{
			"ON CONFLICT DO NOTHING":            "[{3 a} {0 } {0 } {4 d} {0 }]",
			update:                              "[{3 a} {2 b} {3 c} {4 d} {1 e}]",
			update + " WHERE excluded.v <> 'b'": "[{3 a} {0 } {3 c} {4 d} {1 e}]",
		} {
			f.Setup("DELETE FROM t", "INSERT INTO t VALUES (1, 'old'), (2, 'old')")
			var got []Item
			o := f.Exec(InsertT+" "+clause+" RETURNING * INTO ?", []int{3, 2, 3, 4, 1}, []string{"a", "b", "c", "d", "e"}, sql.Out{Dest: &got})
			Must(t, o.Err)
			wantElements(t, got, want)
		}
	})
}

func TestIntoFollowsTheInputWhereParentsGoFirst(t *testing.T) {
	onEveryReturningRoute(t, func(t *testing.T, f *Fixture) {
		if f.Backend == cli_ini.Db2 {
			t.Skip("the back end keeps the input's order")
		}
		f.Setup("CREATE TABLE e (id INTEGER NOT NULL PRIMARY KEY, boss INTEGER REFERENCES e (id))")
		var ids []int
		const insert = "INSERT /*+ AS_SET */ INTO e VALUES (?, ?)" + Accept + " REJECT LIMIT 1" + idInto
		f.Exec(insert, []any{1, "x", 2, 2, 3}, []any{2, nil, 3, 3, nil}, sql.Out{Dest: &ids}).Writes(3)
		wantElements(t, ids, "[1 0 2 0 3]")
	})
}

func TestIntoRefusesAnUnfitDestination(t *testing.T) {
	type hidden struct{ ID int }
	onEveryReturningRoute(t, func(t *testing.T, f *Fixture) {
		f.Setup(TableT)
		tx := f.Begin(t)
		for _, c := range []struct {
			list, mentions string
			argument       any
		}{
			{"id", "sql.Out", new([]int)},
			{"id", "point to a slice", sql.Out{Dest: []int{}}},
			{"id", "point to a slice", sql.Out{Dest: (*[]int)(nil)}},
			{"id", "point to a slice", sql.Out{}},
			{"id", "3 elements for 2 rows", sql.Out{Dest: new(IDs(1, 3))}},
			{"id, v", "slice of structs", sql.Out{Dest: new([]int)}},
			{"id, v AS other", "column other", sql.Out{Dest: new([]Item)}},
			{"id", "time.Time", sql.Out{Dest: new([]time.Time)}},
			{"id", "not exported", sql.Out{Dest: new([]struct{ *hidden })}},
		} {
			tx.Exec(InsertTableT+" RETURNING "+c.list+" INTO ?", slices.Values(Items(1, 2, "a")), c.argument).Fails(c.mentions)
		}
		tx.Exec(InsertT+idInto, []int{}, "a", sql.Out{Dest: new(IDs(1, 1))}).Fails("1 elements for 0 rows")
		for _, statement := range []string{"DELETE FROM t WHERE id = ?", "INSERT INTO t VALUES (?, 'a'), (9, 'b')"} {
			tx.Exec(statement+idInto, IDs(1, 2), sql.Out{Dest: new([]int)}).Fails("use Query")
		}
		tx.Exec(InsertT+idInto+", ?", IDs(1, 2), "a", sql.Out{Dest: new([]int)}, 1).Fails("one marker")
		Must(t, tx.Commit())

		// Only the value shows that these do not fit.
		small, texts := []int8{-1, -1, -1}, []string{}
		f.Exec(InsertT+Accept+idInto, []int{1, 1, 300}, "a", sql.Out{Dest: &small}).FailsAt(3, "id")
		f.Exec(InsertT+" RETURNING v INTO ?", IDs(1, 2), []any{"a", nil}, sql.Out{Dest: &texts}).FailsAt(2, "v").Fails("NULL")
		wantElements(t, small, "[-1 -1 -1]")
		wantElements(t, texts, "[]")
		tx = f.Begin(t)
		lost := errors.Is(tx.Exec(InsertT+idInto, []int{1, 2, 300}, "a", sql.Out{Dest: &small}).Fails("int8").Err, dbsl.ErrTransactionLost)
		if err := tx.Commit(); lost == f.Savepoints || lost != (err != nil) {
			t.Errorf("the transaction is lost: %t, and Commit returns %v", lost, err)
		}
		f.WantT()
	})
}

func TestIntoInAPreparedStatement(t *testing.T) {
	onEveryReturningRoute(t, func(t *testing.T, f *Fixture) {
		f.Setup(TableT)
		statement, err := f.DB.Prepare(InsertT + idInto)
		Must(t, err)
		defer statement.Close()
		for _, given := range []any{[]int{2, 1}, 3} {
			var ids []int
			_, err = statement.Exec(given, "a", sql.Out{Dest: &ids})
			Must(t, err)
			f.WantCount("t WHERE id = "+Spell(ids[0]), 1)
		}
		f.WantT("1|a", "2|a", "3|a")
	})
}
