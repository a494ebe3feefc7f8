package memtable

import (
	"cmp"
	"fmt"
	"os"

	"github.com/go-dbsl/go-dbsl/internal/scratch"
)

// spillFile holds the blocks past a table's threshold.
type spillFile struct {
	file *scratch.File
	size int64
}

// append writes a block and returns its offset. The file is created on first use.
func (s *spillFile) append(dir string, block []byte) (offset int64, err error) {
	if s.file == nil {
		s.file, err = scratch.Create(dir, false)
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
	return s.file.Close()
}
