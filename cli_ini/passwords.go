package cli_ini

import (
	"regexp"
	"strconv"
	"strings"
)

const (
	passwordMask  = "xxxxx"
	passwordWords = `(pwd|password|passphrase|secret|token|apikey|access_key)`
)

var (
	passwordName = regexp.MustCompile(`(?i)` + passwordWords + `$`)

	// A forgotten separator leaves a password inside the value before it.
	strayPassword = regexp.MustCompile(`(?i)` + passwordWords + `\s*=`)
)

// quoteIfHarmless quotes the user's text for an error, unless a piece of a connection string may have run into it.
func quoteIfHarmless(text string) string {
	if strings.ContainsAny(text, "=@") {
		return `(not shown: it holds "=" or "@")`
	}
	return strconv.Quote(text)
}

// mask hides each password in text, as it is and as %q would print it.
// It marks bytes before replacing any, so that passwords that overlap leave no remnant.
func mask(text string, passwords []string) string {
	hidden := make([]bool, len(text))
	for _, password := range passwords {
		quoted := strconv.Quote(password)
		markAll(hidden, text, password)
		markAll(hidden, text, quoted[1:len(quoted)-1])
	}
	var masked strings.Builder
	for i := range len(text) {
		switch {
		case !hidden[i]:
			masked.WriteByte(text[i])
		case i == 0 || !hidden[i-1]:
			masked.WriteString(passwordMask)
		}
	}
	return masked.String()
}

func markAll(marks []bool, text, part string) {
	for start := range len(text) {
		if strings.HasPrefix(text[start:], part) {
			for i := range len(part) {
				marks[start+i] = true
			}
		}
	}
}
