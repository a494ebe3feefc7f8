package analyse

import (
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// harmless holds the words that may stand before a parenthesis and surely read no table: keywords, types and built-in functions.
// Each server has its own list: where nvl is not built in, it is a user's function and may do anything.
var harmless = map[sqltext.Dialect]map[string]bool{
	sqltext.DuckDB: sqltext.Keywords(onEveryServer + onDuckDBAndPostgres + `TRY_CAST DOUBLE IFNULL HEX LCASE UCASE JSON
		GET_CURRENT_TIMESTAMP STRFTIME STRPTIME TODAY UUID UUIDV4 UUIDV7`),
	sqltext.Postgres: sqltext.Keywords(onEveryServer + onDuckDBAndPostgres + `BTRIM TO_CHAR TO_DATE CLOCK_TIMESTAMP STATEMENT_TIMESTAMP
		JSONB_BUILD_OBJECT JSONB_SET JSONB_STRIP_NULLS TO_JSONB SETWEIGHT TO_TSVECTOR`),
	sqltext.Db2: sqltext.Keywords(onEveryServer + `BTRIM DOUBLE HEX IFNULL LCASE NVL TO_CHAR TO_DATE UCASE`),
}

const (
	onEveryServer = `AND BETWEEN ELSE IN LIKE NOT OR ROW THEN WHEN WHERE ALL ANY ARRAY CASE EXISTS FROM ON SELECT SET USING
		COUNT MAX MIN SUM CAST CHAR CHARACTER VARYING VARCHAR DECIMAL NUMERIC DATE TIME TIMESTAMP BIGINT INTEGER SMALLINT
		COALESCE GREATEST LEAST NULLIF ABS CEIL CEILING EXP FLOOR LN LOG MOD POW POWER ROUND SIGN SQRT TRUNC RANDOM
		CHR CONCAT DECODE LEFT LENGTH LOWER LPAD LTRIM REGEXP_REPLACE REPEAT REPLACE RIGHT RPAD RTRIM SUBSTR SUBSTRING
		TRANSLATE TRIM UPPER CHAR_LENGTH CARDINALITY DATE_PART DATE_TRUNC EXTRACT NOW TO_TIMESTAMP CURRENT_TIMESTAMP TIMEZONE `
	onDuckDBAndPostgres = `CONFLICT ILIKE TIMESTAMPTZ CONCAT_WS ENCODE MD5 REVERSE SHA256 SPLIT_PART MAKE_DATE
		TRANSACTION_TIMESTAMP ARRAY_APPEND ARRAY_CAT ARRAY_LENGTH TO_JSON GEN_RANDOM_UUID `
)

// UnknownFunctions returns, in upper case, the functions that the expression calls and that are not known to be built in.
func UnknownFunctions(d sqltext.Dialect, e sqltext.Expr) []string {
	return calledBeyond(d, e, func(name string) bool { return harmless[d][name] || sequenceWords[name] })
}

// calledBeyond returns the functions that an expression calls, except the built-in ones that are listed.
func calledBeyond(d sqltext.Dialect, e sqltext.Expr, listed func(name string) bool) (names []string) {
	for i, t := range e {
		if !t.IsName() || !e.At(i+1).Is("(") {
			continue
		}
		name := strings.ToUpper(t.Ident().Text)
		// Neither app.lower nor PostgreSQL's "LOWER" is the built-in function.
		if !listed(name) || e.At(i-1).Is(".") || !d.Same(t.Ident(), d.Fold(name)) {
			names = append(names, name)
		}
	}
	return names
}
