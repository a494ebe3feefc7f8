package db2

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/memtable/db2blob"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// RouteValues is the route of rows that cannot travel in a memory table.
const RouteValues = "multi-row VALUES"

const (
	maxBlob    = math.MaxInt32
	maxMarkers = 32767
	// A VALUES list stays well within the limits, since a long one also strains the server's statement heap.
	valuesMarkers, valuesRows = 8000, 1000
)

// sender cuts one memory table into pieces.
type sender struct {
	*connector
	ctx      context.Context
	columns  []vector.Column
	delivery backend.Delivery
	run      func(backend.Piece) error
}

// limit returns the most bytes in a piece of more than one row.
func (s *sender) limit() int {
	if s.delivery.Whole {
		return maxBlob
	}
	workable := cmp.Or(s.workableBytes.Load(), maxBlob)
	return int(min(s.config.Settings.LOBFileThreshold, workable))
}

func (s *session) Pieces(ctx context.Context, rows rowsource.View, delivery backend.Delivery, out *backend.Result, use func(backend.Piece) error) error {
	return s.send(ctx, rows, delivery, func(piece backend.Piece) error {
		out.NoteRoute(piece.Route, piece.Reason)
		return use(piece)
	})
}

func (s *session) send(ctx context.Context, rows rowsource.View, delivery backend.Delivery, run func(backend.Piece) error) error {
	found, err := s.supported(ctx)
	if err != nil {
		return err
	}
	out := sender{s.connector, ctx, rows.Columns(), delivery, run}
	if err := checkFinite(rows); err != nil {
		return err
	}
	reason := found.obstacle(out.columns)
	if rows.Len() == 0 {
		return run(backend.Piece{Source: valuesSource(out.columns, 0, noValues, 0)})
	}
	if reason == "" {
		sent, err := out.blobs(rows, found)
		if !errors.Is(err, db2blob.ErrTooLong) {
			return err
		}
		rows, reason = rows.Skip(sent), "column "+backend.Diagnose(s, err).Column+" has a value too long for the memory table"
	}
	return out.values(rows, reason)
}

func (s *session) Preview(ctx context.Context, columns []vector.Column, rows int, delivery backend.Delivery) (backend.Piece, error) {
	found, err := s.supported(ctx)
	if err != nil {
		return backend.Piece{}, err
	}
	reason := found.obstacle(columns)
	if reason == "" {
		return found.piece(s.config.Settings.MemoryTableFunction, columns, noValues, delivery), nil
	}
	source := valuesSource(columns, min(rows, valuesLimit(columns, delivery)), noValues, delivery.FirstSlot)
	return backend.Piece{Source: source, Route: RouteValues, Reason: reason}, nil
}

// piece returns one that goes through the function, without its argument.
func (s *support) piece(function string, columns []vector.Column, longest func(column int) int, delivery backend.Delivery) (piece backend.Piece) {
	if delivery.Large && s.noHint != "" {
		delivery.Large, piece.Reason = false, s.noHint
	}
	piece.Source = functionSource(function, columns, longest, delivery)
	return piece
}

// checkFinite refuses NaN and infinities. Db2 has neither, and the function would be handed their bits.
func checkFinite(rows rowsource.View) error {
	columns := rows.Columns()
	if !slices.ContainsFunc(columns, func(c vector.Column) bool { return c.Type.Kind.IsFloat() }) {
		return nil
	}
	for block, err := range rows.Metered(nil).Blocks() {
		if err != nil {
			return err
		}
		for i := range block.Vectors {
			v := &block.Vectors[i]
			for row := 0; v.Type.Kind.IsFloat() && row < v.Rows; row++ {
				if f := v.Float(row); (math.IsNaN(f) || math.IsInf(f, 0)) && !v.IsNull(row) {
					return fault.New(fault.OutOfRange, "%v is out of range for Db2's %s in %s", f, v.Type, columns[i].Name)
				}
			}
		}
	}
	return nil
}

// blobs sends the rows through the function, and returns how many it has sent.
func (s *sender) blobs(rows rowsource.View, found *support) (sent int, err error) {
	encoder := db2blob.NewEncoder(s.columns, found.order)
	blob, held := encoder.Start(nil), 0
	flush := func() error {
		piece := found.piece(s.config.Settings.MemoryTableFunction, s.columns, encoder.Longest, s.delivery)
		piece.Args = []any{pieceBlob{blob, s.columns, s.delivery.Whole}}
		err := s.run(piece)
		blob, sent, held = encoder.Start(blob[:0]), sent+held, 0 // the client has sent it
		return err
	}
	for block, err := range rows.Blocks() {
		if err != nil {
			return sent, err
		}
		for from := 0; from < block.Rows(); {
			var reached int
			blob, reached, err = encoder.Append(blob, block, from, s.limit())
			if err != nil {
				return sent, err
			}
			held, from = held+reached-from, reached
			switch {
			case from == block.Rows():
			case s.delivery.Whole:
				return sent, fault.New(fault.TooComplex, "the rows of a TABLE(?), or the keys of DELETING MISSING, are past Db2's limit of 2 GB for one BLOB")
			default:
				if err := flush(); err != nil {
					return sent, err
				}
			}
		}
		if err := s.ctx.Err(); err != nil {
			return sent, err
		}
	}
	return sent, flush()
}

// valuesLimit returns the most rows in a VALUES list.
func valuesLimit(columns []vector.Column, delivery backend.Delivery) int {
	if delivery.Whole {
		// One of the earlier slots is the TABLE(?) itself, which leaves no marker.
		return (maxMarkers - max(delivery.FirstSlot-1, 0)) / len(columns)
	}
	return min(valuesRows, max(valuesMarkers/len(columns), 1))
}

// values sends the rows as VALUES lists.
func (s *sender) values(rows rowsource.View, reason string) error {
	most := valuesLimit(s.columns, s.delivery)
	if s.delivery.Whole && rows.Len() > most {
		return fault.New(fault.TooComplex, "a TABLE(?) of %d rows is past Db2's limit of %d markers in a statement, and cannot go as a memory table: %s", rows.Len(), maxMarkers, reason)
	}
	var args []any
	longest, size := make([]int, len(s.columns)), 0
	flush := func() error {
		source := valuesSource(s.columns, len(args)/len(s.columns), func(i int) int { return longest[i] }, s.delivery.FirstSlot)
		piece := backend.Piece{Source: source, Args: args, Route: RouteValues, Reason: reason}
		args, size = nil, 0
		clear(longest)
		return s.run(piece)
	}
	for block, err := range rows.Blocks() {
		if err != nil {
			return err
		}
		for row := range block.Rows() {
			if len(args) == most*len(s.columns) || size >= s.limit() && !s.delivery.Whole {
				if err := flush(); err != nil {
					return err
				}
			}
			for i := range block.Vectors {
				value := block.Vectors[i].Value(row)
				bytes := len(block.Vectors[i].Bytes(row))
				if text, ok := value.(string); ok {
					bytes = len(text) // a UUID is longer as text
				}
				args, size, longest[i] = append(args, value), size+bytes, max(longest[i], bytes)
			}
		}
	}
	return flush()
}
