package load_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/infile"
	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/load"
	"github.com/go-dbsl/go-dbsl/dbsl"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/pgtest"
)

func parquet(t *testing.T, query string) string {
	path := filepath.Join(t.TempDir(), "data")
	open(t, "duckdb:", "COPY ("+query+") TO '"+path+"' (FORMAT parquet)")
	return path
}

func TestParquet(t *testing.T) {
	path := parquet(t, `SELECT 1::SMALLINT id, '007' code, '' empty, NULL::INTEGER gap, 1.234::DECIMAL(30,3) n, 0.1::FLOAT f,
		'\x00\xFF'::BLOB b, DATE '2026-03-04' d, TIMESTAMPTZ '2026-03-04 05:06:07+02' z, [1, 2] list`)
	content, err := os.ReadFile(path)
	must(t, err)
	onBackEnds(t, func(t *testing.T, db database) {
		db.mustLoad(t, load.Options{Create: true, Stdin: strings.NewReader(zipped(t, string(content)))}, path, infile.Standard)
		const row = "1|007||∅|1.234|0.1|\x00\xff|2026-03-04|true|[1,2]"
		db.expect(t, `SELECT id, code, empty, gap, n::TEXT, f::TEXT, b, d::TEXT, z = TIMESTAMPTZ '2026-03-04 03:06:07Z',
			replace(list::TEXT, ' ', '') FROM t`, row, row)
	})
}

func TestParquetFaults(t *testing.T) {
	db := open(t, "duckdb:", itemTable)
	_, err := db.load(t, load.Options{}, parquet(t, "SELECT unnest([1, 2.5])::DOUBLE id"))
	expectFault(t, err, "row 2, column id", "whole")
	_, err = db.load(t, load.Options{}, write(t, "t.parquet", items))
	expectFault(t, err, "t.parquet")
}

// engineRoute is that of files which DuckDB can insert itself. With one core, the driver's degree does not show that.
func engineRoute() string {
	if runtime.GOMAXPROCS(0) == 1 {
		return dbsl.RouteMemoryTable
	}
	return "read_parquet"
}

func expectRoute(t *testing.T, summary *load.Summary, want string) {
	t.Helper()
	if summary.Route != want {
		t.Errorf("the route is %q (%s), want %q", summary.Route, summary.RouteReason, want)
	}
}

func TestParquetKeepsItsTypes(t *testing.T) {
	const values = `SELECT i::TINYINT a, (i * 1000)::INTEGER b, (i / 7)::DECIMAL(4,2) c, (i / 7)::DECIMAL(9,4) d, (i / 7)::DECIMAL(18,9) e,
		(i * 1e20)::DECIMAL(38,2) f, (i / 7)::FLOAT g, i % 2 = 0 h, md5(i::TEXT)::UUID u, encode(repeat('é', abs(i))) x, repeat('y', abs(i)) s,
		DATE '1970-01-01' + i::INTEGER dt, TIME '12:00' + to_seconds(i) tm, make_timestamp(i) ts, to_timestamp(i) tz
		FROM (SELECT nullif(range % 200 - 100, 3) i FROM range(20000))`
	path := parquet(t, values)
	for dsn, route := range map[string]string{"duckdb:": engineRoute(), "duckdb:?dbsl/max_degree=1": dbsl.RouteMemoryTable} {
		db := open(t, dsn, "CREATE TABLE want AS "+values)
		expectRoute(t, db.mustLoad(t, load.Options{Create: true}, path), route)
		db.expect(t, "SELECT count(*) FROM ((FROM t EXCEPT ALL FROM want) UNION ALL (FROM want EXCEPT ALL FROM t))", "0")
	}

	db := open(t, "duckdb:", "CREATE TABLE t (ts TIMESTAMP_S)")
	_, err := db.load(t, load.Options{}, parquet(t, "SELECT make_timestamp(range * 1000000 + range // 9000) ts FROM range(10000)"))
	expectFault(t, err, "row 9001, column ts", "--round")
}

