package load_test

import (
	"cmp"
	"database/sql"
	"math/big"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/load"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/pgtest"
)

// withSettings adds names and values of PostgreSQL's settings to a connection string.
func withSettings(dsn string, settings ...string) string {
	for i := 0; i < len(settings); i += 2 {
		dsn += "&" + settings[i] + "=" + strings.ReplaceAll(url.QueryEscape(settings[i+1]), "+", "%20")
	}
	return dsn
}

const refused = "refused"

// valueCase is one value on its ways into a column. Each outcome is the stored value's text, or refused.
type valueCase struct {
	column string
	// text is a CSV field, and a source's value of the type TEXT and, unless that is "", of sourceType.
	text, sourceType string
	// want is the outcome of these, and rounded that under --round if it differs.
	want, rounded string
	// goValue, unless nil, ends as a single-row statement would store it: as wantOfGo, or else want.
	goValue  any
	wantOfGo string
}

var (
	oneAndAHalf = pgtype.Numeric{Int: big.NewInt(1500), Exp: -3, Valid: true}
	tenOClock   = time.Date(2026, 3, 4, 10, 0, 0, 0, time.UTC)
)

var casesOnAnyServer = []valueCase{
	{column: "DECIMAL(4,2)", text: "1.500", sourceType: "DECIMAL(9,3)", want: "1.50", goValue: 1.5},
	{column: "DECIMAL(4,2)", text: "-1.005", sourceType: "DECIMAL(9,3)", want: refused, rounded: "-1.01", goValue: "-1.005", wantOfGo: "-1.01"},
	{column: "DECIMAL(4,2)", text: "99.995", sourceType: "DECIMAL(9,3)", want: refused, goValue: "99.995"},
	{column: "INTEGER", text: "7.0", sourceType: "DECIMAL(9,3)", want: "7", goValue: 7.0},
	{column: "INTEGER", text: "7.5", sourceType: "DECIMAL(9,3)", want: refused, goValue: 7.5},
	{column: "DATE", text: "2026-03-04", sourceType: "DATE", want: "2026-03-04", goValue: tenOClock},
	{column: "DATE", text: "2026-03-04 10:00:00", sourceType: "TIMESTAMP", want: refused},
	{column: "TIMESTAMP", text: "2026-03-04 10:00:00", sourceType: "TIMESTAMP", want: "2026-03-04 10:00:00", goValue: tenOClock},
	{column: "TIMESTAMP", text: "2026-03-04 10:00:00+02", want: refused},
	{column: "TIMESTAMP(3)", text: "2026-03-04 10:00:00.1236", sourceType: "TIMESTAMP", want: refused, rounded: "2026-03-04 10:00:00.124"},
	{column: "INTERVAL", text: "90 minutes", sourceType: "INTERVAL", want: "01:30:00", goValue: 90 * time.Minute},
	{column: "INTERVAL", text: "00:00:01.0000001", want: refused, rounded: "00:00:01"},
}

