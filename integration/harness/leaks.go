package harness

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"
)

// ExpectNoLeaks checks, once the pools opened after it are closed, that they
// left no goroutine, file descriptor or engine handle. The caller passes engine.Live,
// which would link DuckDB here.
func ExpectNoLeaks(t *testing.T, liveHandles func() int) {
	goroutines, files, handles := goleak.IgnoreCurrent(), len(OpenFiles("")), liveHandles()
	t.Cleanup(func() {
		goleak.VerifyNone(t, goroutines)
		if now := len(OpenFiles("")); now > files {
			t.Errorf("%d file descriptors are open, and %d were before", now, files)
		}
		if now := liveHandles(); now > handles {
			t.Errorf("%d engine handles are alive, and %d were before", now, handles)
		}
	})
}

// WantNoSpillFile checks that no file of the folder has a name or is held open.
func WantNoSpillFile(t Tester, folder string) {
	t.Helper()
	named, err := os.ReadDir(folder)
	Must(t, err)
	if open := OpenFiles(folder); len(named)+len(open) > 0 {
		t.Fatalf("spill files remain: %v named, %v open", named, open)
	}
}

// OpenFiles returns a path for each descriptor of this process whose file starts with
// the prefix. Only Linux lists them; elsewhere there are none.
func OpenFiles(prefix string) []string {
	descriptors, _ := filepath.Glob("/proc/self/fd/*")
	return slices.DeleteFunc(descriptors, func(descriptor string) bool {
		file, err := os.Readlink(descriptor)
		return err != nil || !strings.HasPrefix(file, prefix)
	})
}
