package postgres

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// RouteCopy is the route in the report of an insert whose rows went by COPY.
const RouteCopy = "copy"

// copyWriter streams the rows by COPY.
type copyWriter struct {
	table *description
	op    *backend.Op
}

func (w copyWriter) Promise() backend.Promise {
	return backend.Promise{Route: RouteCopy, MinRows: w.table.session.traits.Thresholds.Stream}
}

// copiesLikeInsert reports whether COPY stores and refuses exactly what the insert would.
func (d *description) copiesLikeInsert(op *backend.Op) bool {
	if !op.StoresAsGiven() || d.facts.RowSecurity || d.facts.Remote {
		return false
	}
	columns := backend.ColumnsOf(op.Inserted())
	for i := range d.facts.Columns {
		c := &d.facts.Columns[i]
		switch {
		case !slices.Contains(columns, i):
			if c.Type.Domain {
				return false // COPY would skip the domain's checks for an omitted column without a default
			}
		case c.AlwaysIdentity || c.Generated:
			return false // COPY would take the value that INSERT refuses
		case c.limitsIntervalFields():
			return false // COPY would read '1' as a year in an interval year, while a parameter is a second
		}
	}
	return true
}

// limitsIntervalFields reports whether a column is of a type such as interval year, or an array of that.
func (c *columnFacts) limitsIntervalFields() bool {
	const allFields = 0x7FFF
	isInterval := c.OID == pgtype.IntervalOID || c.OID == pgtype.IntervalArrayOID
	return isInterval && c.Modifier != noModifier && c.Modifier>>16 != allFields
}

// mayReferAhead reports whether a hint lets a row refer to a later one, which then has to be in the same statement.
func (w copyWriter) mayReferAhead() bool {
	return w.op.Statement.ParentsFirst && len(w.table.shape.References) > 0
}

// format is binary, unless a column travels as text that has no binary form here, or might need a second COPY where one must do.
func (w copyWriter) format() copyFormat {
	var byColumn []recoder
	for _, v := range w.op.Inserted() {
		t := &w.table.facts.Columns[v.Column].Type
		var recode recoder
		if w.table.shape.Columns[v.Column].Format != nil && !t.Enum && t.OID != pgtype.JSONOID {
			recode = recoders[t.OID]
			if recode == nil || w.mayReferAhead() {
				return textFormat
			}
		}
		byColumn = append(byColumn, recode)
	}
	return binaryFormat(byColumn)
}

func (w copyWriter) SQL(sqltext.Source) []string { return []string{w.sql(w.format())} }

func (w copyWriter) sql(format copyFormat) string {
	names := w.op.Shape.NamesOf(backend.ColumnsOf(w.op.Inserted()))
	return "COPY " + w.op.Shape.SQL + " (" + sqltext.QuoteList(names) + ") FROM STDIN (FORMAT " + format.name + ")"
}

// Write goes on with a second COPY, in text, from the first rows that have no binary form.
func (w copyWriter) Write(ctx context.Context, _ backend.Unit, batch backend.Batch, out *backend.Result) error {
	out.NoteRoute(RouteCopy, "")
	out.Threads = 1
	blocks := batch.Rows.Select(backend.InputsOf(w.op.Inserted())...).Reader()
	stream := &copyStream{ctx: ctx, blocks: blocks, format: w.format(), misreading: w.table.session.misreading}
	before := out.Affected
	err := w.copy(ctx, stream, stream.format, out)
	if err == nil && stream.endedEarly() {
		err = w.copy(ctx, stream, textFormat, out)
	}
	cut := stream.close()
	if !stream.blocks.Reordered() {
		out.StoppedAt = w.stoppedAt(err, batch.Rows, int(out.Affected-before))
	}
	return cmp.Or(cut, err)
}

func (w copyWriter) copy(ctx context.Context, stream *copyStream, format copyFormat, out *backend.Result) error {
	s := w.table.session
	err := s.unit.run(ctx) // first, so that no rows are sorted for a table that has changed
	if err == nil {
		err = stream.start(format)
	}
	sql := w.sql(stream.format)
	out.NoteSQL(sqltext.Insert, sql)
	err = cmp.Or(err, s.misreading.check(sql))
	if err != nil {
		return err
	}
	return s.cancellable(ctx, func() error {
		tag, err := s.wire.CopyFrom(context.Background(), stream, sql)
		out.Affected += tag.RowsAffected()
		return err
	})
}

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
