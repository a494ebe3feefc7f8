package load

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// replacement is what a decoder puts for bytes that mean nothing.
const replacement = string(utf8.RuneError)

// byteOrderMarks holds the encoding that each mark announces; nil is UTF-8.
var byteOrderMarks = map[string]encoding.Encoding{
	"\xef\xbb\xbf": nil,
	"\xff\xfe":     unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
	"\xfe\xff":     unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
}

// DecodeText returns the input as UTF-8, by its byte order mark if it has one. Reading fails at invalid UTF-16.
func DecodeText(input io.Reader) io.Reader { return decode(bufio.NewReader(input), nil) }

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
	name, _ := htmlindex.Name(from)                            // every encoding here is in the index
	genuine, _ := from.NewEncoder().Bytes([]byte(replacement)) // most encodings have none
	return transform.NewReader(content, strictDecoder{Transformer: from.NewDecoder(), name: name, genuine: genuine})
}

// encodingError says that bytes are not valid in the encoding of that name.
type encodingError struct{ name string }

func (e encodingError) Error() string {
	return "the text is not valid " + e.name
}

// strictDecoder fails where its decoder would put U+FFFD for invalid bytes. The
// decoder never sees a whole genuine one, so each that it puts is a fault.
type strictDecoder struct {
	transform.Transformer
	name string
	// genuine is U+FFFD in the encoding.
	genuine []byte
}

// Transform implements [transform.Transformer].
func (d strictDecoder) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	for err == nil && read < len(src) {
		var moreWritten, moreRead int
		moreWritten, moreRead, err = d.step(dst[written:], src[read:], atEOF)
		written += moreWritten
		read += moreRead
	}
	return written, read, err
}

// step decodes one genuine U+FFFD, or the text up to what may be the next.
func (d strictDecoder) step(dst, src []byte, atEOF bool) (written, read int, err error) {
	next := bytes.Index(src, d.genuine)
	switch {
	case len(d.genuine) == 0 || next < 0:
		return d.refuseReplacement(dst, src, atEOF)
	case next == 0 && len(dst) < len(replacement):
		return 0, 0, transform.ErrShortDst
	case next == 0:
		return copy(dst, replacement), len(d.genuine), nil
	}
	// The match may straddle two characters, so the first of them is left whole.
	written, read, err = d.refuseReplacement(dst, src[:next+len(d.genuine)-1], false)
	switch {
	case !errors.Is(err, transform.ErrShortSrc):
		return written, read, err
	case read == 0: // half of a surrogate pair
		return 0, 0, encodingError{d.name}
	}
	return written, read, nil
}

func (d strictDecoder) refuseReplacement(dst, src []byte, atEOF bool) (written, read int, err error) {
	written, read, err = d.Transformer.Transform(dst, src, atEOF)
	fault := bytes.Index(dst[:written], []byte(replacement))
	if fault >= 0 {
		return fault, read, encodingError{d.name}
	}
	return written, read, err
}
