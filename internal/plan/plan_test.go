package plan

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	"github.com/go-dbsl/go-dbsl/internal/analyse"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/input"
	"github.com/go-dbsl/go-dbsl/internal/render"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// table is t (id PRIMARY KEY, code, n, tags[]) with writers that make the given promises.
type table struct {
	shape    backend.Shape
	promises []backend.Promise
}

func (t *table) Shape() *backend.Shape { return &t.shape }

func (t *table) Writers(op *backend.Op) (writers []backend.Writer) {
	for _, promise := range append(slices.Clone(t.promises), backend.Promise{}) {
		writers = append(writers, &render.SetWriter{Op: op, Promised: promise})
	}
	return writers
}

func (t *table) Singles(op *backend.Op) backend.Writer {
	return render.NewSingles(op, nil, render.Skipper{})
}

// change alters the facts of a case.
type change func(*Facts, *table)

func factsOf(t *testing.T, sql string, changes ...change) Facts {
	t.Helper()
	s, err := sqltext.Postgres.Parse(sql)
	if err != nil {
		t.Fatal(err)
	}
	stored := &table{shape: backend.Shape{Name: "t", SQL: "t", Keys: []backend.Key{{Name: "pk", Primary: true, Columns: []int{0}}}}}
	for _, name := range []string{"id", "code", "n", "tags"} {
		stored.shape.Columns = append(stored.shape.Columns, backend.Column{Column: vector.Column{Name: name, Type: vector.Type{Kind: vector.Integer}}})
	}
	stored.shape.Columns[3].Depth = 1
	settings := cli_ini.Defaults()
	settings.MaxDegree = 4
	facts := Facts{
		Statement: s, Lists: analyse.Lists(s), Singles: stored.Singles, Settings: &settings,
		Traits: &backend.Traits{Dialect: sqltext.Postgres, RowGroup: 100_000, Savepoints: true, Thresholds: backend.Thresholds{Set: 32, Sift: 500, Overwrite: 1000}},
		Call:   Call{Table: stored, Arguments: slices.Repeat([]backend.Argument{{Depth: 1}}, s.Arguments)},
	}
	for _, change := range changes {
		change(&facts, stored)
	}
	return facts
}

func offering(promise backend.Promise) change {
	return func(_ *Facts, t *table) { t.promises = append(t.promises, promise) }
}

// readingFrom has the subquery read a table whose rows are in these stores.
func readingFrom(stores ...string) change {
	return func(f *Facts, t *table) {
		t.shape.Stores, f.Read = []string{"t"}, []backend.Table{&table{shape: backend.Shape{Stores: stores}}}
	}
}

// indexOn adds a partial key whose index and condition read code and n.
func indexOn(parts ...string) change {
	return func(_ *Facts, t *table) {
		t.shape.Keys = append(t.shape.Keys, backend.Key{Columns: []int{1, 2}, Opaque: "partial", Parts: parts})
		t.shape.HashKeys = func(*backend.Op, backend.Key, sqltext.Source) string { return "" }
	}
}

func upsertBy(target string) string { return strings.Replace(upsert, "(code)", target, 1) }

func arguments(all ...backend.Argument) change { return func(f *Facts, _ *table) { f.Arguments = all } }

var (
	skipper      = offering(backend.Promise{Skips: backend.SkipsLikeSingleRows})
	inOrder      = offering(backend.Promise{InOrder: true})
	trigger      = func(_ *Facts, t *table) { t.shape.Obstruct(backend.OnInsert, "a trigger") }
	afterTrigger = func(_ *Facts, t *table) {
		t.shape.Obstacles = append(t.shape.Obstacles, backend.AfterTrigger(backend.OnInsert))
	}
	uniqueCode = func(_ *Facts, t *table) {
		t.shape.Keys = append(t.shape.Keys, backend.Key{Name: "code", Columns: []int{1}})
	}
	opaqueKey = func(_ *Facts, t *table) {
		t.shape.Keys = append(t.shape.Keys, backend.Key{Columns: []int{1}, Opaque: "partial"})
	}
	serialID   = func(_ *Facts, t *table) { t.shape.Columns[0].Sequence, t.shape.Columns[0].Generates = true, true }
	referenced = func(_ *Facts, t *table) { t.shape.Referenced = true }
	fragile    = func(f *Facts, _ *table) { f.InTransaction, f.Traits.Savepoints = true, false }
	typed      = func(f *Facts, _ *table) {
		marker := backend.Marker{Known: true, Column: backend.Column{SQLType: "INTEGER"}}
		f.Markers = slices.Repeat([]backend.Marker{marker}, f.Statement.Arguments)
	}
)

