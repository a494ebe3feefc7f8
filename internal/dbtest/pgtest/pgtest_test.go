package pgtest

import (
	"os"
	"testing"
)

func TestMain(m *testing.M) { os.Exit(Main(m)) }

func TestEachDatabaseAndSchemaIsEmpty(t *testing.T) {
	for range 2 {
		check(t, execute(DSN(t), "CREATE TABLE t (id int)"))
		check(t, execute(SchemaDSN(t), "CREATE TABLE t (id int)"))
	}
}

func TestKilledServerRestartsWithItsData(t *testing.T) {
	s := Start(t)
	check(t, execute(s.DSN(), "CREATE TABLE t (id int)"))
	s.Kill(t)
	if execute(s.DSN(), "SELECT 1") == nil {
		t.Fatal("the killed server answers")
	}
	s.Restart(t)
	check(t, execute(s.DSN(), "SELECT id FROM t"))
}
