//go:build db2

package integration

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/ibmdb/go_ibm_db"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	"github.com/go-dbsl/go-dbsl/dbsl"
	"github.com/go-dbsl/go-dbsl/internal/backend/db2"
	"github.com/go-dbsl/go-dbsl/memtable/db2blob"
)

func onEveryDb2Target(t *testing.T, test func(t *testing.T, f *fixture)) {
	t.Helper()
	for _, tg := range targets {
		if tg.backend == cli_ini.Db2 {
			t.Run(tg.name, func(t *testing.T) { test(t, tg.open(t)) })
		}
	}
}

func TestDb2ReportNamesTheRoute(t *testing.T) {
	for _, c := range []struct {
		target        *target
		route, reason string
		clause        bool
	}{
		{standIn, dbsl.RouteMemoryTable, "", true},
		{standInWithoutClause, dbsl.RouteMemoryTable, "", false},
		{standInValues, db2.RouteValues, "SYSPROC.MEMORY_TABLE is not available", false},
	} {
		f := c.target.open(t)
		f.setup(tableT, "INSERT INTO t VALUES (2, 'old')")
		o := f.exec("INSERT INTO t FROM TABLE ? ACCEPTING DUPLICATE KEYS", items(1, 3, "new")).writes(2).skips(2)
		if o.Route != c.route || !strings.Contains(o.RouteReason, c.reason) || strings.HasSuffix(o.SQL, " IGNORE DUPLICATES") != c.clause {
			o.failf("%s ran %s", c.target.name, o.SQL)
		}
		// Without a report to fill, the clause spares the probe.
		result, err := f.db.Exec("INSERT INTO t VALUES (?, ?) ACCEPTING DUPLICATE KEYS", []int{3, 4, 4}, []string{"x", "first", "second"})
		must(t, err)
		if n, _ := result.RowsAffected(); n != 1 {
			t.Errorf("%s: RowsAffected is %d, want 1", c.target.name, n)
		}
		f.wantT("1|new", "2|old", "3|new", "4|first")
	}
}

func TestDb2LongValuesGoAsValuesInTheSameUnit(t *testing.T) {
	f := standIn.open(t, dbsl.WithLOBFileThreshold(1000))
	f.setup("CREATE TABLE l (id INTEGER NOT NULL PRIMARY KEY, v CLOB(1M))")
	keys, texts := ids(1, 600), make([]string, 600)
	texts[500], keys[599] = strings.Repeat("é", db2blob.MaxUnits+1), 1
	f.exec("INSERT INTO l VALUES (?, ?)", keys, texts).duplicateAt(600)
	f.wantCount("l", 0)
	if o := f.exec("INSERT INTO l VALUES (?, ?)", keys[:599], texts[:599]).writes(599); o.Route != db2.RouteValues || !strings.Contains(o.RouteReason, "column V") {
		o.failf("want the VALUES route for column V")
	}
	f.wantRows("SELECT id, v FROM l WHERE LENGTH(v) > 0", "501|"+texts[500])
}

func TestDb2ExcludeNullKeys(t *testing.T) {
	onEveryDb2Target(t, func(_ *testing.T, f *fixture) {
		f.setup("CREATE TABLE n (id INTEGER, a INTEGER, b INTEGER)", "CREATE UNIQUE INDEX n_k ON n (a, b) EXCLUDE NULL KEYS")
		const insert = "INSERT INTO n VALUES (?, ?, NULLIF(CAST(? AS INTEGER), 0)) ACCEPTING DUPLICATE KEYS"
		f.exec(insert, []int{1, 2}, []any{nil, 1}, []int{0, 0}).writes(2)
		f.exec("INSERT INTO n VALUES (?, ?, ?) ACCEPTING DUPLICATE KEYS", ids(3, 7), []any{nil, nil, 1, nil, nil}, []any{nil, nil, nil, 1, 1}).
			writes(3).skips(3, 5).inBulk()
	})
}

func TestDb2RefusesNaN(t *testing.T) {
	onEveryDb2Target(t, func(_ *testing.T, f *fixture) {
		f.setup("CREATE TABLE d (x DOUBLE)")
		f.exec("INSERT INTO d VALUES (?)", []float64{1, math.NaN()}).failsAt(2, "").withState("22003")
		f.wantCount("d", 0)
	})
}

