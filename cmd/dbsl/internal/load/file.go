package load

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/flate"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/scratch"
)

// The first bytes of some kinds of file.
const (
	gzipMagic    = "\x1f\x8b"
	parquetMagic = "PAR1"
	zipMagic     = "PK\x03\x04"
)

// byDescriptor says that DuckDB can open a file by its descriptor, so that a
// temporary file needs no name and goes away with the process.
const byDescriptor = runtime.GOOS == "linux"

// file is input that can be read many times: Parquet, or text without a BOM.
type file struct {
	// name is what messages call the file.
	name   string
	handle *os.File
	size   int64
	closer io.Closer
	// notes tells the user what was left out.
	notes []string
}

// checkPaths refuses a mistyped path before a table is named after it, and before other files are read.
func checkPaths(paths []string) error {
	for _, path := range paths {
		if _, err := os.Stat(path); err != nil && path != StandardInput {
			return &InputError{File: path, Err: withoutPath(err)}
		}
	}
	return nil
}

// openFile opens a file in place if it can be read as it is, and copies it otherwise.
func openFile(ctx context.Context, path string, s *settings) (*file, error) {
	if path == StandardInput {
		return spool(ctx, "standard input", s.Stdin, s)
	}
	handle, err := os.Open(path)
	if err != nil {
		return nil, &InputError{File: path, Err: withoutPath(err)}
	}
	f := &file{name: path, handle: handle, closer: handle}
	if info, err := handle.Stat(); err == nil && info.Mode().IsRegular() {
		f.size = info.Size()
		start := f.start()
		hasBOM := start != "" && start[0] >= 0xEF
		if isParquet(start) || s.encoding == nil && !hasBOM && !strings.HasPrefix(start, gzipMagic) {
			return f, nil
		}
	}
	defer f.close()
	return spool(ctx, path, handle, s)
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// isParquet tells Parquet from text that starts alike by the page header or footer that follows.
func isParquet(start string) bool { return strings.HasPrefix(start, parquetMagic+"\x15") }

// spool copies input to a temporary file, unpacked and decoded.
func spool(ctx context.Context, name string, input io.Reader, s *settings) (*file, error) {
	handle, err := scratch.CreateOpenable(s.Spill.TempDir)
	if err != nil {
		return nil, fmt.Errorf("making a temporary file in TempDir: %w", err)
	}
	f := &file{name: name, handle: handle.File, closer: handle}
	if err := untilDone(ctx, func() error { return f.copyFrom(input, s) }); err != nil {
		f.close()
		return nil, err
	}
	return f, nil
}

// untilDone leaves work behind when the context ends, since a read from a pipe or a terminal cannot be cancelled.
func untilDone(ctx context.Context, work func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case err := <-done:
		return err
	}
}

func (f *file) copyFrom(input io.Reader, s *settings) error {
	content, err := gunzip(bufio.NewReaderSize(input, copySize))
	if err != nil {
		return f.readFault(0, err)
	}
	start, _ := content.Peek(len(parquetMagic) + 1) // a failure shows again in the read that follows
	lines := new(lineLimiter)
	input = content
	if !isParquet(string(start)) {
		input = io.TeeReader(decode(content, s.encoding), lines)
	}
	out, buffer := bufio.NewWriterSize(f.handle, copySize), make([]byte, copySize)
	for {
		n, readErr := input.Read(buffer)
		if _, err := out.Write(buffer[:n]); err != nil {
			return err
		}
		f.size += int64(n)
		s.Progress("copying "+f.name, f.size, 0)
		switch {
		case errors.Is(readErr, io.EOF):
			return out.Flush()
		case readErr != nil:
			return f.readFault(lines.reached(), readErr)
		}
	}
}

const copySize = 1 << 16

// gunzip returns content that is not gzipped as it is.
func gunzip(content *bufio.Reader) (*bufio.Reader, error) {
	start, err := content.Peek(len(gzipMagic))
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if string(start) != gzipMagic {
		return content, nil
	}
	unzipped, err := gzip.NewReader(content)
	return bufio.NewReaderSize(unzipped, copySize), err
}

// readFault says why the input could not be read, and names the line if its text is at fault.
func (f *file) readFault(line int, err error) error {
	switch {
	case errors.Is(err, errLongLine):
		return f.fault(line, "", err)
	case errors.As(err, new(encodingError)):
		return f.fault(line, "", fmt.Errorf("%w: the file is damaged, or --encoding must name another", err))
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, gzip.ErrHeader), errors.Is(err, gzip.ErrChecksum),
		errors.As(err, new(flate.CorruptInputError)):
		return f.fault(0, "", fmt.Errorf("the gzip data is damaged or cut short: %w", err))
	}
	return f.fault(0, "", withoutPath(err))
}

// lineLimiter counts the lines that are written to it, and refuses an endless line before it fills the disk.
type lineLimiter struct {
	feeds, returns, length int
}

// reached returns the number of the line being written. Old Macs end lines with a return alone.
func (l *lineLimiter) reached() int { return cmp.Or(l.feeds, l.returns) + 1 }

func (l *lineLimiter) Write(p []byte) (int, error) {
	l.feeds += bytes.Count(p, []byte{'\n'})
	l.returns += bytes.Count(p, []byte{'\r'})
	l.length += len(p)
	if end := bytes.LastIndexAny(p, "\r\n"); end >= 0 {
		l.length = len(p) - end - 1
	}
	if l.length > MaxLineSize {
		return 0, errLongLine
	}
	return len(p), nil
}

func (f *file) close() {
	_ = f.closer.Close() // nothing that was written is needed any more
}

var globEscaper = strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]")

// enginePath returns a path that DuckDB cannot take for a pattern or a URL.
func (f *file) enginePath() string {
	if byDescriptor {
		return "/proc/self/fd/" + strconv.Itoa(int(f.handle.Fd()))
	}
	absolute, _ := filepath.Abs(f.handle.Name()) // the file was opened from this working directory
	return globEscaper.Replace(absolute)
}

func (f *file) reader() io.Reader { return io.NewSectionReader(f.handle, 0, f.size) }

// start returns the first bytes. A failure to read them shows again in the read that follows.
func (f *file) start() string {
	var first [256]byte
	n, _ := f.handle.ReadAt(first[:], 0)
	return string(first[:n])
}

// opensWithBrace reports whether the first thing after any blank lines is {.
func (f *file) opensWithBrace() bool {
	text := bufio.NewReader(f.reader())
	for {
		c, err := text.ReadByte()
		if err != nil || c > ' ' {
			return c == '{'
		}
	}
}

// note adds a note once, however many passes come upon its cause.
func (f *file) note(format string, args ...any) {
	if note := f.name + ": " + fmt.Sprintf(format, args...); !slices.Contains(f.notes, note) {
		f.notes = append(f.notes, note)
	}
}

func (f *file) fault(line int, column string, err error) error {
	return &InputError{File: f.name, Line: line, Column: column, Err: err}
}