const (
	insert    = "INSERT INTO t (id, code) VALUES (?, ?)"
	lookup    = "INSERT INTO t (id, n) VALUES (?, (SELECT n FROM other WHERE code = ?))"
	accepting = " ACCEPTING DUPLICATE KEYS"
	upsert    = "INSERT INTO t (code, n) VALUES (?, ?) ON CONFLICT (code) DO UPDATE SET n = excluded.n"
)

// summary names a plan's step for 1,000 rows, with what decides its outcome.
func summary(p *Plan, err error) string {
	if err != nil {
		return "error: " + err.Error()
	}
	if p.PassThrough {
		return "pass through"
	}
	switch step := p.Route(Size{Rows: 1000}, 0, History{}).Step.(type) {
	case *RowByRow:
		return "row by row: " + step.Reason
	case *Sift:
		return fmt.Sprintf("Sift by %d, probes %t, then %T, rechecks %t", len(step.Keys), step.Probes, step.Duplicates, step.Recheck != nil)
	case *Upsert:
		return fmt.Sprintf("Upsert by %d, consecutive %t, hashes %d", len(step.Keys), step.Consecutive, len(step.Hashes))
	case *Change:
		return fmt.Sprintf("Change with %d others, probes %t, last wins %t", len(step.Others), step.Probes, step.LastWins)
	default:
		return reflect.TypeOf(step).Elem().Name()
	}
}

