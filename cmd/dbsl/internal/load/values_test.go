package load_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/load"
)

// column returns a file whose column v has the values, which | divides.
func column(t *testing.T, delimiter, values string) string {
	content := "id" + delimiter + "v\n"
	for i, value := range strings.Split(values, "|") {
		content += fmt.Sprintf("%d%s\"%s\"\n", i, delimiter, strings.ReplaceAll(value, `"`, `""`))
	}
	return write(t, "t.csv", content)
}

func TestValuesAreRead(t *testing.T) {
	db := open(t, "duckdb:", "SET GLOBAL TimeZone = 'UTC'")
	for _, c := range []struct {
		sqlType, values, want string
		options               load.Options
	}{
		{sqlType: "INTEGER", values: "1.00| 007 |+5|−3|1e3|TRUE||1 000|-0", want: "1|7|5|-3|1000|1|∅|1000|0"},
		{sqlType: "INTEGER", values: "1,234|1,234,567|12,34,567", want: "1234|1234567|1234567"},
		{sqlType: "INTEGER", values: "1.234|1.234.567", want: "1234|1234567"},
		{sqlType: "INTEGER", values: "1,234", want: "1234", options: load.Options{DecimalSeparator: "."}},
		{sqlType: "BIGINT", values: "-9223372036854775808|9223372036854775807", want: "-9223372036854775808|9223372036854775807"},
		{sqlType: "HUGEINT", values: "100000000000000000000.0", want: "100000000000000000000"},
		{sqlType: "DECIMAL(9,3)", values: "1.234|.5|-2.|1.5e-2", want: "1.234|0.500|-2.000|0.015"},
		{sqlType: "DECIMAL(9,3)", values: "1.234|1,234|0,5", want: "1234.000|1.234|0.500"},
		{sqlType: "DECIMAL(4,2)", values: "1.005|-9.995|0.0049", want: "1.01|-10.00|0.00", options: load.Options{Round: true}},
		{sqlType: "DECIMAL(38,2)", values: "-123456789012345678901234567890.01|-184467440737095516.16|-1", want: "-123456789012345678901234567890.01|-184467440737095516.16|-1.00"},
		{sqlType: "DOUBLE", values: "0.1|1'234.5|NaN|-Infinity|16777217", want: "0.1|1234.5|nan|-inf|16777217.0"},
		{sqlType: "BOOLEAN", values: "0|1|True|no|1.00", want: "false|true|true|false|true"},
		{sqlType: "DATE", values: "03/04/2026|25/04/2026", want: "2026-04-03|2026-04-25"},
		{sqlType: "DATE", values: "3/4/2026|4/25/2026 12:00:00 AM", want: "2026-03-04|2026-04-25"},
		{sqlType: "DATE", values: "05.05.2026|2026/5/6|20260507|8-May-2026|Saturday, May 9th, 2026", want: "2026-05-05|2026-05-06|2026-05-07|2026-05-08|2026-05-09"},
		{sqlType: "DATE", values: "03.04.26|4-Apr-99", want: "2026-04-03|1999-04-04", options: load.Options{DateOrder: "dmy"}},
		{sqlType: "TIME", values: "9:05|12:30:01,5 pm", want: "09:05:00|12:30:01.5"},
		{sqlType: "TIMESTAMP", values: "2026-01-02|2026-01-02T03:04:05.123456Z|1960-01-02 3:04", want: "2026-01-02 00:00:00|2026-01-02 03:04:05.123456|1960-01-02 03:04:00"},
		{sqlType: "TIMESTAMP", values: "2026-07-01T10:00:00-04:00", want: "2026-07-01 16:00:00", options: load.Options{TimeZone: "Europe/Berlin"}},
		{sqlType: "TIMESTAMPTZ", values: "2026-01-02 03:04:05+0530|2026-01-02 03:04:05", want: "2026-01-01 21:34:05+00|2026-01-02 03:04:05+00"},
		{sqlType: "TIMESTAMPTZ", values: "2026-07-01 12:00", want: "2026-07-01 10:00:00+00", options: load.Options{TimeZone: "Europe/Berlin"}},
		{sqlType: "TIMESTAMP_NS", values: "2026-01-02T03:04:05.123456789", want: "2026-01-02 03:04:05.123456789"},
		{sqlType: "UUID", values: "{00112233-4455-6677-8899-AABBCCDDEEFF}", want: "00112233-4455-6677-8899-aabbccddeeff"},
		{sqlType: "BLOB", values: `\x00ff|12|`, want: `\x00\xFF|12|`},
		{sqlType: "INTERVAL", values: "3 days|", want: "3 days|∅"},
		{sqlType: "VARCHAR[]", values: `["\u00e9"]|[a, b]`, want: "[é]|[a, b]"},
	} {
		t.Run(c.sqlType, func(t *testing.T) {
			db.exec(t, "CREATE OR REPLACE TABLE t (id INTEGER, v "+c.sqlType+")")
			db.mustLoad(t, c.options, column(t, ",", c.values))
			db.expect(t, "SELECT v::VARCHAR FROM t ORDER BY id", strings.Split(c.want, "|")...)
		})
	}
}

