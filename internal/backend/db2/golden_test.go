package db2

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/bulk"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/memtable"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// fields reads "NAME=value NAME=value"; an underscore in a value is a blank.
func fields(text string) record {
	r := record{}
	for field := range strings.FieldsSeq(text) {
		name, value, _ := strings.Cut(field, "=")
		r[name] = strings.ReplaceAll(value, "_", " ")
	}
	return r
}

// catalogTable describes APP.T from catalog rows, given as far as they differ from the usual.
func catalogTable(header string, columns []string, keys ...string) *table {
	var columnRows, keyRows []record
	for _, c := range columns {
		columnRows = append(columnRows, fields("TYPESCHEMA=SYSIBM NULLS=Y IDENTITY=N "+c))
	}
	for _, k := range keys {
		keyRows = append(keyRows, fields("KEYNAME=PK KEYTYPE=P NULLKEYS=Y VIRTUAL=N "+k))
	}
	return newTable(fields("TABSCHEMA=APP TABNAME=T TYPE=T TABLEORG=R TEMPORALTYPE=N PADS=1 "+header), columnRows, keyRows)
}

const utf8Text = " CODEPAGE=1208 TYPESTRINGUNITS=OCTETS COLLATIONNAME=IDENTITY"

var itemColumns = []string{
	"COLNAME=ID TYPENAME=INTEGER NULLS=N", "COLNAME=NAME TYPENAME=VARCHAR LENGTH=40" + utf8Text, "COLNAME=PRICE TYPENAME=DECIMAL LENGTH=9 SCALE=2",
}

// scripted is a session whose server's answers are settled beforehand.
type scripted struct {
	*session
	table *table
}

func newScripted(described *table, found support, clause verdict) scripted {
	c := &connector{config: &cli_ini.Config{Settings: cli_ini.Defaults()}}
	c.support.Store(&found)
	copied := *described
	copied.clause = clause
	return scripted{newSession(c, nil), &copied}
}

func (s scripted) Describe(context.Context, backend.Inquiry) (backend.Table, error) {
	return s.table, nil
}

// transcript collects what statements turn into.
type transcript struct{ strings.Builder }

func (out *transcript) explain(s backend.Session, note, statement string, rows int) {
	settings := cli_ini.Defaults()
	settings.MaxDegree = 4
	fmt.Fprintf(&out.Builder, "-- %s%s, %d rows\n", note, statement, rows)
	report, err := (&bulk.Runner{Session: s, Settings: &settings}).Explain(context.Background(), statement, rows)
	if err != nil {
		fmt.Fprintf(&out.Builder, "-- refused: dbsl: %v\n\n", err)
		return
	}
	fmt.Fprintf(&out.Builder, "-- %s\n%s\n\n", strings.TrimSuffix(report.Route+": "+report.RouteReason, ": "), report.SQL)
}

