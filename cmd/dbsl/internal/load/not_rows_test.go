package load_test

import (
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/load"
)

func TestLinesThatAreNoRows(t *testing.T) {
	db := open(t, "duckdb:")
	many := strings.Repeat("1,a,2.5\n", 100_000)
	for name, c := range map[string]struct{ content, place, cause string }{
		"header again":       {"id,v,n\n" + many + "id,v,n\n2,b,3\n", "line 100002", "header"},
		"with a BOM":         {"\"id\",\"v\",n\n1,a,2\n\ufeff\"id\",\"v\",n\n", "line 3", "header"},
		"in another order":   {"id,v,n\n1,a,2\nN,Id,V\n", "line 3", "header"},
		"all text":           {"a,b\nx,y\na,b\nz,w\n", "line 3", "header"},
		"one column":         {"n\n1\nn\n2\n", "line 3", "header"},
		"dashes":             {"id,v\n--,-\n1,a\n", "line 2", "--header-line 2"},
		"dashes above text":  {"a,b\n\n====,====\nx,y\n", "line 3", "underlines"},
		"units":              {"name,weight,day\n,kg,\na,1.5,2026-01-02\nb,2,2026-01-03\n", "line 2, column weight", "--type"},
		"a second header":    {"name,weight\nName,Gewicht [kg]\na,1.5\nb,2\n", "line 2", "unit"},
		"totals":             {"v,n\na,1\nb,2\nTotal (2 rows):,3\n", "line 4", "totals"},
		"totals below ids":   {"id,mean\n1,1\n2,2\nTOTAL,1.5\n", "line 4, column id", "totals"},
		"totals, no label":   {"v,n\na,1\nb,2\n,3\n", "line 4", "totals"},
		"rounded shares":     {"v,n\na,0.33\nb,0.33\nc,0.33\nTotal,1.00\n", "line 5", "totals"},
		"above a footer":     {"v,n\na,5\nb,6\nTotal,11\nPrinted today,\n", "line 4", "totals"},
		"of joined files":    {"v,n\na,5\nb,6\nTotal,11\nc,1\nd,2\ne,4\nTotal,7\n", "line 8", "totals"},
		"pandas' margins":    {"v,n\na,5\nb,6\nAll,11\n", "line 4", "totals"},
		"totals of rounding": {"v,n\na,100.33\nb,200.33\nGrand Total,300.67\n", "line 4", "totals"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := db.load(t, load.Options{Create: true}, write(t, "t.csv", c.content))
			expectFault(t, err, c.place, c.cause)
		})
	}
	for content, options := range map[string]load.Options{
		"v,n\na,NA\nb,2\nc,3\n": {}, "v,n\na,kg\nb,2\nc,3\n": {Type: []string{"n=text"}}, "v,n\n,1\nb,2\n,3\n": {}, "v,n\nv,v\nn,n\nx,y\n": {HeaderLine: 1},
		"v,n\n-,kg\na,1\nb,2\nc,3\n": {HeaderLine: 2, Columns: []string{"v", "n"}}, "v\nx\nv\ny\n": {HeaderLine: 1},
	} {
		db.exec(t, "DROP TABLE IF EXISTS t")
		options.Create = true
		db.mustLoad(t, options, write(t, "t.csv", content))
		db.expect(t, "SELECT count(*) FROM t", "3")
	}
	db.exec(t, "CREATE OR REPLACE TABLE t (a TEXT, b TEXT)")
	_, err := db.load(t, load.Options{}, write(t, "t.csv", "a,b\nx,y\na,b\n"))
	expectFault(t, err, "line 3", "header")
}

func TestTextRowsAreNotTakenForHeaders(t *testing.T) {
	db := open(t, "duckdb:")
	for _, content := range []string{
		"Alice,Rome\nBob,Paris\nCarl,Rome\n", "Alice,alice@example.com\nBob,bob@example.com\n", "A-100,bolt\nB-205,nut\n",
		"US,United States\nDE,Germany\nFR,France\n", "home,https://example.com\n", "Alice,true\nBob,false\n", "Alice,+49 30 1234-5\n",
	} {
		_, err := db.load(t, load.Options{Create: true}, write(t, "t.csv", content))
		expectFault(t, err, "line 1", "--columns")
	}
	for _, content := range []string{"name,city\nBob,Paris\n", "col1,col2\nval1,val2\n", "NAME,CITY\nANNA,ROME\nBOB,PARIS\n"} {
		db.exec(t, "DROP TABLE IF EXISTS t")
		expectNote(t, db.mustLoad(t, load.Options{Create: true}, write(t, "t.csv", content)), "line 1 was taken for the header")
	}
}

func TestDataIsNotTakenForTotals(t *testing.T) {
	db := open(t, "duckdb:")
	for _, content := range []string{
		"sex,year,v\nAll,2020,5\nAll,2021,60\nAll,2022,9\n", "host,user\n*,a\n*,b\n*,c\n", "scope,year,v\nAll,2020,5\nEU,2021,60\nAll,2022,9\n",
		"id,title\n1,Alien\n2,Brazil\n3,Total Recall\n", "v,n\na,1\nb,2\nTotal,3\nc,4\n", "v,n\na,100\nb,200\nTotal,301\n",
	} {
		db.exec(t, "DROP TABLE IF EXISTS t")
		if summary := db.mustLoad(t, load.Options{Create: true}, write(t, "t.csv", content)); int(summary.RowsWritten) != strings.Count(content, "\n")-1 {
			t.Errorf("%q gave %d rows", content, summary.RowsWritten)
		}
	}
}
