package random_test

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/depth"
)

// In these fragments {x} is the row's value for column x, and [x] the stored one.
var (
	hotAssignments = [][]string{
		{"n = [n] + {n}", "n = {n} + [n]", "n = [n] - {n}", "n = [n] + 1", "n = COALESCE([n], 0) + {n}", "n = {n}", "n = {n} - [n]"},
		{"d = [d] + {d}", "d = [d] - {n}", "d = GREATEST([d], {d})", "d = {n} + [k]"},
		{"f = GREATEST([f], {f})", "f = LEAST({f}, [f])", "f = LEAST([f], {f})", "f = GREATEST({f}, [f])", "f = [f] + {f}", "f = {f}"},
		{"s = {s}", "s = COALESCE({s}, [s])", "s = COALESCE([s], {s})", "s = GREATEST([s], {s})", "s = {s} || [k]", "s = 'same'"},
		{"p = {p}", "p = COALESCE({p}, [p])", "p = [n]"},
	}
	hotGuards = []string{
		"", "", "", "{v} > [v]", "{v} >= [v]", "[v] < {v}", "[v] >= {v}", "([v] IS NULL OR [v] < {v})",
		"{v} > [v] AND {n} < 3", "[v] < {n}", "{n} > 0", "[p] = 1", "{v} <> [v]",
	}
	hotConstraints = []string{
		"", "", "", ", CHECK (n >= -4)", ", CHECK (n <> 7)", ", CHECK (n < d + 12)", ", CHECK (s <> 'ccc')", ", FOREIGN KEY (p) REFERENCES parent (id)",
	}
	hotName = regexp.MustCompile(`\{\w\}|\[\w\]`)
)

// hotColumn is a column with the values to draw from, of which the last two are rare.
type hotColumn struct {
	name, sqlType string
	values        []any
}

func hotColumns(t *rapid.T) []hotColumn {
	day := func(n int) any { return time.Date(2024, 1, n, 0, 0, 0, 0, time.UTC) }
	return []hotColumn{
		{"k", "INTEGER", []any{1, 1, 1, 1, 2, 2, 3, 4, 5, nil}},
		rapid.SampledFrom([]hotColumn{
			{"v", "INTEGER", []any{1, 2, 3, 4, 5, 6, -1, nil}},
			{"v", "TIMESTAMP", []any{day(1), day(2), day(3), day(4), day(5), nil}},
		}).Draw(t, "version"),
		{"n", "INTEGER", []any{1, 2, 3, -1, -2, -3, 0, math.MaxInt32 - 3, nil}},
		{"d", "DECIMAL(9,2)", []any{"1.25", "-0.50", "3.00", "9999998.00", nil}},
		rapid.SampledFrom([]hotColumn{
			{"f", "FLOAT8", []any{0.1, 0.2, -1.5, 1e17, math.NaN(), nil}},
			{"f", "FLOAT8", []any{0.0, math.Copysign(0, -1), 0.0, math.Copysign(0, -1), math.NaN(), 1.0, nil}},
		}).Draw(t, "floats"),
		{"s", "VARCHAR(4)", []any{"a", "B", "", "é", nil, "ccc", "dddd"}},
		{"p", "INTEGER", []any{1, 2, nil, 3, 3}},
	}
}

// hotStatement spells some assignments and a guard as an upsert, an UPDATE or a MERGE. It returns the column for each marker.
func hotStatement(form string, columns []hotColumn, set, guard string) (statement string, markers []int) {
	names := strings.Join(Mapped(columns, func(c hotColumn) string { return c.name }), ", ")
	given := map[string]string{"upsert": "excluded.", "merge": "x."}[form]
	typed := func(c hotColumn) string { return "CAST(? AS " + strings.Split(c.sqlType, "(")[0] + ")" }
	markers, where := IDs(0, len(columns)-1), ""
	switch {
	case guard != "" && form == "upsert":
		where = " WHERE " + guard
	case guard != "":
		where = " AND " + guard
	}
	switch form {
	case "upsert":
		statement = fmt.Sprintf("INSERT INTO @ (%s) VALUES (?%s) ON CONFLICT (k) DO UPDATE SET %s%s", names, strings.Repeat(", ?", len(columns)-1), set, where)
	case "merge":
		statement = fmt.Sprintf("MERGE INTO @ USING (VALUES (%s)) AS x (%s) ON @.k = x.k WHEN MATCHED%s THEN UPDATE SET %s WHEN NOT MATCHED THEN INSERT (%[2]s) VALUES (x.%[5]s)",
			strings.Join(Mapped(columns, typed), ", "), names, where, set, strings.ReplaceAll(names, ", ", ", x."))
	default:
		statement, markers = "UPDATE @ SET "+set+" WHERE k = {k}"+where, nil
	}
	return hotName.ReplaceAllStringFunc(statement, func(name string) string {
		switch {
		case name[0] == '[':
			return "@." + name[1:2]
		case form != "update":
			return given + name[1:2]
		}
		markers = append(markers, slices.IndexFunc(columns, func(c hotColumn) bool { return c.name == name[1:2] }))
		return "?"
	}), markers
}

