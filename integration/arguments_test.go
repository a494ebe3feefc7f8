package integration

import (
	"iter"
	"reflect"
	"runtime"
	"slices"
	"testing"
	"weak"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	"github.com/go-dbsl/go-dbsl/memtable"
)

func TestEmptyBatch(t *testing.T) {
	onEveryRoute(t, func(t *testing.T, f *fixture) {
		f.setup(tableT, "INSERT INTO t VALUES (1, 'old')")
		for _, statement := range []string{insertT, insertT + accept, "UPDATE t SET v = ? WHERE id = ?", "DELETE FROM t WHERE v = ? OR id = ?"} {
			first, second := any([]int{}), any([]string{})
			if statement[0] != 'I' {
				first, second = second, first
			}
			f.exec(statement, first, second).writes(0).skips()
		}
		f.exec(insertT+accept, []int(nil), []string(nil)).writes(0).skips()
		f.exec(insertT, []any{}, "scalar").writes(0)
		for _, statement := range []string{insertTableT, insertTableT + accept, modifyT, updateT, deleteT} {
			for _, rows := range []any{[]item{}, []item(nil), []*item(nil), slices.Values([]item{}), tableOf(t, []item{})} {
				f.exec(statement, rows).writes(0).skips()
			}
		}
		f.wantT("1|old")
	})
}

func tableOf(t *testing.T, rows any) *memtable.Table {
	t.Helper()
	table, err := memtable.FromRows(rows, memtable.Options{})
	must(t, err)
	t.Cleanup(func() { must(t, table.Close()) })
	return table
}

func TestMisfitArgumentsAreErrors(t *testing.T) {
	onEveryRoute(t, func(_ *testing.T, f *fixture) {
		f.setup(tableT, "INSERT INTO t VALUES (1, 'old')")
		f.exec(insertT+accept, []int{}, []string{"a", "b"}).fails("0", "2")
		f.exec(insertT, ids(2, 4), []string{"a", "b"}).fails("3", "2")
		f.exec(insertT, ids(2, 2), []string{"a", "b"}).fails()
		f.exec("UPDATE t SET v = ? WHERE id = ?", []string{"a"}, ids(1, 2)).fails()
		f.exec(insertT, ids(2, 3)).fails()
		f.exec(insertT, ids(2, 3), "a", "b").fails()
		f.exec("INSERT INTO t VALUES (?, ?, ?)", ids(2, 3), "a", "b").fails()
		f.exec("INSERT INTO t (id) VALUES (?, ?)", ids(2, 3), "a").fails()
		f.exec("INSERT INTO t (id, id) VALUES (?, ?)", ids(2, 3), ids(4, 5)).fails("id")
		f.exec("INSERT INTO t (id, missing) VALUES (?, ?)", ids(2, 3), "a").fails("missing")
		f.exec("INSERT INTO nowhere VALUES (?)", ids(2, 3)).fails("nowhere")
		f.exec(insertTableT).fails()
		f.exec(insertTableT, items(2, 3, "a"), 1).fails()
		for _, rows := range []any{nil, 7, "text", map[int]item{}, (*memtable.Table)(nil), iter.Seq[item](nil), []struct{}{{}}} {
			f.exec(insertTableT, rows).fails()
		}
		f.exec(insertTableT, []*item{{2, "a"}, nil}).failsAt(2, "")
		f.wantT("1|old")
	})
}

func TestArgumentsAreNeitherChangedNorKept(t *testing.T) {
	type row struct {
		ID   int
		Data []byte
	}
	batch := func() []row { return []row{{3, []byte("c")}, {1, []byte("a")}, {3, []byte("d")}, {2, nil}} }
	onEveryRoute(t, func(t *testing.T, f *fixture) {
		f.setup("CREATE TABLE b (id INTEGER NOT NULL PRIMARY KEY, data " + f.types.blob + ")")
		for _, statement := range []string{"INSERT INTO b FROM TABLE ?" + accept, "MODIFY b FROM TABLE ?"} {
			tx := f.begin(t)
			rows := batch()
			must(t, tx.exec(statement, rows).err)
			if !reflect.DeepEqual(rows, batch()) {
				t.Errorf("%s changed its argument to %v", statement, rows)
			}
			rows[1].Data[0] = 'X'
			must(t, tx.Commit())
			f.wantRows("SELECT data FROM b WHERE id = 1", "a")

			remains := weak.Make(&rows[0])
			runtime.GC()
			if remains.Value() != nil {
				t.Errorf("%s still holds its argument", statement)
			}
		}
	})
}

