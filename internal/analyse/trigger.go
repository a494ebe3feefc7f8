package analyse

import (
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// Trigger is what a row trigger's function does, if that concerns nothing but its own row.
type Trigger struct {
	// Assigns holds the columns of NEW that it may set.
	Assigns []sqltext.Ident
	// Returns holds what it may return, in upper case: NEW, OLD or NULL.
	Returns []string
}

// RowLocalTrigger reads a PL/pgSQL body. It knows only IF, RAISE, RETURN and assignments to
// NEW, as in BEGIN NEW.updated_at := now(); RETURN NEW; END, and reports false for any other.
func RowLocalTrigger(body string) (trigger Trigger, ok bool) {
	tokens, err := sqltext.Postgres.Lex(body)
	if err != nil || !tokens.StartsWith("BEGIN") {
		return trigger, false
	}
	for _, statement := range tokens[1:].Split(";") {
		if !trigger.read(statement) {
			return trigger, false
		}
	}
	return trigger, true
}

func (t *Trigger) read(e sqltext.Expr) bool {
	switch {
	case len(e) == 0, len(e) <= 2 && e[0].Is("END"), len(e) == 1 && e[0].Is("NULL"):
		return true
	case e[0].Is("ELSE"):
		return t.read(e[1:])
	case e[0].Is("IF") || e[0].Is("ELSIF") || e[0].Is("ELSEIF"):
		condition, rest, _ := e[1:].Cut("THEN")
		return isLocalValue(condition) && t.read(rest)
	case e[0].Is("RAISE"):
		return isLocalValue(e[1:])
	case e[0].Is("RETURN") && len(e) == 2:
		rows := []string{"NEW", "OLD", "NULL"}
		i := slices.IndexFunc(rows, e[1].Is)
		if i >= 0 {
			t.Returns = append(t.Returns, rows[i])
		}
		return i >= 0
	case e.StartsWith("NEW", ".") && e.At(2).IsName() && (e.At(3).Is("=") || e[3:].StartsWith(":", "=")):
		t.Assigns = append(t.Assigns, e[2].Ident())
		return isLocalValue(e[4:])
	}
	return false
}

// isLocalValue also refuses NEW.n := max FROM t, which PL/pgSQL reads as a SELECT.
func isLocalValue(e sqltext.Expr) bool {
	return len(e.Clauses(sqltext.Keywords("FROM"))) == 1 && IsRowLocal(sqltext.Postgres, e)
}
