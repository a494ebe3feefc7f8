package cast

import (
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// escapedByte is how DuckDB writes a byte among letters, and PostgreSQL's text format the start of hexadecimal digits.
var escapedByte = regexp.MustCompile(`\\x[[:xdigit:]]{2}`)

// The values of --binary.
const (
	BinaryEscape = "escape"
	BinaryRaw    = "raw"
)

// ErrAmbiguous marks a value that stops the load whatever the reject limit, as a flag has to say what the file means.
var ErrAmbiguous = errors.New("is ambiguous")

// putBlob takes \x and hexadecimal digits, as the command prints bytes, or else the text's own bytes.
func (c *Converter) putBlob(dst *vector.Vector, text string) error {
	isPrintable := !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
	switch {
	case c.Decoded && strings.ContainsFunc(text, func(r rune) bool { return r > '\x7f' }):
		return fmt.Errorf(`--encoding would change the bytes of %.50q: write them as \x and hexadecimal digits`, text)
	case c.Binary == BinaryRaw || !strings.Contains(text, `\`):
	case isPrintable && strings.HasPrefix(text, `\x`):
		return putHex(dst, text)
	case c.Binary == BinaryEscape:
		return putEscaped(dst, text)
	case isPrintable && strings.HasPrefix(text, `\\x`):
		return fmt.Errorf("%.50q starts with an escaped backslash: give --escape backslash", text)
	case isPrintable && strings.Contains(text, `\x`) && escapedByte.MatchString(text):
		return notHex(text)
	case isPrintable:
		if _, isEscaped := value.UnescapeBytes(text); isEscaped {
			return fmt.Errorf("%.50q %w, as it may hold PostgreSQL's escapes for bytes: give --binary escape to read them, or --binary raw to keep the backslashes",
				text, ErrAmbiguous)
		}
	}
	dst.AppendString(text)
	return nil
}

func putEscaped(dst *vector.Vector, text string) error {
	data, isEscaped := value.UnescapeBytes(text)
	if !isEscaped {
		return fmt.Errorf("%.50q has a backslash before neither three octal digits nor another backslash", text)
	}
	dst.AppendBytes(data)
	return nil
}

// putHex takes one \x, or one before each byte. DuckDB's \xAAbc has digits in both cases, of which the last two are letters.
func putHex(dst *vector.Vector, text string) error {
	digits := strings.ReplaceAll(text, `\x`, "")
	prefixes := strings.Count(text, `\x`)
	mixesCases := strings.ContainsAny(digits, "ABCDEF") && strings.ContainsAny(digits, "abcdef")
	data, err := hex.DecodeString(digits)
	if err != nil || prefixes > 1 && prefixes != len(data) || prefixes == 1 && mixesCases {
		return notHex(text)
	}
	dst.AppendBytes(data)
	return nil
}

func notHex(text string) error {
	return fmt.Errorf(`%.50q is not \x with pairs of hexadecimal digits in one case; DuckDB writes those for '\x' || hex(value)`, text)
}
