package fielduse

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/internal/dbtest/depth"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

func TestTraceSurvivesAnyTokens(t *testing.T) {
	words := strings.Fields(`SELECT FROM WHERE WITH RECURSIVE AS ( ) ( ) ( ) [ ] , . * = < + - : :: k t value TABLE(?) TABLE(?) JOIN ON USING
		NATURAL IN ANY ARRAY IS DISTINCT NOT AND OR BETWEEN CASE WHEN THEN END CAST EXISTS UNION BY NAME INSERT INTO VALUES UPDATE SET
		DELETE MERGE RETURNING CONFLICT DO OVER INTERVAL DATE 'x' 1 ? EXCLUDE LATERAL ROW max`)
	starts := []string{"", "SELECT ", "SELECT * FROM TABLE(?) k WHERE ", "MERGE INTO t USING ", "INSERT INTO t ", "WITH "}
	random := rand.New(rand.NewPCG(1, 2))
	for range depth.Size(10_000, 100_000) {
		sql := starts[random.IntN(len(starts))]
		for range random.IntN(14) {
			sql += words[random.IntN(len(words))] + " "
		}
		s, err := sqltext.DuckDB.Parse(sql + "FROM TABLE(?)")
		if err != nil {
			continue
		}
		fields := make([][]string, len(s.TableArguments))
		for i := range fields {
			fields[i] = []string{"value"}
			NamesUsed(sqltext.DuckDB, s, i)
			RoleOf(s, i)
		}
		trace := Follow(sqltext.DuckDB, s, fields, func(sqltext.Name) []CatalogColumn { return []CatalogColumn{{Name: "t"}} })
		if len(trace.Whole) != len(fields) {
			t.Fatalf("%s: %d tables, want %d", sql, len(trace.Whole), len(fields))
		}
	}
}
