package postgres

import (
	"cmp"
	"context"
	"io"
	"slices"
	"sync"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
	"github.com/go-dbsl/go-dbsl/rewrite"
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
				return false // COPY would not show the domain a NULL that stands in for a default
			}
		case c.AlwaysIdentity || c.Generated:
			return false // COPY would take the value that INSERT refuses
		case c.limitsIntervalFields():
			return false // COPY would read '1' as one of the last field, where a parameter is one second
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

// copyFormat is one of COPY's formats.
type copyFormat struct {
	name, header, trailer string
	appendRows            func(out []byte, block *vector.Block) []byte
}

// format is binary, unless a column travels as text that is not its type's binary form.
func (w copyWriter) format() copyFormat {
	var jsonb []bool
	for _, v := range w.op.Inserted() {
		t := &w.table.facts.Columns[v.Column].Type
		if w.table.shape.Columns[v.Column].Format != nil && !t.Enum && !t.isJSON() {
			return textFormat
		}
		jsonb = append(jsonb, t.OID == pgtype.JSONBOID)
	}
	return binaryFormat(jsonb)
}

func (w copyWriter) SQL(sqltext.Source) []string {
	var names []string
	for _, v := range w.op.Inserted() {
		names = append(names, w.op.Shape.Columns[v.Column].Name)
	}
	return []string{"COPY " + w.op.Shape.SQL + " (" + rewrite.QuoteList(names) + ") FROM STDIN (FORMAT " + w.format().name + ")"}
}

func (w copyWriter) Write(ctx context.Context, _ backend.Unit, batch backend.Batch, out *backend.Result) error {
	s, sql := w.table.session, w.SQL(sqltext.Source{})[0]
	out.NoteRoute(RouteCopy, "")
	out.NoteSQL(rewrite.Insert, sql)
	out.Threads = 1
	if err := s.unit.run(ctx); err != nil {
		return err
	}
	format := w.format()
	stream := &copyStream{ctx: ctx, blocks: batch.Rows.Reader(), format: format, unread: []byte(format.header)}
	err := s.cancellable(ctx, func() error {
		tag, err := s.wire.CopyFrom(context.Background(), stream, sql)
		out.Affected += tag.RowsAffected()
		return err
	})
	out.StoppedAt = w.stoppedAt(err, batch.Rows)
	return cmp.Or(stream.close(), err)
}

// copyStream is COPY's data, made a block at a time.
type copyStream struct {
	// mutex guards everything: after a lost connection pgx returns without waiting for Read.
	mutex          sync.Mutex
	ctx            context.Context
	blocks         *rowsource.Reader
	format         copyFormat
	buffer, unread []byte
	ended          bool
	err            error
}

func (c *copyStream) Read(p []byte) (int, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if len(c.unread) == 0 {
		if c.ended {
			return 0, io.EOF
		}
		c.err = c.refill()
		if c.err != nil {
			return 0, c.err
		}
	}
	n := copy(p, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}

func (c *copyStream) refill() error {
	if err := c.ctx.Err(); err != nil {
		return err
	}
	block, err := c.blocks.Next()
	if err != nil {
		return err
	}
	if block == nil {
		c.unread, c.ended = []byte(c.format.trailer), true
		return nil
	}
	c.buffer = c.format.appendRows(c.buffer[:0], block)
	c.unread = c.buffer
	return nil
}

// close returns the error that cut the stream short, if one did.
func (c *copyStream) close() error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.unread, c.ended = nil, true
	c.blocks.Close()
	return c.err
}
