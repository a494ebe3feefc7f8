package fielduse

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// Each TABLE(?) of these tests has the fields a and b.
var (
	testFields = []string{"a", "b"}
	testTables = map[string][]CatalogColumn{
		"t": {{Name: "id"}, {Name: "day"}},
		"u": {{Name: "total", Implicit: true}, {Name: "a"}, {Name: "note"}},
	}
)

func follow(t *testing.T, statement string) (*sqltext.Statement, Trace) {
	t.Helper()
	s, err := sqltext.DuckDB.Parse(statement)
	if err != nil {
		t.Fatal(err)
	}
	fields := slices.Repeat([][]string{testFields}, len(s.TableArguments))
	return s, Follow(sqltext.DuckDB, s, fields, func(name sqltext.Name) []CatalogColumn { return testTables[name.String()] })
}

// spell writes a meeting as "a = t.id". The sign is its manner, a ? an unknown value, and each ~ a step of distance.
func spell(m Meeting) string {
	other := m.Type
	switch {
	case m.Table != "":
		other = m.Table + "." + testTables[m.Table][m.Column].Name
	case other == "":
		other = "?"
	}
	sign := map[Manner]string{Compared: " = ", Stored: " > ", Computed: " + "}[m.Manner]
	return testFields[m.Field.Index] + sign + other + strings.Repeat("~", int(m.Distance))
}

func TestWhatFieldsMeet(t *testing.T) {
	const where = "SELECT 1 FROM t, TABLE(?) k WHERE "
	for statement, want := range map[string]string{
		where + "k.a = t.id":                                      "a = t.id",
		where + "day >= b OR NOT id <> a":                         "a = t.id, b = t.day",
		where + "day BETWEEN a AND b AND id = 1":                  "a = t.day, b = t.day",
		where + "(a, b) IS NOT DISTINCT FROM (day, id)":           "a = t.day, b = t.id",
		where + "a IN (id, day) AND b = ANY (ARRAY[id])":          "a = t.day, a = t.id, b = t.id",
		where + "a = 1 AND b IS NULL":                             "",
		where + "coalesce(a, day) IS NULL":                        "a = t.day",
		where + "CASE id WHEN a THEN b ELSE day END IS NULL":      "a = t.id, b = t.day",
		where + "a + id > 0":                                      "a + t.id",
		where + "a + INTERVAL 1 DAY = day":                        "a = t.day~",
		where + "date_trunc('day', a) = day":                      "a = t.day~",
		where + "mine(a) = day":                                   "a = t.day~~",
		where + "a = mine(1)":                                     "a = ?",
		where + "a::timestamp(3) = day AND b < DATE '2024-01-01'": "a > TIMESTAMP, b = DATE",
		where + "a < now() AND b AT TIME ZONE 'UTC' IS NULL":      "a = TIMESTAMPTZ, b = TIMESTAMPTZ",

		"SELECT 1 FROM u JOIN TABLE(?) k USING (a)":                                       "a = u.a",
		"SELECT 1 FROM u NATURAL JOIN TABLE(?) k":                                         "a = u.a",
		"SELECT 1 FROM t JOIN TABLE(?) k (x, y) ON y = id":                                "b = t.id",
		"SELECT 1 FROM unknown o JOIN TABLE(?) k ON k.a = o.id":                           "a = ?",
		"SELECT 1 FROM u WHERE EXISTS (SELECT * FROM TABLE(?) k WHERE a = note)":          "a = u.note",
		"SELECT 1 FROM t WHERE day NOT IN (SELECT b FROM TABLE(?) k)":                     "b = t.day",
		"WITH c AS (SELECT b AS x FROM TABLE(?) k) SELECT 1 FROM c JOIN t ON c.x = t.day": "b = t.day",
		"SELECT day, id FROM t UNION ALL SELECT * FROM TABLE(?) k":                        "a = t.day, b = t.id",
		"SELECT note, a FROM u UNION BY NAME SELECT a FROM TABLE(?) k":                    "a = u.a",

		"INSERT INTO u SELECT * FROM TABLE(?) k":                                             "a > u.a, b > u.note",
		"INSERT INTO t (day, id) SELECT a, b FROM TABLE(?) k":                                "a > t.day, b > t.id",
		"INSERT INTO u BY NAME SELECT b AS note FROM TABLE(?) k":                             "b > u.note",
		"INSERT INTO t SELECT * EXCLUDE (a), NULL FROM TABLE(?) k":                           "b > t.id",
		"UPDATE t SET day = k.b FROM TABLE(?) k WHERE id = k.a":                              "a = t.id, b > t.day",
		"DELETE FROM t AS old USING TABLE(?) k WHERE old.day < k.a":                          "a = t.day",
		"CREATE TABLE n AS SELECT 1 FROM t JOIN TABLE(?) k ON k.b = t.id":                    "b = t.id",
		"MERGE INTO t USING TABLE(?) k ON id = a WHEN NOT MATCHED THEN INSERT VALUES (b, a)": "a = t.id, a > t.day, b > t.id",
	} {
		_, trace := follow(t, statement)
		var meetings []string
		for _, m := range trace.Meetings {
			meetings = append(meetings, spell(m))
		}
		slices.Sort(meetings)
		if got := strings.Join(slices.Compact(meetings), ", "); got != want {
			t.Errorf("%s:\n got %s\nwant %s", statement, got, want)
		}
	}
}