func TestDb2FollowsTheCurrentSchema(t *testing.T) {
	f, other := standIn.open(t), standIn.open(t)
	f.setup(tableT)
	other.setup("CREATE TABLE t (v VARCHAR(10), id INTEGER)")
	f.db.SetMaxOpenConns(1)
	f.exec("INSERT INTO t FROM TABLE ?", items(1, 1, "here")).writes(1)
	_, err := f.db.Exec(`SET SCHEMA '` + strings.ToLower(queryRows(t, other.plain, "SELECT CURRENT SCHEMA FROM SYSIBM.SYSDUMMY1")[0]) + `'`)
	must(t, err)
	f.exec("INSERT INTO t FROM TABLE ?", items(2, 2, "there")).writes(1)
	f.wantT("1|here")
	other.wantT("2|there")
}

func TestDb2TablesOutsideTheCatalog(t *testing.T) {
	f := standIn.open(t)
	f.db.SetMaxOpenConns(1)
	_, err := f.db.Exec("CREATE TEMPORARY TABLE scratch (id INTEGER PRIMARY KEY, v VARCHAR(10))")
	must(t, err)
	f.exec("INSERT INTO scratch FROM TABLE ? ACCEPTING DUPLICATE KEYS", append(items(1, 2, "a"), item{1, "b"})).writes(2).skips(3).rowByRow()
}

func TestDb2ColumnOrganizedTablesReturnNothing(t *testing.T) {
	f := standIn.open(t)
	f.setup(tableT, "COMMENT ON TABLE t IS 'ORGANIZE BY COLUMN'")
	f.exec("INSERT INTO t FROM TABLE ? RETURNING id", items(1, 2, "a")).fails("cannot return rows")
	f.wantT()
}

func TestDb2KeepsTheInnerDriversWays(t *testing.T) {
	onEveryDb2Target(t, func(t *testing.T, f *fixture) {
		f.setup("CREATE TABLE g (id " + f.types.generatedKey + ", v VARCHAR(10) NOT NULL UNIQUE)")
		result, err := f.db.Exec("INSERT INTO g (v) VALUES (?)", "a")
		must(t, err)
		if id, err := result.LastInsertId(); id != 1 {
			t.Errorf("LastInsertId is %d, %v", id, err)
		}
		_, err = readRows(f.db.Query("INSERT INTO g (v) VALUES (?)", []string{"b", "c"}))
		if err == nil || !strings.Contains(err.Error(), "did not create a result set") {
			t.Errorf("a write through Query gave %v", err)
		}
		f.wantCount("g", 3)
		_, err = f.db.Exec("INSERT INTO g (v) VALUES (?)", "a")
		if inner, ok := err.(*go_ibm_db.Error); !ok || inner.Diag[0].State != "23505" { //nolint:errorlint // as programs for go_ibm_db do
			t.Errorf("a passed-through error is %#v", err)
		}
		if _, ok := errors.AsType[*go_ibm_db.Error](f.exec("INSERT INTO g (v) VALUES (?)", []string{"d", "a"}).duplicateAt(2).err); !ok {
			t.Error("an array statement's error does not wrap the inner one")
		}
		rows, err := f.db.Query("SELECT id FROM g")
		must(t, err)
		types, err := rows.ColumnTypes()
		must(t, errors.Join(err, rows.Err(), rows.Close()))
		if got := types[0].ScanType().String(); got != "int32" || types[0].DatabaseTypeName() == "" {
			t.Errorf("an INTEGER is a %s named %q", got, types[0].DatabaseTypeName())
		}
	})
}

func TestDb2TableArgumentAtTheMarkerLimit(t *testing.T) {
	const limit, query = 32767, "SELECT COUNT(*) FROM TABLE(?) AS k"
	f := standInValues.open(t)
	f.wantQuery(query, []any{ids(1, limit)}, spell(limit))
	f.exec(query, ids(1, limit+1)).fails("32767 markers").withState("54001")
}
