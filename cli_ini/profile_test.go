package cli_ini

import (
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
)

func TestSampleProfiles(t *testing.T) {
	dir := sampleDir(t)
	instance := filepath.Join(dir, "BW1_D00_apphost")
	c := mustLoad(t, "duckdb:?profile="+url.QueryEscape(instance))
	for _, want := range []Entry{
		{NameUseMemoryTable, "1", filepath.Join(dir, defaultProfileName)},
		{NameUseIgnoreDuplicates, "0", instance},
	} {
		if got := entryOf(t, c, want.Name); got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestChoosingTheProfile(t *testing.T) {
	profileWith := func(name, dir string) string { return writeFile(t, t.TempDir(), name, "TempDir = "+dir) }
	t.Setenv(envProfile, profileWith(defaultProfileName, "/env"))
	dsn := "DSN=a;Profile=" + profileWith("p", "/dsn")
	for want, c := range map[string]*Config{
		"/env":             mustLoad(t, "DSN=a"),
		"/dsn":             mustLoad(t, dsn),
		"/option":          mustLoad(t, dsn, Option{NameProfile, profileWith("p", "/option")}),
		Defaults().TempDir: mustLoad(t, "DSN=a;profile="),
	} {
		if c.Settings.TempDir != want || c.DSN != "DSN=a" {
			t.Errorf("got %v, want TempDir %s", c, want)
		}
	}
	for _, path := range []string{filepath.Join(t.TempDir(), "absent"), t.TempDir()} {
		t.Setenv(envProfile, path)
		_, err := Load("duckdb:")
		wantError(t, err, envProfile, path)
	}
}

// ladder defines p0 as bottom and each of p1 to p<height> as copies references to the one below.
func ladder(bottom string, height, copies int) string {
	text := "p0 = " + bottom + "\n"
	for i := range height {
		text += fmt.Sprintf("p%d = %s\n", i+1, strings.Repeat(fmt.Sprintf("$(p%d)", i), copies))
	}
	return text
}

func TestProfileValues(t *testing.T) {
	for name, tc := range map[string]struct{ instance, defaults, want string }{
		"last wins":           {"TempDir = /a\nTempDir = /b", "", "/b"},
		"across files":        {"TempDir = $(DIR)/D$$", "DIR = /sap/$(SID)\nSID = ABC\nSAPSYSTEM = 07", "/sap/ABC/D07"},
		"instance's target":   {"DIR = /instance", "DIR = /default\nTempDir = $(DIR)", "/instance"},
		"local stays local":   {"_D = /instance", "_D = /default\nTempDir = $(_D)", "/default"},
		"lone dollar":         {`TempDir = \\host\c$\t`, "", `\\host\c$\t`},
		"trailing backslash":  {"DIR = D:\\sap\\\nTempDir = $(DIR)tmp\\\nx = 1", "", `D:\sap\tmp\`},
		"others' faults":      {"a = $(b)\nb = $(a)\nc = $(none)\nd = 1 \\\n 2\n[odd\nTempDir = /t", ladder("x", 90, 2), "/t"},
		"overridden fault":    {"TempDir = /t", "TempDir = $(TempDir)", "/t"},
		"doubling of nothing": {"TempDir = /t$(p90)", ladder("", 90, 2), "/t"},
		"similar names":       {"dbs/db6/dbsl_use_other = x\nTEMP_DIR = 1\n_TempDir = /t\n_dbsl_max_degree = x\nTempDir = $(_TempDir)", "", "/t"},
	} {
		t.Run(name, func(t *testing.T) {
			useProfiles(t, tc.instance, tc.defaults)
			if got := mustLoad(t, "duckdb:").Settings.TempDir; got != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}

func TestRefusedProfiles(t *testing.T) {
	for name, tc := range map[string]struct{ instance, defaults, want string }{
		"cycle":           {"TempDir = $(a)", "a = $(b)\nb = $(a)", "cycle: TempDir -> a -> b -> a"},
		"self":            {"TempDir = $(TempDir)/x", "", "cycle"},
		"runaway":         {"TempDir = $(p90)", ladder("x", 90, 2), "expand to more than"},
		"too deep":        {"TempDir = $(p500)", ladder("x", 500, 1), "nest more than"},
		"undefined":       {"TempDir = $(DIR)", "", "$(DIR) does not resolve"},
		"no number":       {"TempDir = /D$$", "", "SAPSYSTEM is not defined"},
		"another's local": {"TempDir = $(_D)", "_D = /t", "_D is not defined"},
		"unclosed":        {"TempDir = $(DIR", "DIR = /t", "closing"},
		"continued":       {"TempDir = /long\\\n/path", "", "one line"},
		"empty":           {"TempDir =", "TempDir = /t", "bad value"},
		"no equals sign":  {"TempDir /t", "", "name = value"},
	} {
		t.Run(name, func(t *testing.T) {
			instance, _ := useProfiles(t, tc.instance, tc.defaults)
			_, err := Load("duckdb:")
			wantError(t, err, instance+", line 1", NameTempDir, tc.want)
		})
	}
}
