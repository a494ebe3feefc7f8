package postgres_test

import (
	"database/sql"
	"fmt"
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
