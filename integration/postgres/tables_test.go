package postgres_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/go-dbsl/go-dbsl/integration/harness"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/depth"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/pgtest"
)

// pgClashing returns rows whose values repeat in many ways: exactly, in another
// case, with a trailing blank, and as NULL.
func pgClashing(n int) (keys []int, values []any) {
	for i := range n {
		keys = append(keys, i*7%(n-n/10)+1)
		values = append(values, []any{fmt.Sprint("a", i/6), fmt.Sprint("A", i/6), fmt.Sprint("a", i/6, " "), nil, fmt.Sprint("b", i/12), "z"}[i%6])
	}
	return keys, values
}

func TestPostgresTablesEndAsSingleRowsDo(t *testing.T) {
	t.Parallel()
	f := pgOpen(t, pgtest.DSN(t))
	f.Setup("CREATE EXTENSION citext")
	hasICU := len(QueryRows(t, f.Plain, "SELECT 1 FROM pg_collation WHERE collprovider = 'i'")) > 0
	if hasICU {
		f.Setup("CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false)")
	}
	const keyless, keyed = "CREATE TABLE @ (id int, v text);", "CREATE TABLE @ (id int PRIMARY KEY, v text);"
	const halves = `PARTITION BY HASH (id);
		CREATE TABLE @_0 PARTITION OF @ FOR VALUES WITH (MODULUS 2, REMAINDER 0);
		CREATE TABLE @_1 PARTITION OF @ FOR VALUES WITH (MODULUS 2, REMAINDER 1);`
	const counting = `CREATE FUNCTION @_count() RETURNS trigger LANGUAGE plpgsql AS
		$$BEGIN NEW.v = (SELECT count(*) FROM @); RETURN NEW; END$$;`
	for name, c := range map[string]struct {
		ddl    string
		inBulk bool
	}{
		"partial key":         {keyless + "CREATE UNIQUE INDEX ON @ (v) WHERE id % 3 > 0", true},
		"expression key":      {keyed + "CREATE UNIQUE INDEX ON @ (lower(v))", true},
		"included column":     {keyless + "CREATE UNIQUE INDEX ON @ (id) INCLUDE (v)", true},
		"operator class":      {keyless + "CREATE UNIQUE INDEX ON @ (v bpchar_ops)", true},
		"index collation":     {keyless + "CREATE UNIQUE INDEX ON @ (v COLLATE caseless)", true},
		"column collation":    {"CREATE TABLE @ (id int, v text COLLATE caseless UNIQUE)", true},
		"stricter index":      {`CREATE TABLE @ (id int, v text COLLATE caseless); CREATE UNIQUE INDEX ON @ (v COLLATE "C")`, true},
		"citext":              {"CREATE TABLE @ (id int, v citext UNIQUE)", true},
		"char":                {"CREATE TABLE @ (id int, v char(8) UNIQUE)", true},
		"nulls not distinct":  {"CREATE TABLE @ (id int PRIMARY KEY, v text UNIQUE NULLS NOT DISTINCT)", true},
		"deferrable key":      {"CREATE TABLE @ (id int PRIMARY KEY DEFERRABLE, v text UNIQUE DEFERRABLE INITIALLY DEFERRED)", true},
		"deferred citext":     {"CREATE TABLE @ (id int, v citext UNIQUE INITIALLY DEFERRED)", true},
		"generated key":       {"CREATE TABLE @ (id int, v text, g text GENERATED ALWAYS AS (upper(v)) STORED UNIQUE)", true},
		"serial":              {"CREATE TABLE @ (id int UNIQUE, v text, n serial)", true},
		"partitions":          {"CREATE TABLE @ (id int PRIMARY KEY, v text)" + halves, true},
		"key of a partition":  {"CREATE TABLE @ (id int, v text)" + halves + "CREATE UNIQUE INDEX ON @_1 (v)", true},
		"inheritance":         {keyed + "CREATE TABLE @_child () INHERITS (@); INSERT INTO @_child VALUES (1), (8)", true},
		"trigger":             {keyed + counting + "CREATE TRIGGER c BEFORE INSERT ON @ FOR EACH ROW EXECUTE FUNCTION @_count()", true},
		"partition's trigger": {"CREATE TABLE @ (id int PRIMARY KEY, v text)" + halves + counting + "CREATE TRIGGER c BEFORE INSERT ON @_1 FOR EACH ROW EXECUTE FUNCTION @_count()", true},
		"stable trigger":      {keyed + strings.Replace(counting, "plpgsql", "plpgsql STABLE", 1) + "CREATE TRIGGER c BEFORE INSERT ON @ FOR EACH ROW EXECUTE FUNCTION @_count()", false},
		"rule":                {keyed + "CREATE RULE r AS ON INSERT TO @ DO ALSO UPDATE @ SET v = v || '.' WHERE id = 1", false},
		"view":                {"CREATE TABLE @_base (id int PRIMARY KEY, v text); CREATE VIEW @ AS SELECT * FROM @_base", false},
		"stable default": {keyed + "CREATE FUNCTION @_n() RETURNS bigint STABLE LANGUAGE sql AS 'SELECT count(*) FROM @';" +
			"ALTER TABLE @ ADD n bigint DEFAULT @_n()", false},
		"volatile default": {keyed + "CREATE FUNCTION @_n() RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM @';" +
			"ALTER TABLE @ ADD n bigint DEFAULT @_n()", true},
	} {
		t.Run(name, func(t *testing.T) {
			depth.Sample(t, 3)
			NeedsSyntax(t, f, c.ddl)
			if !hasICU && strings.Contains(c.ddl, "caseless") {
				t.Skip("the back end has no ICU")
			}
			tw := f.In(t).Twins(c.ddl)
			const insert = "INSERT INTO @ (id, v) VALUES (?, ?)"
			for _, n := range []int{30, pgCopied} {
				keys, values := pgClashing(n)
				tw.CompareValid(insert+Accept, keys, values)
			}
			tw.CompareValid(insert, IDs(-10-pgCopied, -10), Mapped(IDs(0, pgCopied), Spell))
			got := tw.Array(insert, []int{-1, -2}, []string{"x", "y"}).Writes(2)
			if c.inBulk {
				got.InBulk()
			} else {
				got.RowByRow()
			}
		})
	}
}

