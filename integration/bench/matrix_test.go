package bench

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"flag"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/duckdb/duckdb-go/v2"
	"github.com/jackc/pgx/v5"
)

var sizes = flag.String("sizes", "100,1000,10000,200000", "rows in the batches of each cell of the matrix")

// cell is a statement on a schema, beside the best hand-written way to the same outcome.
type cell struct {
	name string
	// ddl makes the table, in a schema of its own.
	ddl   []string
	table string
	// rows returns a slice of structs for the keys from first on. The tags db name their columns.
	rows func(first int64, n int) any
	// every says which rows are stored beforehand: each one, each tenth, or none if it is 0.
	every int
	// storedRows, if set, takes the place of rows for those.
	storedRows func(first int64, n int) any
	// statement takes the rows, or a slice for each field and then the constants.
	statement string
	constants []any
	peer      peer
	// unnest, if set, is a second peer: a statement that takes an array for each field. The faster peer counts.
	unnest string
	// session holds further parameters for the contenders' connections to PostgreSQL.
	session string
	// settle, if set, is a statement that runs before each turn, so that no contender pays for the last one's work.
	settle string
	// digest is a query whose $1 is the first key. It must give the same after every contender.
	digest string
}

// peer is a hand-written way. It gets the rows boxed already.
type peer struct {
	name string
	run  func(d *database, table string, columns []string, rows [][]any)
}

func rowsOf[T any](row func(key int64) T) func(int64, int) any {
	return func(first int64, n int) any {
		rows := make([]T, n)
		for i := range rows {
			rows[i] = row(first + int64(i))
		}
		return rows
	}
}

var copyFrom = peer{"`CopyFrom`", func(d *database, table string, columns []string, rows [][]any) {
	d.withPgx(func(ctx context.Context, conn *pgx.Conn) {
		must(conn.CopyFrom(ctx, pgx.Identifier{table}, columns, pgx.CopyFromRows(rows)))
	})
}}

func batched(statement string) peer {
	return peer{"`pgx.Batch`", func(d *database, _ string, _ []string, rows [][]any) {
		d.withPgx(func(ctx context.Context, conn *pgx.Conn) {
			var batch pgx.Batch
			for _, row := range rows {
				batch.Queue(statement, row...)
			}
			check(pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error { return tx.SendBatch(ctx, &batch).Close() }))
		})
	}}
}

// fromStage runs a statement over the rows as the table stage: a temporary one, or duckdb-go's own.
func fromStage(statement string) peer {
	return peer{"a staging table", func(d *database, table string, columns []string, rows [][]any) {
		list := strings.Join(columns, ", ")
		if d.name == "DuckDB" {
			d.appendAll(rows, func(conn driver.Conn) (*duckdb.Appender, error) {
				stage := strings.Replace(statement, " stage", " (SELECT * FROM appended_data AS a ("+list+")) AS stage", 1)
				return duckdb.NewTableAppender(conn, stage, "", "", table, columns)
			})
			return
		}
		d.withPgx(func(ctx context.Context, conn *pgx.Conn) {
			must(conn.Exec(ctx, "BEGIN; CREATE TEMP TABLE stage ON COMMIT DROP AS SELECT "+list+" FROM "+table+" WITH NO DATA"))
			must(conn.CopyFrom(ctx, pgx.Identifier{"stage"}, columns, pgx.CopyFromRows(rows)))
			must(conn.Exec(ctx, statement+"; COMMIT"))
		})
	}}
}

var appender = peer{"the Appender", func(d *database, table string, columns []string, rows [][]any) {
	d.appendAll(rows, func(conn driver.Conn) (*duckdb.Appender, error) {
		return duckdb.NewAppenderWithColumns(conn, "", "", table, columns)
	})
}}

func (d *database) appendAll(rows [][]any, open func(driver.Conn) (*duckdb.Appender, error)) {
	conn := must(d.inner.Conn(context.Background()))
	defer conn.Close()
	must(conn.ExecContext(context.Background(), "BEGIN"))
	check(conn.Raw(func(inner any) error {
		a := must(open(inner.(driver.Conn)))
		var values []driver.Value
		for _, row := range rows {
			values = values[:0]
			for _, value := range row {
				values = append(values, value)
			}
			check(a.AppendRow(values...))
		}
		return a.Close()
	}))
	must(conn.ExecContext(context.Background(), "COMMIT"))
}

// batch is some rows in each form that a contender takes.
type batch struct {
	structs any
	names   []string
	columns []any
	boxed   [][]any
}

func newBatch(rows any) batch {
	structs := reflect.ValueOf(rows)
	n := structs.Len()
	b := batch{structs: rows, columns: make([]any, 0, structs.Type().Elem().NumField()), boxed: make([][]any, n)}
	for i := range n {
		b.boxed[i] = make([]any, 0, cap(b.columns))
	}
	for field := range structs.Type().Elem().Fields() {
		column := reflect.MakeSlice(reflect.SliceOf(field.Type), n, n)
		for i := range n {
			column.Index(i).Set(structs.Index(i).FieldByIndex(field.Index))
			b.boxed[i] = append(b.boxed[i], column.Index(i).Interface())
		}
		b.names, b.columns = append(b.names, field.Tag.Get("db")), append(b.columns, column.Interface())
	}
	return b
}

