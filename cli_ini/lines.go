package cli_ini

import (
	"bytes"
	"fmt"
	"os"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"gopkg.in/ini.v1"
)

type lineKind int

const (
	strayLine   lineKind = iota // neither of the others
	headingLine                 // [name]
	pairLine                    // name = value
)

// A line is one line of db2cli.ini or a profile, other than a blank one or a comment.
type line struct {
	kind        lineKind
	number      int
	text        string
	name, value string
}

var (
	lineBreak = regexp.MustCompile(`\r\n|\r|\n`)
	word      = regexp.MustCompile(`[\w/.]+`)

	// A comment needs a blank before it, and "#" one after it too, so that "ab#cd" and "disk #2" stay whole.
	valueAndComment = regexp.MustCompile(`^(?:"([^"]*)"|'([^']*)'|(.*?))(?:(?:^|\s+)(?:;|#\s).*)?$`)

	// The library's own rules for these would cut passwords and join a Windows path to the next line.
	literalValues = ini.LoadOptions{
		KeyValueDelimiters:      "=",
		IgnoreContinuation:      true,
		IgnoreInlineComment:     true,
		PreserveSurroundedQuote: true,
	}
)

func readLines(path string) ([]line, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	if err != nil || bytes.ContainsRune(data, 0) {
		return nil, fmt.Errorf("%s is not text; allowed: UTF-8, or UTF-16 with a byte order mark", path)
	}
	var lines []line
	for i, text := range lineBreak.Split(string(data), -1) {
		// Files joined end to end have byte order marks in the middle.
		text = strings.TrimSpace(strings.TrimLeft(text, "\uFEFF"))
		if !isBlankOrComment(text) {
			lines = append(lines, parseLine(i+1, text))
		}
	}
	return lines, nil
}

func isBlankOrComment(text string) bool { return text == "" || text[0] == '#' || text[0] == ';' }

// parseLine gives the library one line at a time: an open quote then cannot swallow the
// settings below it, and errors get a line number in place of a quotation that may hold a password.
func parseLine(number int, text string) line {
	stray := line{kind: strayLine, number: number, text: text}
	file, err := ini.LoadSources(literalValues, []byte(text))
	if err != nil {
		return stray
	}
	sections := file.Sections()
	section := sections[len(sections)-1]
	if keys := section.Keys(); len(keys) > 0 {
		parts := valueAndComment.FindStringSubmatch(keys[0].Value())
		return line{kind: pairLine, number: number, text: text, name: keys[0].Name(), value: strings.Join(parts[1:], "")}
	}
	// The library reads to the last bracket, which may be a comment's, and drops whatever follows.
	_, after, closed := strings.Cut(text, "]")
	after = strings.TrimSpace(after)
	if !closed || !isBlankOrComment(after) {
		return stray
	}
	name, _, _ := strings.Cut(section.Name(), "]")
	return line{kind: headingLine, number: number, text: text, name: strings.Trim(name, " \t\"'")}
}

// assignment returns the setting on the line, or nil if the line is for another program.
// A line that names one of our settings, but not as name = value, is an error.
func (l line) assignment(source string, ours func(name string) bool) (*assignment, error) {
	at := origin{source, l.number}
	if l.kind == pairLine && ours(l.name) {
		return &assignment{origin: at, name: l.name, value: l.value}, nil
	}
	beforeValue, _, _ := strings.Cut(l.text, "=")
	for _, name := range word.FindAllString(beforeValue, -1) {
		if ours(name) {
			return nil, at.errorf("%s must be written as name = value, on a line of its own", name)
		}
	}
	return nil, nil
}
