package postgres_test

import (
	"testing"

	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

const pgCountT = "CREATE FUNCTION stored() RETURNS int STABLE LANGUAGE plpgsql AS $$BEGIN RETURN (SELECT count(*) FROM t); END$$"

func TestPostgresDomainDefaultSeesTheRowsBeforeItsOwn(t *testing.T) {
	t.Parallel()
	for _, setup := range [][]string{
		{"CREATE DOMAIN place AS int DEFAULT stored()"},
		{"CREATE DOMAIN base AS int DEFAULT stored()", "CREATE DOMAIN place AS base"},
		{"CREATE DOMAIN place AS int DEFAULT stored()", "ALTER FUNCTION stored VOLATILE"},
	} {
		f := Postgres.Open(t)
		f.Setup(pgCountT)
		f.Setup(setup...)
		f.Setup("CREATE TABLE t (id int PRIMARY KEY, v place)")
		f.Exec("INSERT INTO t (id) VALUES (?)", []int{2, 1}).Writes(2)
		f.Exec("MODIFY t (id) FROM TABLE ?", []int{4, 1, 3}).Writes(3)
		f.WantT("1|1", "2|0", "3|3", "4|2")
	}
}

func TestPostgresFollowsAnAlteredDomain(t *testing.T) {
	t.Parallel()
	for _, f := range []*Fixture{Postgres.Open(t), pgUntyped(t)} {
		f.Setup(pgCountT, "CREATE DOMAIN place AS int", "CREATE TABLE t (id int PRIMARY KEY, v place)")
		conn := f.Connect(t)
		for id := range 2 {
			conn.Exec("INSERT INTO t (id) VALUES (?)", []int{id}).Writes(1).InBulk()
		}
		f.Setup("ALTER DOMAIN place SET DEFAULT stored()")
		conn.Exec("INSERT INTO t (id) VALUES (?)", IDs(2, 3)).Writes(2)
		f.WantT("0|NULL", "1|NULL", "2|2", "3|3")
	}
}

func TestPostgresDomainCheckSeesTheRowsBeforeItsOwn(t *testing.T) {
	t.Parallel()
	for columnType, value := range map[string]string{"few": "1", "nested": "1", "nested[]": "{1}", "pair": "(1,1)"} {
		f := Postgres.Open(t)
		f.Setup(pgCountT, "CREATE DOMAIN few AS int CHECK (VALUE + stored() < 3)", "CREATE DOMAIN nested AS few",
			"CREATE TYPE pair AS (a int, b nested)", "CREATE TABLE t (id int PRIMARY KEY, v "+columnType+")")
		f.Exec(InsertTableT, Items(1, 3, value)).FailsAt(3, "").WithState("23514")
	}
}
