package load

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// blockBytes is the size at which a block of wide rows ends early.
const blockBytes = 2 << 20

// blockWriter gathers rows of text, and hands each full block to visit.
type blockWriter struct {
	*vector.Block
	size  int
	visit func(*vector.Block) error
}

func newBlockWriter(fields int, visit func(*vector.Block) error) *blockWriter {
	return &blockWriter{Block: newTextBlock(fields), visit: visit}
}

func newTextBlock(fields int) *vector.Block {
	columns := make([]vector.Column, fields)
	for i := range columns {
		columns[i].Type.Kind = vector.Varchar
	}
	return vector.NewBlock(columns)
}

// endRow follows the appending of a row of about size bytes.
func (w *blockWriter) endRow(size int) error {
	w.size += size
	if w.Rows() < vector.BlockRows && w.size < blockBytes {
		return nil
	}
	return w.flush()
}

func (w *blockWriter) flush() error {
	if w.Rows() == 0 {
		return nil
	}
	defer w.Reset()
	w.size = 0
	return w.visit(w.Block)
}

// blocksAhead is how far parsing may get ahead of the conversion.
const blocksAhead = 2

// readAhead calls visit with each block of a file, while another goroutine parses the next.
func (src *source) readAhead(ctx context.Context, visit func(*vector.Block) error) error {
	ctx, cancel := context.WithCancel(ctx)
	free, full := make(chan *vector.Block, blocksAhead), make(chan *vector.Block, blocksAhead)
	for range blocksAhead {
		free <- newTextBlock(len(src.fields))
	}
	var parser errgroup.Group
	parser.Go(func() error {
		defer close(full)
		return src.read(ctx, src.fields, func(block *vector.Block) error {
			select {
			case spare := <-free:
				*spare, *block = *block, *spare // the reader goes on in the spare's buffers
				full <- spare
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		})
	})
	defer func() {
		cancel()
		_ = parser.Wait() // the file must outlive the goroutine, also after visit has failed
	}()
	for block := range full {
		if err := visit(block); err != nil {
			return err
		}
		free <- block
	}
	return parser.Wait()
}
