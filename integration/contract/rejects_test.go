package contract_test

import (
	"slices"
	"testing"

	"github.com/go-dbsl/go-dbsl/dbsl"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/depth"
)

const unlimited = " REJECT LIMIT UNLIMITED"

// withAndWithoutTransaction runs a test in autocommit, and in a transaction that must survive it. reset fills the tables.
func withAndWithoutTransaction(t *testing.T, f *Fixture, reset []string, test func(exec func(string, ...any) *Outcome)) {
	t.Helper()
	f.Setup(reset...)
	test(f.Exec)
	f.Setup(reset...)
	tx := f.Begin(t)
	test(tx.Exec)
	Must(t, tx.Commit())
}

func wantFewAttempts(o *Outcome, most int) {
	o.T.Helper()
	if o.Attempts > most {
		o.Failf("%d attempts for %d rejected rows", o.Attempts, len(o.Rejected))
	}
}

func TestOneDuplicateTooMany(t *testing.T) {
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		f.Setup(TableT)
		f.TableG()
		ids := slices.Repeat(IDs(1, 100), 30)
		withAndWithoutTransaction(t, f, nil, func(exec func(string, ...any) *Outcome) {
			wantRejected(exec(InsertT+" REJECT LIMIT 2", ids, "v").DuplicateAt(103), 101, 102, 103)
			exec("INSERT INTO g (name) VALUES (?) REJECT LIMIT 0", []string{"a", "b", "a"}).DuplicateAt(3)
		})
		f.WantCount("t", 0)
		f.WantCount("g", 0)
	})
}

func TestRowsThatARejectedOneWouldShadowDoNotCount(t *testing.T) {
	OnEveryRoute(t, func(_ *testing.T, f *Fixture) {
		f.Setup("CREATE TABLE s (a INTEGER NOT NULL UNIQUE, b INTEGER NOT NULL UNIQUE, qty INTEGER CHECK (qty > 0))")
		wantRejected(f.Exec("INSERT INTO s VALUES (?, ?, ?) REJECT LIMIT 1", []int{1, 1, 2}, []int{1, 2, 1}, []int{0, 1, 1}).Writes(2), 1)
	})
}

func TestRejectingBesideAGeneratedKey(t *testing.T) {
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		f.TableG()
		f.Setup("CREATE TABLE line (id " + f.Types.GeneratedKey + " NOT NULL PRIMARY KEY, n INTEGER NOT NULL UNIQUE, qty INTEGER CHECK (qty > 0))")
		for _, clause := range []string{"", Accept} {
			withAndWithoutTransaction(t, f, []string{"DELETE FROM line"}, func(exec func(string, ...any) *Outcome) {
				o := exec("INSERT INTO line (n, qty) VALUES (?, ?)"+clause+" REJECT LIMIT 20", IDs(1, 40), slices.Repeat([]int{0, 1}, 20))
				wantFewAttempts(o.Writes(20), 3)
			})
		}
	})
}

func TestRejectedRowsThatRevealOthers(t *testing.T) {
	depth.OnlyDeep(t)
	const rows = 120
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		f.Setup("CREATE TABLE stock (id INTEGER NOT NULL PRIMARY KEY, qty INTEGER CHECK (qty > 0))",
			"CREATE TABLE node (id INTEGER NOT NULL PRIMARY KEY, parent INTEGER REFERENCES node (id))")
		withAndWithoutTransaction(t, f, []string{"DELETE FROM stock"}, func(exec func(string, ...any) *Outcome) {
			wantFewAttempts(exec("INSERT INTO stock VALUES (1, ?)"+unlimited, make([]int, rows)).Writes(0), 3)
			exec("INSERT INTO stock VALUES (?, 2)", IDs(1, rows)).Writes(rows)
			const take = "UPDATE stock SET qty = qty - ? WHERE id = ?" + unlimited
			wantFewAttempts(exec(take, 1, slices.Repeat(IDs(1, rows), 2)).Writes(rows), 3)
			wantFewAttempts(exec(take, append(slices.Repeat([]int{1}, rows), -1), 1).Writes(1), rows/4)
			wantFewAttempts(exec("INSERT INTO node VALUES (?, ?)"+unlimited, IDs(1, rows), IDs(0, rows-1)).Writes(0), rows/4)
		})
	})
}

func TestModifyRejectsAnOrphanInATree(t *testing.T) {
	type node struct {
		ID     int
		Parent *int
	}
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		f.Setup("CREATE TABLE node (id INTEGER NOT NULL PRIMARY KEY, parent INTEGER REFERENCES node (id))")
		rows := []node{{1, nil}, {2, new(9)}, {3, new(1)}, {4, new(2)}, {3, new(8)}}
		reset := []string{"DELETE FROM node WHERE id > 1", "DELETE FROM node"}
		withAndWithoutTransaction(t, f, reset, func(exec func(string, ...any) *Outcome) {
			wantRejected(exec("MODIFY node FROM TABLE ?"+unlimited, rows).Writes(2), 2, 4, 5)
		})
		f.WantRows("SELECT * FROM node ORDER BY id", "1|NULL", "3|1")
	})
}

func TestABadValueForNoStoredRowSparesTheTransaction(t *testing.T) {
	type row struct{ ID, N string }
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		f.Setup("CREATE TABLE u (id INTEGER NOT NULL PRIMARY KEY, n INTEGER)", "INSERT INTO u VALUES (1, 0)")
		withAndWithoutTransaction(t, f, nil, func(exec func(string, ...any) *Outcome) {
			exec("UPDATE u FROM TABLE ?"+unlimited, []row{{"1", "5"}, {"2", "five"}}).Writes(1)
			wantRejected(exec("DELETE FROM u FROM TABLE ?"+unlimited, []string{"2", "two"}).Writes(0), 2)
		})
	})
}

func TestRejectedSingleRowsNameTheirColumn(t *testing.T) {
	OnEveryTarget(t, func(t *testing.T, tg *Target) {
		if !tg.OnConflict {
			t.Skip("the back end names no constraint's column")
		}
		f := tg.Open(t, dbsl.WithMemoryTable(false))
		rejectingTables(f)
		o := f.Exec("INSERT INTO r VALUES (?, ?, ?)"+unlimited, IDs(1, 3), []int{0, 1, 1}, []int{1, 1, 9})
		wantRejected(o.Writes(1).RowByRow(), 1, 3)
		columns := Mapped(o.Rejected, func(e *dbsl.Error) string { return e.Column })
		WantSameRows(t, "columns", columns, []string{"qty", "kind"})
	})
}