func TestFieldsThatAreReadWithoutTheirNames(t *testing.T) {
	for statement, want := range map[string]bool{
		"SELECT * FROM TABLE(?) k":                              true,
		"SELECT k.* FROM t, TABLE(?) k":                         true,
		"SELECT to_json(k) FROM TABLE(?) k":                     true,
		"SELECT #1 FROM TABLE(?) k":                             true,
		"SELECT x FROM TABLE(?) k (x)":                          true,
		"SELECT 1 FROM u NATURAL JOIN TABLE(?) k":               true,
		"SELECT count(*), a FROM TABLE(?) k":                    false,
		"SELECT t.* FROM t, TABLE(?) k":                         false,
		"SELECT * FROM (SELECT a FROM TABLE(?) k)":              false,
		"DELETE FROM t WHERE EXISTS (SELECT * FROM TABLE(?) k)": false,
	} {
		if _, trace := follow(t, statement); trace.Whole[0] != want {
			t.Errorf("%s: got %t", statement, !want)
		}
	}
}

func TestFieldsThatMeetEachOther(t *testing.T) {
	_, trace := follow(t, "SELECT 1 FROM TABLE(?) x JOIN TABLE(?) y ON x.a = y.b")
	if want := [][2]Field{{{0, 0}, {1, 1}}}; !slices.Equal(trace.Pairs, want) || len(trace.Meetings) > 0 {
		t.Errorf("got the pairs %v and the meetings %v, want only %v", trace.Pairs, trace.Meetings, want)
	}
}

func TestNamesUsed(t *testing.T) {
	s, err := sqltext.Postgres.Parse(`SELECT K."Qty", t.id, lower(Name) FROM TABLE(? LIKE u(note)) AS k`)
	if err != nil {
		t.Fatal(err)
	}
	qualified, bare := NamesUsed(sqltext.Postgres, s, 0)
	if !slices.Equal(qualified, []string{"Qty"}) || !slices.Contains(bare, "name") {
		t.Errorf("got %q and %q, want Qty and name", qualified, bare)
	}
	for _, other := range []string{"id", "lower", "note"} {
		if slices.Contains(bare, other) {
			t.Errorf("%s may be a field", other)
		}
	}
}

func TestCastsStandAtTheirReferences(t *testing.T) {
	s, trace := follow(t, "INSERT INTO t (day) SELECT k.b FROM TABLE(?) k, t o WHERE k.a = o.id AND k.a <> ''")
	casts := map[Site]string{}
	for _, m := range trace.Meetings {
		casts[m.Site] = strings.ToUpper(testTables[m.Table][m.Column].Name)
	}
	got := WithTables(s, func(occurrence int) string { return fmt.Sprint("ROWS ", occurrence) }, casts)
	const want = "INSERT INTO t (day) SELECT CAST(k.b AS DAY) AS b FROM (ROWS 0) k, t o WHERE CAST(k.a AS ID) = o.id AND k.a <> ''"
	if got != want {
		t.Errorf(" got %s\nwant %s", got, want)
	}
}
