package cli_ini

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"
)

const (
	envCLIINI     = "DB2CLIINIPATH"
	cliININame    = "db2cli.ini"
	commonSection = "COMMON"
)

// readCLIINI returns our settings, strongest first, and the passwords from the data
// source's section and [COMMON]. The path is the file's or its folder's; "" reads nothing.
func readCLIINI(path, dataSource string) (assignments []assignment, passwords []string, err error) {
	if path == "" {
		return nil, nil, nil
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, cliININame)
	}
	lines, err := readLines(path)
	if err != nil {
		return nil, nil, fmt.Errorf("%s must name a readable %s or its folder: %w", envCLIINI, cliININame, err)
	}
	sections, err := groupSections(path, lines)
	if err != nil {
		return nil, nil, err
	}
	for _, name := range []string{dataSource, commonSection} {
		for _, l := range sections[strings.ToUpper(name)] {
			a, err := l.assignment(fmt.Sprintf("%s [%s]", path, strings.ToUpper(name)), isOurs)
			if err != nil {
				return nil, nil, err
			}
			if a != nil {
				assignments = append(assignments, *a)
			}
			passwords = append(passwords, passwordsOn(l)...)
		}
	}
	return assignments, passwords, nil
}

// groupSections files the lines under their upper-case headings, joining repeated sections.
// It refuses a broken heading, and one of our settings outside any section, where it would be ignored.
func groupSections(path string, lines []line) (map[string][]line, error) {
	sections := map[string][]line{}
	heading := ""
	for _, l := range lines {
		at := origin{path, l.number}
		switch {
		case l.kind == headingLine:
			heading = strings.ToUpper(l.name)
		case l.kind == strayLine && (strings.HasPrefix(l.text, "[") || strings.HasSuffix(l.text, "]")):
			return nil, at.errorf("a section's heading must be written as [name], on a line of its own")
		case heading != "" && !strings.ContainsRune(heading, utf8.RuneError):
			sections[heading] = append(sections[heading], l)
		default:
			a, err := l.assignment(path, isOurs)
			if a != nil {
				err = at.errorf("%s must stand under [%s] or a data source's heading, written in UTF-8",
					quoteIfHarmless(a.name), commonSection)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return sections, nil
}

// passwordsOn returns the password on a line both as Db2 reads it, to the line's end, and as we would.
func passwordsOn(l line) []string {
	name, written, _ := strings.Cut(l.text, "=")
	if !passwordName.MatchString(strings.TrimSpace(name)) {
		return nil
	}
	return []string{strings.TrimSpace(written), l.value}
}
