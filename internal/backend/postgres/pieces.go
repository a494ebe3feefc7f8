package postgres

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

const (
	// pieceBytes ends a piece. Each may cost a join another scan of the table, so they are large.
	pieceBytes = 16 << 20
	// widePieceBytes is for a join by a key with over manyColumns, whose arrays the server reads faster while they fit its cache.
	widePieceBytes, manyColumns = 4 << 20, 32
	// wholeBytes leaves room for other arguments in the server's largest message, 1 GiB.
	wholeBytes = 1000 << 20
)

func (u *unit) Pieces(ctx context.Context, rows rowsource.View, delivery backend.Delivery, out *backend.Result, use func(backend.Piece) error) error {
	out.Threads = 1
	piece := backend.Piece{Source: unnest(rows.Columns(), rows.Len(), delivery)}
	cutter := u.newCutter(rows, delivery)
	defer cutter.reader.Close()
	if rows.Len() == 0 && !delivery.Whole {
		return nil
	}
	arrays, err := cutter.next(ctx)
	if err != nil {
		return err
	}
	u.steerJoin(arrays[0].rows, rows.Len(), delivery)
	piece.Whole = cutter.left == 0 && u.table != nil && !u.table.facts.Remote // other servers commit by themselves
	for cutter.left > 0 {
		next := sync.OnceValues(func() ([]array, error) { return cutter.next(ctx) })
		u.meanwhile = func() { _, _ = next() } // the call below gets the same results
		err = use(withArrays(piece, arrays))
		u.meanwhile = nil
		if err == nil {
			arrays, err = next()
		}
		if err != nil {
			return err
		}
	}
	return use(withArrays(piece, arrays))
}

func withArrays(piece backend.Piece, arrays []array) backend.Piece {
	piece.Args = make([]any, len(arrays))
	for i := range arrays {
		piece.Args[i] = &arrays[i]
	}
	return piece
}

// cutter cuts rows into pieces, each with one array per column.
type cutter struct {
	reader     rowsource.Reader
	columns    []vector.Column
	misreading misreading
	// left counts the rows still to come, and bytes ends a piece.
	left, bytes       int
	isWhole, isLookup bool
	// last holds the piece that the server may still be working on, and spare the one before it.
	last, spare []array
}

func (u *unit) newCutter(rows rowsource.View, delivery backend.Delivery) cutter {
	c := cutter{columns: rows.Columns(), misreading: u.session.misreading, left: rows.Len(), bytes: pieceBytes}
	c.isWhole, c.isLookup = delivery.Whole, looksUp(rows.Len(), delivery)
	if len(c.columns) > manyColumns && len(delivery.Key) > 0 {
		c.bytes = widePieceBytes
	}
	// Where the database may lack a character, the error names the row by its place in the array.
	if c.isLookup && u.session.wire.ParameterStatus("server_encoding") == "UTF8" {
		rows = rows.In(rowsource.Order{Key: rows.Selected(), WindowBytes: lookupWindow})
	}
	c.reader = rows.Reader()
	return c
}

// next returns the next piece. It overwrites the one before the last.
func (c *cutter) next(ctx context.Context) ([]array, error) {
	arrays := c.spare
	if arrays == nil {
		arrays = make([]array, len(c.columns))
	}
	c.last, c.spare = arrays, c.last
	for i, column := range c.columns {
		arrays[i].reset(column.Type.Kind)
		arrays[i].isWholeText = c.isWhole && column.Type.Kind == vector.Varchar
		arrays[i].isEstimated = c.isLookup
	}
	for size := 0; c.left > 0 && (size < c.bytes || c.isWhole); {
		block, err := c.reader.Next()
		err = cmp.Or(err, ctx.Err(), c.misreading.checkBlock(block))
		if err != nil {
			return nil, err
		}
		c.left -= block.Rows()
		size = 0
		for i := range arrays {
			arrays[i].append(&block.Vectors[i])
			size += len(arrays[i].data)
		}
		if size > wholeBytes {
			return nil, fault.New(fault.TooLarge, "the rows for one statement are past the limit of %d bytes", wholeBytes)
		}
		if arrays[0].rows == block.Rows() && c.left > 0 { // growing the arrays block by block would take longer than filling them
			reserve(arrays, min(1+(c.left-1)/block.Rows(), c.bytes/size))
		}
	}
	return arrays, nil
}

// reserve makes room in the arrays for so many times what they hold, and for rows that are a little longer.
func reserve(arrays []array, times int) {
	for i := range arrays {
		arrays[i].data = slices.Grow(arrays[i].data, len(arrays[i].data)*times*9/8)
	}
}

func (s *session) Preview(_ context.Context, columns []vector.Column, rows int, delivery backend.Delivery) (backend.Piece, error) {
	return backend.Piece{Source: unnest(columns, rows, delivery)}, nil
}

// unnest reads one array per column, from consecutive slots. It stands in a select list, where
// it streams. In FROM the server would store its rows first.
func unnest(columns []vector.Column, rows int, delivery backend.Delivery) sqltext.Source {
	if looksUp(rows, delivery) {
		return lookupSource(columns, rows, delivery)
	}
	arrays := make([]string, len(columns))
	for i, c := range columns {
		arrays[i] = "unnest(" + arrayMarker(c, delivery.FirstSlot+i) + ")"
	}
	return sqltext.SourceOver("(SELECT "+commas(arrays)+")", len(columns))
}

func arrayMarker(c vector.Column, slot int) string {
	return sqltext.Slot(slot) + "::" + wireTypes[c.Type.Kind].name + "[]"
}
