package script

import (
	"errors"
	"fmt"

	"github.com/go-dbsl/go-dbsl/rewrite"
)

// vet refuses, before anything runs, a text that would hang or seem to succeed in vain.
func vet(d rewrite.Dialect, statements []rewrite.Expr) error {
	if len(statements) == 0 {
		return errors.New("the text holds no statement")
	}
	begun := 0
	for i, statement := range statements {
		if d == rewrite.Postgres && copiesThroughClient(statement) {
			return fmt.Errorf("nothing was run: statement %d is a COPY with STDIN or STDOUT; use 'dbsl load' to read rows, and SELECT to print them", i+1)
		}
		if beginsTransaction(statement) {
			begun = i + 1
		} else if endsTransaction(statement) {
			begun = 0
		}
	}
	if begun > 0 {
		return fmt.Errorf("nothing was run: statement %d begins a transaction that never ends, so its work would be lost; add COMMIT or ROLLBACK", begun)
	}
	return nil
}

func copiesThroughClient(statement rewrite.Expr) bool {
	return isWord(statement[0], "COPY") && (holds(statement, "FROM", "STDIN", "STDOUT") || holds(statement, "TO", "STDIN", "STDOUT"))
}

func beginsTransaction(statement rewrite.Expr) bool {
	if rewrite.ActionOf(statement[0].Text) == rewrite.Begins {
		return !isWord(statement[len(statement)-1], "END") // which closes a compound statement
	}
	return endsTransaction(statement) && holds(statement, "AND", "CHAIN")
}

func endsTransaction(statement rewrite.Expr) bool {
	if isWord(statement[0], "PREPARE") {
		return holds(statement, "PREPARE", "TRANSACTION")
	}
	action := rewrite.ActionOf(statement[0].Text)
	return (action == rewrite.Commits || action == rewrite.RollsBack) && !holds(statement, "TO")
}

// holds reports whether a word stands in a statement and, if any are given, one of the next words after it.
func holds(statement rewrite.Expr, word string, next ...string) bool {
	for i := 1; i < len(statement); i++ {
		if isWord(statement[i-1], word) && (len(next) == 0 || isWord(statement[i], next...)) {
			return true
		}
	}
	return false
}
