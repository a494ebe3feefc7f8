//go:build db2

package standin

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

type rule struct {
	pattern     *regexp.Regexp
	replacement string
}

func newRule(pattern, replacement string) rule {
	return rule{regexp.MustCompile("(?is)" + pattern), replacement}
}

var (
	functionCall = regexp.MustCompile(`TABLE\(([\w.]+)\(CAST\(\? AS BLOB\(2G\)\)\)( CARDINALITY \d+)?\) AS (\w+) \(((?:[^()]|\([^()]*\))*)\)`)
	hiddenText   = regexp.MustCompile("\x01\\d+\x01")

	typeRules = []rule{
		newRule(` (OCTETS|CODEUNITS16|CODEUNITS32)\)`, ")"),
		newRule(`\b(BLOB|VARBINARY)\b(\(\w+\))?|\b(VAR)?CHAR\(\d+\) FOR BIT DATA`, "bytea"),
		newRule(`\bVARGRAPHIC\(`, "varchar("),
		newRule(`\bDECFLOAT\(\d+\)`, "numeric"),
		newRule(`\bCLOB\b(\(\w+\))?`, "text"),
		newRule(`\bDOUBLE\b( PRECISION)?`, "double precision"),
	}
	statementRules = []rule{
		newRule(`^SET CURRENT LOCK TIMEOUT NOT WAIT$`, "SET lock_timeout = 20"),
		newRule(`^SET CURRENT ISOLATION UR$`, "SET transaction_read_only = off"), // a harmless statement; checkStatement does the rest
		newRule(`\bHEX\(`, "sysibm.hex("),
		newRule(`^CREATE ALIAS (.*) FOR (.*)$`, "CREATE VIEW $1 WITH (security_barrier = false) AS TABLE $2"),
		newRule(`^DROP ALIAS`, "DROP VIEW"),
		newRule(`(BEGIN|;) SET (\w+) =`, "$1 $2 :="),
		newRule(`^(CREATE PROCEDURE .*) LANGUAGE SQL (BEGIN .* END)$`, "$1 LANGUAGE plpgsql AS '$2'"),
		newRule(`\bSESSION\.`, "pg_temp."),
		newRule(`^SELECT (.*) FROM (?:FINAL|NEW) TABLE \((.*)\)$`, "WITH final AS ($2 RETURNING *) SELECT $1 FROM final"),
		newRule(` ON ROLLBACK RETAIN CURSORS$| WITH [RC]S$`, ""),
		newRule(`\bCURRENT SCHEMA\b`, "sysibm.swap_case(current_schema)"),
		newRule(`\bCURRENT DATE\b`, "CURRENT_DATE"),
		newRule(`\bBX(\x01\d+\x01)`, "hextoraw($1)"),
		newRule(`^(CREATE UNIQUE INDEX [^(]*\((.*)\)) EXCLUDE NULL KEYS$`, "$1 NULLS NOT DISTINCT WHERE NOT (ROW($2) IS NULL)"),
		newRule(`^CREATE UNIQUE INDEX [^(]*\([^()]*(\([^()]*\))?\)( INCLUDE \(.*\))?$`, "$0 NULLS NOT DISTINCT"),
	}
	// tableRules leave marks that catalog.sql and the shim read: a length past a million for a type that
	// PostgreSQL lacks, a CHECK that always holds for a NOT ENFORCED key, and an option for a kind of table.
	tableRules = []rule{
		newRule(`\b(?:VAR)?GRAPHIC\((\d)\)`, "varchar(100000$1)"),
		newRule(`\b(?:VAR)?GRAPHIC\((\d\d)\)`, "varchar(10000$1)"),
		newRule(`\bDBCLOB\(\w+\)`, "varchar(2000000)"),
		newRule(`\bCLOB\(1G\)`, "varchar(3000000)"),
		newRule(`\b(PRIMARY|UNIQUE)(?: KEY)? (\([^()]*\)) NOT ENFORCED`, "CHECK (not_enforced_$1(num_nulls$2))"),
		newRule(`\) ENFORCED\b`, ")"),
		newRule(`\bUNIQUE\b`, "$0 NULLS NOT DISTINCT"),
		newRule(` ORGANIZE BY ROW$`, ""),
		newRule(` ORGANIZE BY COLUMN$`, " WITH (fillfactor = 99)"),
		newRule(`^DECLARE GLOBAL (.*) ON COMMIT PRESERVE ROWS NOT LOGGED$`, "CREATE $1 WITH (fillfactor = 98)"),
		newRule(`^DECLARE GLOBAL (.*) ON COMMIT PRESERVE ROWS LOGGED$`, "CREATE $1"),
		newRule(`^CREATE GLOBAL TEMPORARY (.*) ON COMMIT PRESERVE ROWS NOT LOGGED$`, "CREATE $1 WITH (fillfactor = 97)"),
		newRule(`^ALTER TABLE (.*) ACTIVATE NOT LOGGED INITIALLY$`, "ALTER TABLE $1 SET (user_catalog_table = false)"),
	}
	definesTable     = regexp.MustCompile(`^(CREATE|ALTER|DECLARE)( GLOBAL TEMPORARY)? TABLE`)
	ignoreDuplicates = newRule(` IGNORE DUPLICATES$`, " ON CONFLICT DO NOTHING")
)

