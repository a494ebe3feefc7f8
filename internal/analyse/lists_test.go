package analyse

import (
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

func TestNegatedLists(t *testing.T) {
	for condition, want := range map[string]bool{
		"id NOT IN (?)": true, "NOT id IN (?)": true, "NOT (id IN (?))": true, "not ((a = 1 and id in ( ? )))": true,
		"id NOT IN ((?))": true, "id NOT IN (?::numeric(9, 2))": true, "id NOT IN (VALUES (?))": true, "id NOT IN (SELECT $1)": true,
		"(id IN (?)) IS FALSE": true, "id IN (?) IS NOT TRUE": true, "(id IN (?)) = false": true, "(id IN (?)) != true": true,
		"false = (id IN (?))": true, "(id IN (?)) IS DISTINCT FROM true": true, "CASE WHEN id IN (?) THEN false ELSE true END": true,
		"CASE WHEN id IN (?) THEN 1 ELSE 0 END = 0":                       true,
		"NOT EXISTS (SELECT 1 FROM o WHERE o.id = t.id AND o.k IN (?))":   true,
		"id NOT IN (SELECT id FROM o WHERE k IN (?))":                     true,
		"id IN (SELECT id FROM t EXCEPT SELECT id FROM o WHERE k IN (?))": true,
		"NOT coalesce(id IN (?), false)":                                  true,
		"(id, g) NOT IN ((?, ?))":                                         true, "id <> ALL (SELECT id FROM t WHERE id IN (?))": true, "true <> (id IN (?))": true,
		"(id IN (?)) = 'f'": true, "false IS NOT DISTINCT FROM (id IN (?))": true, "id != ALL (ARRAY[?::int])": true,
		"CASE WHEN id IN (?) THEN 'keep' ELSE 'drop' END = 'drop'": true, "CASE WHEN id IN (?) THEN 'keep' ELSE 'drop' END <> 'keep'": true,
		"id NOT IN (SELECT x FROM (VALUES (?::int)) v(x))": true, "(SELECT g FROM o WHERE o.id = t.id AND o.k IN (?)) IS NULL": true,
		"(SELECT count(*) FROM o WHERE o.id = t.id AND k IN (?)) = 0": true,
		"x <> (SELECT max(x) FROM o WHERE k NOT IN (?))":              true,

		"(SELECT g FROM t u WHERE u.id = t.id AND u.id IN (?)) = 0": false, "id <> ALL (?)": false, "id <> ALL (ARRAY[?, ?])": false,
		"CASE WHEN id IN (?) THEN 'keep' ELSE 'drop' END = 'keep'": false, "id NOT IN (?, ?)": false, "id = ANY (ARRAY[?])": false,
		"id IN (?)": false, "NOT a AND id IN (?)": false, "a IS NOT NULL AND id IN (?)": false, "id IN (?) AND NOT a": false,
		"NOT (id NOT IN (?))": false, "id NOT IN (?, 5)": false, "id IN (?) AND a = 0": false, "a NOT LIKE 'x' OR id IN (?)": false,
		"id IN (?) IS NOT FALSE": false, "a NOT BETWEEN 1 AND 2 AND id IN (?)": false, "id NOT IN (SELECT a FROM o WHERE k = ?)": false,
		"(SELECT count(*) FROM o WHERE k IN (?)) > 0": false, "(id IN (?)) != false": false,
	} {
		s, err := sqltext.Postgres.Parse("DELETE FROM t WHERE " + condition)
		if err != nil {
			t.Fatal(err)
		}
		if Elements(s)[0].NegatedAlone != want {
			t.Errorf("%s: got %t", condition, !want)
		}
	}
}

func TestInsertIfMissingNegatesNoList(t *testing.T) {
	s, err := sqltext.Postgres.Parse("INSERT INTO t SELECT ?::int, 0 WHERE NOT EXISTS (SELECT 1 FROM t WHERE id IN (?))")
	if err != nil {
		t.Fatal(err)
	}
	if Elements(s)[1].NegatedAlone {
		t.Error("the list counts as negated")
	}
}

func TestUsesOfAList(t *testing.T) {
	type use struct{ takes, fills, amongNegated bool }
	deep := func(condition string) string { return strings.Repeat("(", 100) + condition + strings.Repeat(")", 100) }
	for condition, want := range map[string]use{
		"id = ANY(?)": {takes: true}, "id IN ?": {takes: true}, "id IN (SELECT unnest(?))": {takes: true},
		"id IN (?)": {fills: true}, "id IN (?, 9)": {}, "id NOT IN (?, 9)": {amongNegated: true}, "id <> ?": {},
		"a <> $1 AND id IN ($1)":                    {fills: true},
		"(SELECT sum(n) FROM o WHERE k IN (?)) = 0": {fills: true, amongNegated: true},
		"CASE WHEN id NOT IN (?) THEN 1 END > 0":    {fills: true, amongNegated: true},
		"CASE WHEN a THEN false ELSE id IN (?) END": {fills: true},
		"{'kept': id IN (?)}.kept AND a NOT IN (1)": {fills: true},
		deep("id NOT IN (?)"):                       {fills: true, amongNegated: true},
	} {
		s := parse(t, "DELETE FROM t WHERE "+condition)
		takes, element := Lists(s).TakesList(0), Elements(s)[0]
		if got := (use{takes, element.Alone && !takes, element.Negated}); got != want {
			t.Errorf("%.60s: got %+v, want %+v", condition, got, want)
		}
	}
}
