package analyse

import (
	"fmt"
	"testing"

	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

func TestWhatAnExpressionMayDo(t *testing.T) {
	type may struct{ readTables, leaveItsRow, followOrder bool }
	anything := may{true, true, true}
	for _, c := range []struct {
		dialect    sqltext.Dialect
		expression string
		want       may
	}{
		{sqltext.Postgres, "qty + ? * 2", may{}},
		{sqltext.Postgres, "coalesce(lower(?), 'nextval(')", may{}},
		{sqltext.Postgres, "gen_random_uuid()", may{}},
		{sqltext.Postgres, "clock_timestamp()", may{followOrder: true}},
		{sqltext.Postgres, "random()", may{followOrder: true}},
		{sqltext.Postgres, "nextval('s')", may{leaveItsRow: true, followOrder: true}},
		{sqltext.Postgres, "(SELECT max(id) FROM t)", may{readTables: true, leaveItsRow: true}},
		{sqltext.Postgres, "uuid_generate_v4()", may{readTables: true, leaveItsRow: true}},
		{sqltext.Postgres, "app.lower(?)", anything},
		{sqltext.Postgres, `"LOWER"(?)`, anything},
		{sqltext.Postgres, "nvl(?, 0)", anything},
		{sqltext.Db2, "nvl(?, 0)", may{}},
		{sqltext.Db2, "NEXT VALUE FOR s", may{leaveItsRow: true, followOrder: true}},
		{sqltext.DuckDB, `"LOWER"(?)`, may{}},
		{sqltext.DuckDB, "(FROM t)", may{readTables: true, leaveItsRow: true}},
	} {
		d, e := c.dialect, c.dialect.Tokens(c.expression)
		if got := (may{MayReadTables(d, e), !IsRowLocal(d, e), FollowsOrder(d, e)}); got != c.want {
			t.Errorf("%s on %s: got %+v, want %+v", c.expression, d, got, c.want)
		}
	}
}

func TestArithmetic(t *testing.T) {
	for expression, want := range map[string]string{
		"t.qty + ? * 1.5": "[{qty false}] true", `"A" >= (b - ?)`: "[{A true} {b false}] true",
		"qty + '1'": "[] false", "name || ?": "[] false", "?::int": "[] false",
	} {
		if got := fmt.Sprint(Arithmetic(sqltext.DuckDB.Tokens(expression))); got != want {
			t.Errorf("%s: got %s, want %s", expression, got, want)
		}
	}
}

func TestWhatTryCanEvaluate(t *testing.T) {
	for expression, want := range map[string]string{
		"qty + abs(?)":                  "true []",
		"id IN (1, 2, 3, 4, 5)":         "true []",
		"id + 1 IN (1, 2, 3, 4)":        "true []",
		"id + 1 NOT IN (1, 2, 3, 4, 5)": "false []",
		"(SELECT 1)":                    "false []",
		"random() < mine(id)":           "false [RANDOM MINE]",
		"nextval('s')":                  "false [NEXTVAL]",
		"id = ANY(tags)":                "false [ANY]",
	} {
		e := sqltext.DuckDB.Tokens(expression)
		if got := fmt.Sprint(CanTry(e), MayBeVolatile(e)); got != want {
			t.Errorf("%s: got %s, want %s", expression, got, want)
		}
	}
}

func TestNamesOfASearchPath(t *testing.T) {
	got := fmt.Sprint(Names(sqltext.DuckDB, `main, db."My.Schema", 1 + 1,`))
	if want := `[main db."My.Schema"]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func parse(t *testing.T, statement string) *sqltext.Statement {
	t.Helper()
	s, err := sqltext.DuckDB.Parse(statement)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestOperand(t *testing.T) {
	const none = "none"
	for value, want := range map[string]string{
		"qty + ?": "qty", "? <= t.qty": "qty", "name LIKE ?": "name", "1 - ?": "", "lower(?)": "", "? || 'x'": "",
		"tags || ?": none, "len(?)": none, "1 + ?[1]": none, "f(tags := ?)": none, "f(1, tags = ?)": none, "(tags = ?)": "tags",
	} {
		got := none
		if other, ok := Operand(parse(t, "SELECT "+value), 0); ok {
			got = other.Text
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", value, got, want)
		}
	}
}

func TestInSourceRow(t *testing.T) {
	for statement, want := range map[string]bool{
		"INSERT INTO t SELECT 1, ?::int AS id WHERE true":                                true,
		"MERGE INTO t USING (VALUES (?)) s (id) ON t.id < s.id WHEN MATCHED THEN DELETE": true,
		"INSERT INTO t SELECT ? + 1":                                                     false,
		"INSERT INTO t SELECT id FROM u WHERE ?":                                         false,
		"UPDATE t SET v = (SELECT ?)":                                                    false,
	} {
		if InSourceRow(parse(t, statement), 0) != want {
			t.Errorf("%s: got %t", statement, !want)
		}
	}
}
