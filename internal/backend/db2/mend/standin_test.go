//go:build db2

package mend_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/ibmdb/go_ibm_db"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/backend/db2"
	"github.com/go-dbsl/go-dbsl/internal/backend/db2/mend"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/standin"
)

func TestMain(m *testing.M) { os.Exit(standin.Main(m)) }

type connector struct{ backend.Connector }

func (connector) Driver() driver.Driver { return nil }

func (c connector) Connect(ctx context.Context) (driver.Conn, error) {
	s, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return s.Conn(), nil
}

func open(t *testing.T, dsn string) *sql.DB {
	t.Helper()
	config, err := cli_ini.Load(dsn)
	must(t, err)
	c, err := db2.Opener(standin.Driver{})(config)
	must(t, err)
	db := sql.OpenDB(connector{c})
	t.Cleanup(func() { must(t, db.Close()) })
	return db
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func exec(db *sql.DB, query string, args ...any) error {
	_, err := db.Exec(query, args...)
	return err
}

func TestNoLengthReadsAsNull(t *testing.T) {
	// With 1, a binary column has no declared width, and its last piece has the length that counts.
	for _, setting := range []string{"ByteaAsLongVarBinary=0", "ByteaAsLongVarBinary=1"} {
		db := open(t, strings.Replace(standin.DSN(t), "ByteaAsLongVarBinary=0", setting, 1))
		for _, length := range []int{0, 1023, 1024, 65534, 65535, 65536, 65535 + 1024, 131071} {
			want := strings.Repeat("abcdefg", length)[:length]
			text := fmt.Sprintf("left(repeat('abcdefg', %d), %[1]d)", length)
			query := fmt.Sprintf("SELECT %s, convert_to(%[1]s, 'UTF8'), %[1]s, CAST(NULL AS bytea), CAST(NULL AS text)", text)
			rows, err := db.Query(query + "; " + query)
			must(t, err)
			for set := range 2 {
				var got [5]sql.NullString
				rows.Next()
				must(t, rows.Scan(&got[0], &got[1], &got[2], &got[3], &got[4]))
				value := sql.NullString{String: want, Valid: true}
				if got != [5]sql.NullString{value, value, value} {
					t.Errorf("%s, result set %d: %d bytes were misread", setting, set, length)
				}
				rows.NextResultSet()
			}
			must(t, rows.Err())
		}
	}
}

func TestOutParameters(t *testing.T) {
	db := open(t, standin.DSN(t))
	const digits = "12345678901234567890.12"
	moment := time.Date(2020, 1, 2, 3, 4, 5, 123456000, time.Local)
	for i, c := range []struct {
		declared, answer string
		dest, want       any
		refusal          string
	}{
		{"INTEGER", "7", new(1), 7, ""},
		{"INTEGER", "p + 1", new(1), 2, ""},
		{"INTEGER", "7", new(*int), new(7), ""},
		{"INTEGER", "NULL", new(new(1)), (*int)(nil), ""},
		{"INTEGER", "NULL", &sql.NullInt64{Int64: 1, Valid: true}, sql.NullInt64{}, ""},
		{"INTEGER", "NULL", new(1), 1, "sql.Null"},
		{"DOUBLE", "1.5", new(0.0), 1.5, ""},
		{"VARCHAR(9)", "NULL", &sql.NullString{String: "x", Valid: true}, sql.NullString{}, ""},
		{"VARCHAR(9)", "NULL", new("x"), "x", "sql.Null"},
		{"VARCHAR(9)", "''", new(sql.NullString), sql.NullString{Valid: true}, ""},
		{"VARCHAR(9)", "p || 'ü'", new("é"), "éü", ""},
		{"VARBINARY(9)", "decode('000100', 'hex')", &[]byte{9}, []byte{0, 1, 0}, ""},
		{"DECIMAL(22,2)", digits, new("0"), digits, ""},
		{"DECIMAL(3,2)", "-1.25", new(0.0), -1.25, ""},
		{"DECIMAL(5,2)", "12.00", new(0), 12, ""},
		{"DECIMAL(5,2)", "12.50", new(0), 0, "12.50"},
		{"TIMESTAMP", "'2020-01-02 03:04:05.123456'", new(time.Now().Truncate(time.Second)), moment, ""},
	} {
		must(t, exec(db, fmt.Sprintf("CREATE PROCEDURE p%d(INOUT p %s) LANGUAGE plpgsql AS '%s'",
			i, c.declared, strings.ReplaceAll("BEGIN p := "+c.answer+"; END", "'", "''"))))
		for _, in := range []bool{false, true} {
			if !in && strings.HasPrefix(c.answer, "p ") {
				continue
			}
			t.Run(fmt.Sprintf("%s %s %T in=%t", c.declared, c.answer, c.dest, in), func(t *testing.T) {
				dest := reflect.New(reflect.TypeOf(c.dest).Elem())
				dest.Elem().Set(reflect.ValueOf(c.dest).Elem())
				err := exec(db, fmt.Sprintf("CALL p%d(?)", i), sql.Out{Dest: dest.Interface(), In: in})
				if (err != nil) != (c.refusal != "") || !strings.Contains(fmt.Sprint(err), c.refusal) {
					t.Errorf("got the error %v, want %q", err, c.refusal)
				}
				if !reflect.DeepEqual(dest.Elem().Interface(), c.want) {
					t.Errorf("got %#v, want %#v", dest.Elem(), c.want)
				}
			})
		}
	}
}

func TestLaterStatementsReportTheirFailure(t *testing.T) {
	db := open(t, standin.DSN(t))
	must(t, exec(db, "CREATE TABLE t (n INTEGER)"))
	const insert = "INSERT INTO t VALUES (1)"
	for name, run := range map[string]func() error{
		"Exec":            func() error { return exec(db, insert+"; "+insert) },
		"write in Query":  func() error { return db.QueryRow(insert + "; " + insert).Err() },
		"after some rows": func() error { return db.QueryRow("SELECT 1; " + insert).Scan(new(int)) },
	} {
		t.Run(name, func(t *testing.T) {
			err := run()
			if err != nil && !strings.Contains(err.Error(), "did not create a result set") {
				t.Fatal(err)
			}
			mend.FailSecondStatement(t)
			err = run()
			failure, ok := errors.AsType[*go_ibm_db.Error](err)
			if !ok || failure.APIName != "SQLMoreResults" {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestSeveralStatementsAddUpTheirRows(t *testing.T) {
	db := open(t, standin.DSN(t))
	must(t, exec(db, "CREATE TABLE t (n INTEGER)"))
	result, err := db.Exec("INSERT INTO t VALUES (1); INSERT INTO t VALUES (2), (3)")
	must(t, err)
	affected, err := result.RowsAffected()
	if err != nil || affected != 3 {
		t.Errorf("got %d, %v", affected, err)
	}
	must(t, exec(db, "CREATE FUNCTION identity_val_local() RETURNS DECIMAL LANGUAGE sql AS 'SELECT 7'"))
	result, err = db.Exec("INSERT INTO t VALUES (4)")
	must(t, err)
	id, err := result.LastInsertId()
	if err != nil || id != 7 {
		t.Errorf("LastInsertId gave %d, %v", id, err)
	}
}

func TestStatementRunsAgainWhileItsRowsAreOpen(t *testing.T) {
	tx, err := open(t, standin.DSN(t)).Begin()
	must(t, err)
	defer func() { must(t, tx.Rollback()) }()
	query, err := tx.Prepare("SELECT CAST(? AS INTEGER);")
	must(t, err)
	first, second := query.QueryRow(1), query.QueryRow(2)
	var got [3]int
	must(t, second.Scan(&got[1]))
	must(t, first.Scan(&got[0]))
	must(t, query.QueryRow(3).Scan(&got[2]))
	if got != [3]int{1, 2, 3} {
		t.Errorf("got %v", got)
	}
}

func TestAnErrorWhilePreparingIsNotDiscarded(t *testing.T) {
	for dsn, want := range map[string]string{"DSN=a;": "DSN=a;DeferredPrepare=0", "DSN=a; deferredprepare=1": "DSN=a; deferredprepare=1"} {
		if got := mend.WithPromptPrepare(dsn); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	inner, err := mend.Driver()
	must(t, err)
	conn, err := inner.Open(standin.DSN(t))
	must(t, err)
	defer func() { must(t, conn.Close()) }()
	stmt, err := conn.Prepare("SELECT CAST(? AS INTEGER)")
	must(t, err)
	if err := mend.CheckAfterDiscardedError(stmt.(*mend.Stmt)); db2.State(err) != "40001" {
		t.Errorf("got %v, want an error that ends the transaction", err)
	}
	must(t, stmt.Close())
}

func TestSkippedLocalTimesKeepTheirReading(t *testing.T) {
	db := open(t, standin.DSN(t))
	must(t, exec(db, "CREATE PROCEDURE echo (INOUT d DATE, INOUT ts TIMESTAMP, day VARCHAR(10)) LANGUAGE SQL BEGIN SET d = day; SET ts = d; END"))
	defer func(zone *time.Location) { time.Local = zone }(time.Local)
	for zone, day := range map[string]string{"America/Santiago": "2025-09-07", "Asia/Beirut": "2025-03-30", "Pacific/Apia": "2011-12-30", "Europe/Oslo": "2025-03-30"} {
		var err error
		time.Local, err = time.LoadLocation(zone)
		must(t, err)
		var got [3]time.Time
		must(t, db.QueryRow("SELECT DATE '"+day+"'").Scan(&got[0]))
		must(t, exec(db, "CALL echo(?, ?, ?)", sql.Out{Dest: &got[1]}, sql.Out{Dest: &got[2]}, day))
		for i, at := range got {
			if at.Format(time.DateTime) != day+" 00:00:00" || (at.Location() == time.Local) != (zone == "Europe/Oslo") {
				t.Errorf("in %s, value %d for %s is %v", zone, i+1, day, at)
			}
		}
	}
}
