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
	// addRows reports false if a value has no certain form in the format.
	addRows func(out *copyData, block *vector.Block) bool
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

// copyStream is the data of one COPY after another, made a block at a time.
type copyStream struct {
	// mutex guards everything: after a lost connection pgx returns without waiting for Read.
	mutex      sync.Mutex
	ctx        context.Context
	blocks     rowsource.Reader
	misreading misreading
	format     copyFormat
	data       copyData
	// waiting is a block that the next COPY starts with.
	waiting *vector.Block
	ended   bool
	err     error
}

// start readies the next COPY. It takes the text format if another cannot hold the first rows.
func (c *copyStream) start(format copyFormat) error {
	c.format, c.ended = format, false
	err := c.refill(format.header)
	if err == nil && c.waiting != nil {
		return c.start(textFormat)
	}
	return err
}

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

// refill makes the data of the next block, or else the trailer.
func (c *copyStream) refill(header string) (err error) {
	block := c.waiting
	if block == nil {
		block, err = c.blocks.Next()
	}
	err = cmp.Or(c.ctx.Err(), err, c.misreading.checkBlock(block))
	if err != nil {
		return err
	}
	c.data, c.waiting = copyData{buffer: append(c.data.buffer[:0], header...)}, nil
	if block == nil || !c.format.addRows(&c.data, block) {
		c.data, c.waiting, c.ended = copyData{buffer: []byte(header + c.format.trailer)}, block, true
	}
	c.data.parts = append(c.data.parts, c.data.buffer)
	return nil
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
