//go:build db2

// Package standin makes PostgreSQL answer the Db2 back end through the real
// go_ibm_db and unixODBC. It is not Db2: it has the catalog views and the
// memory-table function as IBM describes them, and respells Db2's syntax.
package standin

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/go-dbsl/go-dbsl/internal/dbtest/pgtest"
)

// Lack is something that a stand-in can be made to go without.
type Lack string

// What a stand-in can lack.
const (
	Function         Lack = "function"
	IgnoreDuplicates Lack = "clause"
	BigEndian        Lack = "big-endian"
	Cardinality      Lack = "cardinality"
	HexToRaw         Lack = "hextoraw"
)

// keyword ends a stand-in's connection string, followed by what it lacks.
const keyword = ";StandInLacks="

var (
	//go:embed rules.sql
	rulesSQL string
	//go:embed catalog.sql
	catalogSQL string
	//go:embed memory_table.sql
	functionSQL string
)

// Available reports whether the tests run under .ci/db2-standin, which links go_ibm_db to unixODBC.
func Available() bool { return os.Getenv("DBSL_TEST_DB2_STANDIN") != "" }

// DSN returns the connection string of a new, empty stand-in, for [Driver].
// It skips the test unless the stand-in is [Available].
func DSN(tb testing.TB, lacks ...Lack) string {
	tb.Helper()
	if !Available() {
		tb.Skip("the stand-in needs .ci/db2-standin")
	}
	dsn := pgtest.DSN(tb)
	address, err := url.Parse(dsn)
	if err == nil {
		err = install(dsn, address.Path[1:])
	}
	if err != nil {
		tb.Fatal(err)
	}
	password, _ := address.User.Password()
	// Protocol=7.4-2 undoes only the statement that failed, as Db2 does.
	return fmt.Sprintf("Driver=PostgreSQL Unicode;Server=%s;Port=%s;Database=%s;UID=%s;PWD=%s;"+
		"Protocol=7.4-2;CommLog=0;BoolsAsChar=0;LFConversion=0;UnknownSizes=2;D6=-101%s%s",
		address.Hostname(), address.Port(), address.Path[1:], address.User.Username(), password, keyword, strings.Trim(fmt.Sprint(lacks), "[]"))
}

func install(dsn, database string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, dsn)
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, rulesSQL+catalogSQL+functionSQL+"ALTER DATABASE "+database+" SET search_path = public, sysibm; ALTER DATABASE "+database+" SET jit = off")
	return errors.Join(err, conn.Close(ctx))
}
