package source

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/infile"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// Nothing keeps a row's line or text. When one has to be reported, its source is read again.

// Record is a row as its source has it.
type Record struct {
	Source *Source
	// Row counts in the source, from 0. Where that has no lines, Line is 0 and Text may be empty.
	Row, Line int
	Text      []byte
}

// Fault places an error at the record.
func (r Record) Fault(column string, err error) error {
	placed := &infile.Error{File: r.Source.Name, Line: r.Line, Column: column, Err: err}
	if r.Source.numbered {
		placed.Row = r.Row + 1
	}
	return placed
}

// Cells returns a row of a block of text.
func Cells(block *vector.Block, row int) []string {
	cells := make([]string, len(block.Vectors))
	for i := range cells {
		cells[i] = strings.TrimSpace(string(block.Vectors[i].Bytes(row)))
	}
	return cells
}

// Refusal is why a row, counted from 0, cannot be loaded.
type Refusal struct {
	Row    int
	Column string
	Err    error
	// HidesKey says that the row's key is unknown.
	HidesKey bool
}

var errChanged = errors.New("the file was changed during the load")

// eachRecord visits some of the source's rows, which ascend.
func (src *Source) eachRecord(ctx context.Context, rows []int, visit func(Record) error) (err error) {
	if src.originals != nil {
		return src.eachOriginal(rows, visit)
	}
	for ; !src.hasLines && len(rows) > 0 && err == nil; rows = rows[1:] {
		err = visit(Record{Source: src, Row: rows[0]})
	}
	if err != nil || len(rows) == 0 {
		return err
	}
	err = src.Scan(ctx, func(p *Part) error {
		return p.InTurn(func() error {
			for ; len(rows) > 0 && rows[0] < p.First+len(p.records); rows = rows[1:] {
				if err := visit(p.Record(rows[0] - p.First)); err != nil {
					return err
				}
			}
			if len(rows) == 0 {
				return errStop
			}
			return nil
		})
	})
	if err == nil && len(rows) > 0 {
		return src.Fault(0, "", errChanged)
	}
	return err
}

// RowFault places an error at one of the source's rows.
func (src *Source) RowFault(ctx context.Context, row int, column string, err error) error {
	return src.eachRecord(ctx, []int{row}, func(r Record) error { return r.Fault(column, err) })
}

// EachRecord visits some rows, which ascend and count across all sources, from 0.
func (s *Set) EachRecord(ctx context.Context, rows []int, visit func(Record) error) error {
	return eachRecordOf(ctx, s.Sources, rows, visit)
}

func eachRecordOf(ctx context.Context, sources []*Source, rows []int, visit func(Record) error) error {
	for _, src := range sources {
		if err := src.eachRecord(ctx, src.ownRows(rows), visit); err != nil {
			return err
		}
	}
	return nil
}

// ownRows picks the source's from rows that count across all sources, and has them count in the source.
func (src *Source) ownRows(rows []int) (own []int) {
	first, _ := slices.BinarySearch(rows, src.First)
	for i := first; i < len(rows) && rows[i] < src.First+src.Rows; i++ {
		own = append(own, rows[i]-src.First)
	}
	return own
}

// RowFault is [Source.RowFault] for a row that counts across all sources.
func (s *Set) RowFault(ctx context.Context, row int, column string, err error) error {
	return cmp.Or(s.EachRecord(ctx, []int{row}, func(r Record) error { return r.Fault(column, err) }), err)
}
