package integration

import (
	"fmt"
	"strings"
	"testing"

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
	f := pgOpen(t, pgtest.DSN(t))
	f.setup("CREATE EXTENSION citext")
	hasICU := len(queryRows(t, f.plain, "SELECT 1 FROM pg_collation WHERE collprovider = 'i'")) > 0
	if hasICU {
		f.setup("CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false)")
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
		"inheritance":         {keyed + "CREATE TABLE @_child () INHERITS (@); INSERT INTO @_child VALUES (1), (8)", false},
		"trigger":             {keyed + counting + "CREATE TRIGGER c BEFORE INSERT ON @ FOR EACH ROW EXECUTE FUNCTION @_count()", false},
		"partition's trigger": {"CREATE TABLE @ (id int PRIMARY KEY, v text)" + halves + counting + "CREATE TRIGGER c BEFORE INSERT ON @_1 FOR EACH ROW EXECUTE FUNCTION @_count()", false},
		"rule":                {keyed + "CREATE RULE r AS ON INSERT TO @ DO ALSO UPDATE @ SET v = v || '.' WHERE id = 1", false},
		"view":                {"CREATE TABLE @_base (id int PRIMARY KEY, v text); CREATE VIEW @ AS SELECT * FROM @_base", false},
		"stable default": {keyed + "CREATE FUNCTION @_n() RETURNS bigint STABLE LANGUAGE sql AS 'SELECT count(*) FROM @';" +
			"ALTER TABLE @ ADD n bigint DEFAULT @_n()", false},
		"volatile default": {keyed + "CREATE FUNCTION @_n() RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM @';" +
			"ALTER TABLE @ ADD n bigint DEFAULT @_n()", true},
	} {
		t.Run(name, func(t *testing.T) {
			needsSyntax(t, f, c.ddl)
			needs(t, hasICU || !strings.Contains(c.ddl, "caseless"), "ICU")
			tw := f.in(t).twins(c.ddl)
			const insert = "INSERT INTO @ (id, v) VALUES (?, ?)"
			for _, n := range []int{30, pgCopied} {
				keys, values := pgClashing(n)
				tw.compareValid(insert+accept, keys, values)
			}
			got := tw.array(insert, []int{-1, -2}, []string{"x", "y"}).writes(2)
			if c.inBulk {
				got.inBulk()
			} else {
				got.rowByRow()
			}
		})
	}
}

func TestPostgresKeysThatTheServerRounds(t *testing.T) {
	f := postgres.open(t)
	for column, values := range map[string][]string{
		"numeric":       {"1.0", "2", "1.00"},
		"numeric(5,-2)": {"149", "150", "51"},
		"timestamp(0)":  {"2024-01-01 00:00:00.6", "2024-01-01 00:00:00.4", "2024-01-01 00:00:01.4"},
		"jsonb":         {`{"a":1,"b":2}`, `{}`, `{"b":2, "a":1}`},
		"interval":      {"1 day", "1 hour", "24 hours"},
	} {
		t.Run(column, func(t *testing.T) {
			needsSyntax(t, f, column)
			tw := f.in(t).twins("CREATE TABLE @ (id int, k " + column + " PRIMARY KEY)")
			tw.array("INSERT INTO @ VALUES (?, ?)"+accept, ids(1, pgCopied), pgRepeated(values, pgCopied)).writes(2).skips(ids(3, pgCopied)...).inBulk()
		})
	}
}

func TestPostgresInvalidIndexStillRefusesRows(t *testing.T) {
	f := postgres.open(t)
	f.setup("CREATE TABLE n (id int)", "CREATE UNIQUE INDEX n_id ON n (id)",
		"UPDATE pg_index SET indisvalid = false WHERE indexrelid = 'n_id'::regclass", "INSERT INTO n VALUES (2)")
	f.exec("INSERT INTO n VALUES (?)"+accept, ids(1, pgCopied)).writes(pgCopied - 1).skips(2)
}

func TestPostgresExclusionIsNotForgiven(t *testing.T) {
	f := postgres.open(t)
	f.setup("CREATE TABLE e (id int PRIMARY KEY, r int4range, EXCLUDE USING gist (r WITH &&))")
	const insert = "INSERT INTO e VALUES (?, ?)" + accept
	f.exec(insert, []int{1, 1, 2}, []string{"[1,5)", "[5,9)", "[4,6)"}).failsAt(3, "").withState("23P01")
	f.exec(insert, []int{1, 1, 2}, []string{"[1,5)", "[5,9)", "[5,9)"}).writes(2).skips(2)
}

