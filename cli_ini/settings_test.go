package cli_ini

import (
	"os"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"testing"
)

func TestDefaults(t *testing.T) {
	c := mustLoad(t, "duckdb:")
	if !reflect.DeepEqual(c.Settings, Defaults()) {
		t.Errorf("got %+v, want %+v", c.Settings, Defaults())
	}
	want := []Entry{
		{NameUseMemoryTable, "1", "default"},
		{NameUseIgnoreDuplicates, "1", "default"},
		{NameLOBFileThreshold, "26214400", "default"},
		{NameTempDir, os.TempDir(), "default"},
		{NameParallelThreshold, "10000", "default"},
		{NameMaxDegree, strconv.Itoa(runtime.NumCPU()), "default"},
		{NameMemoryTableFunction, "SYSPROC.MEMORY_TABLE", "default"},
	}
	if got := c.Entries(); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestEverySettingFromEverySource(t *testing.T) {
	changes := map[Option]func(*Settings){
		{NameUseMemoryTable, "0"}:                          func(s *Settings) { s.UseMemoryTable = false },
		{NameUseIgnoreDuplicates, "False"}:                 func(s *Settings) { s.UseIgnoreDuplicates = false },
		{"lobfilethreshold", "5000000000"}:                 func(s *Settings) { s.LOBFileThreshold = 5000000000 },
		{NameTempDir, "/Spill"}:                            func(s *Settings) { s.TempDir = "/Spill" },
		{NameParallelThreshold, "0"}:                       func(s *Settings) { s.ParallelThreshold = 0 },
		{"DBSL/Max_Degree", "0777"}:                        func(s *Settings) { s.MaxDegree = 777 },
		{NameMemoryTableFunction, "SAPTOOLS.MEMORY_TABLE"}: func(s *Settings) { s.MemoryTableFunction = "SAPTOOLS.MEMORY_TABLE" },
		{NameTableDegreePrefix + "Item", "3"}:              func(s *Settings) { s.tableDegrees = map[string]int{"item": 3} },
	}
	for option, change := range changes {
		pair := option.Name + "=" + option.Value
		want := Defaults()
		change(&want)
		for source, load := range map[string]func(*testing.T) *Config{
			"option":   func(t *testing.T) *Config { return mustLoad(t, "duckdb:", option) },
			"duckdb":   func(t *testing.T) *Config { return mustLoad(t, "duckdb:?"+pair) },
			"postgres": func(t *testing.T) *Config { return mustLoad(t, "postgres://h/d?"+pair) },
			"keywords": func(t *testing.T) *Config { return mustLoad(t, "DSN=a;"+pair) },
			"ini":      func(t *testing.T) *Config { useINI(t, "[COMMON]\n"+pair); return mustLoad(t, "duckdb:") },
			"profile":  func(t *testing.T) *Config { useProfiles(t, pair, ""); return mustLoad(t, "duckdb:") },
		} {
			t.Run(source+" "+option.Value, func(t *testing.T) {
				if got := load(t).Settings; !reflect.DeepEqual(got, want) {
					t.Errorf("%s: got %+v, want %+v", pair, got, want)
				}
			})
		}
	}
}

func TestBadValues(t *testing.T) {
	for name, values := range map[string][]string{
		NameUseMemoryTable:          {"", "2", "maybe"},
		NameLOBFileThreshold:        {"", "0", "-1", "25MB", "1,000", "1.5", "0x10", "99999999999999999999"},
		NameTempDir:                 {"", `"/open`, "“/curly”", "/a\x00b", "/caf\xe9"},
		NameParallelThreshold:       {"-1", "1e4"},
		NameMaxDegree:               {"0", "all"},
		NameMemoryTableFunction:     {"", "a.b.c", "f(1); DROP TABLE t", `"f"`, "1f", "a.", "f\n"},
		NameTableDegreePrefix + "t": {"0", "x"},
	} {
		for _, value := range values {
			_, err := Load("duckdb:", Option{name, value})
			wantError(t, err, "connector option", name, "allowed")
		}
	}
}

func TestTableDegree(t *testing.T) {
	c := mustLoad(t, "duckdb:?dbsl/table_degree/Sales.ITEM=8&dbsl/table_degree/zeta=2", Option{"dbsl/table_degree/item", "4"})
	for _, tc := range []struct {
		schema, table string
		want          int
	}{{"SALES", "item", 8}, {"main", "Item", 4}, {"", "item", 4}, {"sales", "zeta", 2}, {"sales", "other", 0}} {
		if got := c.Settings.TableDegree(tc.schema, tc.table); got != tc.want {
			t.Errorf("TableDegree(%q, %q) = %d, want %d", tc.schema, tc.table, got, tc.want)
		}
	}
	want := []Entry{
		{"dbsl/table_degree/item", "4", "connector option"},
		{"dbsl/table_degree/sales.item", "8", "connection string"},
		{"dbsl/table_degree/zeta", "2", "connection string"},
	}
	if got := c.Entries()[len(fixedSettings):]; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	for _, table := range []string{"", "a.", ".a", "a.b.c", `"a"`} {
		_, err := Load("duckdb:", Option{NameTableDegreePrefix + table, "2"})
		wantError(t, err, "schema.table")
	}
}

func TestMisspeltNames(t *testing.T) {
	for _, tc := range []struct {
		name, hint string
		inProfile  bool
	}{
		{"dbsl/max_degre", "did you mean " + NameMaxDegree, true},
		{"dbls/max_degree", "did you mean " + NameMaxDegree, true},
		{"dbsl_max_degree", "did you mean " + NameMaxDegree, true},
		{"dbsl/speed", "allowed: " + NameUseMemoryTable, true},
		{"dbsl/table_degree", "allowed", true},
		{"dbls/table_degree/item", "allowed", true},
		{"LOB File Threshold", "did you mean " + NameLOBFileThreshold, true},
		{"LOBFileTreshold", "did you mean " + NameLOBFileThreshold, false},
		{"TMPDIR", "did you mean " + NameTempDir, false},
		{"dbs/db6/dbsl_use_memtab_for_atomic_modfy", "did you mean " + NameUseMemoryTable, false},
		{"dbs/db2/dbsl_use_insert_ignore_duplicate", "did you mean " + NameUseIgnoreDuplicates, false},
		{"dbs/db6/dbsl_use_memtab", "allowed", false},
	} {
		t.Run(tc.name, func(t *testing.T) {
			_, err := Load("duckdb:", Option{tc.name, "1"})
			wantError(t, err, "connector option", tc.name, tc.hint)
			for _, start := range []string{"duckdb:?", "postgres://h?", "DSN=a;"} {
				_, err = Load(start + tc.name + "=1")
				wantError(t, err, "connection string", tc.name, tc.hint)
			}
			instance, _ := useProfiles(t, tc.name+" = 1", "")
			if tc.inProfile {
				_, err = Load("duckdb:")
				wantError(t, err, instance, "line 1", tc.name, tc.hint)
			} else {
				mustLoad(t, "duckdb:")
			}
			path := useINI(t, "[COMMON]\n"+tc.name+"=1")
			_, err = Load("duckdb:")
			wantError(t, err, path, "line 2", tc.name, tc.hint)
		})
	}
}

func TestPrecedence(t *testing.T) {
	const sources = 6
	for strongest := range sources {
		// Source number n sets the value n+1, unless it is stronger than the one under test.
		pair := func(n int) string {
			if n < strongest {
				return ""
			}
			return NameMaxDegree + "=" + strconv.Itoa(n+1)
		}
		var options []Option
		if strongest == 0 {
			options = []Option{{NameMaxDegree, "99"}, {NameMaxDegree, "1"}}
		}
		ini := useINI(t, "[COMMON]\n"+pair(3)+"\n[other]\ndbsl/max_degree=98\n[sales]\n"+pair(2))
		instance, defaults := useProfiles(t, pair(4), pair(5))
		names := [sources]string{"connector option", "connection string", ini + " [SALES]", ini + " [COMMON]", instance, defaults}

		c := mustLoad(t, "DSN=Sales;"+pair(1), options...)
		want := Entry{NameMaxDegree, strconv.Itoa(strongest + 1), names[strongest]}
		if got := entryOf(t, c, NameMaxDegree); got != want || c.Settings.MaxDegree != strongest+1 {
			t.Errorf("got %v and %d, want %v", got, c.Settings.MaxDegree, want)
		}
	}
}

func TestOverriddenValueIsStillChecked(t *testing.T) {
	_, err := Load("duckdb:?dbsl/max_degree=many", Option{NameMaxDegree, "2"})
	wantError(t, err, "connection string", `"many"`)
}