var casesOnPostgres = []valueCase{
	{column: "INTERVAL DAY", text: "2 days", sourceType: "INTERVAL", want: "2 days", goValue: "2 days"},
	{column: "INTERVAL DAY", text: "1 Week", want: "7 days"},
	{column: "INTERVAL DAY", text: "1 day 12 hours", sourceType: "INTERVAL", want: refused, rounded: "2 days", goValue: "1 day 12 hours", wantOfGo: "1 day"},
	{column: "INTERVAL DAY", text: "1.25 days", want: refused, rounded: "1 day"},
	{column: "INTERVAL DAY", text: "P1DT1H", want: refused, rounded: "1 day"},
	{column: "INTERVAL DAY", text: "90", sourceType: "INTEGER", want: refused},
	{column: "INTERVAL HOUR TO MINUTE", text: "1h30m", want: "01:30:00"},
	{column: "INTERVAL MINUTE", text: "1:30:40", sourceType: "INTERVAL", want: refused, rounded: "01:31:00"},
	{column: "INTERVAL YEAR", text: "14 months", sourceType: "INTERVAL", want: refused},
	{column: "INTERVAL(0)", text: "-1.5 seconds", sourceType: "INTERVAL", want: refused, rounded: "-00:00:02"},
	{column: "INTERVAL DAY[]", text: `{"1 day", null, "1 day 1 hour"}`, sourceType: "INTERVAL[]", want: refused, rounded: `{"1 day",NULL,"1 day"}`},
	{column: "INTERVAL DAY[]", text: "{90}", sourceType: "INTEGER[]", want: refused},
	{column: "days", text: "25 hours", sourceType: "INTERVAL", want: refused, rounded: "1 day"},
	{column: "TIMETZ(1)", text: "10:00:00.500+02", sourceType: "TIMETZ", want: "10:00:00.5+02"},
	{column: "TIMETZ(0)", text: "10:00:00.5+02", sourceType: "TIMETZ", want: refused, rounded: "10:00:01+02"},
	{column: "TIMETZ(0)[]", text: "{10:00:00.5+02}", sourceType: "TIMETZ[]", want: refused, rounded: "{10:00:01+02}"},
	{column: "TSRANGE", text: "[2026-03-04 10:00,)", sourceType: "TSRANGE", want: `["2026-03-04 10:00:00",)`, goValue: "[2026-03-04 10:00,)"},
	{column: "TSRANGE", text: "[2026-03-04 10:00+02,)", want: refused},
	{column: "TSRANGE[]", text: `{empty,"(,2026-03-04 10:00+02]"}`, want: refused},
	{column: "DATERANGE", text: "empty", sourceType: "DATERANGE", want: "empty"},
	{column: "DATERANGE", text: "[2026-03-04 10:00,)", sourceType: "TSRANGE", want: refused},
	{column: "DATERANGE", text: "[03/04/2026,)", want: refused},
	{column: "stay", text: `("a ""b"", \\",1.5,"3 days")`, sourceType: "loose", want: `("a ""b"", \\",1.50,"3 days")`},
	{column: "stay", text: `("",,)`, sourceType: "loose", want: `("",,)`},
	{column: "stay", text: "(a,1.005,)", sourceType: "loose", want: refused, rounded: "(a,1.01,)"},
	{column: "stay[]", text: `[0:0]={"(a,1,\"3 days 1 hour\")"}`, sourceType: "loose[]", want: refused, rounded: `[0:0]={"(a,1.00,\"3 days\")"}`},
}

var casesOfMultiranges = []valueCase{
	{column: "DATEMULTIRANGE", text: "{[2026-03-04,2026-03-05), empty, [2026-04-01,)}", sourceType: "DATEMULTIRANGE", want: "{[2026-03-04,2026-03-05),[2026-04-01,)}"},
	{column: "DATEMULTIRANGE", text: "{}", sourceType: "DATEMULTIRANGE", want: "{}"},
	{column: "TSMULTIRANGE", text: "{[2026-03-04,2026-03-05 10:00+02)}", want: refused},
}

var casesOfMoney = map[string][]valueCase{
	"de_DE": {
		{column: "MONEY", text: "1.50", sourceType: "DECIMAL(9,2)", want: "1,50 €", goValue: 1.5},
		{column: "MONEY", text: "1.5000", sourceType: "FLOAT8", want: "1,50 €", goValue: oneAndAHalf},
		{column: "MONEY", text: "-1234.5", sourceType: "MONEY", want: "-1.234,50 €", goValue: "-1234.5"},
		{column: "MONEY", text: "1.234,50 €", want: "1.234,50 €", goValue: "1.234,50 €"},
		{column: "MONEY", text: "1234", sourceType: "INTEGER", want: "1.234,00 €", goValue: "1.234"},
		{column: "MONEY", text: "1.0051", sourceType: "NUMERIC", want: refused, rounded: "1,01 €", goValue: 1.0051, wantOfGo: "1,01 €"},
		{column: "MONEY[]", text: "{1.5,NULL}", sourceType: "MONEY[]", want: `{"1,50 €",NULL}`},
		{column: "bill", text: "(1,1.5)", sourceType: "bill", want: `(1,"1,50 €")`},
	},
	"ja_JP": {
		{column: "MONEY", text: "1500.00", sourceType: "MONEY", want: "￥1,500", goValue: 1500.0},
		{column: "MONEY", text: "1.50", sourceType: "DECIMAL(9,2)", want: refused, rounded: "￥2", goValue: 1.5, wantOfGo: "￥2"},
		{column: "MONEY[]", text: "{1.5}", sourceType: "NUMERIC[]", want: refused, rounded: "{￥2}"},
	},
}

