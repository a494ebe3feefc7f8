//go:build db2

package db2_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/internal/dbtest/standin"
)

func TestMain(m *testing.M) { os.Exit(standin.Main(m)) }

func TestTraceOnTheCommandLineChangesNothing(t *testing.T) {
	dsn, dir := standin.DSN(t), t.TempDir()
	program, precious := filepath.Join(dir, "tracer"), filepath.Join(dir, "precious")
	if out, err := exec.Command("go", "build", "-tags", "db2", "-o", program, "./testdata/program").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	if err := os.WriteFile(precious, []byte("kept"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, args := range [][]string{{}, {"load", "traces.csv"}, {"-v", "tra", "ce"}, {"-trace", precious, "-v"}} {
		child := exec.Command(program, args...)
		child.Env = append(os.Environ(), "DSN="+dsn)
		out, err := child.CombinedOutput()
		if want := strings.Join(child.Args, " ") + " 42\n"; err != nil || string(out) != want {
			t.Errorf("%q: %v; printed %d bytes, want only %q", args, err, len(out), want)
		}
	}
	if content, err := os.ReadFile(precious); string(content) != "kept" {
		t.Errorf("the file named by -trace holds %d bytes, %v", len(content), err)
	}
}
