package contract_test

import (
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"reflect"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/dbsl"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/depth"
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
	OnEveryRoute(t, func(_ *testing.T, f *Fixture) {
		f.Setup(TableT, "CREATE TABLE "+table+
			` ("a ""key""?" VARCHAR(40) NOT NULL PRIMARY KEY, "order" INTEGER NOT NULL UNIQUE, "żó $2 */" VARCHAR(40))`)
		f.Exec("INSERT INTO "+table+` ("order", "a ""key""?") VALUES (?, ?)`+Accept, IDs(1, 3), []string{text, text, "b"}).Writes(2).Skips(2)
		f.Exec("MODIFY "+table+" FROM TABLE ?", []row{{text, 1, "x"}, {"c", 4, text}}).Writes(2)
		f.Exec("UPDATE "+table+" FROM TABLE ?", []row{{text, 5, text}}).Writes(1)
		f.Exec("DELETE FROM "+table+" FROM TABLE ?", []row{{Key: "b"}}).Writes(1)
		f.Exec("INSERT INTO "+table+" FROM TABLE ?", []row{{"d", 6, ""}, {text, 7, ""}}).DuplicateAt(2)
		f.WantRows("SELECT * FROM "+table+" ORDER BY 2", "c|4|"+text, text+"|5|"+text)
		f.WantQuery(`SELECT k."żó $2 */" FROM TABLE(?) AS k`, []any{[]row{{Text: text}}}, text)

		f.Exec(InsertTableT, []struct {
			ID int `db:"id) VALUES (1); --"`
		}{{1}}).Fails("id) VALUES (1); --")
		f.WantT()
	})
}

// The driver's SQL has names of its own, which a user's table may share.
func TestNamesThatTheDriverUses(t *testing.T) {
	OnEveryRoute(t, func(_ *testing.T, f *Fixture) {
		for _, table := range []string{"db6_memory_table", "memory_table", "k", "s"} {
			f.Setup("CREATE TABLE " + table + " (c0 INTEGER NOT NULL PRIMARY KEY, c1 INTEGER, " + sqltext.SourceColumn(0) + " INTEGER)")
			f.Exec("INSERT INTO "+table+" VALUES (?, ?, ?)"+Accept, []int{1, 2, 2}, 10, 100).Writes(2)
			f.Exec("MODIFY "+table+" FROM TABLE ?", []struct{ C1, C0 int }{{20, 2}, {30, 3}}).Writes(2)
			f.Exec("UPDATE "+table+" SET c1 = c1 + "+sqltext.SourceColumn(0)+" + ? WHERE c0 = ?", IDs(1, 2), IDs(1, 2)).Writes(2)
			f.WantRows("SELECT * FROM "+table+" ORDER BY c0", "1|111|100", "2|122|100", "3|30|NULL")
		}
	})
}

func TestNoPasswordIsShown(t *testing.T) {
	OnEveryTarget(t, func(t *testing.T, tg *Target) {
		if tg.Password == "" {
			t.Skip("the back end has no password")
		}
		var shown strings.Builder
		logger := slog.New(slog.NewTextHandler(&shown, &slog.HandlerOptions{Level: slog.LevelDebug}))
		f := tg.Open(t, dbsl.WithLogger(logger))
		f.Setup(TableT)
		for _, o := range []*Outcome{
			f.Exec(InsertT, IDs(1, 2), "v").Writes(2),
			f.Exec(InsertT, IDs(1, 2), "v").Fails(),
			f.Exec("MODIFY nowhere FROM TABLE ?", Items(1, 2, "v")).Fails(),
		} {
			fmt.Fprintf(&shown, "%+v %+v %#v\n", o.Report, o.Err, o.Err)
		}
		connector, err := dbsl.NewConnector(f.DSN)
		Must(t, err)
		fmt.Fprintf(&shown, "%v %+v %#v\n", connector, connector, connector)
		Must(t, connector.Close())
		_, err = dbsl.NewConnector(f.DsnWith("dbsl/max_degree", "many"))
		if err == nil {
			t.Fatal("a bad setting was accepted")
		}
		if text := shown.String() + err.Error(); strings.Contains(text, tg.Password) {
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
	OnEveryRoute(t, func(t *testing.T, f *Fixture) {
		f.DB.SetMaxOpenConns(1)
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
					depth.Sample(t, 2)
					f := f.In(t)
					f.Setup(before)
					defer f.Setup("DROP TABLE a")
					const insert = "INSERT INTO a FROM TABLE ?" + Accept
					f.Exec(insert, []row{{8, 8}, {9, 9}}).Writes(2)
					f.Setup("DELETE FROM a")
					f.Setup(c.ddl...)
					rows := c.rows
					if stream {
						rows = IteratorOf(reflect.ValueOf(rows))
					}
					f.Exec(insert, rows).Writes(len(c.want))
					// The comment keeps the inner driver from reusing a plan for another shape.
					f.WantRows("SELECT * FROM a ORDER BY 1, 2 /* "+c.name+" */", c.want...)
				})
			}
		}
		f.Exec("INSERT INTO a FROM TABLE ?", []row{{1, 2}}).Fails()
	})
}

func TestPreparedStatementsSurviveDDL(t *testing.T) {
	OnEveryRoute(t, func(t *testing.T, f *Fixture) {
		f.DB.SetMaxOpenConns(1)
		f.Setup("CREATE TABLE a (id INTEGER, x DECIMAL(5,1))")
		insert, err := f.DB.Prepare("INSERT INTO a VALUES (?, ?)")
		Must(t, err)
		defer func() { Must(t, insert.Close()) }()
		_, err = insert.Exec(IDs(1, 2), []float64{0.5, 1.5})
		Must(t, err)
		f.Exec("UPDATE a SET x = ? WHERE id = ?", []float64{2.5, 3.5}, IDs(1, 2)).Writes(2)

		f.Setup("DROP TABLE a", "CREATE TABLE a (id INTEGER, x DECIMAL(9,3))")
		_, err = insert.Exec(IDs(1, 3), []float64{0.125, 0.125, 0.125})
		Must(t, err)
		f.Exec("UPDATE a SET x = ? WHERE id = ?", []float64{0.375, 0.375}, IDs(1, 2)).Writes(2)
		f.WantRows("SELECT CAST(x * 1000 AS INTEGER) FROM a ORDER BY id", "375", "375", "125")
	})
}

// An iterator runs while the statement does, so it can alter the table at the worst moment.
func TestTableAlteredDuringTheStatement(t *testing.T) {
	type row struct {
		ID int
		X  float64
	}
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		f.Setup("CREATE TABLE a (id INTEGER, x DECIMAL(5,1))")
		var alterErr error
		rows := func(yield func(row) bool) {
			if yield(row{1, 0.125}) {
				_, dropErr := f.Plain.Exec("DROP TABLE a")
				_, createErr := f.Plain.Exec("CREATE TABLE a (x DECIMAL(9,3), id INTEGER)")
				alterErr = errors.Join(dropErr, createErr)
				yield(row{2, 0.375})
			}
		}
		got := f.Exec("INSERT INTO a FROM TABLE ?", iter.Seq[row](rows))
		Must(t, alterErr)
		if got.Err != nil {
			got.Fails("altered")
			f.WantCount("a", 0)
			return
		}
		f.WantRows("SELECT id, CAST(x * 1000 AS INTEGER) FROM a ORDER BY id", "1|125", "2|375")
	})
}
