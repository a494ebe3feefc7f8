//go:build db2

// Package standin makes PostgreSQL answer the Db2 back end through the real
// go_ibm_db and unixODBC. It is not Db2: it has the catalog views and the
// memory-table function as IBM describes them, and respells Db2's syntax.
package standin

import (
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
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
	// LargeBlobs is a client that takes an argument past [LargestBlob].
	LargeBlobs Lack = "large-blobs"
	// LargePages is a temporary table space with pages above 4 KB.
	LargePages Lack = "large-pages"
	// Octets is a database whose lengths count bytes unless they name a unit.
	Octets Lack = "octets"
	// UTF8Client is a client whose code page is 1208, and not 819.
	UTF8Client Lack = "utf-8"
	// MeasuredSizes is an ODBC driver that describes a column by its longest value. That serves a text
	// of any length, but hides the types that PostgreSQL lacks in a result with rows.
	MeasuredSizes Lack = "measured-sizes"
	// Catalog is the right to read SYSCAT, which a restrictive database withholds.
	Catalog Lack = "catalog"
	// Syscat is that schema itself, which Db2 for z/OS and for i do not have.
	Syscat Lack = "syscat"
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

// shared is the one database that holds a schema for each stand-in. Making a
// database for each would take most of the tests' time.
var shared struct {
	sync.Mutex
	dsn  string
	drop func()
}

// outliving keeps a database from being dropped with the test that asks for it.
type outliving struct{ testing.TB }

func (outliving) Cleanup(drop func()) { shared.drop = drop }

func sharedDSN(tb testing.TB) string {
	shared.Lock()
	defer shared.Unlock()
	if shared.dsn == "" {
		dsn := pgtest.DSN(outliving{tb})
		execute(tb, dsn, rulesSQL+catalogSQL+functionSQL)
		shared.dsn = dsn
	}
	return shared.dsn
}

// Stop removes the stand-ins' database and their server. Call it after the last test; a second call does nothing.
func Stop() error {
	if shared.drop != nil {
		shared.drop()
		shared.drop = nil
	}
	return pgtest.Stop()
}

// Main runs the tests and then [Stop]: os.Exit(standin.Main(m)).
func Main(m *testing.M) int {
	code := m.Run()
	if err := Stop(); err != nil {
		fmt.Fprintln(os.Stderr, "stopping the stand-in:", err)
		return 1
	}
	return code
}

// DSN returns the connection string of a new, empty stand-in, for [Driver].
// It skips the test unless the stand-in is [Available].
func DSN(tb testing.TB, lacks ...Lack) string {
	tb.Helper()
	if !Available() {
		tb.Skip("the stand-in needs .ci/db2-standin")
	}
	dsn, schema := sharedDSN(tb), "s_"+strings.ToLower(rand.Text())
	address, err := url.Parse(dsn)
	if err != nil {
		tb.Fatal(err)
	}
	execute(tb, dsn, "CREATE SCHEMA "+schema)
	tb.Cleanup(func() { execute(tb, dsn, "DROP SCHEMA "+schema+" CASCADE") })
	password, _ := address.User.Password()
	const asDeclared, asLongest = 0, 2
	sizes := asLongest
	if slices.Contains(lacks, MeasuredSizes) {
		sizes = asDeclared
	}
	// Protocol=7.4-2 undoes only the statement that failed, as Db2 does.
	return fmt.Sprintf("Driver=PostgreSQL Unicode;Server=%s;Port=%s;Database=%s;UID=%s;PWD=%s;"+
		"Protocol=7.4-2;CommLog=0;BoolsAsChar=0;ByteaAsLongVarBinary=0;"+
		"LFConversion=0;UnknownSizes=%d;pqopt={options='-c jit=off -c search_path=%s,sysibm'}%s%s",
		address.Hostname(), address.Port(), address.Path[1:], address.User.Username(), password, sizes, schema, keyword, strings.Trim(fmt.Sprint(lacks), "[]"))
}

func execute(tb testing.TB, dsn, sql string) {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, dsn)
	if err == nil {
		_, err = conn.Exec(ctx, sql)
		err = errors.Join(err, conn.Close(ctx))
	}
	if err != nil {
		tb.Fatal(err)
	}
}
