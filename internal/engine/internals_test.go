package engine

import (
	"bytes"
	"database/sql"
	"database/sql/driver"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/duckdb/duckdb-go/v2"
	"github.com/duckdb/duckdb-go/v2/mapping"

	"github.com/go-dbsl/go-dbsl/internal/engine/layout"
	"github.com/go-dbsl/go-dbsl/memtable"
)

// Each test here names something that DuckDB or duckdb-go does not promise.

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T) (*sql.DB, driver.Conn) {
	t.Helper()
	connector, err := duckdb.NewConnector("", nil)
	must(t, err)
	db := sql.OpenDB(connector)
	t.Cleanup(func() { _ = db.Close() })
	conn, err := connector.Connect(t.Context())
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	must(t, Register(conn))
	return db, conn
}

func TestStatementHandleIsInAPrivateField(t *testing.T) {
	_, conn := open(t)
	stmt, err := conn.Prepare("SELECT ?::DECIMAL(9,2), ?::INTEGER[][], ?::INTERVAL")
	must(t, err)
	names, err := ParameterTypes(stmt)
	must(t, err)
	must(t, stmt.Close())
	if want := []string{"DECIMAL(9,2)", "[][]", "OTHER"}; !slices.Equal(names, want) {
		t.Errorf("got %q, want %q", names, want)
	}
	for _, other := range []any{conn, &struct{ preparedStmt int }{preparedStmt: 1}} {
		if _, err := handleOf(other); err == nil {
			t.Errorf("a %T passed as a statement", other)
		}
	}
}

func TestBlobIsAnAddressAndASize(t *testing.T) {
	want := []byte("with \x00 inside")
	value := mapping.CreateBlob(want)
	defer mapping.DestroyValue(&value)
	if got := blobOf(value); !bytes.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestStringHeadersMayShareOneCopy(t *testing.T) {
	db, _ := open(t)
	texts := make([]string, 3*vectorSize+5)
	for i := range texts {
		texts[i] = strconv.Itoa(i*7919%len(texts)) + strings.Repeat("x", i%(2*layout.Inlined))
	}
	table, err := memtable.FromRows(texts, memtable.Options{})
	must(t, err)
	blob, err := table.MarshalBinary()
	must(t, err)
	// The join and the sort hold on to the strings after their chunk has been filled again.
	var got string
	must(t, db.QueryRow("SELECT string_agg(a.value, ',' ORDER BY b.value) FROM memory_table($1) a JOIN memory_table($1) b USING (value)", blob).Scan(&got))
	if got != strings.Join(slices.Sorted(slices.Values(texts)), ",") {
		t.Error("the strings changed")
	}
}

func TestWatchQueryIsBoundAgainOnlyAfterDDL(t *testing.T) {
	db, _ := open(t)
	db.SetMaxOpenConns(1)
	_, err := db.Exec("CREATE TABLE t (a INTEGER)")
	must(t, err)
	watch, err := db.Prepare(WatchQuery("t"))
	must(t, err)
	defer watch.Close()
	after := func(statement string) (binding int64) {
		_, err := db.Exec(statement)
		must(t, err)
		must(t, watch.QueryRow().Scan(&binding))
		return binding
	}
	first, second, third := after("SELECT 1"), after("INSERT INTO t VALUES (1)"), after("ALTER TABLE t ADD b INTEGER")
	if first != second || second == third {
		t.Errorf("bindings %d, %d after an insert and %d after DDL", first, second, third)
	}
}

// Package value knows this type by its name, and its zero value by the nil in its field Value.
func TestZeroDecimalIsNull(t *testing.T) {
	table, err := memtable.FromRows([]duckdb.Decimal{{}, {Width: 4, Scale: 1, Value: big.NewInt(95)}}, memtable.Options{})
	must(t, err)
	var got []any
	for row, err := range table.Rows() {
		must(t, err)
		got = append(got, row...)
	}
	if !slices.Equal(got, []any{nil, "9.5"}) {
		t.Errorf("got %v", got)
	}
}
