// Package infile opens a file so that it can be read many times, as Parquet or as UTF-8 without a BOM.
package infile

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
)

// Standard is the path that means [Options.Stdin].
const Standard = "-"

// MaxLineSize is the most bytes in a line or a row, and so in a field.
const MaxLineSize = 16 << 20

// ErrLongLine is the fault of a line past MaxLineSize.
var ErrLongLine = TextError{fmt.Errorf("the line is past the limit of %d MiB", MaxLineSize>>20)}

// Options say how files are opened.
type Options struct {
	Stdin io.Reader
	// Encoding is nil for UTF-8.
	Encoding encoding.Encoding
	TempDir  string
	// Progress is told how far a step is. Total is 0 where it is unknown.
	Progress func(step string, done, total int64)
}

// File is an input in place or, if it cannot be read as it is, a temporary copy.
type File struct {
	// Name is what messages call the file.
	Name string
	// Extension is csv for items.CSV.gz.
	Extension string
	Handle    *os.File
	Size      int64
	// Packed says that it was compressed, so unpacking would have failed if it were cut short.
	Packed bool
	// Notes tells the user what was left out.
	Notes []string

	options Options
	closer  io.Closer
}

// Open unpacks and decodes a file. The caller closes it, also after an error.
func Open(ctx context.Context, path string, options Options) (*File, error) {
	f := &File{Name: path, options: options}
	_, f.Extension = SplitName(path)
	err := f.open(ctx)
	if err == nil && f.container() == zipArchive {
		err = f.unzip(ctx)
	}
	if err == nil && f.container() != "" && !f.IsParquet() {
		err = f.Fault(0, "", unreadFormat(f.container()))
	}
	return f, err
}

func (f *File) open(ctx context.Context) error {
	if f.Name == Standard {
		f.Name = "standard input"
		return f.unpack(ctx, f.options.Stdin)
	}
	handle, err := OpenFile(ctx, f.Name, os.O_RDONLY)
	if err != nil {
		return f.Fault(0, "", err)
	}
	f.Handle, f.closer = handle, handle
	info, err := handle.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return f.unpack(ctx, handle)
	}
	f.Size = info.Size()
	start := f.start()
	kind := containerOf(start)
	hasBOM := len(start) > 0 && start[0] >= 0xEF
	if kind.unpack != nil || kind.name == "" && (hasBOM || f.options.Encoding != nil) {
		return f.unpack(ctx, handle)
	}
	return nil
}

// Close removes the copy, if there is one.
func (f *File) Close() {
	if f.closer != nil {
		_ = f.closer.Close() // nothing that was written is needed any more
	}
}

// Content returns a new reader at the file's start.
func (f *File) Content() *bufio.Reader {
	return bufio.NewReaderSize(io.NewSectionReader(f.Handle, 0, f.Size), bufferSize)
}

// start returns the first bytes. A failure to read them shows again in the read that follows.
func (f *File) start() []byte {
	first := make([]byte, startSize)
	n, _ := f.Handle.ReadAt(first, 0)
	return first[:n]
}

func (f *File) container() string { return containerOf(f.start()).name }

// IsParquet goes by the content.
func (f *File) IsParquet() bool { return f.container() == parquet }

// Opening returns the first two characters that are no white space.
func (f *File) Opening() (found string) {
	for text := f.Content(); len(found) < 2; {
		c, err := text.ReadByte()
		if err != nil {
			break
		} else if c > ' ' {
			found += string(rune(c))
		}
	}
	return found
}

// oldMacLine matches text whose first line ends in a return alone. Up to 16 returns before a line feed end one line.
var oldMacLine = regexp.MustCompile(`^[^\r\n]*(\r+[^\r\n]|\r{17})`)

// LineEnd returns the last byte of each line.
func (f *File) LineEnd() byte {
	start, _ := f.Content().Peek(bufferSize) // a failure shows again in the read that follows
	if oldMacLine.Match(start) {
		return '\r'
	}
	return '\n'
}

// LastLine returns the number of the line that follows the last line end.
func (f *File) LastLine(lineEnd byte) int {
	counter := &copyCounter{report: func(int64) {}}
	_, _ = io.Copy(counter, f.Content()) // the number only serves a message
	if lineEnd == '\r' {
		return counter.returns + 1
	}
	return counter.feeds + 1
}

var packedExtension = regexp.MustCompile(`(?i)\.(gz|zst|zstd|bz2|zip)$`)

// SplitName returns a file's name without folder and extensions, and its [File.Extension].
func SplitName(path string) (stem, extension string) {
	stem = packedExtension.ReplaceAllString(filepath.Base(path), "")
	extension = filepath.Ext(stem)
	return strings.TrimSuffix(stem, extension), strings.ToLower(strings.TrimPrefix(extension, "."))
}

// Note adds a note, unless an earlier pass over the file has added it.
func (f *File) Note(format string, args ...any) {
	if note := f.Name + ": " + fmt.Sprintf(format, args...); !slices.Contains(f.Notes, note) {
		f.Notes = append(f.Notes, note)
	}
}

// Fault places an error in the file. The line may be 0, and the column empty.
func (f *File) Fault(line int, column string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok { // which would name the file again, or its copy
		err = pathErr.Err
	}
	return &Error{File: f.Name, Line: line, Column: column, Err: err}
}
