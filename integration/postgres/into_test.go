package postgres_test

import (
	"database/sql"
	"fmt"
	"reflect"
	"testing"

	"github.com/XSAM/otelsql"

	"github.com/go-dbsl/go-dbsl/dbsl"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

func TestPostgresIntoThroughPgxAndWrappers(t *testing.T) {
	const insert = "INSERT INTO g (name) VALUES ($1) RETURNING id INTO $2"
	f := Postgres.Open(t)
	f.TableG()
	var native, wrapped []int64
	tx := pgBegin(t, pgPool(t, f, nil))
	pgNative(Background, f, tx, insert, []string{"a", "b"}, sql.Out{Dest: &native}).Writes(2)
	Must(t, tx.Commit(Background))

	connector, err := dbsl.NewConnector(f.DSN)
	Must(t, err)
	db := otelsql.OpenDB(connector)
	defer db.Close()
	f.ExecOn(Background, db, insert, []string{"c", "d"}, sql.Out{Dest: &wrapped}).Writes(2)
	if got := fmt.Sprint(native, wrapped); got != "[1 2] [3 4]" {
		t.Errorf("the ids are %s", got)
	}
}

func TestPostgresIntoPassesOverRowsThatATriggerDrops(t *testing.T) {
	f := Postgres.Open(t)
	f.Setup(TableT,
		"CREATE FUNCTION odd() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN IF NEW.id % 2 = 0 THEN RETURN NULL; END IF; RETURN NEW; END'",
		"CREATE TRIGGER odd BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION odd()")
	for _, statement := range []string{InsertTableT, InsertTableT + Accept, InsertTableT + " ON CONFLICT DO NOTHING", ModifyT} {
		f.Setup("DELETE FROM t")
		var ids []int
		f.Exec(statement+" RETURNING id INTO ?", Items(1, 5, "a"), sql.Out{Dest: &ids}).Writes(3)
		if got := fmt.Sprint(ids); got != "[1 0 3 0 5]" {
			t.Errorf("%s: the ids are %s", statement, got)
		}
	}
}

func TestPostgresDefaultFieldSuitsAnAlwaysGeneratedID(t *testing.T) {
	type row struct {
		ID   int64 `db:",default"`
		Name string
	}
	const insert, modify, into = "INSERT INTO g FROM TABLE ?", "MODIFY g FROM TABLE ?", " RETURNING id INTO ?"
	for name, mode := range map[string]Mode{"usual": {}, "low thresholds": {LowThresholds: true}, "row by row": {}} {
		t.Run(name, func(t *testing.T) {
			f := Postgres.OpenUnder(t, mode).With(t, dbsl.WithMemoryTable(name != "row by row"))
			f.Setup("CREATE TABLE g (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, name text UNIQUE)")
			write := func(statement string, rows []row, want string) {
				t.Helper()
				Must(t, f.Exec(statement+into, rows, sql.Out{Dest: &rows}).Err)
				if got := fmt.Sprint(rows); got != want {
					t.Fatalf("%s: the rows are %s, want %s", statement, got, want)
				}
			}
			write(insert, nil, "[]")
			write(insert, []row{{0, "a"}, {0, "b"}, {0, "c"}}, "[{1 a} {2 b} {3 c}]")
			write(insert+Accept, []row{{0, "a"}, {0, "d"}}, "[{0 a} {5 d}]")
			write(insert+Accept, []row{{0, "a"}}, "[{0 a}]")
			write(modify, []row{{0, "e"}, {2, "f"}}, "[{7 e} {2 f}]")
			write(modify+" KEY (name)", []row{{0, "a"}, {0, "g"}}, "[{1 a} {8 g}]")
			f.Exec(insert, []row{{0, "h"}}).Writes(1)
			f.Exec(modify, []row{{0, "i"}, {3, "j"}}).Writes(2)

			given := []row{{0, "x"}, {99, "y"}, {0, "z"}}
			for _, statement := range []string{insert, insert + Accept, modify} {
				f.Exec(statement, given).Fails().WithState("428C9")
				f.Exec(statement+into, given, sql.Out{Dest: &given}).Fails().WithState("428C9")
			}
			f.WantRows("SELECT id, name FROM g ORDER BY id", "1|a", "2|f", "3|j", "5|d", "7|e", "8|g", "9|h", "10|i")
		})
	}
}

func TestPostgresIntoTakesWhatPgxScans(t *testing.T) {
	type row struct {
		Tags  []string
		Marks *[]int32
		Doc   map[string]int
		Text  string
	}
	const insert = `INSERT INTO t VALUES ($1) RETURNING ARRAY['a,b', ''] AS tags, NULLIF(ARRAY[id], '{1}') AS marks,
		jsonb_build_object('n', id) AS doc, ARRAY[id] AS text INTO $2`
	want := []row{
		{[]string{"a,b", ""}, nil, map[string]int{"n": 1}, "{1}"},
		{[]string{"a,b", ""}, &[]int32{2}, map[string]int{"n": 2}, "{2}"},
	}
	f := Postgres.Open(t)
	f.Setup(TableT)
	var pooled, native []row
	f.Exec(insert, IDs(1, 2), sql.Out{Dest: &pooled}).Writes(2)
	f.Setup("DELETE FROM t")
	pgNative(Background, f, pgPool(t, f, nil), insert, IDs(1, 2), sql.Out{Dest: &native}).Writes(2)
	if !reflect.DeepEqual(pooled, want) || !reflect.DeepEqual(native, want) {
		t.Errorf("database/sql gave %+v, and pgx %+v", pooled, native)
	}
	f.Exec("INSERT INTO t VALUES (?) RETURNING ARRAY[NULLIF(id, 4)] INTO ?", IDs(3, 4), sql.Out{Dest: new([][]int)}).FailsAt(2, "array")
	f.WantCount("t", 2)
}
