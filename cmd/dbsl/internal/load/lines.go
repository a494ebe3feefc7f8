package load

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
)

// MaxLineSize is the most bytes in a line or a CSV row, and so in a field.
const MaxLineSize = 16 << 20

var (
	errLongLine = fmt.Errorf("the line is past the limit of %d MiB", MaxLineSize>>20)
	errNotUTF8  = errors.New("the text is not UTF-8: name its encoding, as in --encoding windows-1252")
	// errStop ends a walk early, and is no failure.
	errStop = errors.New("stop")
)

// lineVisitor takes a line's number, from 1, and text that is valid until it returns.
type lineVisitor func(line int, text []byte) error

// eachLine calls visit with each physical line, including its end.
func (f *file) eachLine(ctx context.Context, visit lineVisitor) error {
	lines := bufio.NewScanner(f.reader())
	lines.Buffer(make([]byte, 1<<16), MaxLineSize+len("\r\n"))
	var end byte
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if end == 0 {
			end = lineEnd(data)
		}
		if i := bytes.IndexByte(data, end); i >= 0 {
			return i + 1, data[:i+1], nil
		}
		if atEOF && len(data) > 0 {
			return len(data), data, nil
		}
		return 0, nil, nil
	})
	line := 1
	for ; lines.Scan(); line++ {
		if line%1024 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		if err := visit(line, lines.Bytes()); errors.Is(err, errStop) {
			return nil
		} else if err != nil {
			return err
		}
	}
	if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
		return f.fault(line, "", errLongLine)
	} else if err != nil {
		return f.fault(line, "", withoutPath(err))
	}
	return nil
}

// lineEnd returns a line feed, unless the first line ends as on old Macs.
func lineEnd(start []byte) byte {
	if i := bytes.IndexAny(start, "\r\n"); i >= 0 {
		const mostStrayReturns = 16 // more in a row are blank lines
		next := bytes.TrimLeft(start[i:], "\r")
		if len(next) > 0 && next[0] != '\n' || len(next) == 0 && len(start)-i > mostStrayReturns {
			return '\r'
		}
	}
	return '\n'
}

func withoutLineEnd(text []byte) []byte { return bytes.TrimRight(text, "\r\n") }
