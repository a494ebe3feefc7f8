package analyse

import (
	"slices"
	"testing"

	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

func matchesOthers(t *testing.T, statement string) bool {
	t.Helper()
	s, err := sqltext.Postgres.Parse(statement)
	if err != nil {
		t.Fatal(err)
	}
	isSlice := slices.Repeat([]bool{true}, s.Arguments)
	_, matches := MatchesOthers(s, isSlice)
	return matches || MergesOthers(s, isSlice)
}

func wantRefused(t *testing.T, statement string) {
	t.Helper()
	if !matchesOthers(t, statement) {
		t.Errorf("%s is allowed", statement)
	}
}

func wantAllowed(t *testing.T, statement string) {
	t.Helper()
	if matchesOthers(t, statement) {
		t.Errorf("%s is refused", statement)
	}
}

func TestNegatedComparisonsMatchOthers(t *testing.T) {
	for _, condition := range []string{
		"id <> ?", "id != ?", "? <> id", "id<>-?", "id <> ?::int", "lower(v) <> lower(?)", "(a, b) <> (?, ?)", "doc->>'k' <> ?",
		"v NOT LIKE ?", "v NOT ILIKE ? || '%'", "v NOT SIMILAR TO ?", "v !~ ?", "v !~* ?", "id NOT BETWEEN ? AND ?", "id NOT IN (?, ?)",
		"id IS DISTINCT FROM ?", "NOT id = ?", "NOT (id = ?)", "NOT (a = ? AND b = ?)", "NOT (a = 1 OR b = ?)", "NOT starts_with(v, ?)",
		"(id = ?) IS FALSE", "(id = ?) IS NOT TRUE", "(id = ?) = false", "NOT (id IS NOT DISTINCT FROM ?)", "NOT tags @> ARRAY[?]",
		"nullif(id, ?) IS NOT NULL", "g = 1 AND id <> ?", "g <> ? AND id <> ?", "g = ? OR id <> ?", "placed < ? AND id <> ?", "(g = ? OR h = 1) AND id <> ?",
		"a BETWEEN 1 AND 2 AND id <> ?", "CASE WHEN id = ? THEN false ELSE true END", "CASE WHEN id <> ? THEN true END",
		"NOT EXISTS (SELECT 1 FROM o WHERE o.id = t.id AND k = ?)", "id NOT IN (SELECT id FROM o WHERE k = ?)",
		"id IN (SELECT id FROM o WHERE k <> ?)", "id IN (SELECT id FROM t EXCEPT SELECT id FROM o WHERE k = ?)",
		"(SELECT count(*) FROM o WHERE o.id = t.id AND k = ?) = 0", "(SELECT g FROM o WHERE o.id = t.id AND k = ?) IS NULL",
		"coalesce(id <> ?, false)", "CASE WHEN g = 1 THEN false ELSE id <> ? END", "CASE ? WHEN id THEN false ELSE true END",
		"CASE WHEN id = ? THEN 'keep' ELSE 'drop' END = 'drop'",
	} {
		wantRefused(t, "DELETE FROM t WHERE "+condition)
		wantRefused(t, "UPDATE t SET v = ? WHERE "+condition)
		wantAllowed(t, "DELETE FROM t WHERE team = ? AND ("+condition+")")
	}
	for _, statement := range []string{
		"WITH d AS (DELETE FROM t WHERE id <> ? RETURNING *) INSERT INTO old SELECT * FROM d",
		"DELETE FROM t USING (VALUES (?)) AS s (id) WHERE t.id <> s.id",
		"MERGE INTO t USING (SELECT ? AS id) s ON t.id <> s.id WHEN MATCHED THEN DELETE",
		"MERGE INTO t USING (VALUES (?)) s (id) ON t.id = s.id WHEN NOT MATCHED BY SOURCE THEN DELETE",
	} {
		wantRefused(t, statement)
	}
}

func TestOtherComparisonsMatchTheirOwnRows(t *testing.T) {
	for _, condition := range []string{
		"id = ?", "id < ?", "id >= ?", "NOT (id < ?)", "id % ? = 0", "v LIKE ?", "id BETWEEN ? AND ?", "id IS NOT DISTINCT FROM ?",
		"NOT (id <> ?)", "(id = ?) IS NOT FALSE", "(id = ?) <> false", "id = ? AND v <> 'x'", "NOT done AND id = ?", "v IS NOT NULL AND id = ?",
		"id = ? AND v IS DISTINCT FROM ?", "parent = $1 AND id <> $1", "g = ? AND id <> ? OR h = ? AND id <> ?", "(g = ? OR h = ?) AND id <> ?",
		"g = $1 AND id <> (SELECT max(id) FROM t WHERE g = $1)", "id IN (SELECT id FROM o WHERE k = ? AND v <> ?)", "nullif(id, ?) IS NOT NULL AND g = ?",
		"(SELECT count(*) FROM o WHERE o.id = t.id AND k = ?) > 0", "(SELECT count(*) FROM o WHERE o.id = t.id AND k = ?) <> 0",
		"(SELECT g FROM o WHERE o.id = t.id AND k = ?) IS NOT NULL", "id = ? AND NOT EXISTS (SELECT 1 FROM o WHERE k = ?)",
		"coalesce(id = ?, false)", "(id, done) = (?, false)", "id = find(?, FALSE)", "CASE WHEN g = 1 THEN false ELSE id = ? END",
	} {
		wantAllowed(t, "DELETE FROM t WHERE "+condition)
	}
	for _, statement := range []string{
		"UPDATE t SET flag = ? <> 0 WHERE id = 1",
		"INSERT INTO t SELECT * FROM (VALUES (?)) s (id) WHERE NOT EXISTS (SELECT 1 FROM t WHERE t.id = s.id)",
		"INSERT INTO t VALUES (1, 'a') ON CONFLICT (id) DO UPDATE SET v = 'b' WHERE t.v <> ?",
		"UPDATE t SET v = s.v FROM (VALUES (?, ?)) AS s (id, v) WHERE t.id = s.id AND t.v <> s.v",
		"UPDATE t SET v = x FROM (VALUES (?, ?)) AS s (k, x) WHERE id = k AND v <> ?",
		"WITH s AS (SELECT ? AS id) UPDATE t SET v = 'a' FROM s WHERE t.id = s.id AND v <> ?",
		"MERGE INTO t USING (VALUES (?, ?)) s (id, v) ON t.id = s.id WHEN MATCHED AND t.v <> s.v THEN UPDATE SET v = s.v",
		"MERGE INTO t USING (VALUES (?)) s (id) ON t.id = s.id WHEN NOT MATCHED BY SOURCE AND t.team = ? THEN DELETE",
		"CALL p(? <> 0)",
	} {
		wantAllowed(t, statement)
	}
}
