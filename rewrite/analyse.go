package rewrite

import "strings"

var sequenceWords = wordSet("NEXTVAL CURRVAL LASTVAL SETVAL PREVVAL")

// SequenceUses counts the places where the expression touches a sequence.
func (e Expr) SequenceUses() (uses int) {
	for i, t := range e {
		if t.Kind == Word && sequenceWords[strings.ToUpper(t.Text)] || e[i:].startsWith("VALUE", "FOR") {
			uses++
		}
	}
	return uses
}

// Arithmetic returns the names in an expression of nothing but names, numbers,
// markers, arithmetic and comparisons.
func (e Expr) Arithmetic() (names []Ident, ok bool) {
	for i, t := range e {
		switch {
		case t.isName() && !e.at(i+1).is("."):
			names = append(names, t.ident())
		case t.Kind == Literal && !isDigit(t.Text[0]), t.Kind == Symbol && !strings.Contains("+-*/%()<>=.", t.Text):
			return nil, false
		}
	}
	return names, true
}

// harmless holds the keywords, types and built-in functions that a parenthesis
// can follow without a table being read.
var harmless = wordSet(`AND BETWEEN CONFLICT ELSE ILIKE IN LIKE NOT OR ROW THEN WHEN WHERE ALL ANY ARRAY
	CAST TRY_CAST CHAR CHARACTER VARYING VARCHAR DECIMAL NUMERIC DATE TIME TIMESTAMP TIMESTAMPTZ BIGINT INTEGER SMALLINT DOUBLE
	COALESCE GREATEST IFNULL LEAST NULLIF NVL ABS CEIL CEILING EXP FLOOR LN LOG MOD POW POWER ROUND SIGN SQRT TRUNC
	BTRIM CHR CONCAT CONCAT_WS DECODE ENCODE HEX LCASE LEFT LENGTH LOWER LPAD LTRIM MD5 REGEXP_REPLACE REPEAT REPLACE REVERSE
	RIGHT RPAD RTRIM SHA256 SPLIT_PART SUBSTR SUBSTRING TRANSLATE TRIM UCASE UPPER
	DATE_PART DATE_TRUNC EXTRACT MAKE_DATE NOW GET_CURRENT_TIMESTAMP STRFTIME STRPTIME TO_CHAR TO_DATE TO_TIMESTAMP
	JSON TO_JSON TO_JSONB RANDOM GEN_RANDOM_UUID UUID UUIDV4 UUIDV7`)

// MayReadTables reports whether the expression has a subquery, or calls a
// function or macro that could hide one or a sequence.
func (e Expr) MayReadTables() bool {
	for i, t := range e {
		if t.is("SELECT") || e.at(i-1).is("(") && (t.is("FROM") || t.is("TABLE") || t.is("WITH")) {
			return true
		}
		if !t.isName() || !e.at(i+1).is("(") {
			continue
		}
		if name := strings.ToUpper(t.ident().Text); !harmless[name] && !sequenceWords[name] || e.at(i-1).is(".") {
			return true
		}
	}
	return false
}

// IsRowLocal reports whether the expression certainly depends on nothing but
// its own row and its markers.
func (e Expr) IsRowLocal() bool { return !e.MayReadTables() && e.SequenceUses() == 0 }

// Generates reports whether a column's default makes its value up, as a sequence, uuid() or the clock does.
func (d *Dialect) Generates(defaultSQL string) bool {
	e, _ := d.Lex(defaultSQL) // a catalog wrote it
	for i, t := range e {
		word := strings.ToUpper(t.Text)
		namesType := e.at(i-1).is(":") || e.at(i-1).is("AS") || t.is("VARYING")
		if t.isName() && e.at(i+1).is("(") && !t.is("CAST") && !namesType {
			return true
		}
		if t.Kind == Word && (strings.HasPrefix(word, "CURRENT") || strings.HasPrefix(word, "LOCALTIME") || word == "NEXT") {
			return true
		}
	}
	return false
}
