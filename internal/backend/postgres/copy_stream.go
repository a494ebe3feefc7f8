package postgres

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"sync"

	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// copyFormat is one of COPY's formats.
type copyFormat struct {
	name, header, trailer string
	// addRow reports false if a value has no certain form in the format.
	addRow func(out *copyData, block *vector.Block, row int) bool
}

// copyData is some of COPY's data: parts, and then buffer.
type copyData struct {
	parts  net.Buffers
	buffer []byte
}

// longValue is the length from which a value is sent from where it lies.
const longValue = 2 << 10

// refer adds a value without copying it.
func (d *copyData) refer(value []byte) {
	d.parts = append(d.parts, d.buffer, value)
	d.buffer = d.buffer[len(d.buffer):]
}

// pgx sends up to messageBytes at once. A refill stops short of that, and the server works on it during the next.
const messageBytes, refillBytes = 64 << 10, 56 << 10

// copyStream is the data of one COPY after another, made a few rows at a time.
type copyStream struct {
	// mutex guards everything: after a lost connection pgx returns without waiting for Read.
	mutex      sync.Mutex
	ctx        context.Context
	blocks     rowsource.Reader
	misreading misreading
	format     copyFormat
	data       copyData
	// The next refill starts at this row of block. A COPY that has ended with a block leaves it to the next COPY.
	block *vector.Block
	row   int
	ended bool
	err   error
}

// start readies the next COPY. It takes the text format if another cannot hold the first rows.
func (c *copyStream) start(format copyFormat) error {
	c.format, c.ended = format, false
	c.data.buffer = make([]byte, 0, messageBytes)
	err := c.refill(format.header)
	if err == nil && c.endedEarly() {
		return c.start(textFormat)
	}
	return err
}

// endedEarly reports whether the COPY has ended before rows that its format cannot hold.
func (c *copyStream) endedEarly() bool { return c.ended && c.block != nil }

func (c *copyStream) Read(p []byte) (int, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if len(c.data.parts) == 0 && !c.ended {
		c.err = c.refill("")
	}
	if c.err != nil {
		return 0, c.err
	}
	n, err := c.data.parts.Read(p)
	if errors.Is(err, io.EOF) && n > 0 {
		return n, nil
	}
	return n, err
}

// refill makes the data of the next rows, or else the trailer.
func (c *copyStream) refill(header string) error {
	err := cmp.Or(c.ctx.Err(), c.advance())
	if err != nil {
		return err
	}
	c.data = copyData{buffer: append(c.data.buffer[:0], header...)}
	if c.block == nil || !c.addRows() {
		c.data, c.ended = copyData{buffer: []byte(header + c.format.trailer)}, true
	}
	c.data.parts = append(c.data.parts, c.data.buffer)
	return nil
}

// advance takes the next block once this one is used up.
func (c *copyStream) advance() (err error) {
	if c.block != nil && c.row < c.block.Rows() {
		return nil
	}
	c.block, err = c.blocks.Next()
	c.row = 0
	return cmp.Or(err, c.misreading.checkBlock(c.block))
}

// addRows reports false, and stays at its first row, if the format cannot hold one of them.
func (c *copyStream) addRows() bool {
	row := c.row
	for ; row < c.block.Rows() && len(c.data.buffer) < refillBytes; row++ {
		if !c.format.addRow(&c.data, c.block, row) {
			return false
		}
	}
	c.row = row
	return true
}

// close returns the error that cut the stream short, if one did.
func (c *copyStream) close() error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	cut := c.err
	c.data, c.err = copyData{}, rowsource.ErrClosed
	c.blocks.Close()
	return cut
}