// pairs yields the rows, and then the error unless it is nil.
func pairs[T any](rows []T, err error) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for _, row := range rows {
			if !yield(row, nil) {
				return
			}
		}
		if err != nil {
			yield(*new(T), err)
		}
	}
}

func TestEveryFormOfRows(t *testing.T) {
	pointers := func(rows []item) []*item { return mapped(rows, func(row item) *item { return &row }) }
	onEveryRoute(t, func(t *testing.T, f *fixture) {
		f.setup(tableT)
		for name, form := range map[string]func([]item) any{
			"slice":                func(rows []item) any { return rows },
			"pointers":             func(rows []item) any { return pointers(rows) },
			"iterator":             func(rows []item) any { return slices.Values(rows) },
			"iterator of pointers": func(rows []item) any { return slices.Values(pointers(rows)) },
			"iterator with errors": func(rows []item) any { return pairs(rows, nil) },
			"memory table":         func(rows []item) any { return tableOf(t, rows) },
		} {
			t.Run(name, func(t *testing.T) {
				f := f.in(t)
				f.setup("DELETE FROM t")
				f.exec(insertTableT, form(items(1, 3, "insert"))).writes(3).skips()
				f.exec(insertTableT, form([]item{{9, "no"}, {3, "no"}})).duplicateAt(2)
				f.exec(insertTableT+accept, form(items(3, 5, "accept"))).writes(2).skips(1)
				f.exec(modifyT, form(items(5, 7, "modify"))).writes(3).skips()
				f.exec(updateT, form(items(7, 8, "update"))).writes(1).skips(2)
				f.exec(deleteT, form(items(0, 2, ""))).writes(2).skips(1)
				f.wantT("3|insert", "4|accept", "5|modify", "6|modify", "7|update")
				f.wantQuery("SELECT t.v, k.v FROM t JOIN TABLE(?) AS k ON k.id = t.id", []any{form(items(7, 8, "k"))}, "update|k")
			})
		}
	})
}

func TestMemoryTableStaysTheCallers(t *testing.T) {
	onEveryRoute(t, func(t *testing.T, f *fixture) {
		f.setup(tableT, "CREATE TABLE small (id SMALLINT NOT NULL)")
		table, err := memtable.New([]memtable.Column{
			{Name: "v", Type: memtable.Type{Kind: memtable.Varchar}},
			{Name: "id", Type: memtable.Type{Kind: memtable.Integer}},
		}, memtable.Options{Threshold: 1, TempDir: t.TempDir()})
		must(t, err)
		defer func() { must(t, table.Close()) }()

		must(t, table.AppendColumns([]string{"a", "b"}, ids(1, 2)))
		f.exec(insertTableT, table).writes(2)
		must(t, table.AppendRows([]item{{70_000, "c"}}))
		f.exec(insertTableT+accept, table).writes(1).skips(1, 2)
		must(t, table.AppendColumns([]string{"d"}, []*int{nil}))
		f.exec(modifyT, table).failsAt(4, "id").withState("23502")
		f.wantT("1|a", "2|b", "70000|c")

		f.exec("INSERT INTO small FROM TABLE ?", tableOf(t, []struct{ ID int }{{1}, {70_000}})).failsAt(2, "id").withState("22003")
		f.wantCount("small", 0)
	})
}

func TestFieldsMatchColumns(t *testing.T) {
	type Audit struct{ CreatedBy string }
	type Extra struct{ Qty int }
	type order struct {
		Audit
		*Extra
		Label   string `db:"note"`
		OrderID int
		Cache   map[string]int `db:"-"`
		private int
	}
	onEveryRoute(t, func(_ *testing.T, f *fixture) {
		f.setup(`CREATE TABLE o (order_id INTEGER NOT NULL PRIMARY KEY, created_by VARCHAR(9), qty INTEGER,
			note VARCHAR(9) DEFAULT 'none', status VARCHAR(9) NOT NULL DEFAULT 'open')`)
		f.exec("INSERT INTO o FROM TABLE ?", []order{{Audit{"ann"}, &Extra{5}, "n", 1, nil, 0}, {OrderID: 2, private: 1}}).writes(2)
		f.exec("INSERT o (qty, order_id) FROM TABLE ?", []order{{Audit{"bob"}, &Extra{6}, "n", 3, nil, 0}}).writes(1)
		f.wantRows("SELECT * FROM o ORDER BY order_id", "1|ann|5|n|open", "2||NULL||open", "3|NULL|6|none|open")

		f.exec("INSERT INTO o FROM TABLE ?", []struct{ OrderID, Colour int }{{4, 1}}).fails("colour")
		f.exec("INSERT INTO o (order_id) FROM TABLE ?", []struct{ OrderID, Colour int }{{4, 1}}).fails("colour")
		f.exec("INSERT INTO o FROM TABLE ?", []struct{ Qty int }{{4}}).fails("order_id")
		f.exec("INSERT INTO o FROM TABLE ?", []struct {
			OrderID int
			Other   int `db:"order_id"`
		}{{4, 5}}).fails("order_id")
		f.wantCount("o", 3)
	})
}