func (out *transcript) compare(t *testing.T, name string) {
	t.Helper()
	path := filepath.Join("testdata", name+".golden")
	if *update {
		if err := os.WriteFile(path, []byte(out.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(path); err != nil || string(want) != out.String() {
		t.Errorf("%s differs (%v); go test -update rewrites it with:\n%s", path, err, out)
	}
}

var goldenStatements = []string{
	"INSERT INTO t (id, name, price) VALUES (?, ?, ?)",
	"INSERT INTO t FROM TABLE ? ACCEPTING DUPLICATE KEYS",
	"INSERT INTO t VALUES (?, 'fixed', DEFAULT)",
	"INSERT INTO t FROM TABLE ? OPTION (MAXDOP 1)",
	"INSERT INTO t (id, name) VALUES (?, ?) RETURNING id, price",
	"MODIFY t FROM TABLE ?",
	"UPDATE t FROM TABLE ?",
	"DELETE FROM t FROM TABLE ?",
	"UPDATE t SET price = ? WHERE id = ? AND name <> 'x'",
	"DELETE FROM t WHERE name = ?",
	"SELECT t.id FROM t JOIN TABLE(?) AS k ON k.name = t.name",
	"MODIFY t (id, name) FROM TABLE ? KEY (id) ONLY CHANGED DELETING MISSING WHERE price > ? REJECT LIMIT 5",
	"MODIFY t FROM TABLE ? ONLY CHANGED RETURNING *",
}

func TestGoldenStatements(t *testing.T) {
	table := catalogTable("", itemColumns, "COLNAME=ID")
	var function, values transcript
	for _, statement := range goldenStatements {
		function.explain(newScripted(table, support{}, accepted), "", statement, 10000)
		function.explain(newScripted(table, support{}, accepted), "", statement, 10001)
		values.explain(newScripted(table, support{unusable: "there is no function"}, undecided), "", statement, 2)
	}
	function.explain(newScripted(table, support{}, undecided), "without IGNORE DUPLICATES: ", goldenStatements[1], 10001)
	columnar := catalogTable("TABLEORG=C", itemColumns, "COLNAME=ID")
	function.explain(newScripted(columnar, support{}, accepted), "column-organized: ", goldenStatements[4], 2)
	function.compare(t, "memory-table")
	values.compare(t, "values")
}

func TestGoldenTypes(t *testing.T) {
	var out transcript
	for _, declared := range []string{
		"SMALLINT", "INTEGER", "BIGINT", "REAL", "DOUBLE", "DECIMAL LENGTH=31 SCALE=2", "DECFLOAT LENGTH=8", "DECFLOAT LENGTH=16", "BOOLEAN",
		"CHARACTER LENGTH=3" + utf8Text, "VARCHAR LENGTH=40" + utf8Text, "LONG_VARCHAR LENGTH=32700" + utf8Text, "CLOB LENGTH=1048576" + utf8Text,
		"GRAPHIC LENGTH=3 CODEPAGE=1200", "VARGRAPHIC LENGTH=40 CODEPAGE=1200", "DBCLOB LENGTH=1048576 CODEPAGE=1200",
		"CHARACTER LENGTH=16 CODEPAGE=0", "BINARY LENGTH=16", "VARBINARY LENGTH=16", "VARBINARY LENGTH=32672", "BLOB LENGTH=1048576",
		"DATE", "TIME", "TIMESTAMP SCALE=0", "TIMESTAMP SCALE=6", "TIMESTAMP SCALE=12", "XML", "MONEY TYPESCHEMA=APP",
	} {
		table, note := catalogTable("", []string{"COLNAME=X TYPENAME=" + declared}), strings.TrimSuffix(declared, utf8Text)+": "
		out.explain(newScripted(table, support{}, accepted), note, "INSERT INTO t VALUES (?)", 2)
		out.explain(newScripted(table, support{unusable: "there is no function"}, accepted), note, "INSERT INTO t VALUES (?)", 2)
	}
	out.compare(t, "types")
}

func TestGoldenClashQueries(t *testing.T) {
	table := catalogTable("", itemColumns, "COLNAME=ID", "KEYNAME=U KEYTYPE=U NULLKEYS=N COLNAME=NAME", "KEYNAME=U KEYTYPE=U COLNAME=PRICE")
	query, slot := clashQuery{&table.shape, table.shape.Keys}, sqltext.Slot
	var out transcript
	for _, c := range []struct {
		note    string
		columns []int
		values  []string
		where   string
	}{
		{"an insert", []int{0, 1, 2}, []string{slot(0), slot(1), slot(2)}, ""},
		{"a drawn key, a default and an expression", []int{0, 1, 2}, []string{"NEXT VALUE FOR s", "DEFAULT", slot(0) + " * 2"}, ""},
		{"an update of part of a key", []int{1}, []string{slot(1)}, `"ID" = ` + slot(0)},
	} {
		slotted, _ := query.render(c.columns, c.values, c.where)
		text, _ := sqltext.Number(sqltext.Db2, slotted)
		fmt.Fprintf(&out.Builder, "-- %s\n%s\n\n", c.note, text)
	}
	out.compare(t, "clashes")
}

// foreign describes a table in another dialect.
type foreign struct {
	scripted
	dialect sqltext.Dialect
}

func (f foreign) Traits() *backend.Traits { return &backend.Traits{Dialect: f.dialect} }

func TestGoldenOffline(t *testing.T) {
	table := &table{shape: backend.Shape{SQL: `"main"."item"`, Keys: []backend.Key{{Primary: true, Columns: []int{0}}}}}
	for _, c := range []memtable.Column{
		{Name: "id", Type: kind(memtable.BigInt)},
		{Name: "ItinID", Type: kind(memtable.UUID)},
		{Name: "made at", Type: kind(memtable.TimestampTZ)},
		{Name: "wide", Type: memtable.Type{Kind: memtable.Decimal, Precision: 38}},
		{Name: "data", Type: kind(memtable.Blob)},
	} {
		table.shape.Columns = append(table.shape.Columns, backend.Column{Column: c})
	}
	settings := cli_ini.Defaults()
	settings.MemoryTableFunction = "SAPTOOLS.MEMORY_TABLE"
	var out transcript
	for _, dialect := range []sqltext.Dialect{sqltext.DuckDB, sqltext.Postgres} {
		other := foreign{newScripted(table, support{}, undecided), dialect}
		out.explain(Offline(other, &settings), dialect.String()+": ", "INSERT INTO item FROM TABLE ? ACCEPTING DUPLICATE KEYS", 50000)
	}
	out.compare(t, "offline")
}