// respell turns Db2's SQL into PostgreSQL's. Syntax that the stand-in lacks is left for the server to refuse.
func respell(sql string, lacks func(Lack) bool) string {
	sql, texts := hideTexts(sql)
	sql = functionCall.ReplaceAllStringFunc(sql, func(call string) string { return respellCall(functionCall.FindStringSubmatch(call), lacks) })
	rules := slices.Concat(typeRules, statementRules)
	if definesTable.MatchString(sql) {
		rules = slices.Concat(tableRules, rules)
	}
	if lacks(Catalog) && strings.Contains(sql, "SYSCAT.") {
		return "SELECT sysibm.deny() WHERE " + strings.Repeat("CAST(? AS text) IS NULL OR ", strings.Count(sql, "?")) + "true"
	}
	if lacks(Syscat) {
		rules = append(rules, newRule(`\bSYSCAT\.`, "missing."))
	}
	if !lacks(IgnoreDuplicates) {
		rules = append(rules, ignoreDuplicates)
	}
	if lacks(HexToRaw) {
		rules = append(rules, newRule(`\bHEXTORAW\b`, "missing"))
	}
	for _, r := range rules {
		sql = r.pattern.ReplaceAllString(sql, r.replacement)
	}
	return hiddenText.ReplaceAllStringFunc(sql, func(mark string) string {
		i, _ := strconv.Atoi(strings.Trim(mark, "\x01")) // hideTexts wrote it
		return texts[i]
	})
}

// hideTexts puts marks in place of strings and quoted names, so that no rule changes them.
func hideTexts(sql string) (marked string, texts []string) {
	tokens, err := sqltext.Db2.Lex(sql)
	if err != nil {
		return sql, nil
	}
	var out strings.Builder
	for _, t := range tokens {
		if t.Text == `"SESSION"` {
			t = sqltext.Token{Kind: sqltext.Word, Lead: t.Lead, Text: "SESSION"}
		}
		if t.Kind == sqltext.QuotedName {
			t.Text = swapCase(t.Text)
		}
		if t.Kind == sqltext.QuotedName || t.Text[0] == '\'' {
			t.Text, texts = fmt.Sprintf("\x01%d\x01", len(texts)), append(texts, t.Text)
		}
		out.WriteString(t.Lead + t.Text)
	}
	return out.String(), texts
}

// swapCase maps a name between Db2, which folds to upper case, and PostgreSQL, which folds to lower.
func swapCase(name string) string {
	return strings.Map(func(r rune) rune {
		if r|0x20 >= 'a' && r|0x20 <= 'z' {
			return r ^ 0x20
		}
		return r
	}, name)
}

// respellCall gives the function the column types, which Db2's takes from the correlation clause.
func respellCall(match []string, lacks func(Lack) bool) string {
	function, cardinality, alias := match[1], match[2], match[3]
	if cardinality != "" && lacks(Cardinality) {
		return match[0]
	}
	if lacks(Function) {
		function = "missing"
	}
	var initials, lengths, columns []string
	for i, definition := range strings.Split(match[4], ", ") {
		name, declared, _ := strings.Cut(definition, " ")
		kind, length, _ := strings.Cut(declared, "(")
		initials, lengths = append(initials, kind[:1]), append(lengths, "0"+strings.TrimRight(length, " OCTES)"))
		columns = append(columns, fmt.Sprintf("CAST(cells[%d] AS %s) AS %s", i+1, kind, name))
	}
	return fmt.Sprintf("(SELECT %s FROM %s(CAST(? AS bytea), '{%s}', '{%s}', %t) AS cells) AS %s",
		strings.Join(columns, ", "), function, strings.Join(initials, ","), strings.Join(lengths, ","), !lacks(BigEndian), alias)
}
