package memtable

import (
	"cmp"
	"errors"
	"fmt"
	"os"
)

// spillFile holds the blocks past a table's threshold.
type spillFile struct {
	file *os.File
	size int64
	// named is set where an open file cannot lose its name, as on Windows.
	named bool
}

// append writes a block and returns its offset. The file is created on first
// use, readable by its owner only, and unlinked before it holds a byte, so
// that it goes away with the process however that ends.
func (s *spillFile) append(dir string, block []byte) (offset int64, err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp(dir, "dbsl-*.spill"); err == nil {
			s.named = os.Remove(s.file.Name()) != nil
		}
	}
	if err == nil {
		_, err = s.file.WriteAt(block, s.size)
	}
	if err != nil {
		return 0, fmt.Errorf("spilling rows past LOBFileThreshold to TempDir %s: %w", cmp.Or(dir, os.TempDir()), err)
	}
	s.size += int64(len(block))
	return s.size - int64(len(block)), nil
}

func (s *spillFile) read(into []byte, offset int64) error {
	if _, err := s.file.ReadAt(into, offset); err != nil {
		return fmt.Errorf("reading spilled rows: %w", err)
	}
	return nil
}

func (s *spillFile) close() error {
	if s.file == nil {
		return nil
	}
	err := s.file.Close()
	if s.named {
		err = errors.Join(err, os.Remove(s.file.Name()))
	}
	return err
}