func TestMake(t *testing.T) {
	scalar, column, boxed := backend.Argument{}, backend.Argument{Depth: 1}, backend.Argument{Depth: 1, Boxed: true}
	for _, c := range []struct {
		sql     string
		changes []change
		want    string
	}{
		{insert, nil, "Insert"},
		{insert, []change{fragile}, "Insert"},
		{insert, []change{trigger}, "row by row: a trigger"},
		{insert, []change{func(f *Facts, _ *table) { f.Settings.UseMemoryTable = false }}, "row by row: dbs/db6"},
		{insert, []change{func(f *Facts, _ *table) { f.Unconverted = "a map" }}, "row by row: a map"},
		{"UPDATE t SET n = ? WHERE id = ?", []change{trigger}, "Change"},
		{insert, []change{afterTrigger}, "row by row: the table has an AFTER"},
		{"/*+ AS_SET */ " + insert, []change{afterTrigger}, "Insert"},
		{"/*+ AS_SET */ " + insert, []change{trigger}, "row by row: a trigger"},
		{lookup, []change{typed, readingFrom("other")}, "Insert"},
		{lookup, []change{typed, readingFrom("t")}, "row by row: a value has"},
		{lookup, []change{typed, readingFrom()}, "row by row: a value has"},
		{insert + ", (?, ?)", nil, "row by row: VALUES has several rows"},
		{"INSERT INTO t (id) VALUES (? + 1)", nil, "row by row: the type of a marker"},
		{"INSERT INTO t (id) VALUES (? + 1)", []change{typed}, "Insert"},
		{"INSERT INTO t (id) VALUES (?, ?)", nil, "error: 2 values for 1 columns"},
		{"INSERT INTO t (id, nope) VALUES (?, ?)", nil, "error: table t has no column nope"},

		{"INSERT INTO t (id, tags) VALUES (?, ?)", []change{arguments(scalar, backend.Argument{Depth: 1})}, "pass through"},
		{"INSERT INTO t (id, tags) VALUES (?, ?)", []change{arguments(scalar, boxed)}, "pass through"},
		{"INSERT INTO t (id, tags) VALUES (?, ?)", []change{arguments(scalar, backend.Argument{Depth: 2})}, "Insert"},
		{"DELETE FROM t WHERE id NOT IN (?)", nil, "error: argument 1 is a slice in NOT IN"},

		{insert + accepting, nil, "Sift by 1, probes true, then <nil>"},
		{insert + accepting, []change{offering(backend.Promise{Skips: backend.SkipsStored})}, "Sift by 1, probes false"},
		{insert + accepting, []change{offering(backend.Promise{Skips: backend.SkipsStored}), uniqueCode}, "Sift by 2, probes true"},
		{insert + accepting, []change{opaqueKey}, "row by row: key"},
		{insert + accepting, []change{opaqueKey, skipper}, "Skip"},
		{insert + accepting, []change{func(f *Facts, _ *table) { f.AsText = []int{0} }, skipper}, "Skip"},
		{insert + accepting, []change{func(_ *Facts, t *table) { t.shape.ChecksFirst = true }}, "Sift by 1, probes true, then *plan.RowByRow"},
		{insert + accepting, []change{func(f *Facts, _ *table) { f.AsText = []int{1} }, skipper}, "Sift by 1, probes true, then <nil>, rechecks true"},
		{"INSERT INTO t (code) VALUES (?)" + accepting, []change{serialID, offering(backend.Promise{Skips: backend.SkipsLikeSingleRows, Cheap: true})}, "Skip"},

		{insert + " ON CONFLICT DO NOTHING", nil, "Upsert by 1, consecutive false"},
		{upsert, []change{serialID, uniqueCode}, "Upsert by 1, consecutive true"},
		{upsert, []change{uniqueCode}, "Upsert by 1, consecutive false"},
		{insert + " ON CONFLICT DO NOTHING", []change{uniqueCode}, "row by row: the conflict clause is about more"},
		{upsert + " + ?", []change{uniqueCode, arguments(column, column, scalar)}, "Upsert by 1"},
		{upsert + " + ?", []change{uniqueCode, typed}, "row by row: the conflict clause has a slice"},
		{upsert + " WHERE (t.n, t.id) IS DISTINCT FROM (excluded.n, 1)", []change{uniqueCode}, "Upsert by 1"},
		{upsert, []change{serialID, uniqueCode, inOrder}, "Upsert by 1, consecutive true"},
		{upsert, []change{serialID, opaqueKey, inOrder}, "row by row: key"},
		{upsert, []change{serialID, indexOn("code"), inOrder}, "Upsert by 1, consecutive true"},
		{upsert + ", code = excluded.code", []change{serialID, indexOn("code"), referenced, inOrder}, "Upsert by 1"},
		{upsert + `, code = "excluded"."code"`, []change{serialID, indexOn("code"), referenced, inOrder}, "Upsert by 1"},
		{upsert + ", code = 1", []change{serialID, indexOn("code"), inOrder}, "row by row: the conflict clause may change"},
		{upsert, []change{serialID, indexOn("code"), indexOn("code", "n"), indexOn("n"), inOrder}, "Upsert by 1"},
		{upsertBy("(abs(code))"), []change{serialID, indexOn("abs(code)"), indexOn("n"), inOrder}, "Upsert by 0, consecutive true, hashes 1"},
		{upsertBy("((code + n))"), []change{serialID, indexOn("(code + n)"), inOrder}, "row by row: the conflict clause may change"},
		{upsertBy("ON CONSTRAINT code"), []change{serialID, uniqueCode, opaqueKey, inOrder}, "Upsert by 1"},

		{"MODIFY t FROM TABLE ?", nil, "Change with 0 others, probes true, last wins true"},
		{"UPDATE t FROM TABLE ?", []change{uniqueCode}, "Change with 1 others, probes false, last wins true"},
		{"UPDATE t FROM TABLE ?", []change{uniqueCode, referenced}, "Change with 1 others, probes false, last wins false"},
		{"UPDATE t FROM TABLE ?", []change{opaqueKey}, "row by row: key"},
		{"UPDATE t (code) FROM TABLE ?", nil, "error: no field holds the primary key"},
		{"DELETE FROM t FROM TABLE ?", []change{func(_ *Facts, t *table) { t.shape.Obstruct(backend.OnDelete, "the actions") }}, "row by row: the actions"},
		{"UPDATE t SET n = ? WHERE id = ?", nil, "Change with 0 others"},
		{"UPDATE t SET code = ? WHERE id = ?", []change{uniqueCode}, "row by row: SET changes a unique key"},
		{"UPDATE t SET n = ? WHERE id > ?", []change{typed}, "row by row: WHERE compares no column"},
	} {
		if got := summary(Make(factsOf(t, c.sql, c.changes...))); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s with %d changes:\n got %s\nwant %s", c.sql, len(c.changes), got, c.want)
		}
	}
}

