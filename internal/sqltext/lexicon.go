package sqltext

import (
	"strconv"
	"strings"
)

// IsDigit reports whether c is a decimal digit.
func IsDigit(c byte) bool { return c-'0' <= 9 }

// isLetter reports whether c can start an unquoted name.
func isLetter(c byte) bool { return c|0x20-'a' < 26 || c == '_' || c >= 0x80 }

// isWordPart reports whether c can continue an unquoted name.
func isWordPart(c byte) bool { return isLetter(c) || IsDigit(c) || c == '$' }

// BeforeOperand holds the keywords that an operand can follow.
var BeforeOperand = Keywords(`ALL AND ANY ASYMMETRIC BETWEEN BOTH BY CASE DEFAULT DISTINCT ELSE ESCAPE FIRST FOR FROM
	GROUPS HAVING ILIKE IN INTERVAL LEADING LIKE LIMIT NEXT NOT OFFSET ON OR PASSING PLACING RANGE RETURN RETURNING ROWS
	SELECT SIMILAR SOME SYMMETRIC TABLE THEN TO TRAILING USING VALUE VALUES VARIADIC WHEN WHERE ZONE`)

// Keywords returns the set of the words in a text.
func Keywords(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// dollarMarker returns $n, with a blank on each side where it would otherwise run into the word there.
func dollarMarker(before string, n int, after string) string {
	marker := "$" + strconv.Itoa(n)
	if before != "" && isWordPart(before[len(before)-1]) {
		marker = " " + marker
	}
	if after != "" && isWordPart(after[0]) {
		marker += " "
	}
	return marker
}
