package load

import (
	"bufio"
	"bytes"
	"cmp"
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

	"golang.org/x/text/encoding"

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
	return writeTemporary(name, s.Spill.TempDir, func(w io.Writer) error {
		// A read from a pipe or a terminal cannot be cancelled, so it is left behind.
		pipe, feed := io.Pipe()
		go func() { feed.CloseWithError(unpack(feed, input, s.encoding)) }()
		defer context.AfterFunc(ctx, func() { feed.CloseWithError(ctx.Err()) })()
		defer func() { _ = pipe.Close() }()

		buffer := make([]byte, 1<<16)
		for copied := int64(0); ; {
			n, err := pipe.Read(buffer)
			if errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return cmp.Or(ctx.Err(), placeIn(name, err))
			}
			if _, err := w.Write(buffer[:n]); err != nil {
				return err
			}
			copied += int64(n)
			s.Progress("copying "+name, copied, 0)
		}
	})
}

// placeIn names the file in an error that may know its line.
func placeIn(name string, err error) error {
	placed, ok := errors.AsType[*InputError](err)
	if !ok {
		placed = &InputError{Err: withoutPath(err)}
	}
	placed.File = name
	return placed
}

func unpack(w io.Writer, input io.Reader, from encoding.Encoding) error {
	content := bufio.NewReaderSize(input, 1<<16)
	start, err := content.Peek(len(gzipMagic))
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if string(start) == gzipMagic {
		unzipped, err := gzip.NewReader(content)
		if err != nil {
			return damagedGzip(err)
		}
		content = bufio.NewReaderSize(gzipReader{unzipped}, 1<<16)
	}
	start, _ = content.Peek(len(parquetMagic) + 1)
	if isParquet(string(start)) {
		_, err = io.Copy(w, content)
		return err
	}
	lines := &lineLimiter{Writer: w}
	_, err = io.Copy(lines, decode(content, from))
	if errors.As(err, new(encodingError)) {
		return &InputError{Line: lines.reached(), Err: fmt.Errorf("%w: the file is damaged, or --encoding must name another", err)}
	}
	return err
}

// gzipReader says whose errors it returns.
type gzipReader struct{ io.Reader }

func (r gzipReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = damagedGzip(err)
	}
	return n, err
}

func damagedGzip(err error) error {
	return fmt.Errorf("the gzip data is damaged or cut short: %w", err)
}

// lineLimiter refuses an endless line before it fills the disk.
type lineLimiter struct {
	io.Writer
	feeds, returns, length int
}

// reached returns the number of the line being written. Old Macs end lines with a return alone.
func (l *lineLimiter) reached() int { return cmp.Or(l.feeds, l.returns) + 1 }

func (l *lineLimiter) Write(p []byte) (int, error) {
	l.feeds += bytes.Count(p, []byte{'\n'})
	l.returns += bytes.Count(p, []byte{'\r'})
	if end := bytes.LastIndexAny(p, "\r\n"); end >= 0 {
		l.length = len(p) - end - 1
	} else if l.length += len(p); l.length > MaxLineSize {
		return 0, &InputError{Line: l.reached(), Err: errLongLine}
	}
	return l.Writer.Write(p)
}

// writeTemporary makes a file that only its owner can read.
func writeTemporary(name, dir string, fill func(io.Writer) error) (*file, error) {
	handle, err := scratch.Create(dir, !byDescriptor)
	if err != nil {
		return nil, fmt.Errorf("making a temporary file in TempDir: %w", err)
	}
	f := &file{name: name, handle: handle.File, closer: handle}
	buffered := bufio.NewWriterSize(handle, 1<<16)
	err = fill(buffered)
	if err == nil {
		err = buffered.Flush()
	}
	if err == nil {
		f.size, err = handle.Seek(0, io.SeekCurrent)
	}
	if err != nil {
		f.close()
		return nil, err
	}
	return f, nil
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