func TestValuesAreNeverChanged(t *testing.T) {
	db := open(t, "duckdb:")
	for _, c := range []struct {
		sqlType, value, cause string
		options               load.Options
	}{
		{sqlType: "INTEGER", value: "1.5", cause: "whole"},
		{sqlType: "INTEGER", value: "1.234", cause: "whole"},
		{sqlType: "INTEGER", value: "1_000", cause: "not a number"},
		{sqlType: "INTEGER", value: "0x10", cause: "not a number"},
		{sqlType: "INTEGER", value: "NA", cause: "--null"},
		{sqlType: "INTEGER", value: "1,234", cause: "--decimal-separator"},
		{sqlType: "SMALLINT", value: "32768", cause: "range"},
		{sqlType: "UTINYINT", value: "256", cause: "range"},
		{sqlType: "HUGEINT", value: "1.5", cause: "whole"},
		{sqlType: "INTEGER[]", value: "[1.5]", cause: "whole"},
		{sqlType: "REAL", value: "1e39", cause: "range"},
		{sqlType: "DOUBLE", value: "1e-999", cause: "range"},
		{sqlType: "DOUBLE", value: "1.5", cause: "--decimal-separator", options: load.Options{DecimalSeparator: ","}},
		{sqlType: "DECIMAL(4,2)", value: "1.239", cause: "--round"},
		{sqlType: "DECIMAL(4,2)", value: "99.999", cause: "range", options: load.Options{Round: true}},
		{sqlType: "BOOLEAN", value: "2", cause: "true or false"},
		{sqlType: "DATE", value: "03/04/2026", cause: "--date-order"},
		{sqlType: "DATE", value: "13/04/26", cause: "--date-order"},
		{sqlType: "DATE", value: "13/04/2026", cause: "--date-order", options: load.Options{DateOrder: "mdy"}},
		{sqlType: "DATE", value: "2026-02-30", cause: "not a valid"},
		{sqlType: "DATE", value: "2026-02-03 10:00", cause: "time of day"},
		{sqlType: "TIMESTAMP", value: "2026-02-03T10:00:00+02:00", cause: "--time-zone"},
		{sqlType: "TIMESTAMP", value: "2026-02-03 10:00:00.1234567", cause: "--round"},
		{sqlType: "TIMESTAMP_S", value: "2026-02-03 10:00:00.5", cause: "--round"},
		{sqlType: "TIMESTAMPTZ", value: "2026-10-25 02:30", cause: "repeated", options: load.Options{TimeZone: "Europe/Berlin"}},
		{sqlType: "UUID", value: "123", cause: "UUID"},
		{sqlType: "ENUM('a')", value: "b", cause: "b"},
	} {
		t.Run(c.sqlType+" "+c.value, func(t *testing.T) {
			db.exec(t, "CREATE OR REPLACE TABLE t (id INTEGER, v "+c.sqlType+")")
			_, err := db.load(t, c.options, column(t, ",", c.value))
			expectFault(t, err, "line 2, column v", c.cause)
		})
	}
}

func TestDoubtsAreSettledByTheFile(t *testing.T) {
	db := open(t, "duckdb:", "CREATE TABLE t (id INTEGER, v DOUBLE, w DOUBLE, d DATE)")
	_, err := db.load(t, load.Options{}, column(t, ";", "1|1.234"))
	expectFault(t, err, "line 3, column v", "--decimal-separator")
	_, err = db.load(t, load.Options{}, write(t, "t.csv", "d\n13/01/2026\n01/13/2026\n01/02/2026\n"))
	expectFault(t, err, "line 4, column d", "--date-order")

	late := "id;v;w;d\n1;1.234;1;01/02/2026\n" + strings.Repeat("2;1;1;\n", 20_000) + "3;1;0,5;13/02/2026\n"
	db.mustLoad(t, load.Options{}, write(t, "t.csv", late))
	db.expect(t, "SELECT v, d::VARCHAR, (SELECT count(*) FROM t) FROM t WHERE id = 1", "1234|2026-02-01|20002")
}