func TestHotKeysEndAsSingleRowsDo(t *testing.T) {
	t.Parallel()
	OnEveryTarget(t, func(t *testing.T, tg *Target) {
		if tg.Backend == cli_ini.Db2 {
			t.Skip("Db2 folds no rows")
		}
		f := tg.Open(t)
		pools := propertyPools(t, f)[:3]
		f.Setup("CREATE TABLE parent (id INTEGER PRIMARY KEY)", "INSERT INTO parent VALUES (1), (2)")
		for i, form := range []string{"upsert", "update", "merge", "modify"} {
			t.Run(form, func(t *testing.T) {
				depth.Sample(t, 2)
				NeedsSyntax(t, f, strings.ToUpper(form)+" INTO")
				CheckProperty(t, 700_000_000+i*1_000_000, max(f.Scaled(40), 3), func(t *rapid.T) {
					checkHotKeys(t, rapid.SampledFrom(pools).Draw(t, "route").In(t), form)
				})
			})
		}
	})
}

func checkHotKeys(t *rapid.T, f *Fixture, form string) {
	columns, pick := hotColumns(t), SeededPick(t)
	oneOf := func(choices []string) string { return choices[pick(len(choices))] }
	ddl := strings.Join(Mapped(columns, func(c hotColumn) string { return c.name + " " + c.sqlType }), ", ")
	ddl = strings.Replace(ddl, "n INTEGER", oneOf([]string{"n INTEGER", "n INTEGER NOT NULL", "n BIGINT"}), 1)
	if strings.Contains(ddl, "NOT NULL") && (form == "upsert" || form == "modify") {
		// Conversion would refuse a NULL before any row is written, and so before an earlier row's fault shows.
		columns[2].values[len(columns[2].values)-1] = 0
	}
	ddl += oneOf([]string{"", "", ", id BIGINT DEFAULT nextval('@_s')"}) + oneOf(hotConstraints)
	if form == "upsert" || form == "modify" || pick(3) > 0 {
		ddl += ", UNIQUE (k)"
	}
	tw := f.Twins("CREATE SEQUENCE @_s", "CREATE TABLE @ ("+ddl+")")
	t.Cleanup(func() { tw.Both("DROP TABLE @", "DROP SEQUENCE @_s") })
	if columns[4].values[0] == 0.0 {
		tw.Both("CREATE INDEX @_f ON @ (f)") // DuckDB may keep a zero's sign where it updates in place
	}
	for k := range pick(4) {
		tw.Both(fmt.Sprintf("INSERT INTO @ (k, n, d, p) VALUES (%d, %d, 1, %d)", k+1, pick(3), 1+pick(2)))
	}
	if !strings.Contains(ddl, "UNIQUE") {
		tw.Both("INSERT INTO @ (k, n, d, p) VALUES (1, 2, 2, 1), (2, 1, 0, 2)")
	}
	if columns[1].sqlType == "INTEGER" {
		tw.Both(fmt.Sprintf("UPDATE @ SET v = n + %d WHERE p = 1", pick(4)))
	}

	set := []string{oneOf([]string{"v = {v}", "v = {v}", "v = {v}", "v = GREATEST([v], {v})"})}
	for _, choices := range hotAssignments {
		if pick(2) == 0 {
			set = append(set, oneOf(choices))
		}
	}
	guard := oneOf(hotGuards)
	if columns[1].sqlType != "INTEGER" {
		guard = strings.Replace(guard, "[v] < {n}", "[v] <= {v}", 1)
	}
	statement, markers := hotStatement(form, columns, strings.Join(set, ", "), guard)
	rows, rarely := 4+pick(30), []int{1000, 1000, 12}[pick(3)]
	values := Mapped(columns, func(c hotColumn) any {
		return Mapped(make([]any, rows), func(any) any {
			if pick(rarely) == 0 {
				return c.values[len(c.values)-1-pick(2)]
			}
			return c.values[pick(len(c.values)-2)]
		})
	})
	t.Log(ddl, "\n", statement, "\n", values)
	succeeds := func() bool {
		return tw.CompareColumns(statement, Mapped(markers, func(c int) any { return values[c] })...)
	}
	if form == "modify" {
		succeeds = func() bool { return modifiesLikeSingleRows(tw, Transposed(values)) }
	}
	if succeeds() {
		tw.CompareValid("INSERT INTO @ (k, n) VALUES (?, 0)", []int{99}) // which shows what was drawn
	}
}

func modifiesLikeSingleRows(tw *Twins, rows [][]any) bool {
	update := tw.Single("UPDATE @ SET v = ?, n = ?, d = ?, f = ?, s = ?, p = ? WHERE k = ?", 1, 2, 3, 4, 5, 6, 0)
	insert := tw.Single("INSERT INTO @ (k, v, n, d, f, s, p) VALUES (?, ?, ?, ?, ?, ?, ?)")
	return tw.Compare(update.OrElse(insert), rows, "MODIFY @ (k, v, n, d, f, s, p) FROM TABLE ? KEY (k)", rows)
}
