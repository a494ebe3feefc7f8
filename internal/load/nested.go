package load

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/go-dbsl/go-dbsl/memtable"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// isNested reports whether a type, as DuckDB spells it, holds other values.
func isNested(sqlType string) bool {
	base, _, _ := strings.Cut(sqlType, "(")
	return strings.HasSuffix(sqlType, "]") || base == "STRUCT" || base == "MAP" || base == "UNION" || base == "VARIANT"
}

var (
	stringOrBracket = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|[\[\]]`)
	elementEscaper  = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	arrayBraces     = map[string]string{"[": "{", "]": "}"}

	integerList = regexp.MustCompile(`^U?(TINYINT|SMALLINT|INTEGER|BIGINT|HUGEINT)\[`)
	// notPlainInteger finds what DuckDB's cast would round or read in another base.
	notPlainInteger = regexp.MustCompile(`\.\d*[1-9]|[eE]-|[_xXbB]`)
)

// putNested appends a list or a struct in the server's own spelling. JSON is
// respelt, since the server would read its escapes otherwise.
func (c *converter) putNested(dst *memtable.Vector, text string) error {
	if integerList.MatchString(c.column.SQLType) && notPlainInteger.MatchString(text) {
		return fmt.Errorf("%.50q is not a list of whole numbers", text)
	}
	if json.Valid([]byte(text)) {
		text = stringOrBracket.ReplaceAllStringFunc(text, func(token string) string {
			var element string
			if json.Unmarshal([]byte(token), &element) == nil {
				return `"` + elementEscaper.Replace(element) + `"`
			}
			if c.dialect == rewrite.Postgres {
				return arrayBraces[token]
			}
			return token
		})
	}
	dst.AppendString(text)
	return nil
}
