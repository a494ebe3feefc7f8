package contract_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	"github.com/go-dbsl/go-dbsl/dbsl"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

type employee struct {
	ID   int
	Boss *int
	Name string
}

const (
	insertStaff = "INSERT /*+ AS_SET */ INTO staff FROM TABLE ?"
	modifyStaff = "MODIFY /*+ AS_SET */ staff FROM TABLE ?"
)

func onStaff(t *testing.T, test func(t *testing.T, f *Fixture)) {
	OnEveryRoute(t, func(t *testing.T, f *Fixture) {
		if f.Backend == cli_ini.Db2 {
			t.Skip("Db2 takes a table's own references in input order only")
		}
		f.Setup("CREATE TABLE staff (id INTEGER NOT NULL PRIMARY KEY, boss INTEGER REFERENCES staff (id), name VARCHAR(9) CHECK (name <> 'bad'))")
		test(t, f)
	})
}

func rejectedRows(o *Outcome) []string {
	return Mapped(o.Rejected, func(e *dbsl.Error) string { return Spell(e.Row) })
}

func TestAsSetTakesReferencesInAnyOrder(t *testing.T) {
	onStaff(t, func(t *testing.T, f *Fixture) {
		rows := []employee{{1, new(2), "a"}, {2, new(3), "b"}, {1, nil, "again"}, {3, nil, "c"}}
		f.Exec("INSERT INTO staff FROM TABLE ?"+Accept, rows).FailsAt(1, "").WithState("23503")
		f.Exec(insertStaff, rows).DuplicateAt(3)
		tx := f.Begin(t)
		tx.Exec(insertStaff+Accept, slices.Values(rows)).Writes(3).Skips(3)
		Must(t, tx.Rollback())
		f.WantQuery(insertStaff+Accept+" RETURNING name", []any{rows}, "a", "b", "c")

		rows = []employee{{5, new(4), "e"}, {1, new(5), "A"}, {5, new(6), "E"}, {4, new(3), "d"}, {6, nil, "f"}, {3, nil, "c"}}
		if f.Backend == cli_ini.DuckDB { // it cannot change the boss of a row that has staff
			rows[1].Boss, rows[2].Boss = new(2), new(4)
		}
		f.WantQuery(modifyStaff+" RETURNING name", []any{rows}, "e", "A", "E", "d", "f", "c")
		f.WantRows("SELECT name FROM staff ORDER BY id", "A", "b", "c", "d", "E", "f")
	})
}

func TestAsSetMovesAStoredRowThatGetsChildren(t *testing.T) {
	onStaff(t, func(_ *testing.T, f *Fixture) {
		f.Setup("INSERT INTO staff VALUES (2, NULL, 'b')")
		f.Exec(modifyStaff, []employee{{2, new(1), "b"}, {3, new(2), "c"}, {1, nil, "a"}}).Writes(3)
		f.WantRows("SELECT id, boss FROM staff ORDER BY id", "1|NULL", "2|1", "3|2")
	})
}

func TestAsSetTakesReferencesWithinAConstantTenant(t *testing.T) {
	onStaff(t, func(_ *testing.T, f *Fixture) {
		f.Setup("CREATE TABLE e (tenant INTEGER, id INTEGER, boss INTEGER, PRIMARY KEY (tenant, id), FOREIGN KEY (tenant, boss) REFERENCES e (tenant, id))")
		f.Exec("INSERT /*+ AS_SET */ INTO e VALUES (7, ?, ?) REJECT LIMIT 1", []int{1, 2, 3}, []*int{new(2), nil, new(9)}).Writes(2)
		f.WantRows("SELECT * FROM e ORDER BY id", "7|1|2", "7|2|NULL")
	})
}

func TestAsSetRejectsOnlyBadRowsAndTheirChildren(t *testing.T) {
	onStaff(t, func(t *testing.T, f *Fixture) {
		ids, bosses := []any{1, 2, "x", 3, 4, 5, 6}, []*int{new(2), new(6), nil, new(4), new(6), new(77), nil}
		names := []string{"a", "b", "c", "d", "bad", "e", "f"}
		const insert = "INSERT /*+ AS_SET */ INTO staff VALUES (?, ?, ?)"
		f.Exec(insert, ids, bosses, names).FailsAt(3, "id")
		f.Exec(insert+" REJECT LIMIT 3", ids, bosses, names).Fails("one rejected row too many")
		o := f.Exec(insert+" REJECT LIMIT 4", ids, bosses, names).Writes(3)
		if !f.Unreported {
			WantSameRows(t, "rejected", rejectedRows(o), []string{"3", "4", "5", "6"})
		}
		f.WantRows("SELECT id FROM staff ORDER BY id", "1", "2", "6")
	})
}

func TestAsSetTakesAShuffledTree(t *testing.T) {
	onStaff(t, func(_ *testing.T, f *Fixture) {
		rows := Mapped(IDs(1, f.Scaled(5000)), func(id int) employee { return employee{id, new(id / 9), Spell(id)} })
		rows = append(rows, employee{0, nil, "0"})
		rand.New(rand.NewPCG(1, 2)).Shuffle(len(rows), func(i, k int) { rows[i], rows[k] = rows[k], rows[i] })
		f.Exec(insertStaff, rows).Writes(len(rows))
		f.WantCount("staff WHERE CAST(name AS INTEGER) = id AND id BETWEEN 9 * boss AND 9 * boss + 8", len(rows)-1)
	})
}

func TestAsSetTakesCyclesOnPostgres(t *testing.T) {
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		if f.Backend != cli_ini.Postgres {
			t.Skip("no statement can store a cycle there")
		}
		f.Setup("CREATE TABLE staff (id integer PRIMARY KEY, boss integer REFERENCES staff, name text UNIQUE CHECK (name <> 'bad'))")
		couples := Mapped(IDs(0, 99), func(id int) employee { return employee{id, new((id + 50) % 100), Spell(id)} })
		couples[70].Name = "bad"
		f.Exec(insertStaff, couples).FailsAt(21, "").Fails("cycle").WithState("23514")
		WantSameRows(t, "rejected", rejectedRows(f.Exec(insertStaff+" REJECT LIMIT 2", couples).Writes(98)), []string{"21", "71"})

		// The first row gives up its name before the second takes it, although its boss comes last.
		f.Exec(modifyStaff, []employee{{1, new(51), "new"}, {200, nil, "1"}, {51, nil, "51"}}).Writes(3)
	})
}
