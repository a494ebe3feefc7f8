package postgres

import (
	"cmp"
	"context"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

const (
	// pieceBytes ends a piece. Each may cost a join another scan of the table, so they are large.
	pieceBytes = 16 << 20
	// wholeBytes leaves room for other arguments in the server's largest message, 1 GiB.
	wholeBytes = 1000 << 20
)

func (u *unit) Pieces(ctx context.Context, rows rowsource.View, delivery backend.Delivery, out *backend.Result, use func(backend.Piece) error) error {
	out.Threads = 1
	columns := rows.Columns()
	piece := backend.Piece{Source: unnest(columns, rows.Len(), delivery, u.sourceClause(rows.Len(), delivery))}
	isLookup := looksUp(rows.Len(), delivery)
	// Where the database may lack a character, the error names the row by its place in the array.
	if isLookup && u.session.wire.ParameterStatus("server_encoding") == "UTF8" {
		rows = rows.In(rowsource.Order{Key: rows.Selected(), WindowBytes: lookupWindow})
	}
	mayCommit := u.table != nil && !u.table.facts.Remote // other servers commit by themselves
	reader := rows.Reader()
	defer reader.Close()
	arrays := make([]array, len(columns))
	piece.Args = make([]any, len(columns))
	for left, first := rows.Len(), true; left > 0 || first && delivery.Whole; first = false {
		for i, c := range columns {
			arrays[i].reset(c.Type.Kind)
			arrays[i].isWholeText = delivery.Whole && c.Type.Kind == vector.Varchar
			arrays[i].isEstimated = isLookup
			piece.Args[i] = &arrays[i]
		}
		if err := u.fill(ctx, arrays, reader, left, delivery); err != nil {
			return err
		}
		if first {
			u.steerJoin(arrays[0].rows, rows.Len(), delivery)
		}
		left -= arrays[0].rows
		piece.Whole = first && left == 0 && mayCommit
		if err := use(piece); err != nil {
			return err
		}
	}
	return nil
}

// fill adds blocks to the arrays, one for each column, until they make a piece or hold all the rows that are left.
func (u *unit) fill(ctx context.Context, arrays []array, reader rowsource.Reader, left int, delivery backend.Delivery) error {
	for size := 0; arrays[0].rows < left && (size < pieceBytes || delivery.Whole); {
		block, err := reader.Next()
		err = cmp.Or(err, ctx.Err(), u.session.misreading.checkBlock(block))
		if err != nil {
			return err
		}
		size = 0
		for i := range arrays {
			arrays[i].append(&block.Vectors[i])
			size += len(arrays[i].data)
		}
		if size > wholeBytes {
			return fault.New(fault.TooLarge, "the rows for one statement are past the limit of %d bytes", wholeBytes)
		}
		if arrays[0].rows == block.Rows() { // growing the arrays block by block would take longer than filling them
			reserve(arrays, min((left-1)/block.Rows(), pieceBytes/size))
		}
	}
	return nil
}

// reserve makes room in the arrays for so many times what they hold, and for rows that are a little longer.
func reserve(arrays []array, times int) {
	for i := range arrays {
		arrays[i].data = slices.Grow(arrays[i].data, len(arrays[i].data)*times*9/8)
	}
}

func (s *session) Preview(_ context.Context, columns []vector.Column, rows int, delivery backend.Delivery) (backend.Piece, error) {
	return backend.Piece{Source: unnest(columns, rows, delivery, "")}, nil
}

// unnest reads one array per column, from consecutive slots. It stands in a select list, where
// it streams. In FROM the server would store its rows first.
func unnest(columns []vector.Column, rows int, delivery backend.Delivery, clause string) sqltext.Source {
	if looksUp(rows, delivery) {
		return lookupSource(columns, rows, delivery)
	}
	arrays := make([]string, len(columns))
	for i, c := range columns {
		arrays[i] = "unnest(" + arrayMarker(c, delivery.FirstSlot+i) + ")"
	}
	return sqltext.SourceOver("(SELECT "+commas(arrays)+clause+")", len(columns))
}

func arrayMarker(c vector.Column, slot int) string {
	return sqltext.Slot(slot) + "::" + wireTypes[c.Type.Kind].name + "[]"
}
