package scratch

import (
	"os"

	"golang.org/x/sys/unix"
)

// createUnnamed fails with errors.ErrUnsupported on a file system without O_TMPFILE.
func createUnnamed(dir string) (*os.File, error) {
	return os.OpenFile(dir, os.O_RDWR|unix.O_TMPFILE, 0o600)
}