func TestParquetNumbersChangeTypeButNotValue(t *testing.T) {
	const table = "CREATE TABLE t (id INTEGER, small SMALLINT, n DECIMAL(12,3), whole DECIMAL(20,0), kept TEXT DEFAULT 'k')"
	first := parquet(t, "SELECT 1::BIGINT id, 200::UTINYINT small, 1.25::DECIMAL(5,2) n, 18446744073709551615::UBIGINT whole, 'x' extra")
	second := parquet(t, "SELECT -7::TINYINT whole, 3::INTEGER n, -5::DECIMAL(9,0) small, 2::UINTEGER id")
	onBackEnds(t, func(t *testing.T, db database) {
		db.exec(t, table)
		options := load.Options{Ignore: []string{"extra"}}
		if summary := db.mustLoad(t, options, first, second); summary.Rows != 2 || summary.RowsWritten != 2 {
			t.Errorf("read %d and wrote %d rows", summary.Rows, summary.RowsWritten)
		}
		for query, place := range map[string]string{
			"SELECT unnest([1, 2147483648]) id":            "row 2, column id",
			"SELECT unnest([1, 40000])::USMALLINT small":   "row 2, column small",
			"SELECT unnest([1, 1000000000])::INTEGER n":    "row 2, column n",
			"SELECT unnest([1, 1.2345])::DECIMAL(9,4) n":   "row 2, column n",
			"SELECT unnest([1, 1.5])::DECIMAL(2,1) whole":  "row 2, column whole",
			"SELECT unnest([1, 1.5])::DECIMAL(2,1) small":  "row 2, column small",
			"SELECT 1 id, unnest([NULL, 'lost']) AS \" \"": "row 2, column 2",
		} {
			_, err := db.load(t, load.Options{}, parquet(t, query))
			expectFault(t, err, place)
		}
		db.expect(t, "SELECT id, small, n::TEXT, whole::TEXT, kept FROM t ORDER BY id", "1|200|1.250|18446744073709551615|k", "2|-5|3.000|-7|k")
	})
}

func TestParquetThatDuckDBRefusesNamesItsRow(t *testing.T) {
	path := parquet(t, "SELECT unnest([1, 2, 1, 3]) id, unnest([5, 6, 7, -1]) qty")
	db := open(t, "duckdb:", "CREATE TABLE t (id INTEGER PRIMARY KEY, qty INTEGER CHECK (qty > 0))")
	for _, options := range []load.Options{{}, {DryRun: true}, {Table: "fresh", Create: true, Key: []string{"id"}}} {
		_, err := db.load(t, options, path)
		expectFault(t, err, "row ")
	}
	db.expect(t, "SELECT table_name, estimated_size FROM duckdb_tables()", "t|0")

	var rejects strings.Builder
	db.mustLoad(t, load.Options{RejectLimit: 2, Rejects: &rejects}, path)
	db.mustLoad(t, load.Options{Table: "bad", Create: true}, write(t, "bad", rejects.String()))
	db.expect(t, "FROM t", "1|5", "2|6")
	db.expect(t, "FROM bad", "1|7", "3|-1")
}

func TestParquetKeepsInputOrder(t *testing.T) {
	path := parquet(t, "SELECT range::INTEGER n FROM range(400000)")
	db := open(t, "duckdb:", "CREATE SEQUENCE s START 0 MINVALUE 0", "CREATE TABLE t (id INTEGER DEFAULT nextval('s'), n INTEGER)", "CREATE TABLE plain (n INTEGER)")
	expectRoute(t, db.mustLoad(t, load.Options{}, path), dbsl.RouteMemoryTable)
	db.expect(t, "SELECT count(*) FROM t WHERE id = n", "400000")
	expectRoute(t, db.mustLoad(t, load.Options{Table: "plain", DryRun: true}, path), engineRoute())
	db.mustLoad(t, load.Options{Table: "plain"}, path)
	db.expect(t, "SELECT count(*), sum(n)::BIGINT FROM plain", "400000|79999800000")

	db.exec(t, "CREATE TABLE tree (id INTEGER PRIMARY KEY, parent INTEGER REFERENCES tree (id))")
	expectRoute(t, db.mustLoad(t, load.Options{Table: "tree"}, parquet(t, "SELECT unnest([1, 2]) id, unnest([2, NULL]) parent")), dbsl.RouteMemoryTable)
	db.expect(t, "FROM tree ORDER BY id", "1|2", "2|∅")
}

func TestParquetLoadsWhereTheDatabaseMayReadNoFile(t *testing.T) {
	db := open(t, "duckdb:?enable_external_access=false", "CREATE TABLE t (n INTEGER)")
	db.mustLoad(t, load.Options{}, parquet(t, "SELECT 7 n"))
	db.expect(t, "FROM t", "7")
}

