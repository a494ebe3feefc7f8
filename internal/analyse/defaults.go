package analyse

import (
	"regexp"
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// Generates reports whether a column's default makes its value up, as a sequence, uuid() or the clock does.
func Generates(d sqltext.Dialect, defaultSQL string) bool {
	return generates(lexDefault(d, defaultSQL))
}

// db2Casts are the functions that make a constant of another type. The catalog may quote their names, and a user's type has one too.
var db2Casts = sqltext.Keywords("DATE TIME TIMESTAMP BLOB CLOB DBCLOB EMPTY_BLOB EMPTY_CLOB EMPTY_DBCLOB EMPTY_NCLOB")

// lexDefault leaves out the names of Db2's casts, and spells its CURRENT DATE and the like as one word.
func lexDefault(d sqltext.Dialect, defaultSQL string) (e sqltext.Expr) {
	tokens := d.Tokens(defaultSQL)
	if d != sqltext.Db2 {
		return tokens
	}
	for i, t := range tokens {
		isCast := tokens.At(i+1).Is("(") && (t.Kind == sqltext.QuotedName || t.In(db2Casts))
		switch {
		case tokens.At(i - 1).Is("CURRENT"):
			e[len(e)-1].Text += "_" + t.Text
		case !isCast:
			e = append(e, t)
		}
	}
	return e
}

// steadyWords have the same value for all the rows of a statement, and as a rule for the next statement too.
var steadyWords = sqltext.Keywords(`CURRENT_DATE TODAY CURRENT_USER CURRENT_ROLE CURRENT_SCHEMA CURRENT_CATALOG CURRENT_DATABASE
	CURRENT_SQLID CURRENT_SETTING GETVARIABLE COALESCE NULLIF LOWER UPPER`)

// IsSteadyDefault reports whether a default is computed and still the same for every row, as current_date is.
func IsSteadyDefault(d sqltext.Dialect, defaultSQL string) bool {
	e := lexDefault(d, defaultSQL)
	steady := func(t sqltext.Token) bool { return t.In(steadyWords) }
	return generates(e) && !generates(slices.DeleteFunc(e, steady))
}

func generates(e sqltext.Expr) bool {
	for i, t := range e {
		word := strings.ToUpper(t.Text)
		casts := t.IsAny("CAST", "VARYING") || e.At(i-1).IsAny(":", "AS") // as in 'a'::character varying(5)
		if t.IsName() && e.At(i+1).Is("(") && !casts {
			return true
		}
		isClock := strings.HasPrefix(word, "CURRENT") || strings.HasPrefix(word, "LOCALTIME")
		if t.Kind == sqltext.Word && isClock || t.Is("NEXT") {
			return true
		}
	}
	return false
}

var (
	sequenceCall = regexp.MustCompile(`(?:next|curr)val\(+'((?:[^']|'')*)'`)
	// nextValue matches nextval('s') with any casts, as DuckDB and PostgreSQL print them.
	nextValue = regexp.MustCompile(`^(?:CAST)?\(*nextval\(+'(?:[^']|'')*'((?:\)|::[\w ."]+|\([\d, ]+| AS [\w ."]+)*)$`)
)

// Sequences returns the sequence of each call of nextval or currval in a default, as its argument spells it.
func Sequences(defaultSQL string) (names []string) {
	for _, call := range sequenceCall.FindAllStringSubmatch(defaultSQL, -1) {
		names = append(names, strings.ReplaceAll(call[1], "''", "'"))
	}
	return names
}

// NextValueOf returns the sequence whose next value is all of a default, or "", and whether the default casts that value.
func NextValueOf(defaultSQL string) (sequence string, isCast bool) {
	match := nextValue.FindStringSubmatch(defaultSQL)
	if match == nil {
		return "", false
	}
	return Sequences(defaultSQL)[0], strings.TrimPrefix(match[1], "::regclass") != ")"
}

var randomUUID = regexp.MustCompile(`^(\w+\.)?(gen_random_uuid|uuid_generate_v[14]|uuid_generate_v1mc|uuidv[47])\(\)$`)

// IsRandomUUID reports whether a default gives each row a UUID that no other has.
func IsRandomUUID(defaultSQL string) bool { return randomUUID.MatchString(defaultSQL) }

// IsNullDefault reports whether a default is a NULL with a cast, which is how PostgreSQL keeps DEFAULT NULL on a varchar(n).
func IsNullDefault(defaultSQL string) bool { return strings.HasPrefix(defaultSQL, "NULL::") }
