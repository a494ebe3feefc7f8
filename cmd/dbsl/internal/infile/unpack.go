package infile

import (
	"archive/zip"
	"bufio"
	"bytes"
	"compress/bzip2"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/colname"
)

// container is a kind of file that is not text.
type container struct {
	name string
	// magic holds the first bytes that such a file can have, divided by |.
	magic string
	// unpack is set for a compressed stream.
	unpack func(io.Reader) (io.Reader, error)
}

// The containers that are read, beside compressed streams.
const parquet, zipArchive = "Parquet", "zip"

var containers = []container{
	{"gzip", "\x1f\x8b", func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) }},
	{"zstd", "\x28\xb5\x2f\xfd|\x50\x2a\x4d\x18", func(r io.Reader) (io.Reader, error) { return zstd.NewReader(r, zstd.WithDecoderConcurrency(1)) }},
	{"bzip2", "BZh", func(r io.Reader) (io.Reader, error) { return bzip2.NewReader(r), nil }},
	{name: parquet, magic: "PAR1\x15"}, // a page header or the footer follows
	{name: zipArchive, magic: "PK\x03\x04|PK\x05\x06"},
	{name: "xz", magic: "\xfd7zXZ"},
	{name: "lz4", magic: "\x04\x22\x4d\x18"},
	{name: "7z", magic: "7z\xbc\xaf"},
	{name: "rar", magic: "Rar!\x1a"},
	{name: "xls (Excel)", magic: "\xd0\xcf\x11\xe0"},
	{name: "Arrow", magic: "ARROW1\x00"},
	{name: "Avro", magic: "Obj\x01"},
	{name: "SQLite", magic: "SQLite format 3\x00"},
	{name: "PDF", magic: "%PDF-"},
}

// startSize is enough of a file to tell its container.
const startSize = 512

// containerOf returns the zero container for text.
func containerOf(start []byte) container {
	for _, c := range containers {
		isText := c.name == "bzip2" && !bytes.Contains(start, []byte("1AY&SY")) // a block's mark, as text may start with BZh too
		for magic := range strings.SplitSeq(c.magic, "|") {
			if bytes.HasPrefix(start, []byte(magic)) && !isText {
				return c
			}
		}
	}
	if bytes.Contains(start, []byte("\x00ustar")) {
		return container{name: "tar"}
	}
	return container{}
}

func unreadFormat(name string) error {
	return fmt.Errorf("the format is %s, which is not read: unpack the file, or save its rows as CSV", name)
}

// unpack copies input, unpacked and decoded.
func (f *File) unpack(ctx context.Context, input io.Reader) error {
	return f.Replace(ctx, func(out io.Writer) error {
		content := bufio.NewReaderSize(input, bufferSize)
		start, err := content.Peek(startSize)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		kind := containerOf(start)
		if kind.unpack == nil {
			return copyDecoded(out, content, f.options.Encoding)
		}
		f.Packed = true
		unpacked, err := kind.unpack(content)
		if err == nil {
			err = copyDecoded(out, bufio.NewReaderSize(unpacked, bufferSize), f.options.Encoding)
		}
		if err != nil && !errors.Is(err, ErrLongLine) && !errors.As(err, new(encodingError)) {
			return fmt.Errorf("the %s data is damaged or cut short: %w", kind.name, err)
		}
		return err
	})
}

func copyDecoded(out io.Writer, content *bufio.Reader, from encoding.Encoding) error {
	start, err := content.Peek(startSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	isArray := bytes.HasPrefix(bytes.TrimLeft(start, " \r\n\ufeff"), []byte("[")) // a JSON array may be one huge line
	var text io.Reader = content
	if containerOf(start).name == "" {
		text = decode(content, from)
		if !isArray {
			text = io.TeeReader(text, new(lineLimiter))
		}
	}
	_, err = io.Copy(out, text)
	return err
}

// lineLimiter refuses an endless line before it fills the disk.
type lineLimiter struct{ length int }

func (l *lineLimiter) Write(p []byte) (int, error) {
	l.length += len(p)
	if end := bytes.LastIndexAny(p, "\r\n"); end >= 0 {
		l.length = len(p) - end - 1
	}
	if l.length > MaxLineSize {
		return 0, ErrLongLine
	}
	return len(p), nil
}

// zipClutter matches folders, and what macOS adds to an archive.
var zipClutter = regexp.MustCompile(`/$|^__MACOSX/|\.DS_Store$`)

// unzip puts the one file of a zip archive in its place.
func (f *File) unzip(ctx context.Context) error {
	archive, err := zip.NewReader(f.Handle, f.Size)
	if err != nil {
		return f.Fault(0, "", fmt.Errorf("the zip archive or spreadsheet is damaged; save its rows as CSV: %w", err))
	}
	var names []string
	members := slices.DeleteFunc(archive.File, func(m *zip.File) bool { return zipClutter.MatchString(m.Name) })
	for _, m := range members {
		names = append(names, m.Name)
	}
	const encrypted = 1
	switch {
	case slices.Contains(names, "[Content_Types].xml"):
		return f.Fault(0, "", unreadFormat("xlsx (Excel) or another of Office's"))
	case slices.Contains(names, "mimetype"):
		return f.Fault(0, "", unreadFormat("ods (OpenDocument)"))
	case len(members) != 1:
		return f.Fault(0, "", fmt.Errorf("the zip archive must hold one file, but holds %d (%s): unpack it", len(names), colname.List(names)))
	case members[0].Flags&encrypted != 0:
		return f.Fault(0, "", unreadFormat("encrypted zip"))
	}
	content, err := members[0].Open()
	if err != nil {
		return f.Fault(0, "", err)
	}
	_, f.Extension = SplitName(names[0])
	f.Packed = true
	return f.unpack(ctx, content)
}
