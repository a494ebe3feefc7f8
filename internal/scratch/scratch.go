// Package scratch makes temporary files that only their owner can read and
// that do not outlive the process.
package scratch

import (
	"errors"
	"os"
)

// File is a temporary file. Closing it removes it.
type File struct {
	*os.File
	named bool
}

// Create makes a file in dir, or in the system's folder if that is "". On Linux
// it never has a name, so not even a kill can leave it behind. Elsewhere it
// loses its name at once, if the system can do that.
func Create(dir string) (*File, error) {
	file, err := CreateOpenable(dir)
	if err == nil && file.named {
		file.named = os.Remove(file.Name()) != nil
	}
	return file, err
}

// CreateOpenable is Create for a file that is opened again. Outside Linux it keeps its name for that.
func CreateOpenable(dir string) (*File, error) {
	if dir == "" {
		dir = os.TempDir()
	}
	file, err := createUnnamed(dir)
	if err == nil {
		return &File{File: file}, nil
	}
	if errors.Is(err, errors.ErrUnsupported) {
		file, err = os.CreateTemp(dir, "dbsl-*")
	}
	if err != nil {
		return nil, err
	}
	return &File{File: file, named: true}, nil
}

// Close closes and removes the file.
func (f *File) Close() error {
	if err := f.File.Close(); !f.named {
		return err
	}
	return os.Remove(f.Name())
}