func TestPostgresKeysThatTheServerRounds(t *testing.T) {
	f := Postgres.Open(t)
	for column, values := range map[string][]string{
		"numeric":       {"1.0", "2", "1.00"},
		"numeric(5,-2)": {"149", "150", "51"},
		"timestamp(0)":  {"2024-01-01 00:00:00.6", "2024-01-01 00:00:00.4", "2024-01-01 00:00:01.4"},
		"jsonb":         {`{"a":1,"b":2}`, `{}`, `{"b":2, "a":1}`},
		"interval":      {"1 day", "1 hour", "24 hours"},
	} {
		t.Run(column, func(t *testing.T) {
			NeedsSyntax(t, f, column)
			tw := f.In(t).Twins("CREATE TABLE @ (id int, k " + column + " PRIMARY KEY)")
			tw.Array("INSERT INTO @ VALUES (?, ?)"+Accept, IDs(1, pgCopied), pgRepeated(values, pgCopied)).Writes(2).Skips(IDs(3, pgCopied)...).InBulk()
		})
	}
}

func TestPostgresInvalidIndexStillRefusesRows(t *testing.T) {
	f := Postgres.Open(t)
	f.Setup("CREATE TABLE n (id int)", "CREATE UNIQUE INDEX n_id ON n (id)",
		"UPDATE pg_index SET indisvalid = false WHERE indexrelid = 'n_id'::regclass", "INSERT INTO n VALUES (2)")
	f.Exec("INSERT INTO n VALUES (?)"+Accept, IDs(1, pgCopied)).Writes(pgCopied - 1).Skips(2)
}

func TestPostgresExclusionIsNotForgiven(t *testing.T) {
	f := Postgres.Open(t)
	f.Setup("CREATE TABLE e (id int PRIMARY KEY, r int4range, EXCLUDE USING gist (r WITH &&))")
	const insert = "INSERT INTO e VALUES (?, ?)" + Accept
	f.Exec(insert, []int{1, 1, 2}, []string{"[1,5)", "[5,9)", "[4,6)"}).FailsAt(3, "").WithState("23P01")
	f.Exec(insert, []int{1, 1, 2}, []string{"[1,5)", "[5,9)", "[5,9)"}).Writes(2).Skips(2)
}

