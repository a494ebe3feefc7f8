package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/infile"
)

const causesSuffix = ".causes"

// outputs are the files of --skipped and --rejects. They are opened before the load, so that a bad
// path fails early. They are written only after it, so that a load that fails leaves them as they were.
type outputs struct {
	*app
	inputs []string
	files  []*os.File
	// made holds the files that open has created. close removes them, unless finish was called.
	made []string
}

func (o *outputs) openAll(ctx context.Context, f *loadFlags) (err error) {
	if f.skippedPath != "" {
		f.Skipped, err = o.openList(ctx, "--skipped", f.skippedPath)
	}
	if err != nil || f.rejectsPath == "" {
		return err
	}
	return o.openRejects(ctx, f)
}

func (o *outputs) openRejects(ctx context.Context, f *loadFlags) (err error) {
	path := f.rejectsPath
	f.Rejects, err = o.openList(ctx, "--rejects", path)
	if err != nil || path == os.DevNull {
		return err
	}
	if isStream(path) {
		f.MoreRejects = func(int, string) (*os.File, error) {
			return nil, usageError{fmt.Errorf("--rejects: the inputs differ in format or header, and %s can take only one; name a file", path)}
		}
		return nil
	}
	f.MoreRejects = func(number int, extension string) (*os.File, error) {
		return o.open(ctx, "--rejects", numberedPath(path, number, extension))
	}
	f.Causes, err = o.open(ctx, "--rejects", path+causesSuffix)
	return err
}

// isStream reports whether a path names a device or a descriptor. No file can be made beside it, and what it holds already is not ours.
func isStream(path string) bool {
	return slices.Contains([]string{"/dev", "/dev/fd", "/dev/pts", "/proc/self/fd"}, filepath.Dir(path))
}

// openList shares the command's own streams. If one leads to a file, a second handle would have its own position, and they would overwrite each other.
func (o *outputs) openList(ctx context.Context, flag, path string) (io.Writer, error) {
	switch path {
	case "-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1":
		return o.stdout, nil
	case "/dev/stderr", "/dev/fd/2", "/proc/self/fd/2":
		return o.stderr, nil
	}
	return o.open(ctx, flag, path)
}

// numberedPath returns bad.2.jsonl for bad.csv. The extension, which may be empty, has the file read as its input was.
func numberedPath(path string, number int, extension string) string {
	stem := strings.TrimSuffix(path, filepath.Ext(path))
	return strings.TrimSuffix(fmt.Sprintf("%s.%d.%s", stem, number, extension), ".")
}

func (o *outputs) open(ctx context.Context, flag, path string) (*os.File, error) {
	target, err := os.Stat(path)
	if err == nil && o.isInUse(target) {
		return nil, usageError{fmt.Errorf("%s: %s is an input, the database or another output, and would be overwritten", flag, path)}
	}
	isNew := err != nil
	mode := os.O_WRONLY | os.O_CREATE
	if isStream(path) {
		mode |= os.O_APPEND
	}
	file, err := infile.OpenFile(ctx, path, mode)
	if err != nil {
		return nil, usageError{fmt.Errorf("%s: %w", flag, err)}
	}
	o.files = append(o.files, file)
	if isNew {
		o.made = append(o.made, path)
	}
	return file, nil
}

func (o *outputs) isInUse(target os.FileInfo) bool {
	paths := slices.Clone(o.inputs)
	for _, config := range []*cli_ini.Config{o.config, o.source} {
		if path := databaseFile(config); path != "" {
			paths = append(paths, path, path+".wal")
		}
	}
	for _, file := range o.files {
		paths = append(paths, file.Name())
	}
	return target.Mode().IsRegular() && slices.ContainsFunc(paths, func(path string) bool {
		info, err := os.Stat(path)
		if file, ok := o.stdin.(*os.File); ok && path == infile.Standard {
			info, err = file.Stat()
		}
		return err == nil && os.SameFile(info, target)
	})
}

// databaseFile returns "" for a database that is no file.
func databaseFile(config *cli_ini.Config) string {
	if config == nil || config.Backend != cli_ini.DuckDB || strings.HasPrefix(config.DSN, ":memory:") {
		return ""
	}
	path, _, _ := strings.Cut(config.DSN, "?")
	return path
}

// finish truncates each file after what was written, which removes the rest of its old content.
func (o *outputs) finish() (err error) {
	o.made = nil
	for _, file := range o.files {
		if info, statErr := file.Stat(); statErr == nil && info.Mode().IsRegular() && !isStream(file.Name()) {
			end, seekErr := file.Seek(0, io.SeekCurrent)
			err = errors.Join(err, seekErr, file.Truncate(end))
		}
	}
	return err
}

func (o *outputs) close() {
	for _, file := range o.files {
		_ = file.Close() // its writes are not buffered, and are checked
	}
	for _, path := range o.made {
		_ = os.Remove(path) // it is empty, and does no harm
	}
}
