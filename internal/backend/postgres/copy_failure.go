package postgres

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/go-dbsl/go-dbsl/internal/rowsource"
)

var firstNumber = regexp.MustCompile(`\d+`)

// stoppedAt is Result.StoppedAt after a COPY that began after so many rows.
// The error's context ends in "COPY t, line 5" in the server's language.
func (w copyWriter) stoppedAt(err error, rows rowsource.View, copied int) int {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	// Foreign keys, deferrable keys and AFTER triggers wait for the last row, so an earlier row may yet have failed.
	if !ok || w.table.facts.ForeignKeys || len(w.table.facts.Triggers) > 0 || w.table.checkDeferred != "" {
		return 0
	}
	context := failure.Where[strings.LastIndex(failure.Where, "\n")+1:]
	line, _ := strconv.Atoi(firstNumber.FindString(strings.Replace(context, w.op.Shape.Name, "", 1))) // 0 without one
	if line == 0 || copied+line > rows.Len() {
		return 0
	}
	row, _ := rows.Skip(copied + line - 1).Bounds()
	return row + 1
}
