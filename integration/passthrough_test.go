package integration

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"reflect"
	"testing"

	"github.com/go-dbsl/go-dbsl/dbsl"
)

// sameAsInner runs a statement with the same arguments through both drivers.
func (tw *twins) sameAsInner(statement string, args ...any) {
	tw.t.Helper()
	want, err := tw.single(statement)(args)
	must(tw.t, err)
	tw.array(statement, args...).affects(int(want))
	wantSameRows(tw.t, statement, tw.contents(tw.actual), tw.contents(tw.model))
}

func TestSliceForAListIsOneValue(t *testing.T) {
	onEveryRoute(t, func(t *testing.T, f *fixture) {
		needs(t, f.types.integerList != "", "lists")
		tw := f.twins("CREATE TABLE @ (id INTEGER PRIMARY KEY, l " + f.types.integerList + ")")
		tw.sameAsInner("INSERT INTO @ VALUES (?, ?)", 1, []int32{1, 2, 3})
		tw.sameAsInner("INSERT INTO @ VALUES (?, ?)", 2, []int32{})
		tw.sameAsInner("INSERT INTO @ VALUES (?, CAST(? AS INTEGER[]))", 3, []int32{4, 5})
		tw.sameAsInner("INSERT INTO @ (id) SELECT unnest(CAST(? AS INTEGER[]))", []int32{4, 5, 6})
		tw.sameAsInner("UPDATE @ SET l = ? WHERE id = ?", []int32{7, 8}, 4)
		tw.sameAsInner("UPDATE @ SET l = NULL WHERE l = ?", []int32{4, 5})
		tw.sameAsInner("UPDATE @ SET l = ? WHERE id = ANY(?)", []int32{9}, []int32{5, 6})
		tw.sameAsInner("DELETE FROM @ WHERE id = ANY(?)", []int32{1, 6, 6})
		tw.sameAsInner("DELETE FROM @ WHERE id <> ALL(?)", []int32{2, 3, 4})
		f.wantQuery(on(tw.actual, "SELECT id FROM @ WHERE id = ANY(?) ORDER BY id"), []any{[]int32{2, 4, 9}}, "2", "4")

		const insert = "INSERT INTO @ VALUES (?, ?)"
		lists := [][]int32{{1}, {}, {2, 3}}
		tw.compareColumns(insert+accept, []int{10, 11, 10}, lists)
		repeated := []int32{8, 9}
		tw.compare(tw.single(insert), [][]any{{20, repeated}, {21, repeated}}, insert, ids(20, 21), repeated)
	})
}

func TestSliceForJSONIsOneValue(t *testing.T) {
	onEveryDatabase(t, func(t *testing.T, f *fixture) {
		needs(t, f.types.json != "", "JSON")
		tw := f.twins("CREATE TABLE @ (id INTEGER, doc " + f.types.json + ")")
		const insert = "INSERT INTO @ VALUES (?, ?)"
		for _, document := range []any{[]int{1, 2}, []string{"1", "2"}} {
			if _, err := tw.single(insert)([]any{1, document}); err == nil {
				tw.array(insert, 1, document).affects(1)
				wantSameRows(t, fmt.Sprintf("%T", document), tw.contents(tw.actual), tw.contents(tw.model))
			}
		}
		// Beside another slice, text is a column of documents.
		tw.array(insert, ids(2, 3), []string{`{"a":1}`, `{"a":2}`}).writes(2)
		f.wantRows(on(tw.actual, "SELECT id, doc->>'a' FROM @ WHERE id > 1 ORDER BY id"), "2|1", "3|2")
	})
}

func TestInnerErrorsPassThrough(t *testing.T) {
	onEveryDatabase(t, func(t *testing.T, f *fixture) {
		f.setup(tableT, "INSERT INTO t VALUES (1, 'old')")
		for _, statement := range []string{"INSERT INTO t VALUES (1, 'new')", "DELETE FROM nowhere", "NOT SQL"} {
			_, want := f.plain.Exec(statement)
			got := f.exec(statement).fails().err
			if reflect.TypeOf(got) != reflect.TypeOf(want) || got.Error() != want.Error() {
				t.Errorf("%s: got %T %v, want %T %v", statement, got, got, want, want)
			}
		}

		f.setup("CREATE TABLE c (n INTEGER CHECK (n > 0))")
		_, inner := f.plain.Exec("INSERT INTO c VALUES (0)")
		got := f.exec("INSERT INTO c VALUES (?)", []int{1, 0}).failsAt(2, "")
		if !errors.As(got.err, reflect.New(reflect.TypeOf(inner)).Interface()) {
			t.Errorf("%v does not wrap a %T", got.err, inner)
		}
	})
}

func TestColumnTypesPassThrough(t *testing.T) {
	describe := func(t *testing.T, db *sql.DB) []string {
		rows, err := db.Query("SELECT * FROM d")
		must(t, err)
		defer func() { must(t, errors.Join(rows.Err(), rows.Close())) }()
		types, err := rows.ColumnTypes()
		must(t, err)
		return mapped(types, func(c *sql.ColumnType) string {
			return fmt.Sprint(c.Name(), c.DatabaseTypeName(), c.ScanType(), fmt.Sprint(c.Length()), fmt.Sprint(c.DecimalSize()), fmt.Sprint(c.Nullable()))
		})
	}
	onEveryDatabase(t, func(t *testing.T, f *fixture) {
		f.setup("CREATE TABLE d (id INTEGER NOT NULL, v VARCHAR(10), x DECIMAL(9,2), stamp TIMESTAMP)")
		wantSameRows(t, "column types", describe(t, f.db), describe(t, f.plain))
	})
}

func TestConnectionPassesThrough(t *testing.T) {
	onEveryDatabase(t, func(t *testing.T, f *fixture) {
		must(t, f.db.Ping())
		must(t, f.connect(t).Raw(func(driverConn any) error {
			inner := dbsl.Unwrap(driverConn)
			if inner == nil || inner == driverConn.(driver.Conn) {
				return fmt.Errorf("the unwrapped connection is a %T", inner)
			}
			stmt, err := inner.Prepare(tableT)
			if err != nil {
				return err
			}
			return stmt.Close()
		}))

		f.setup(tableT)
		for _, options := range []*sql.TxOptions{{ReadOnly: true}, {Isolation: sql.LevelSerializable}} {
			inner, err := f.plain.BeginTx(background, options)
			if err != nil {
				continue
			}
			_, innerErr := inner.Exec("INSERT INTO t VALUES (1, 'v')")
			must(t, inner.Rollback())
			tx, err := f.db.BeginTx(background, options)
			must(t, err)
			got := f.execOn(background, tx, insertT, ids(1, 2), "v")
			must(t, tx.Rollback())
			if (got.err == nil) != (innerErr == nil) {
				t.Errorf("%+v: got %v, but the inner driver %v", options, got.err, innerErr)
			}
		}
	})
}

func TestOpenByDriverName(t *testing.T) {
	onEveryDatabase(t, func(t *testing.T, f *fixture) {
		db, err := sql.Open("dbsl", f.dsn)
		must(t, err)
		defer func() { must(t, db.Close()) }()
		f.execOn(background, db, tableT).affects(0)
		f.execOn(background, db, insertT+accept, []int{1, 1}, "v").writes(1).skips(2)
		f.wantT("1|v")
	})
}
