package duckdb_test

import (
	"testing"

	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

type Corner struct{ X, Y int }

func TestStructFieldsMatchAsColumnsDo(t *testing.T) {
	t.Parallel()
	type embedding struct {
		point
		Z int
	}
	type pointing struct {
		*Corner
		Z int
	}
	type hiding struct {
		point
		Y, Z int
	}
	type inlining struct {
		From point `db:"from_,inline"`
		Note int   `db:"-"`
	}
	const xyz = "STRUCT(x INTEGER, y INTEGER, z INTEGER)"
	f := DuckDB.Open(t)
	storesInEveryShape(f, xyz, embedding{point{1, 2}, 3}, "{'x': 1, 'y': 2, 'z': 3}")
	storesInEveryShape(f, xyz+"[]", []pointing{{&Corner{1, 2}, 3}, {nil, 4}}, "[{'x': 1, 'y': 2, 'z': 3}, {'x': NULL, 'y': NULL, 'z': 4}]")
	storesInEveryShape(f, xyz, hiding{point{1, 9}, 2, 3}, "{'x': 1, 'y': 2, 'z': 3}")
	storesInEveryShape(f, "STRUCT(from_x INTEGER, from_y INTEGER)", inlining{point{1, 2}, 3}, "{'from_x': 1, 'from_y': 2}")
	storesInEveryShape(f, "STRUCT(corner STRUCT(x INTEGER, y INTEGER), z INTEGER)", pointing{&Corner{1, 2}, 3}, "{'corner': {'x': 1, 'y': 2}, 'z': 3}")
	storesInEveryShape(f, xyz, map[string]int{"X": 1, "z": 3}, "{'x': 1, 'y': NULL, 'z': 3}")
	storesInEveryShape(f, "STRUCT(all_of STRUCT(x INTEGER)[])", map[string]any{"AllOf": []any{map[string]any{"X": 1}}}, "{'all_of': [{'x': 1}]}")
}

func TestNoKeyOrFieldOfAStructIsDropped(t *testing.T) {
	type object = map[string]any
	const x = "STRUCT(x INTEGER)"
	onDuckDBRoutes(t, func(_ *testing.T, f *Fixture) {
		for _, c := range []struct {
			column, named string
			value         any
		}{
			{x, "field Y", point{1, 2}},
			{x, `"y"`, object{"x": 1, "y": 2}},
			{x, "two keys", object{"x": 1, "X": 2}},
			{"STRUCT(s " + x + "[])", `"y"`, object{"s": []object{{"y": 2}}}},
			{"MAP(VARCHAR, " + x + ")", `"y"`, object{"k": object{"y": 2}}},
		} {
			f.Setup("CREATE OR REPLACE TABLE r (id INTEGER, v "+c.column+")", "INSERT INTO r VALUES (1, NULL), (2, NULL)")
			f.Exec("INSERT INTO r VALUES (?, ?)", IDs(1, 2), []any{nil, c.value}).FailsAt(2, "v").Fails(c.named)
			f.Exec("UPDATE r SET v = ? WHERE id = ?", []any{nil, c.value}, IDs(1, 2)).FailsAt(2, "v").Fails(c.named)
		}
	})
}

func TestNoKeyIsDroppedWhereDuckDBGoBindsTheMap(t *testing.T) {
	t.Parallel()
	type object = map[string]any
	f := DuckDB.Open(t)
	f.Setup("CREATE TABLE r (id INTEGER PRIMARY KEY, v STRUCT(j JSON[], s STRUCT(x INTEGER)[]))", "INSERT INTO r VALUES (1, NULL), (2, NULL)")
	with := func(key string) object { return object{"s": []any{object{key: int32(1)}}} }
	for _, statement := range []string{
		"UPDATE r SET v = $2 WHERE id = $1",
		"UPDATE r SET v = coalesce($2, v) WHERE id = $1",
		"INSERT INTO r VALUES (?, NULL) ON CONFLICT (id) DO UPDATE SET v = ?",
		"MERGE INTO r USING (SELECT ?::INTEGER AS id) s ON r.id = s.id WHEN MATCHED THEN UPDATE SET v = ?",
	} {
		f.Exec(statement, IDs(1, 2), []object{with("x"), with("X")}).Fails("row 2", `"X"`)
		f.WantCount("r WHERE v IS NULL", 2)
		f.Exec(statement, IDs(1, 2), []object{with("x"), with("x")}).Affects(2)
		f.Setup("UPDATE r SET v = NULL")
	}
}
