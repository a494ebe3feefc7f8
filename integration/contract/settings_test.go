package contract_test

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	"github.com/go-dbsl/go-dbsl/dbsl"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/depth"
)

func TestSwitchesChangeTheRouteOnly(t *testing.T) {
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		f.Setup(TableT)
		for _, c := range []struct{ memoryTable, ignoreDuplicates bool }{{true, true}, {true, false}, {false, true}, {false, false}} {
			t.Run(fmt.Sprintf("%+v", c), func(t *testing.T) {
				depth.Sample(t, 2)
				f := f.With(t, dbsl.WithMemoryTable(c.memoryTable), dbsl.WithIgnoreDuplicates(c.ignoreDuplicates))
				f.Setup("DELETE FROM t")
				wantRoute := func(inBulk bool, o *Outcome) {
					t.Helper()
					if inBulk {
						o.InBulk()
						return
					}
					o.RowByRow()
					if !strings.Contains(o.RouteReason, "dbs/db6/") {
						o.Failf("the reason does not name the switch")
					}
				}
				wantRoute(c.memoryTable, f.Exec(InsertT, IDs(1, 100), "insert").Writes(100))
				wantRoute(c.memoryTable && c.ignoreDuplicates, f.Exec(InsertT+Accept, IDs(99, 200), "accept").Writes(100).Skips(1, 2))
				wantRoute(c.memoryTable, f.Exec(ModifyT, Items(191, 300, "modify")).Writes(110))
				wantRoute(c.memoryTable, f.Exec(UpdateT, Items(201, 301, "update")).Writes(100).Skips(101))
				wantRoute(c.memoryTable, f.Exec(DeleteT, Items(0, 70, "")).Writes(70).Skips(1))
				f.Exec(InsertT, []int{999, 100}, "no").DuplicateAt(2)
				f.WantQuery("SELECT COUNT(*) FROM t JOIN TABLE(?) AS k ON k.value = t.id", []any{IDs(61, 80)}, "10")
				f.WantRows("SELECT v, COUNT(*), MIN(id) FROM t GROUP BY v ORDER BY 3",
					"insert|30|71", "accept|90|101", "modify|10|191", "update|100|201")
			})
		}
	})
}

func TestSettingsTakeEffectFromEverySource(t *testing.T) {
	write := func(t *testing.T, folder, name, content string) string {
		path := filepath.Join(folder, name)
		Must(t, os.WriteFile(path, []byte(content), 0o600))
		return path
	}
	sources := map[string]func(t *testing.T, f *Fixture, name, value string) *sql.DB{
		"connection string": func(t *testing.T, f *Fixture, name, value string) *sql.DB {
			return OpenPool(t, f.DsnWith(name, value))
		},
		"db2cli.ini": func(t *testing.T, f *Fixture, name, value string) *sql.DB {
			t.Setenv("DB2CLIINIPATH", filepath.Dir(write(t, t.TempDir(), "db2cli.ini", "[COMMON]\r\n"+name+"="+value+"\r\n")))
			return OpenPool(t, f.DSN)
		},
		"instance profile": func(t *testing.T, f *Fixture, name, value string) *sql.DB {
			return OpenPool(t, f.DSN, dbsl.WithProfile(write(t, t.TempDir(), "BW1_D00_host", "_V = "+value+"\n"+name+" = $(_V)\n")))
		},
		"default profile": func(t *testing.T, f *Fixture, name, value string) *sql.DB {
			folder := t.TempDir()
			write(t, folder, "DEFAULT.PFL", name+" = "+value+"\n")
			t.Setenv("DBSL_PROFILE", write(t, folder, "BW1_D00_host", "SAPSYSTEM = 00\n"))
			return OpenPool(t, f.DSN)
		},
	}
	OnEveryTarget(t, func(t *testing.T, tg *Target) {
		f := tg.Open(t)
		f.Setup(TableT)
		missing := filepath.Join(t.TempDir(), "missing")
		for _, c := range []struct {
			name, value string
			inForce     func(o *Outcome) bool
		}{
			{cli_ini.NameUseMemoryTable, "0", func(o *Outcome) bool { return o.Route == dbsl.RouteRowByRow }},
			{cli_ini.NameUseIgnoreDuplicates, "0", func(o *Outcome) bool { return o.Route == dbsl.RouteRowByRow }},
			{cli_ini.NameLOBFileThreshold, "64", func(o *Outcome) bool { return o.BytesSpilled > 0 }},
			{cli_ini.NameParallelThreshold, "19", func(o *Outcome) bool { return o.Variant == dbsl.VariantLarge }},
		} {
			for source, open := range sources {
				t.Run(c.name+" in "+source, func(t *testing.T) {
					depth.Sample(t, 3)
					f := f.In(t)
					f.Setup("DELETE FROM t")
					if got := f.Exec(InsertTableT+Accept, slices.Values(Items(1, 20, "v"))).Writes(20); c.inForce(got) {
						t.Errorf("in force by default: %+v", got.Report)
					}
					if got := f.ExecOn(Background, open(t, f, c.name, c.value), InsertTableT+Accept, slices.Values(Items(21, 40, "v"))).Writes(20); !c.inForce(got) {
						t.Errorf("not in force: %+v", got.Report)
					}
				})
			}
		}
		t.Run("an option beats the connection string, and that the files", func(t *testing.T) {
			t.Setenv("DB2CLIINIPATH", write(t, t.TempDir(), "db2cli.ini", "[COMMON]\nLOBFileThreshold=1\nTempDir="+missing+"\n"))
			f := f.In(t)
			run := func(db *sql.DB) *Outcome { return f.ExecOn(Background, db, ModifyT, slices.Values(Items(1, 20, "v"))) }
			run(OpenPool(t, f.DSN)).Fails(missing)
			roomy := f.DsnWith(cli_ini.NameLOBFileThreshold, "1000000")
			run(OpenPool(t, roomy)).Writes(20)
			run(OpenPool(t, roomy, dbsl.WithLOBFileThreshold(1))).Fails(missing)
		})
	})
}