func TestLiteralsAndExpressionsAmongTheMarkers(t *testing.T) {
	onEveryRoute(t, func(t *testing.T, f *fixture) {
		tw := f.twins("CREATE TABLE @ (id INTEGER, v VARCHAR(30) DEFAULT 'default', day DATE, n DECIMAL(9,2))")
		for _, c := range []struct {
			values string
			args   []any
		}{
			{"(?, 'it''s', '2024-02-29', 1.5)", []any{ids(1, 2)}},
			{"(?, DEFAULT, NULL, ?)", []any{ids(3, 4), "2.25"}},
			{"(?, ?, ?, ?)", []any{5, []string{"a", "b"}, nil, 7}},
			{"(CAST(? AS INTEGER) + 10, UPPER(CAST(? AS VARCHAR(9))), CAST(? AS DATE), -1)", []any{ids(1, 2), []string{"a", "b"}, []string{"2024-01-01", "2024-01-02"}}},
			{"(? + 20, COALESCE(?, 'none'), NULL, CAST(? AS INTEGER) * CAST(? AS INTEGER))", []any{ids(1, 2), []any{nil, "b"}, ids(3, 4), 10}},
			{"(?, 'first', NULL, 1), (?, 'second', NULL, 2)", []any{ids(31, 32), ids(41, 42)}},
		} {
			tw.compareValid("INSERT INTO @ VALUES "+c.values, c.args...)
		}
	})
}

func TestAnySpellingOfAStatement(t *testing.T) {
	onEveryDatabase(t, func(_ *testing.T, f *fixture) {
		f.setup(tableT)
		for i, statement := range []string{
			"insert into T(ID,V)values(?,?)accepting duplicate keys",
			"\n\tINSERT\r\nINTO t\nVALUES ( ? , ? )\nACCEPTING\tDUPLICATE\n KEYS ;\n",
			"/* why? */ INSERT INTO t -- what? 'it\n VALUES (?, /* ) */ ?) ACCEPTING /**/ DUPLICATE KEYS -- done?",
		} {
			f.exec(statement, ids(1, i+1), "v").writes(1).skips(ids(1, i)...)
		}
		f.exec("INSERT INTO t VALUES (?, 'FROM ?')", []int{4}).writes(1)
		f.exec("insert t from table?", items(5, 6, "v")).writes(2)
		f.exec("delete t from table ?;", items(1, 3, "v")).writes(3)
		f.wantT("4|FROM ?", "5|v", "6|v")
	})
}

func TestNumberedMarkers(t *testing.T) {
	onEveryRoute(t, func(t *testing.T, f *fixture) {
		needs(t, f.backend != cli_ini.Db2, "numbered markers")
		f.setup("CREATE TABLE m (id INTEGER PRIMARY KEY, v VARCHAR(9), again INTEGER)")
		f.exec("INSERT INTO m VALUES ($2, $1, $2)"+accept, []string{"a", "b", "c"}, []int{1, 2, 2}).writes(2).skips(3)
		f.exec("UPDATE m SET v = $2 WHERE id = $1 AND again = $1", ids(2, 3), "changed").writes(1)
		f.exec("MODIFY m FROM TABLE $1", items(3, 3, "d")).writes(1)
		f.wantRows("SELECT * FROM m ORDER BY id", "1|a|1", "2|changed|2", "3|d|NULL")
	})
}

func TestBytesAreOneValue(t *testing.T) {
	onEveryRoute(t, func(_ *testing.T, f *fixture) {
		f.setup("CREATE TABLE b (id INTEGER, x " + f.types.blob + ")")
		f.exec("INSERT INTO b VALUES (?, ?)", 1, []byte("abc")).affects(1)
		f.exec("INSERT INTO b VALUES (?, ?)", ids(2, 3), []byte("de")).writes(2)
		f.wantRows("SELECT * FROM b ORDER BY id", "1|abc", "2|de", "3|de")
	})
}
