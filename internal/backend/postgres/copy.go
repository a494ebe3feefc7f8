package postgres

import (
	"context"
	"io"
	"slices"
	"sync"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// RouteCopy is the route in the report of an insert whose rows went by COPY.
const RouteCopy = "copy"

func (s *session) CopyRoute(insert *backend.Insert, rows int) (route, sql string) {
	if rows < s.traits.Thresholds.Stream || !copiesLikeInsert(insert) {
		return "", ""
	}
	return RouteCopy, copySQL(insert)
}

func copiesLikeInsert(insert *backend.Insert) bool {
	d := describes(insert.Table)
	if !insert.Bare || d.RowByRow != "" || d.facts.RowSecurity || d.facts.Remote {
		return false
	}
	for i := range d.facts.Columns {
		c := &d.facts.Columns[i]
		switch {
		case !slices.Contains(insert.Columns, i):
			if c.Type.Domain {
				return false // COPY would not show the domain a NULL that stands in for a default
			}
		case c.AlwaysIdentity || c.Generated:
			return false // COPY would take the value that INSERT refuses
		case d.Columns[i].Format != nil && !c.Type.Enum && !c.Type.isJSON():
			return false // the text is not the type's binary form
		}
	}
	return true
}

func copySQL(insert *backend.Insert) string {
	names := make([]string, len(insert.Columns))
	for i, c := range insert.Columns {
		names[i] = insert.Table.Columns[c].Name
	}
	return "COPY " + insert.Table.SQL + " (" + rewrite.QuoteList(names) + ") FROM STDIN (FORMAT binary)"
}

func (s *session) Copy(ctx context.Context, insert *backend.Insert) (written int64, err error) {
	if err := s.run(ctx); err != nil {
		return 0, err
	}
	stream := &copyStream{ctx: ctx, blocks: insert.Rows.Reader(), unread: []byte(copyHeader)}
	for _, c := range insert.Columns {
		stream.jsonb = append(stream.jsonb, describes(insert.Table).facts.Columns[c].Type.OID == pgtype.JSONBOID)
	}
	err = s.cancellable(ctx, func() error {
		tag, err := s.wire.CopyFrom(context.Background(), stream, copySQL(insert))
		written = tag.RowsAffected()
		return err
	})
	if own := stream.close(); own != nil {
		return 0, own
	}
	return written, err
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
		if c.err = c.refill(); c.err != nil {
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
