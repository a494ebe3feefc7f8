package analyse

import "github.com/go-dbsl/go-dbsl/internal/sqltext"

// DuckDB's TRY turns an expression's error into NULL. This file tells which expressions it can evaluate ahead of a write.

// refusedByTry holds the built-in functions that are volatile, and the words that DuckDB makes a subquery.
var refusedByTry = sqltext.Keywords("RANDOM GEN_RANDOM_UUID UUID UUIDV4 UUIDV7 ANY ALL")

// CanTry reports whether TRY can evaluate an expression ahead of a write, to the same value and without side effects.
func CanTry(e sqltext.Expr) bool {
	return IsRowLocal(sqltext.DuckDB, e) && MayBeVolatile(e) == nil && !EscapesTry(e)
}

// MayBeVolatile returns, in upper case, the functions in an expression that TRY refuses or that are not known.
func MayBeVolatile(e sqltext.Expr) []string {
	return calledBeyond(sqltext.DuckDB, e, func(name string) bool { return harmless[sqltext.DuckDB][name] && !refusedByTry[name] })
}

// EscapesTry reports whether more than a name is compared with a long IN list. DuckDB makes that a join, outside the TRY.
func EscapesTry(e sqltext.Expr) bool {
	const longList = 5
	for i, token := range e {
		if !token.Is("IN") {
			continue
		}
		name := i - 1
		if e.At(name).Is("NOT") {
			name--
		}
		list, _, _ := e[i+1:].Group()
		alone := e.At(name).IsName() && (name == 0 || e.At(name-1).Is("("))
		if !alone && len(list.Split(",")) >= longList {
			return true
		}
	}
	return false
}
