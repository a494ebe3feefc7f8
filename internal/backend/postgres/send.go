package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"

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
	// largeJoinRows is where the planner may begin to compile a join, or to hash it.
	largeJoinRows = 1000
)

func (s *session) Send(ctx context.Context, rows rowsource.View, options backend.SendOptions, run func(backend.Piece) error) (int, error) {
	if u := s.unit; u != nil && !options.Whole && rows.Len() > largeJoinRows {
		u.turnOff("jit", "") // compiling takes longer than it saves
		// Knowing nothing of unnest's values, the planner would hash even a larger table
		// and visit its pages at random. A merge follows the key's index, but text sorts slowly.
		if len(options.Key) > 0 && !slices.Contains(options.Key, vector.Type{Kind: vector.Varchar}) {
			u.turnOff("enable_hashjoin", fmt.Sprintf(" FROM pg_catalog.pg_class WHERE oid = %d AND reltuples > %d", u.table.facts.OID, rows.Len()))
		}
	}
	return 1, eachPiece(ctx, options, run, rows)
}

func (s *session) Sketch(_ context.Context, columns []vector.Column, _ int, options backend.SendOptions) (backend.Piece, error) {
	return backend.Piece{Source: unnest(columns, options)}, nil
}

func unnest(columns []vector.Column, options backend.SendOptions) sqltext.Source {
	types := make([]string, len(columns))
	for i, c := range columns {
		types[i] = wireTypes[c.Type.Kind].name
	}
	return unnestSource(options.FirstSlot, types)
}

// eachPiece calls run with one array for each column of the views, which have the same rows.
func eachPiece(ctx context.Context, options backend.SendOptions, run func(backend.Piece) error, views ...rowsource.View) error {
	var columns []vector.Column
	readers := make([]*rowsource.Reader, len(views))
	for i, view := range views {
		columns, readers[i] = append(columns, view.Columns()...), view.Reader()
		defer readers[i].Close()
	}
	arrays := make([]array, len(columns))
	piece := backend.Piece{Source: unnest(columns, options), Args: make([]any, len(columns))}
	for left, first := views[0].Len(), true; left > 0 || first && options.Whole; first = false {
		for i, c := range columns {
			arrays[i].reset(c.Type.Kind)
			piece.Args[i] = &arrays[i]
		}
		for size := 0; arrays[0].rows < left && (size < pieceBytes || options.Whole); {
			var err error
			if size, err = appendBlock(arrays, readers); err != nil {
				return err
			}
			if size > wholeBytes {
				return fault.New(fault.TooLarge, "the rows for one statement are past the limit of %d bytes", wholeBytes)
			}
			if err := ctx.Err(); err != nil {
				return err
			}
		}
		if err := run(piece); err != nil {
			return err
		}
		left -= arrays[0].rows
	}
	return nil
}

// appendBlock appends each reader's next block, and returns the size of all the arrays.
func appendBlock(arrays []array, readers []*rowsource.Reader) (size int, err error) {
	for _, reader := range readers {
		block, err := reader.Next()
		if err != nil {
			return 0, err
		}
		for i := range block.Vectors {
			arrays[i].append(&block.Vectors[i])
			size += len(arrays[i].data)
		}
		arrays = arrays[len(block.Vectors):]
	}
	return size, nil
}

// unnestSource reads one PostgreSQL array per column, from consecutive slots.
// The types are those of the elements. In a select list unnest streams; in FROM it would be stored first.
func unnestSource(firstSlot int, types []string) sqltext.Source {
	names, arrays := sqltext.SourceColumns(len(types)), make([]string, len(types))
	for i, t := range types {
		arrays[i] = "unnest(" + sqltext.Slot(firstSlot+i) + "::" + t + "[])"
	}
	return sqltext.Source{From: "(SELECT " + strings.Join(arrays, ", ") + ") AS DB6_MEMORY_TABLE (" + strings.Join(names, ", ") + ")", Columns: names}
}