// stored returns the rows that the table holds beforehand.
func (c cell) stored(first int64, n int) reflect.Value {
	makeRows := c.rows
	if c.storedRows != nil {
		makeRows = c.storedRows
	}
	all := reflect.ValueOf(makeRows(first, n))
	stored := reflect.MakeSlice(all.Type(), 0, 0)
	for i := 0; c.every > 0 && i < n; i += c.every {
		stored = reflect.Append(stored, all.Index(i))
	}
	return stored
}

// race keeps its table between small batches, as an application server does.
func (c cell) race(d *database, n int) times {
	writer := d
	if c.session != "" {
		dsn := d.dsn + "&" + c.session
		writer = &database{d.name, must(sql.Open("dbsl", dsn)), must(sql.Open("pgx", dsn)), dsn}
		defer writer.ours.Close()
		defer writer.inner.Close()
	}
	const small = 10_000
	var b batch
	var stored reflect.Value
	var first int64
	var want string
	before := func() {
		if first == 0 || n <= small {
			first += int64(n)
			b, stored = newBatch(c.rows(first, n)), c.stored(first, n)
		}
		if first == int64(n) {
			d.recreate(c.ddl)
		}
		must(writer.ours.Exec("/*+ AS_SET */ INSERT INTO "+c.table+" FROM TABLE ?", stored.Interface()))
		if c.every > 0 && n >= small {
			d.exec("ANALYZE " + c.table)
		}
		if c.settle != "" {
			d.exec(c.settle)
		}
		// After ANALYZE or DDL a connection reads the catalog once. That is not part of the work.
		must(writer.ours.Exec("INSERT INTO "+c.table+" FROM TABLE ?", stored.Slice(0, 0).Interface()))
	}
	after := func() {
		got := d.value(strings.ReplaceAll(c.digest, "$1", fmt.Sprint(first)))
		if want != "" && got != want {
			panic(fmt.Sprintf("%s: the contenders leave %s and %s", c.name, want, got))
		}
		want = got
	}
	ours := func() {
		args := slices.Concat(b.columns, c.constants)
		if strings.Contains(c.statement, "FROM TABLE") {
			args = []any{b.structs}
		}
		must(writer.ours.Exec(c.statement, args...))
	}
	contenders := []contender{{"ours", ours}, {"peer", func() { c.peer.run(writer, c.table, b.names, b.boxed) }}}
	if c.unnest != "" {
		contenders = append(contenders, contender{"unnest", func() { must(writer.inner.Exec(c.unnest, b.columns...)) }})
	}
	return race{before, after, contenders}.medians(*rounds * max(1, min(5, small/n)))
}

// compare sets a batch of n rows beside the faster peer.
func (c cell) compare(b *testing.B, d *database, n int) {
	t, peer := c.race(d, n), c.peer.name
	if c.unnest != "" && t["unnest"] < t["peer"] {
		t["peer"], peer = t["unnest"], "`unnest` of arrays"
	}
	compareAll(b, fmt.Sprintf("%s: %s, %d rows", d.name, c.name, n), peer, t)
}

// recreate empties the database, and runs the statements.
func (d *database) recreate(ddl []string) {
	if d.name == "PostgreSQL" {
		d.exec("DROP SCHEMA public CASCADE", "CREATE SCHEMA public")
	} else {
		// A table that refers to others is named so that it comes first.
		d.exec("SELECT 1" + d.value(`SELECT coalesce(string_agg('; DROP ' || kind || ' ' || name, '' ORDER BY kind DESC, name), '') FROM (
			SELECT 'TABLE' AS kind, table_name AS name FROM duckdb_tables() UNION ALL SELECT 'SEQUENCE', sequence_name FROM duckdb_sequences())`))
	}
	d.reset(ddl...)
}

func BenchmarkMatrix(b *testing.B) {
	raceCells(b, func(backEnd string) []cell { return slices.Concat(featureCells(backEnd), applicationCells(backEnd)) })
}

// raceCells runs each cell at each size, and names the worst.
func raceCells(b *testing.B, cells func(backEnd string) []cell) {
	first := len(comparisons)
	onBothBackEnds(b, func(b *testing.B, d *database) {
		for _, c := range cells(d.name) {
			b.Run(c.name, func(b *testing.B) {
				for size := range strings.SplitSeq(*sizes, ",") {
					b.Run(size, func(b *testing.B) { c.compare(b, d, must(strconv.Atoi(size))) })
				}
			})
		}
	})
	if results := comparisons[first:]; len(results) > 1 {
		worst := slices.MinFunc(results, func(a, b comparison) int { return cmp.Compare(a.speed(), b.speed()) })
		fmt.Printf("The worst cell is %s, at %.2fx.\n", worst.benchmark, worst.speed())
	}
}