func mustMake(t *testing.T, sql string, changes ...change) *Plan {
	t.Helper()
	p, err := Make(factsOf(t, sql, changes...))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestBoxedSliceBesideAColumnIsOne(t *testing.T) {
	p := mustMake(t, "INSERT INTO t (id, tags, n) VALUES (?, ?, ?)",
		arguments(backend.Argument{Depth: 1}, backend.Argument{Depth: 1, Boxed: true}, backend.Argument{}))
	if !slices.Equal(p.Columns, []bool{true, true, false}) {
		t.Errorf("the columns are %v", p.Columns)
	}
}

func TestOnlyAnUnlistedGeneratedKeyRefusesZero(t *testing.T) {
	fields := func(f *Facts, _ *table) { f.Fields = []input.Label{{Name: "ID"}, {Name: "Code"}} }
	for sql, want := range map[string]bool{
		"INSERT INTO t FROM TABLE ?": true, "MODIFY t FROM TABLE ?": true, "MODIFY t (id) FROM TABLE ?": false, "UPDATE t FROM TABLE ?": false,
	} {
		if got := mustMake(t, sql, serialID, fields).Targets[0].NotZero; got != want {
			t.Errorf("%s: got %t", sql, got)
		}
	}
}

func TestRoute(t *testing.T) {
	for _, c := range []struct {
		sql           string
		rows, session int
		history       History
		step          Step
		degree        int
	}{
		{insert, 1000, 0, History{}, &Insert{}, 1},
		{insert, 250_000, 0, History{}, &Insert{}, 2},
		{insert, 250_000, 3, History{}, &Insert{}, 3},
		{insert + " OPTION (MAXDOP 9)", 250_000, 3, History{}, &Insert{}, 4},
		{"INSERT INTO t (code) VALUES (?)", 250_000, 3, History{}, &Insert{}, 1},
		{insert, 250_000, 0, History{RowByRow: "conflicts"}, &RowByRow{}, 1},
		{insert + accepting, 499, 0, History{}, &Skip{}, 1},
		{insert + accepting, 250_000, 0, History{}, &Sift{}, 2},
		{insert + accepting, 250_000, 0, History{Races: 1}, &Skip{}, 1},
	} {
		route := mustMake(t, c.sql, skipper, serialID).Route(Size{Rows: c.rows}, c.session, c.history)
		if reflect.TypeOf(route.Step) != reflect.TypeOf(c.step) || route.Delivery.Degree != c.degree {
			t.Errorf("%+v: got %T at degree %d", c, route.Step, route.Delivery.Degree)
		}
	}
}

func TestWritersAreChosenBySize(t *testing.T) {
	step := mustMake(t, insert, offering(backend.Promise{Route: "stream", MinRows: 256})).Step
	for rows, want := range map[int]string{255: "", 256: "stream"} {
		if got := step.Writers(rows)[0].Promise().Route; got != want {
			t.Errorf("%d rows go by %q", rows, got)
		}
	}
}

func TestPlanIsKeptOnlyWhileItsTableVouchesForItsMarkers(t *testing.T) {
	for sql, want := range map[string]bool{
		insert: true, "UPDATE t SET n = n + ? WHERE id = ?": true, "DELETE FROM t WHERE id IN (SELECT id FROM o WHERE k = ?)": false,
	} {
		if got := mustMake(t, sql, typed).Reusable; got != want {
			t.Errorf("%s: got %t", sql, got)
		}
	}
}