func TestParquetThatWouldBeMisreadIsRefused(t *testing.T) {
	onBackEnds(t, func(t *testing.T, db database) {
		_, err := db.load(t, load.Options{Create: true}, "testdata/decimal76.parquet")
		expectFault(t, err, "column v", "76 digits")
		db.exec(t, "CREATE TABLE t (v INTERVAL, list INTERVAL[])")
		for _, query := range []string{"SELECT 90000000::BIGINT v", "SELECT [90000000::BIGINT] list"} {
			_, err = db.load(t, load.Options{}, parquet(t, query))
			expectFault(t, err, "without a unit")
		}
	})
	db := open(t, "duckdb:", "CREATE TABLE t (s STRUCT(n BIGINT, d INTERVAL))")
	_, err := db.load(t, load.Options{}, parquet(t, "SELECT {'d': 9::BIGINT, 'n': 1::BIGINT} s"))
	expectFault(t, err, "without a unit")
	db.mustLoad(t, load.Options{}, parquet(t, "SELECT {'d': '9 days', 'n': 1::BIGINT} s"))
	db.expect(t, "SELECT s.d::TEXT FROM t", "9 days")
}

func TestParquetKeepsFarYears(t *testing.T) {
	db := open(t, pgtest.SchemaDSN(t), "CREATE TABLE t (d DATE)")
	db.mustLoad(t, load.Options{TimeZone: "Europe/Berlin"}, parquet(t, "SELECT unnest(['0044-03-15 (BC)', '12345-06-07']::DATE[]) d"))
	db.expect(t, "SELECT d::TEXT FROM t ORDER BY t.d", "0044-03-15 BC", "12345-06-07")
}

func TestParquetRejectsKeepTheirOrder(t *testing.T) {
	db := open(t, "duckdb:", "CREATE TABLE t (id BIGINT CHECK (id % 100000 <> 5))")
	var rejects strings.Builder
	db.mustLoad(t, load.Options{RejectLimit: 6, Rejects: &rejects},
		parquet(t, "SELECT range id FROM range(260000)"), parquet(t, "SELECT range id FROM range(1000000, 1260000)"))
	db.mustLoad(t, load.Options{Table: "bad", Create: true}, write(t, "bad", rejects.String()))
	db.expect(t, "FROM bad", "5", "100005", "200005", "1000005", "1100005", "1200005")
}

func TestParquetListsIntoPostgresArrays(t *testing.T) {
	db := open(t, pgtest.SchemaDSN(t), "CREATE TABLE t (f FLOAT8[], b BYTEA[], s TEXT[])")
	db.mustLoad(t, load.Options{}, parquet(t, `SELECT ['nan', '0.1', '-inf']::DOUBLE[] f, ['\x0012'::BLOB, NULL] b, ['[NaN]', 'a"b'] s`))
	db.expect(t, "SELECT f::TEXT, encode(b[1], 'hex'), b[2], s[1], s[2] FROM t", `{NaN,0.1,-Infinity}|003132|∅|[NaN]|a"b`)
}

func TestParquetAsPandasWritesIt(t *testing.T) {
	const table = "CREATE TABLE t (n BIGINT, price DECIMAL(30,2), ts TIMESTAMP, u UUID)"
	const id = "00112233-4455-6677-8899-aabbccddeeff"
	for dsn, route := range map[string]string{"duckdb:": engineRoute(), "duckdb:?dbsl/max_degree=1": dbsl.RouteMemoryTable} {
		db := open(t, dsn, table)
		expectRoute(t, db.mustLoad(t, load.Options{}, parquet(t,
			"SELECT unnest([7e0, NULL]) n, unnest([19.99e0, NULL]) price, unnest(['2026-04-25 14:30:05.000001'::TIMESTAMP_NS, NULL]) ts, unnest(['"+id+"', NULL]) u")), route)
		expectRoute(t, db.mustLoad(t, load.Options{}, parquet(t, "SELECT 1e23 price, upper('"+id+"') u")), dbsl.RouteMemoryTable)
		for _, query := range []string{"7.5e0 n", "'nan'::DOUBLE n", "0.1e0 + 0.2e0 price", "'2026-04-25 14:30:05.000000001'::TIMESTAMP_NS ts", "'0-0" + id[2:] + "' u"} {
			_, err := db.load(t, load.Options{}, parquet(t, "SELECT "+query))
			expectFault(t, err, "row 1")
		}
		db.expect(t, "SELECT n, price::TEXT, ts::TEXT, u::TEXT FROM t", "7|19.99|2026-04-25 14:30:05.000001|"+id, "∅|∅|∅|∅", "∅|100000000000000000000000.00|∅|"+id)
	}
}
