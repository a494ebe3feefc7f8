package integration

import (
	"database/sql"
	"testing"

	"github.com/go-dbsl/go-dbsl/cli_ini"
)

func TestSliceInANegatedListIsRefused(t *testing.T) {
	onEveryDatabase(t, func(_ *testing.T, f *fixture) {
		f.setup(tableT, "INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c')")
		for _, statement := range []string{
			"DELETE FROM t WHERE id NOT IN (?)", "DELETE FROM t WHERE NOT (v = 'x' OR id IN (?))", "UPDATE t SET v = 'x' WHERE NOT id IN (?)",
			"DELETE FROM t WHERE id NOT IN (CAST(? AS INTEGER))",
		} {
			f.exec(statement, []int64{1, 2}).fails("NOT IN (SELECT value FROM TABLE(?)")
			f.exec(statement, []int64{}).fails("NOT IN")
		}
		f.wantCount("t", 3)
		f.exec("UPDATE t SET v = ? WHERE id NOT IN (?)", []string{"x", "y"}, 1).writes(4)
		f.exec("DELETE FROM t WHERE v IS NOT NULL AND id IN (?)", []int64{1, 2}).writes(2)
		f.wantT("3|y")
	})
}

func TestInterfacesBesideAColumnAreAColumn(t *testing.T) {
	onEveryRoute(t, func(t *testing.T, f *fixture) {
		needs(t, f.types.integerList != "", "lists")
		f.setup("CREATE TABLE l (id INTEGER, numbers " + f.types.integerList + ", doc " + f.types.json + ")")
		text := map[bool]string{true: "{1,2}", false: "[1,2]"}[f.dollarMarkers]
		f.exec("INSERT INTO l VALUES (?, ?, ?)", ids(1, 2), []any{nil, text}, []any{"1", nil}).writes(2)
		f.exec("INSERT INTO l (id, numbers) VALUES (?, ?)", ids(3, 4), []*[]int{nil, nil}).writes(2)
		f.exec("INSERT INTO l (id, numbers) VALUES (?, ?)", ids(5, 5), []sql.Null[[]int]{{V: []int{7, 8}, Valid: true}}).writes(1)
		f.exec("INSERT INTO l (id, numbers) VALUES (?, ?)", ids(6, 7), []int{5, 6}).writes(2)
		f.exec("INSERT INTO l (id, numbers) VALUES (?, ?)", ids(8, 9), []any{1, 2, 3}).fails("length")
		f.wantRows("SELECT id, numbers[2], CAST(doc AS VARCHAR) FROM l ORDER BY id",
			"1|NULL|1", "2|2|NULL", "3|NULL|NULL", "4|NULL|NULL", "5|8|NULL", "6|6|NULL", "7|6|NULL")
	})
}

func TestAListOfIntsIsRepeatedInEveryRow(t *testing.T) {
	onEveryDatabase(t, func(t *testing.T, f *fixture) {
		needs(t, f.backend != cli_ini.Db2, "lists")
		f.setup("CREATE TABLE l (id INTEGER, n INTEGER)", "INSERT INTO l VALUES (1, 0), (2, 0)")
		f.exec("UPDATE l SET n = n + ? WHERE id = ANY(?)", []int{10, 100}, []int{1, 2}).affects(4)
		f.wantRows("SELECT id, n FROM l ORDER BY id", "1|110", "2|110")
	})
}
