package integration

import (
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	"github.com/go-dbsl/go-dbsl/dbsl"
)

// dsnWith returns the fixture's connection string with a setting added.
func (f *fixture) dsnWith(name, value string) string {
	switch {
	case f.backend == cli_ini.Db2:
		return strings.TrimSuffix(f.dsn, ";") + ";" + name + "=" + value
	case strings.Contains(f.dsn, "?"):
		return f.dsn + "&" + name + "=" + url.QueryEscape(value)
	}
	return f.dsn + "?" + name + "=" + url.QueryEscape(value)
}

func TestSwitchesChangeTheRouteOnly(t *testing.T) {
	onEveryDatabase(t, func(t *testing.T, f *fixture) {
		f.setup(tableT)
		for _, c := range []struct{ memoryTable, ignoreDuplicates bool }{{true, true}, {true, false}, {false, true}, {false, false}} {
			t.Run(fmt.Sprintf("%+v", c), func(t *testing.T) {
				f := f.with(t, dbsl.WithMemoryTable(c.memoryTable), dbsl.WithIgnoreDuplicates(c.ignoreDuplicates))
				f.setup("DELETE FROM t")
				wantRoute := func(inBulk bool, o *outcome) {
					t.Helper()
					if inBulk {
						o.inBulk()
					} else if o.rowByRow(); !strings.Contains(o.RouteReason, "dbs/db6/") {
						o.failf("the reason does not name the switch")
					}
				}
				wantRoute(c.memoryTable, f.exec(insertT, ids(1, 100), "insert").writes(100))
				wantRoute(c.memoryTable && c.ignoreDuplicates, f.exec(insertT+accept, ids(99, 200), "accept").writes(100).skips(1, 2))
				wantRoute(c.memoryTable, f.exec(modifyT, items(191, 300, "modify")).writes(110))
				wantRoute(c.memoryTable, f.exec(updateT, items(201, 301, "update")).writes(100).skips(101))
				wantRoute(c.memoryTable, f.exec(deleteT, items(0, 70, "")).writes(70).skips(1))
				f.exec(insertT, []int{999, 100}, "no").duplicateAt(2)
				f.wantQuery("SELECT COUNT(*) FROM t JOIN TABLE(?) AS k ON k.value = t.id", []any{ids(61, 80)}, "10")
				f.wantRows("SELECT v, COUNT(*), MIN(id) FROM t GROUP BY v ORDER BY 3",
					"insert|30|71", "accept|90|101", "modify|10|191", "update|100|201")
			})
		}
	})
}

func TestSettingsTakeEffectFromEverySource(t *testing.T) {
	write := func(t *testing.T, folder, name, content string) string {
		path := filepath.Join(folder, name)
		must(t, os.WriteFile(path, []byte(content), 0o600))
		return path
	}
	sources := map[string]func(t *testing.T, f *fixture, name, value string) *sql.DB{
		"connection string": func(t *testing.T, f *fixture, name, value string) *sql.DB {
			return openPool(t, f.dsnWith(name, value))
		},
		"db2cli.ini": func(t *testing.T, f *fixture, name, value string) *sql.DB {
			t.Setenv("DB2CLIINIPATH", filepath.Dir(write(t, t.TempDir(), "db2cli.ini", "[COMMON]\r\n"+name+"="+value+"\r\n")))
			return openPool(t, f.dsn)
		},
		"instance profile": func(t *testing.T, f *fixture, name, value string) *sql.DB {
			return openPool(t, f.dsn, dbsl.WithProfile(write(t, t.TempDir(), "BW1_D00_host", "_V = "+value+"\n"+name+" = $(_V)\n")))
		},
		"default profile": func(t *testing.T, f *fixture, name, value string) *sql.DB {
			folder := t.TempDir()
			write(t, folder, "DEFAULT.PFL", name+" = "+value+"\n")
			t.Setenv("DBSL_PROFILE", write(t, folder, "BW1_D00_host", "SAPSYSTEM = 00\n"))
			return openPool(t, f.dsn)
		},
	}
	onEveryTarget(t, func(t *testing.T, tg *target) {
		f := tg.open(t)
		f.setup(tableT)
		missing := filepath.Join(t.TempDir(), "missing")
		for _, c := range []struct {
			name, value string
			inForce     func(o *outcome) bool
		}{
			{cli_ini.NameUseMemoryTable, "0", func(o *outcome) bool { return o.Route == dbsl.RouteRowByRow }},
			{cli_ini.NameUseIgnoreDuplicates, "0", func(o *outcome) bool { return o.Route == dbsl.RouteRowByRow }},
			{cli_ini.NameLOBFileThreshold, "64", func(o *outcome) bool { return o.BytesSpilled > 0 }},
			{cli_ini.NameParallelThreshold, "19", func(o *outcome) bool { return o.Variant == dbsl.VariantLarge }},
		} {
			for source, open := range sources {
				t.Run(c.name+" in "+source, func(t *testing.T) {
					f := f.in(t)
					f.setup("DELETE FROM t")
					if got := f.exec(insertT+accept, ids(1, 20), "v").writes(20); c.inForce(got) {
						t.Errorf("in force by default: %+v", got.Report)
					}
					if got := f.execOn(background, open(t, f, c.name, c.value), insertT+accept, ids(21, 40), "v").writes(20); !c.inForce(got) {
						t.Errorf("not in force: %+v", got.Report)
					}
				})
			}
		}
		t.Run("an option beats the connection string, and that the files", func(t *testing.T) {
			t.Setenv("DB2CLIINIPATH", write(t, t.TempDir(), "db2cli.ini", "[COMMON]\nLOBFileThreshold=1\nTempDir="+missing+"\n"))
			f := f.in(t)
			run := func(db *sql.DB) *outcome { return f.execOn(background, db, modifyT, items(1, 20, "v")) }
			run(openPool(t, f.dsn)).fails(missing)
			roomy := f.dsnWith(cli_ini.NameLOBFileThreshold, "1000000")
			run(openPool(t, roomy)).writes(20)
			run(openPool(t, roomy, dbsl.WithLOBFileThreshold(1))).fails(missing)
		})
	})
}