func TestPostgresTriggerMayFillANull(t *testing.T) {
	f := Postgres.Open(t)
	f.Setup("CREATE TABLE n (v text NOT NULL)",
		"CREATE FUNCTION fill() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN NEW.v = coalesce(NEW.v, 'x'); RETURN NEW; END$$",
		"CREATE TRIGGER fill BEFORE INSERT ON n FOR EACH ROW EXECUTE FUNCTION fill()")
	f.Exec("INSERT INTO n VALUES (?)", []any{"a", nil}).Writes(2)
	f.WantRows("SELECT v FROM n ORDER BY v", "a", "x")
}

func TestPostgresDeferredKeys(t *testing.T) {
	f := Postgres.Open(t)
	f.Setup("CREATE TABLE d (k numeric UNIQUE INITIALLY DEFERRED, tag text)", "INSERT INTO d VALUES (2, 'old')")
	const insert = "INSERT INTO d VALUES (?, 'new')"
	f.Exec(insert, []int{1, 2, 3}).DuplicateAt(2)

	tx := f.Begin(t)
	tx.Exec(insert+Accept, []int{1, 2, 1, 3}).Writes(2).Skips(2, 3)
	// The key is still deferred, for plain and for array statements.
	tx.Exec("INSERT INTO d VALUES (1, 'twice')").Affects(1)
	tx.Exec(insert, []int{2, 4}).Writes(2)
	tx.Exec(insert+Accept, []int{5, 6}).Fails("deferred key").WithState("55000")
	tx.Exec("DELETE FROM d WHERE tag <> 'new'").Affects(2)
	Must(t, tx.Commit())
	f.WantRows("SELECT k FROM d ORDER BY k", "1", "2", "3", "4")
}

func TestPostgresRoleThatMayOnlyInsert(t *testing.T) {
	for _, grant := range []string{"INSERT", "INSERT (id, v)"} {
		f := Postgres.Open(t)
		f.Setup(TableT, "INSERT INTO t VALUES (2, 'old')")
		f = pgAsRole(t, f, "GRANT "+grant+" ON t TO @")
		f.Exec("INSERT INTO t FROM TABLE ?"+Accept, Items(1, 3, "a")).Writes(2).Skips(2)
		f.Exec("INSERT INTO t FROM TABLE ?"+Accept, Items(1, pgCopied, "b")).Writes(pgCopied-3).Skips(1, 2, 3).InBulk()
		f.Exec("INSERT INTO t FROM TABLE ?", Items(-pgCopied, 1, "c")).DuplicateAt(pgCopied + 2)
		f.Exec("INSERT INTO t FROM TABLE ?", Items(-pgCopied, -1, "c")).Writes(pgCopied)
		f.Exec("DELETE FROM t FROM TABLE ?", Items(1, 3, "")).Fails().WithState("42501")
		f.WantCount("t", 2*pgCopied)
	}
}

func TestPostgresRowLevelSecurity(t *testing.T) {
	f := Postgres.Open(t)
	f.Setup(TableT, "INSERT INTO t VALUES (2, 'hidden')", "ALTER TABLE t ENABLE ROW LEVEL SECURITY",
		"CREATE POLICY mine ON t USING (v = 'mine')")
	f = pgAsRole(t, f, "GRANT ALL ON t TO @")
	rows := Items(1, pgCopied, "mine")
	rows[1].V = "other"
	f.Exec("INSERT INTO t FROM TABLE ?"+Accept, rows).FailsAt(2, "").WithState("42501")
	f.Exec("INSERT INTO t FROM TABLE ?"+Accept, Items(1, pgCopied, "mine")).Writes(pgCopied - 1).Skips(2).InBulk()
	f.Exec("INSERT INTO t FROM TABLE ?", Items(-pgCopied, -1, "mine")).Writes(pgCopied).InBulk()
	f.Exec("MODIFY t FROM TABLE ?", Items(1, 3, "mine")).DuplicateAt(2)
	f.Exec("DELETE FROM t FROM TABLE ?", Items(1, 3, "")).Writes(2).Skips(2)
}

func TestPostgresCharKeysUseTheirIndex(t *testing.T) {
	f := Postgres.Open(t)
	f.Setup("CREATE TABLE c (k char(5) PRIMARY KEY, n int)", "INSERT INTO c VALUES ('a', 0)")
	got := f.Exec("UPDATE c SET n = ? WHERE k = ?", []int{1, 2}, []string{"a  ", "b"}).Writes(1).InBulk()
	if !strings.Contains(got.SQL, "bpchar") {
		t.Errorf("the key is compared as text: %s", got.SQL)
	}
}
