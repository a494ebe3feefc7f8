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
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// RouteCopy is the route in the report of an insert whose rows went by COPY.
const RouteCopy = "copy"

// copyWriter streams the rows in COPY's binary format.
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
		case d.shape.Columns[i].Format != nil && !c.Type.Enum && !c.Type.isJSON():
			return false // the text is not the type's binary form
		}
	}
	return true
}

func (w copyWriter) SQL(sqltext.Source) []string {
	var names []string
	for _, v := range w.op.Inserted() {
		names = append(names, w.op.Shape.Columns[v.Column].Name)
	}
	return []string{"COPY " + w.op.Shape.SQL + " (" + rewrite.QuoteList(names) + ") FROM STDIN (FORMAT binary)"}
}

func (w copyWriter) Write(ctx context.Context, _ backend.Unit, batch backend.Batch, out *backend.Result) error {
	s, sql := w.table.session, w.SQL(sqltext.Source{})[0]
	out.NoteRoute(RouteCopy, "")
	out.NoteSQL(rewrite.Insert, sql)
	out.Threads = 1
	if err := s.unit.run(ctx); err != nil {
		return err
	}
	stream := &copyStream{ctx: ctx, blocks: batch.Rows.Reader(), unread: []byte(copyHeader)}
	for _, v := range w.op.Inserted() {
		stream.jsonb = append(stream.jsonb, w.table.facts.Columns[v.Column].Type.OID == pgtype.JSONBOID)
	}
	err := s.cancellable(ctx, func() error {
		tag, err := s.wire.CopyFrom(context.Background(), stream, sql)
		out.Affected += tag.RowsAffected()
		return err
	})
	out.StoppedAt = w.stoppedAt(err, batch.Rows)
	return cmp.Or(stream.close(), err)
}

// The header has a signature, no flags and no extension. The trailer is a field count of -1.
const (
	copyHeader  = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00"
	copyTrailer = "\xff\xff"
)

// copyStream is COPY's binary format, made a block at a time.
type copyStream struct {
	// mutex guards everything: after a lost connection pgx returns without waiting for Read.
	mutex          sync.Mutex
	ctx            context.Context
	blocks         *rowsource.Reader
	jsonb          []bool // by column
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
		c.unread, c.ended = []byte(copyTrailer), true
		return nil
	}
	out := c.buffer[:0]
	for row := range block.Rows() {
		out = be.AppendUint16(out, uint16(len(c.jsonb)))
		for i, jsonb := range c.jsonb {
			if v := &block.Vectors[i]; jsonb && !v.IsNull(row) {
				const version = 1
				text := v.Bytes(row)
				out = append(append(be.AppendUint32(out, uint32(1+len(text))), version), text...)
			} else {
				out = appendField(out, v, row)
			}
		}
	}
	c.buffer, c.unread = out, out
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