func TestPostgresTriggerMayFillANull(t *testing.T) {
	f := postgres.open(t)
	f.setup("CREATE TABLE n (v text NOT NULL)",
		"CREATE FUNCTION fill() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN NEW.v = coalesce(NEW.v, 'x'); RETURN NEW; END$$",
		"CREATE TRIGGER fill BEFORE INSERT ON n FOR EACH ROW EXECUTE FUNCTION fill()")
	f.exec("INSERT INTO n VALUES (?)", []any{"a", nil}).writes(2)
	f.wantRows("SELECT v FROM n ORDER BY v", "a", "x")
}

func TestPostgresDeferredKeys(t *testing.T) {
	f := postgres.open(t)
	f.setup("CREATE TABLE d (k numeric UNIQUE INITIALLY DEFERRED, tag text)", "INSERT INTO d VALUES (2, 'old')")
	const insert = "INSERT INTO d VALUES (?, 'new')"
	f.exec(insert, []int{1, 2, 3}).duplicateAt(2)

	tx := f.begin(t)
	tx.exec(insert+accept, []int{1, 2, 1, 3}).writes(2).skips(2, 3)
	// The key is still deferred, for plain and for array statements.
	tx.exec("INSERT INTO d VALUES (1, 'twice')").affects(1)
	tx.exec(insert, []int{2, 4}).writes(2)
	tx.exec(insert+accept, []int{5, 6}).fails("deferred key").withState("55000")
	tx.exec("DELETE FROM d WHERE tag <> 'new'").affects(2)
	must(t, tx.Commit())
	f.wantRows("SELECT k FROM d ORDER BY k", "1", "2", "3", "4")
}

func TestPostgresRoleThatMayOnlyInsert(t *testing.T) {
	for _, grant := range []string{"INSERT", "INSERT (id, v)"} {
		f := postgres.open(t)
		f.setup(tableT, "INSERT INTO t VALUES (2, 'old')")
		f = pgAsRole(t, f, "GRANT "+grant+" ON t TO @")
		f.exec("INSERT INTO t FROM TABLE ?"+accept, items(1, 3, "a")).writes(2).skips(2)
		f.exec("INSERT INTO t FROM TABLE ?"+accept, items(1, pgCopied, "b")).writes(pgCopied-3).skips(1, 2, 3).inBulk()
		f.exec("INSERT INTO t FROM TABLE ?", items(-pgCopied, 1, "c")).duplicateAt(pgCopied + 2)
		f.exec("INSERT INTO t FROM TABLE ?", items(-pgCopied, -1, "c")).writes(pgCopied)
		f.exec("DELETE FROM t FROM TABLE ?", items(1, 3, "")).fails().withState("42501")
		f.wantCount("t", 2*pgCopied)
	}
}

func TestPostgresRowLevelSecurity(t *testing.T) {
	f := postgres.open(t)
	f.setup(tableT, "INSERT INTO t VALUES (2, 'hidden')", "ALTER TABLE t ENABLE ROW LEVEL SECURITY",
		"CREATE POLICY mine ON t USING (v = 'mine')")
	f = pgAsRole(t, f, "GRANT ALL ON t TO @")
	rows := items(1, pgCopied, "mine")
	rows[1].V = "other"
	f.exec("INSERT INTO t FROM TABLE ?"+accept, rows).failsAt(2, "").withState("42501")
	f.exec("INSERT INTO t FROM TABLE ?"+accept, items(1, pgCopied, "mine")).writes(pgCopied - 1).skips(2).inBulk()
	f.exec("INSERT INTO t FROM TABLE ?", items(-pgCopied, -1, "mine")).writes(pgCopied).inBulk()
	f.exec("MODIFY t FROM TABLE ?", items(1, 3, "mine")).duplicateAt(2)
	f.exec("DELETE FROM t FROM TABLE ?", items(1, 3, "")).writes(2).skips(2)
}

func TestPostgresCharKeysUseTheirIndex(t *testing.T) {
	f := postgres.open(t)
	f.setup("CREATE TABLE c (k char(5) PRIMARY KEY, n int)", "INSERT INTO c VALUES ('a', 0)")
	got := f.exec("UPDATE c SET n = ? WHERE k = ?", []int{1, 2}, []string{"a  ", "b"}).writes(1).inBulk()
	if !strings.Contains(got.SQL, "bpchar") {
		t.Errorf("the key is compared as text: %s", got.SQL)
	}
}
