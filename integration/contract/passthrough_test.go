package contract_test

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/dbsl"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

func TestSliceForAListIsOneValue(t *testing.T) {
	OnEveryRoute(t, func(t *testing.T, f *Fixture) {
		if f.Types.IntegerList == "" {
			t.Skip("the back end has no lists")
		}
		tw := f.Twins("CREATE TABLE @ (id INTEGER PRIMARY KEY, l " + f.Types.IntegerList + ")")
		tw.SameAsInner("INSERT INTO @ VALUES (?, ?)", 1, []int32{1, 2, 3})
		tw.SameAsInner("INSERT INTO @ VALUES (?, ?)", 2, []int32{})
		tw.SameAsInner("INSERT INTO @ VALUES (?, CAST(? AS INTEGER[]))", 3, []int32{4, 5})
		tw.SameAsInner("INSERT INTO @ (id) SELECT unnest(CAST(? AS INTEGER[]))", []int32{4, 5, 6})
		tw.SameAsInner("UPDATE @ SET l = ? WHERE id = ?", []int32{7, 8}, 4)
		tw.SameAsInner("UPDATE @ SET l = NULL WHERE l = ?", []int32{4, 5})
		tw.SameAsInner("UPDATE @ SET l = ? WHERE id = ANY(?)", []int32{9}, []int32{5, 6})
		tw.SameAsInner("DELETE FROM @ WHERE id = ANY(?)", []int32{1, 6, 6})
		tw.SameAsInner("DELETE FROM @ WHERE id <> ALL(?)", []int32{2, 3, 4})
		f.WantQuery(On(tw.Actual, "SELECT id FROM @ WHERE id = ANY(?) ORDER BY id"), []any{[]int32{2, 4, 9}}, "2", "4")

		const insert = "INSERT INTO @ VALUES (?, ?)"
		lists := [][]int32{{1}, {}, {2, 3}}
		tw.CompareColumns(insert+Accept, []int{10, 11, 10}, lists)
		repeated := []int32{8, 9}
		tw.Compare(tw.Single(insert), [][]any{{20, repeated}, {21, repeated}}, insert, IDs(20, 21), repeated)
	})
}

func TestSliceForJSONIsOneValue(t *testing.T) {
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		if f.Types.JSON == "" {
			t.Skip("the back end has no JSON")
		}
		tw := f.Twins("CREATE TABLE @ (id INTEGER, doc " + f.Types.JSON + ")")
		const insert = "INSERT INTO @ VALUES (?, ?)"
		for _, document := range []any{[]int{1, 2}, []string{"1", "2"}} {
			if _, err := tw.Single(insert)([]any{1, document}); err == nil {
				tw.Array(insert, 1, document).Affects(1)
				WantSameRows(t, fmt.Sprintf("%T", document), tw.Contents(tw.Actual), tw.Contents(tw.Model))
			}
		}
		// Beside another slice, text is a column of documents.
		tw.Array(insert, IDs(2, 3), []string{`{"a":1}`, `{"a":2}`}).Writes(2)
		f.WantRows(On(tw.Actual, "SELECT id, doc->>'a' FROM @ WHERE id > 1 ORDER BY id"), "2|1", "3|2")
	})
}

func TestInnerErrorsPassThrough(t *testing.T) {
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		f.Setup(TableT, "INSERT INTO t VALUES (1, 'old')")
		for _, statement := range []string{"INSERT INTO t VALUES (1, 'new')", "DELETE FROM nowhere", "NOT SQL"} {
			_, want := f.Plain.Exec(statement)
			got := f.Exec(statement).Fails().Err
			if reflect.TypeOf(got) != reflect.TypeOf(want) || got.Error() != want.Error() {
				t.Errorf("%s: got %T %v, want %T %v", statement, got, got, want, want)
			}
		}

		f.Setup("CREATE TABLE c (n INTEGER CHECK (n > 0))")
		_, inner := f.Plain.Exec("INSERT INTO c VALUES (0)")
		got := f.Exec("INSERT INTO c VALUES (?)", []int{1, 0}).FailsAt(2, "")
		if !errors.As(got.Err, reflect.New(reflect.TypeOf(inner)).Interface()) {
			t.Errorf("%v does not wrap a %T", got.Err, inner)
		}
	})
}

func TestColumnTypesPassThrough(t *testing.T) {
	describe := func(t *testing.T, db *sql.DB) []string {
		rows, err := db.Query("SELECT * FROM d")
		Must(t, err)
		defer func() { Must(t, errors.Join(rows.Err(), rows.Close())) }()
		types, err := rows.ColumnTypes()
		Must(t, err)
		return Mapped(types, func(c *sql.ColumnType) string {
			return fmt.Sprint(c.Name(), c.DatabaseTypeName(), c.ScanType(), fmt.Sprint(c.Length()), fmt.Sprint(c.DecimalSize()), fmt.Sprint(c.Nullable()))
		})
	}
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		f.Setup("CREATE TABLE d (id INTEGER NOT NULL, v VARCHAR(10), x DECIMAL(9,2), stamp TIMESTAMP)")
		WantSameRows(t, "column types", describe(t, f.DB), describe(t, f.Plain))
	})
}

func TestConnectionPassesThrough(t *testing.T) {
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		Must(t, f.DB.Ping())
		Must(t, f.Connect(t).Raw(func(driverConn any) error {
			inner := dbsl.Unwrap(driverConn)
			if inner == nil || inner == driverConn.(driver.Conn) {
				return fmt.Errorf("the unwrapped connection is a %T", inner)
			}
			stmt, err := inner.Prepare(TableT)
			if err != nil {
				return err
			}
			return stmt.Close()
		}))

		f.Setup(TableT)
		for _, options := range []*sql.TxOptions{{ReadOnly: true}, {Isolation: sql.LevelSerializable}} {
			inner, err := f.Plain.BeginTx(Background, options)
			if err != nil {
				continue
			}
			_, innerErr := inner.Exec("INSERT INTO t VALUES (1, 'v')")
			Must(t, inner.Rollback())
			tx, err := f.DB.BeginTx(Background, options)
			Must(t, err)
			got := f.ExecOn(Background, tx, InsertT, IDs(1, 2), "v")
			Must(t, tx.Rollback())
			if (got.Err == nil) != (innerErr == nil) {
				t.Errorf("%+v: got %v, but the inner driver %v", options, got.Err, innerErr)
			}
		}
	})
}

func TestOpenByDriverName(t *testing.T) {
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		db, err := sql.Open("dbsl", f.DSN)
		Must(t, err)
		defer func() { Must(t, db.Close()) }()
		f.ExecOn(Background, db, TableT).Affects(0)
		f.ExecOn(Background, db, InsertT+Accept, []int{1, 1}, "v").Writes(1).Skips(2)
		f.WantT("1|v")
	})
}

func TestALongStatementIsReadOnceItGetsASlice(t *testing.T) {
	OnEveryTarget(t, func(t *testing.T, tg *Target) {
		f := tg.Open(t)
		f.Setup(TableT)
		insert := "INSERT INTO t /* " + strings.Repeat("long ", 2000) + "*/ VALUES (?, ?)"
		f.Exec(insert, 1, "a").Affects(1)
		f.Exec(insert, []int{2, 3}, "b").Writes(2)
		f.Exec(insert, 4, "c").Affects(1)
		f.Exec(insert+Accept, 4, "d").Writes(0)
		f.WantT("1|a", "2|b", "3|b", "4|c")
	})
}
