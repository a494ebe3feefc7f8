package tablearg

import (
	"maps"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/internal/tablearg/fielduse"
)

// Statement keeps, between calls, what a statement's text says about its TABLE(?).
// For a few keys, reading and rendering that text would take longer than converting them.
type Statement struct {
	parsed *sqltext.Statement
	// uses has an entry for each TABLE(?).
	uses []use
	// sql is the last rendering, which had these subqueries and casts.
	sql        string
	subqueries []string
	casts      map[fielduse.Site]string
}

// use holds the answers of fielduse.NamesUsed and fielduse.RoleOf.
type use struct {
	qualified, bare []string
	role            fielduse.Role
}

// Read returns the Statement of a parsed one.
func Read(d sqltext.Dialect, s *sqltext.Statement) *Statement {
	uses := make([]use, len(s.TableArguments))
	for i := range uses {
		uses[i].qualified, uses[i].bare = fielduse.NamesUsed(d, s, i)
		uses[i].role = fielduse.RoleOf(s, i)
	}
	return &Statement{parsed: s, uses: uses}
}

func (s *Statement) render(subqueries []string, casts map[fielduse.Site]string) string {
	if !slices.Equal(subqueries, s.subqueries) || !maps.Equal(casts, s.casts) {
		s.subqueries, s.casts = subqueries, casts
		s.sql = fielduse.WithTables(s.parsed, func(i int) string { return subqueries[i] }, casts)
	}
	return s.sql
}
