package cli_ini

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const cleanINI = "[COMMON]\nLOBFileThreshold=1\n[SALES]\nPWD=hunter2\nLOBFileThreshold=42\n"

func sampleDir(t *testing.T) string {
	t.Helper()
	dir := filepath.FromSlash("../../shared/data/config")
	if _, err := os.Stat(dir); err != nil {
		t.Skip("the sample files are absent")
	}
	return dir
}

func utf16(t *testing.T, order unicode.Endianness, bom unicode.BOMPolicy, text string) string {
	t.Helper()
	encoded, err := unicode.UTF16(order, bom).NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func TestSampleINI(t *testing.T) {
	dir := sampleDir(t)
	for _, path := range []string{dir, filepath.Join(dir, cliININame)} {
		t.Setenv(envCLIINI, path)
		for dsn, want := range map[string]int64{"DSN=sales": 1048576, "dsn={Sales};": 1048576, "DSN=other": 52428800, "duckdb:": 52428800} {
			if got := mustLoad(t, dsn).Settings.LOBFileThreshold; got != want {
				t.Errorf("%s: got %d, want %d", dsn, got, want)
			}
		}
		if got := mustLoad(t, "DSN=sales").Redact("<ab#cd=ef>"); got != "<xxxxx>" {
			t.Errorf("got %q", got)
		}
	}
}

func TestINIAsUsersSaveIt(t *testing.T) {
	replace := func(old, with string) string { return strings.ReplaceAll(cleanINI, old, with) }
	above := func(line string) string { return replace("PWD=hunter2\n", "PWD=hunter2\n"+line+"\n") }
	for name, content := range map[string]string{
		"clean":              cleanINI,
		"BOM":                "\uFEFF" + cleanINI,
		"BOM in the middle":  replace("[SALES]", "\uFEFF[SALES]"),
		"CRLF":               replace("\n", "\r\n"),
		"CR":                 replace("\n", "\r"),
		"UTF-16LE":           utf16(t, unicode.LittleEndian, unicode.UseBOM, replace("\n", "\r\n")),
		"UTF-16BE":           utf16(t, unicode.BigEndian, unicode.UseBOM, cleanINI),
		"lower case":         strings.ToLower(cleanINI),
		"blanks":             replace("=", "\t=\u00a0 "),
		"indented":           replace("\n", " \n\t"),
		"padded heading":     replace("[SALES]", "[ SALES ] ; see [1]"),
		"double quotes":      replace("42", `"42"`),
		"single quotes":      replace("42", `'42' ; bytes`),
		"comment after":      replace("42", "42 # bytes"),
		"Latin-1 comment":    above("; gr\xf6\xdfer"),
		"commented out":      above("#LOBFileThreshold=7"),
		"trailing backslash": above(`DiagPath=C:\diag\`),
		"open backquote":     above("Note=`a"),
		"open triple quote":  above(`Note="""a`),
		"stray lines":        "My settings\n" + above("-----\n=\n\"oops\nsome words"),
		"repeated key":       cleanINI + "LOBFileThreshold=7\n",
		"repeated section":   above("[OTHER]\ndbsl/nonsense=1\n[sales]"),
		"many parameters":    above(strings.Repeat("Patch2=15,16\n", 500)),
	} {
		t.Run(name, func(t *testing.T) {
			useINI(t, content)
			c := mustLoad(t, "DSN=sales")
			if c.Settings.LOBFileThreshold != 42 || c.Redact(testPassword) != passwordMask {
				t.Errorf("got %d and %q", c.Settings.LOBFileThreshold, c.Redact(testPassword))
			}
		})
	}
}

func TestINIValues(t *testing.T) {
	for written, want := range map[string]string{
		`C:\temp\`:             `C:\temp\`,
		`"C:\my temp\" ; fast`: `C:\my temp\`,
		`\\host\share`:         `\\host\share`,
		`/a#b;c=d`:             `/a#b;c=d`,
		`/disk #2`:             `/disk #2`,
		`"/a ; b"`:             `/a ; b`,
		`/größe/%(x)s/$(y)`:    `/größe/%(x)s/$(y)`,
	} {
		useINI(t, "[COMMON]\nTempDir="+written+"\ndbsl/max_degree=77")
		if got := mustLoad(t, "duckdb:").Settings; got.TempDir != want || got.MaxDegree != 77 {
			t.Errorf("%s: got %+v", written, got)
		}
	}
}

func TestRefusedINI(t *testing.T) {
	for name, tc := range map[string]struct{ content, want string }{
		"bad value":          {"[SALES]\nPWD=hunter2\nLOBFileThreshold=25MB", `[SALES], line 3: LOBFileThreshold: bad value "25MB"; allowed`},
		"only a comment":     {"[SALES]\nTempDir= ; none", "bad value"},
		"Latin-1 value":      {"[SALES]\nTempDir=/gr\xf6\xdfe", "UTF-8"},
		"Latin-1 heading":    {"[VERK\xc4UFE]\nTempDir=/t", "UTF-8"},
		"invisible letter":   {"[SALES]\nTempDir\u200b=/t", "did you mean TempDir"},
		"no heading":         {"LOBFileThreshold=1\n[SALES]", "must stand under [COMMON]"},
		"no heading, colon":  {"LOBFileThreshold: 1\n[SALES]", "name = value"},
		"colon":              {"[SALES]\nLOBFileThreshold: 1", "name = value"},
		"word before":        {"[SALES]\nexport TempDir=/t", "name = value"},
		"open backquote":     {"[SALES]\nTempDir=`/t", "name = value"},
		"unclosed heading":   {"[SALES\nLOBFileThreshold=1", "line 1: a section's heading"},
		"unopened heading":   {"[COMMON]\nSALES]\nLOBFileThreshold=1", "line 2: a section's heading"},
		"text after heading": {"[SALES] PWD=hunter2", "a section's heading"},
		"UTF-16 without BOM": {utf16(t, unicode.LittleEndian, unicode.IgnoreBOM, cleanINI), "is not text"},
	} {
		t.Run(name, func(t *testing.T) {
			path := useINI(t, tc.content)
			_, err := Load("DSN=sales")
			wantError(t, err, path, tc.want)
		})
	}
}

func TestMissingINI(t *testing.T) {
	for _, path := range []string{t.TempDir(), filepath.Join(t.TempDir(), "absent.ini")} {
		t.Setenv(envCLIINI, path)
		_, err := Load("duckdb:")
		wantError(t, err, envCLIINI, path)
		if !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%v does not wrap fs.ErrNotExist", err)
		}
	}
}
