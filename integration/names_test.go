package integration

import (
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"reflect"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/dbsl"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

func TestOddNamesAndTextStayData(t *testing.T) {
	const (
		table = `"o'dd ""t""; -- ? $1"`
		text  = `'); DROP TABLE t; -- ? $1 \`
	)
	type row struct {
		Key   string `db:"a \"key\"?"`
		Order int    `db:"order"`
		Text  string `db:"żó $2 */"`
	}
	onEveryRoute(t, func(_ *testing.T, f *fixture) {
		f.setup(tableT, "CREATE TABLE "+table+
			` ("a ""key""?" VARCHAR(40) NOT NULL PRIMARY KEY, "order" INTEGER NOT NULL UNIQUE, "żó $2 */" VARCHAR(40))`)
		f.exec("INSERT INTO "+table+` ("order", "a ""key""?") VALUES (?, ?)`+accept, ids(1, 3), []string{text, text, "b"}).writes(2).skips(2)
		f.exec("MODIFY "+table+" FROM TABLE ?", []row{{text, 1, "x"}, {"c", 4, text}}).writes(2)
		f.exec("UPDATE "+table+" FROM TABLE ?", []row{{text, 5, text}}).writes(1)
		f.exec("DELETE FROM "+table+" FROM TABLE ?", []row{{Key: "b"}}).writes(1)
		f.exec("INSERT INTO "+table+" FROM TABLE ?", []row{{"d", 6, ""}, {text, 7, ""}}).duplicateAt(2)
		f.wantRows("SELECT * FROM "+table+" ORDER BY 2", "c|4|"+text, text+"|5|"+text)
		f.wantQuery(`SELECT k."żó $2 */" FROM TABLE(?) AS k`, []any{[]row{{Text: text}}}, text)

		f.exec(insertTableT, []struct {
			ID int `db:"id) VALUES (1); --"`
		}{{1}}).fails("id) VALUES (1); --")
		f.wantT()
	})
}

// The driver's SQL has names of its own, which a user's table may share.
func TestNamesThatTheDriverUses(t *testing.T) {
	onEveryRoute(t, func(_ *testing.T, f *fixture) {
		for _, table := range []string{"db6_memory_table", "memory_table", "k", "s"} {
			f.setup("CREATE TABLE " + table + " (c0 INTEGER NOT NULL PRIMARY KEY, c1 INTEGER, " + sqltext.SourceColumn(0) + " INTEGER)")
			f.exec("INSERT INTO "+table+" VALUES (?, ?, ?)"+accept, []int{1, 2, 2}, 10, 100).writes(2)
			f.exec("MODIFY "+table+" FROM TABLE ?", []struct{ C1, C0 int }{{20, 2}, {30, 3}}).writes(2)
			f.exec("UPDATE "+table+" SET c1 = c1 + "+sqltext.SourceColumn(0)+" + ? WHERE c0 = ?", ids(1, 2), ids(1, 2)).writes(2)
			f.wantRows("SELECT * FROM "+table+" ORDER BY c0", "1|111|100", "2|122|100", "3|30|NULL")
		}
	})
}

func TestNoPasswordIsShown(t *testing.T) {
	onEveryTarget(t, func(t *testing.T, tg *target) {
		needs(t, tg.password != "", "password")
		var shown strings.Builder
		logger := slog.New(slog.NewTextHandler(&shown, &slog.HandlerOptions{Level: slog.LevelDebug}))
		f := tg.open(t, dbsl.WithLogger(logger))
		f.setup(tableT)
		for _, o := range []*outcome{
			f.exec(insertT, ids(1, 2), "v").writes(2),
			f.exec(insertT, ids(1, 2), "v").fails(),
			f.exec("MODIFY nowhere FROM TABLE ?", items(1, 2, "v")).fails(),
		} {
			fmt.Fprintf(&shown, "%+v %+v %#v\n", o.Report, o.err, o.err)
		}
		connector, err := dbsl.NewConnector(f.dsn)
		must(t, err)
		fmt.Fprintf(&shown, "%v %+v %#v\n", connector, connector, connector)
		must(t, connector.Close())
		_, err = dbsl.NewConnector(f.dsnWith("dbsl/max_degree", "many"))
		if err == nil {
			t.Fatal("a bad setting was accepted")
		}
		if text := shown.String() + err.Error(); strings.Contains(text, tg.password) {
			t.Errorf("the password is shown in:\n%s", text)
		}
	})
}

func TestDescriptionsSurviveDDL(t *testing.T) {
	type row struct {
		ID int
		X  any
	}
	const before = "CREATE TABLE a (id INTEGER NOT NULL PRIMARY KEY, x SMALLINT NOT NULL)"
	recreate := func(columns string) []string { return []string{"DROP TABLE a", "CREATE TABLE a (" + columns + ")"} }
	onEveryRoute(t, func(t *testing.T, f *fixture) {
		f.db.SetMaxOpenConns(1)
		for _, c := range []struct {
			name string
			ddl  []string
			rows any
			want []string
		}{
			{"columns swapped", recreate("x SMALLINT, id INTEGER"), []row{{1, 2}}, []string{"2|1"}},
			{"type widened", recreate("id INTEGER, x BIGINT"), []row{{1, 70_000}}, []string{"1|70000"}},
			{"type changed", recreate("id INTEGER, x VARCHAR(9)"), []row{{1, "007"}}, []string{"1|007"}},
			{"null allowed", recreate("id INTEGER, x SMALLINT"), []row{{1, nil}}, []string{"1|NULL"}},
			{"key dropped", recreate("id INTEGER, x SMALLINT"), []row{{1, 2}, {1, 3}}, []string{"1|2", "1|3"}},
			{"key added", []string{"CREATE UNIQUE INDEX a_x ON a (x)"}, []row{{1, 2}, {2, 2}, {2, 3}}, []string{"1|2", "2|3"}},
			{"column added", []string{"ALTER TABLE a ADD COLUMN y INTEGER"}, []struct{ ID, X, Y int }{{1, 2, 3}}, []string{"1|2|3"}},
			{"columns renamed", []string{
				"DROP TABLE a", "CREATE TABLE a (x INTEGER NOT NULL PRIMARY KEY, id SMALLINT NOT NULL)",
			}, []row{{1, 2}, {1, 3}, {4, 3}}, []string{"2|1", "3|1"}},
		} {
			for form, stream := range map[string]bool{"slice": false, "iterator": true} {
				t.Run(c.name+", "+form, func(t *testing.T) {
					f := f.in(t)
					f.setup(before)
					defer f.setup("DROP TABLE a")
					const insert = "INSERT INTO a FROM TABLE ?" + accept
					f.exec(insert, []row{{8, 8}, {9, 9}}).writes(2)
					f.setup("DELETE FROM a")
					f.setup(c.ddl...)
					rows := c.rows
					if stream {
						rows = iteratorOf(reflect.ValueOf(rows))
					}
					f.exec(insert, rows).writes(len(c.want))
					// The comment keeps the inner driver from reusing a plan for another shape.
					f.wantRows("SELECT * FROM a ORDER BY 1, 2 /* "+c.name+" */", c.want...)
				})
			}
		}
		f.exec("INSERT INTO a FROM TABLE ?", []row{{1, 2}}).fails()
	})
}

// iteratorOf returns an iterator over a slice of any type.
func iteratorOf(slice reflect.Value) any {
	yield := reflect.FuncOf([]reflect.Type{slice.Type().Elem()}, []reflect.Type{reflect.TypeFor[bool]()}, false)
	return reflect.MakeFunc(reflect.FuncOf([]reflect.Type{yield}, nil, false), func(args []reflect.Value) []reflect.Value {
		for _, row := range slice.Seq2() {
			if !args[0].Call([]reflect.Value{row})[0].Bool() {
				break
			}
		}
		return nil
	}).Interface()
}

func TestPreparedStatementsSurviveDDL(t *testing.T) {
	onEveryRoute(t, func(t *testing.T, f *fixture) {
		f.db.SetMaxOpenConns(1)
		f.setup("CREATE TABLE a (id INTEGER, x DECIMAL(5,1))")
		insert, err := f.db.Prepare("INSERT INTO a VALUES (?, ?)")
		must(t, err)
		defer func() { must(t, insert.Close()) }()
		_, err = insert.Exec(ids(1, 2), []float64{0.5, 1.5})
		must(t, err)
		f.exec("UPDATE a SET x = ? WHERE id = ?", []float64{2.5, 3.5}, ids(1, 2)).writes(2)

		f.setup("DROP TABLE a", "CREATE TABLE a (id INTEGER, x DECIMAL(9,3))")
		_, err = insert.Exec(ids(1, 3), []float64{0.125, 0.125, 0.125})
		must(t, err)
		f.exec("UPDATE a SET x = ? WHERE id = ?", []float64{0.375, 0.375}, ids(1, 2)).writes(2)
		f.wantRows("SELECT CAST(x * 1000 AS INTEGER) FROM a ORDER BY id", "375", "375", "125")
	})
}

// An iterator runs while the statement does, so it can alter the table at the worst moment.
func TestTableAlteredDuringTheStatement(t *testing.T) {
	type row struct {
		ID int
		X  float64
	}
	onEveryDatabase(t, func(t *testing.T, f *fixture) {
		f.setup("CREATE TABLE a (id INTEGER, x DECIMAL(5,1))")
		var alterErr error
		rows := func(yield func(row) bool) {
			if yield(row{1, 0.125}) {
				_, dropErr := f.plain.Exec("DROP TABLE a")
				_, createErr := f.plain.Exec("CREATE TABLE a (x DECIMAL(9,3), id INTEGER)")
				alterErr = errors.Join(dropErr, createErr)
				yield(row{2, 0.375})
			}
		}
		got := f.exec("INSERT INTO a FROM TABLE ?", iter.Seq[row](rows))
		must(t, alterErr)
		if got.err != nil {
			got.fails("altered")
			f.wantCount("a", 0)
			return
		}
		f.wantRows("SELECT id, CAST(x * 1000 AS INTEGER) FROM a ORDER BY id", "1|125", "2|375")
	})
}
