package bench

import (
	"cmp"
	"context"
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

var sizes = flag.String("sizes", "100,10000,200000", "rows in the batches of each cell of the matrix")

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
	// statement takes the rows, or a slice for each field and then the constants.
	statement string
	constants []any
	peer      peer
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
	structs, stored reflect.Value
	names           []string
	columns         []any
	boxed           [][]any
}

func (c cell) newBatch(first int64, n int) batch {
	b := batch{structs: reflect.ValueOf(c.rows(first, n)), boxed: make([][]any, n)}
	b.stored = reflect.MakeSlice(b.structs.Type(), 0, 0)
	for field := range b.structs.Type().Elem().Fields() {
		column := reflect.MakeSlice(reflect.SliceOf(field.Type), n, n)
		for i := range n {
			column.Index(i).Set(b.structs.Index(i).FieldByIndex(field.Index))
			b.boxed[i] = append(b.boxed[i], column.Index(i).Interface())
		}
		b.names, b.columns = append(b.names, field.Tag.Get("db")), append(b.columns, column.Interface())
	}
	for i := 0; c.every > 0 && i < n; i += c.every {
		b.stored = reflect.Append(b.stored, b.structs.Index(i))
	}
	return b
}

// race keeps its table between small batches, as an application server does.
func (c cell) race(d *database, n int) times {
	const small = 10_000
	var b batch
	var first int64
	var want string
	before := func() {
		first += int64(n)
		if n > small || first == int64(n) {
			first = int64(n)
			d.recreate(c.ddl)
		}
		b = c.newBatch(first, n)
		must(d.ours.Exec("/*+ AS_SET */ INSERT INTO "+c.table+" FROM TABLE ?", b.stored.Interface()))
		if c.every > 0 && n >= small {
			d.exec("ANALYZE " + c.table)
		}
		// After ANALYZE or DDL a connection reads the catalog once. That is not part of the work.
		must(d.ours.Exec("INSERT INTO "+c.table+" FROM TABLE ?", b.stored.Slice(0, 0).Interface()))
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
			args = []any{b.structs.Interface()}
		}
		must(d.ours.Exec(c.statement, args...))
	}
	theirs := func() { c.peer.run(d, c.table, b.names, b.boxed) }
	return race{before, after, []contender{{"ours", ours}, {"peer", theirs}}}.medians(*rounds * max(1, min(5, small/n)))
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
					b.Run(size, func(b *testing.B) {
						compareAll(b, d.name+": "+c.name+", "+size+" rows", c.peer.name, c.race(d, must(strconv.Atoi(size))))
					})
				}
			})
		}
	})
	if results := comparisons[first:]; len(results) > 1 {
		worst := slices.MinFunc(results, func(a, b comparison) int { return cmp.Compare(a.speed(), b.speed()) })
		fmt.Printf("The worst cell is %s, at %.2fx.\n", worst.benchmark, worst.speed())
	}
}
