package render

import (
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// This file renders the statements of DELETING MISSING.

// Missing renders the condition for the rows to delete, over a source of the match's inputs.
// Each of the patterns has a bit for each input that is NULL in some rows whose key matches even so.
func Missing(op *backend.Op, source sqltext.Source, patterns []uint64) string {
	var where []string
	if scope := op.Statement.Scope; scope != nil {
		where = append(where, "("+scope.Render(sqltext.Slot)+")")
	}
	for _, nulls := range patterns {
		match := MatchesSource(op, source, nulls)
		if op.Shape.Beside != "" {
			match += " AND " + op.Shape.BesideTerm
		}
		where = append(where, "NOT EXISTS (SELECT 1 FROM "+source.From+" WHERE "+match+")")
	}
	return strings.Join(where, " AND ")
}

// MatchesSource renders whether a stored row has the key of a source's row. It names the
// table beside each column, which a column of the source could otherwise hide.
func MatchesSource(op *backend.Op, source sqltext.Source, nulls uint64) string {
	var terms []string
	for i, m := range op.Match {
		in, value := op.Inputs[m.Input], source.Columns[i]
		in.Null = nulls&(1<<i) != 0
		if in.Null {
			terms = append(terms, value+" IS NULL")
		}
		terms = append(terms, op.Shape.SQL+"."+Matches(in, in.AsStored(Read(in, value))))
	}
	return strings.Join(terms, " AND ")
}

// DeleteWhere renders the deletion.
func DeleteWhere(op *backend.Op, condition string) string {
	return op.Dialect.Change(sqltext.ChangeSQL{Target: targetOf(op), From: op.Shape.Beside, Where: []string{condition}})
}

// CountWhere renders the query for the number of rows that the deletion would find.
func CountWhere(op *backend.Op, condition string) string {
	from := op.Shape.SQL
	if op.Shape.Beside != "" {
		from += ", " + op.Shape.Beside
	}
	return "SELECT CAST(COUNT(*) AS BIGINT) FROM " + from + " WHERE " + condition
}

// FindStored renders the query for the numbers, in the source's last column, of the keys that the table holds.
func FindStored(op *backend.Op, source sqltext.Source, nulls uint64) string {
	return "SELECT " + source.Columns[len(op.Match)] + " FROM " + source.From + " JOIN " + op.Shape.SQL + " ON " + MatchesSource(op, source, nulls)
}

// ReturningKey renders the clause that returns each column of the match as text.
func ReturningKey(op *backend.Op) string {
	texts := make([]string, len(op.Match))
	for i, m := range op.Match {
		texts[i] = asText(sqltext.Quote(op.Inputs[m.Input].Name))
	}
	return " RETURNING " + strings.Join(texts, ", ")
}