func TestEachWayInStoresTheSameValue(t *testing.T) {
	t.Parallel()
	types := []string{
		"CREATE DOMAIN days AS INTERVAL DAY", "CREATE TYPE stay AS (guest TEXT, price NUMERIC(4,2), nights days)",
		"CREATE TYPE loose AS (guest TEXT, price NUMERIC, nights INTERVAL)", "CREATE TYPE bill AS (id INTEGER, total MONEY)",
	}
	source := open(t, pgtest.SchemaDSN(t), types...)
	duckDB := open(t, "duckdb:")
	on := func(name string, dsn func(*testing.T) string, setup []string, lists ...[]valueCase) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := open(t, dsn(t), setup...)
			for _, cases := range lists {
				for _, c := range cases {
					t.Run(c.column+" "+c.text, func(t *testing.T) { c.run(t, source, duckDB, db) })
				}
			}
		})
	}
	postgresCases := [][]valueCase{casesOnAnyServer, casesOnPostgres}
	var hasMultiranges bool
	must(t, source.QueryRow("SELECT to_regtype('datemultirange') IS NOT NULL").Scan(&hasMultiranges))
	if hasMultiranges {
		postgresCases = append(postgresCases, casesOfMultiranges)
	}
	on("duckdb", func(*testing.T) string { return "duckdb:" }, nil, casesOnAnyServer)
	on("postgres", func(t *testing.T) string { return pgtest.SchemaDSN(t) }, types, postgresCases...)
	for locale, cases := range casesOfMoney {
		dsn := func(t *testing.T) string {
			return withSettings(pgtest.SchemaDSN(t), "lc_monetary", pgtest.MoneyLocale(t, locale))
		}
		on(locale, dsn, types, cases)
	}
}

func (c valueCase) run(t *testing.T, source, duckDB, db database) {
	db.exec(t, "DROP TABLE IF EXISTS t", "CREATE TABLE t (id INTEGER, v "+c.column+")")
	check := func(way, want string, err error) {
		t.Helper()
		got := refused
		if err == nil {
			must(t, db.QueryRow("DELETE FROM t RETURNING CAST(v AS TEXT)").Scan(&got))
		}
		if got != want {
			t.Errorf("%s: got %s (%v), want %s", way, got, err, want)
		}
	}
	if c.goValue != nil {
		_, err := db.Exec("INSERT INTO t VALUES (?, ?)", []int{1}, []any{c.goValue})
		check("a Go value", cmp.Or(c.wantOfGo, c.want), err)
	}
	file := write(t, "t.csv", "id,v\n1,\""+strings.ReplaceAll(c.text, `"`, `""`)+"\"\n")
	_, err := db.load(t, load.Options{}, file)
	check("a CSV field", c.want, err)
	_, err = db.load(t, load.Options{Round: true}, file)
	check("a CSV field with --round", cmp.Or(c.rounded, c.want), err)
	_, err = db.load(t, load.Options{From: duckDB.DB, Query: "SELECT 1 AS id, '" + c.text + "' AS v"})
	check("a copy of DuckDB's text", c.want, err)
	for _, sourceType := range []string{"TEXT", c.sourceType} {
		if sourceType == "" {
			continue
		}
		query := "SELECT 1 AS id, CAST('" + c.text + "' AS " + sourceType + ") AS v"
		check("a *sql.Rows of "+sourceType, c.want, db.insertRows(t, source.DB, query))
		_, err = db.load(t, load.Options{From: source.DB, Query: query, Round: true})
		check("a copy of "+sourceType+" with --round", cmp.Or(c.rounded, c.want), err)
	}
}

// insertRows passes a query's *sql.Rows to an insert into t.
func (db database) insertRows(t *testing.T, source *sql.DB, query string) error {
	t.Helper()
	rows, err := source.Query(query) //nolint:rowserrcheck // the statement asks
	must(t, err)
	_, err = db.Exec("INSERT INTO t FROM TABLE ?", rows)
	return err
}
