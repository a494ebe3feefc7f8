package infile

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// replacement is what a decoder puts for bytes that mean nothing.
const replacement = string(utf8.RuneError)

// ErrNotUTF8 is for the readers, which check the text of a file that needs no decoding.
var ErrNotUTF8 = errors.New("the text is not UTF-8: name its encoding, as in --encoding windows-1252")

// byteOrderMarks holds the encoding that each mark announces; nil is UTF-8.
var byteOrderMarks = map[string]encoding.Encoding{
	"\xef\xbb\xbf": nil,
	"\xff\xfe":     unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
	"\xfe\xff":     unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
}

// ReadText returns up to most bytes of the input as UTF-8, by its byte order mark if it has one. It fails at invalid UTF-16.
func ReadText(ctx context.Context, input io.Reader, most int64) (string, error) {
	var text strings.Builder
	err := untilDone(ctx, func() error {
		_, err := io.Copy(&text, io.LimitReader(decode(bufio.NewReader(input), nil), most))
		return err
	})
	if err != nil {
		return "", err
	}
	return text.String(), nil
}

// decode returns the content as UTF-8. A byte order mark overrules the encoding given.
func decode(content *bufio.Reader, from encoding.Encoding) io.Reader {
	for mark, announced := range byteOrderMarks {
		start, _ := content.Peek(len(mark)) // a failure shows again in the read that follows
		if string(start) == mark {
			_, _ = content.Discard(len(mark)) // these bytes are in the buffer
			from = announced
			break
		}
	}
	if from == nil {
		return content
	}
	return transform.NewReader(content, strictDecoder{Transformer: from.NewDecoder(), from: from})
}

// encodingError says that bytes are not valid in an encoding.
type encodingError struct{ from encoding.Encoding }

func (e encodingError) Error() string {
	name, _ := htmlindex.Name(e.from) // every encoding here is in the index
	return "the text is not valid " + name
}

// strictDecoder fails where its decoder puts U+FFFD for invalid bytes. It tells
// those from a U+FFFD that the input holds by encoding the text again.
type strictDecoder struct {
	transform.Transformer
	from encoding.Encoding
}

// Transform implements [transform.Transformer].
func (d strictDecoder) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	written, read, err = d.Transformer.Transform(dst, src, atEOF)
	first := bytes.Index(dst[:written], []byte(replacement))
	if first < 0 {
		return written, read, err
	}
	if again, encodeErr := d.from.NewEncoder().Bytes(dst[:written]); encodeErr != nil || !bytes.Equal(again, src[:read]) {
		return first, read, encodingError{d.from}
	}
	return written, read, err
}