func TestCreateKeepsEveryDigit(t *testing.T) {
	db := open(t, "duckdb:")
	for _, c := range []struct{ values, sqlType, want string }{
		{"1|-2|", "BIGINT", "1|-2|∅"},
		{"1|007", "VARCHAR", "1|007"},
		{"+4930123|12E3", "VARCHAR", "+4930123|12E3"},
		{"192.168.100.200", "VARCHAR", "192.168.100.200"},
		{"1|9223372036854775808", "DECIMAL(38,0)", "1|9223372036854775808"},
		{"1|" + strings.Repeat("9", 39), "VARCHAR", "1|" + strings.Repeat("9", 39)},
		{"1.5|0.12345678901234567891", "DECIMAL(38,20)", "1.50000000000000000000|0.12345678901234567891"},
		{"1,234|1.234,5", "DECIMAL(18,3)", "1.234|1234.500"},
		{"1.5e-7|2", "DOUBLE", "1.5e-07|2.0"},
		{"true|FALSE", "BOOLEAN", "true|false"},
		{"01/02/2026|13/02/2026", "DATE", "2026-02-01|2026-02-13"},
		{"01/02/2026|soon", "VARCHAR", "01/02/2026|soon"},
		{"2026-01-02|2026-01-02 03:04", "TIMESTAMP", "2026-01-02 00:00:00|2026-01-02 03:04:00"},
		{"1:30", "VARCHAR", "1:30"},
	} {
		t.Run(c.values, func(t *testing.T) {
			db.exec(t, "DROP TABLE IF EXISTS t")
			db.mustLoad(t, load.Options{Create: true}, column(t, ",", c.values))
			db.expect(t, "SELECT DISTINCT typeof(v) FROM t", c.sqlType)
			db.expect(t, "SELECT v::VARCHAR FROM t ORDER BY id", strings.Split(c.want, "|")...)
		})
	}
}

func TestCreateTellsThousandsFromCodes(t *testing.T) {
	db := open(t, "duckdb:")
	db.mustLoad(t, load.Options{Create: true}, write(t, "t.csv", "a;b;phone;price\n1.200;1\u00a0200;600 123 456;0,5\n"))
	db.expect(t, "SELECT a + b, phone FROM t", "2400|600 123 456")
}

func TestCreateLooksAtEveryRowOfEveryFile(t *testing.T) {
	db := open(t, "duckdb:")
	db.mustLoad(t, load.Options{Create: true},
		write(t, "a.csv", "zip,n\n"+strings.Repeat("12345,1\n", 30_000)+"12345,0.25\n"), write(t, "b.csv", "N,Zip\n1,01234\n"))
	db.expect(t, "SELECT min(zip), min(n)::VARCHAR FROM t", "01234|0.25")
}

func TestWhatHasSettledADoubtIsNoted(t *testing.T) {
	db := open(t, "duckdb:", "CREATE TABLE t (p DECIMAL(9,3), d DATE)")
	summary := db.mustLoad(t, load.Options{}, write(t, "t.csv", "p,d\n1.234,03/04/2026\n\"2,5\",25/04/2026\n"))
	expectNote(t, summary, `column p, the file's other values had "1.234" read as with --decimal-separator ,`)
	expectNote(t, summary, `column d, the file's other values had "03/04/2026" read as with --date-order dmy`)
	if summary := db.mustLoad(t, load.Options{}, write(t, "t.csv", "p\n1.234\n2.5\n")); len(summary.Notes) > 0 {
		t.Errorf("notes: %q", summary.Notes)
	}
}

func TestARejectedValueSettlesNothing(t *testing.T) {
	db := open(t, "duckdb:", "CREATE TABLE t (id INTEGER, v DECIMAL(9,3))")
	_, err := db.load(t, load.Options{RejectLimit: 1}, column(t, "\t", "1.234|2.345|1.234.567"))
	expectFault(t, err, "line 2", "--decimal-separator")
	_, err = db.load(t, load.Options{RejectLimit: 1}, write(t, "t.tsv", "id\tv\n1,5\t1.234\n2\t2.345\n"))
	expectFault(t, err, "column v", "--decimal-separator")
	db.mustLoad(t, load.Options{RejectLimit: 1}, column(t, "\t", "1.234|1.234.567|2.5"))
	db.expect(t, "SELECT v::TEXT FROM t ORDER BY id", "1.234", "2.500")
}

func TestCreateNamesTheValueThatMakesText(t *testing.T) {
	summary := open(t, "duckdb:").mustLoad(t, load.Options{Create: true}, column(t, ",", "1.5|2|n.a.|x"))
	if got := summary.Created[1].Reading; got != `text because of "n.a."` {
		t.Error(got)
	}
}
