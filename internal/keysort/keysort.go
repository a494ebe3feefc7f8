// Package keysort orders the rows of some blocks by a key, as an index would
// order them if it compared text by its bytes. NULLs go anywhere.
package keysort

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// Place is a block's number and a row's in its lower 32 bits. The sort keeps a part of the key in the upper ones.
type Place uint64

// The limits of what can be sorted at once.
const (
	MaxBlocks    = 1 << 16
	MaxBlockRows = 1 << 16
)

// Block returns the number of the row's block.
func (p Place) Block() int { return int(uint16(p >> 16)) }

// Row returns its number in that block.
func (p Place) Row() int { return int(uint16(p)) }

// Sorter keeps its buffers, 16 bytes a row, for the next sort.
type Sorter struct {
	blocks        []*vector.Block
	key           []int
	places, spare []Place
}

// Sort returns the rows in the order of some columns, and equal ones as they stand. The result lasts until the next call.
func (s *Sorter) Sort(blocks []*vector.Block, key []int) []Place {
	rows := 0
	for _, block := range blocks {
		rows += block.Rows()
	}
	s.blocks, s.key = blocks, key
	s.places, s.spare = slices.Grow(s.places[:0], rows), slices.Grow(s.spare[:0], rows)
	for b, block := range blocks {
		for row := range block.Rows() {
			s.places = append(s.places, Place(b<<16|row))
		}
	}
	s.sort(s.places, digit{})
	s.blocks = nil
	return s.places
}

// digit is the part of the key that one pass sorts by: the eight bytes from an offset in one of its columns.
type digit struct{ column, offset int }

// sort orders places whose keys are equal up to a digit. It sorts by the first 32 bits
// in which they differ, and then sorts each run of ties in the same way.
func (s *Sorter) sort(places []Place, at digit) {
	words := s.spare[:len(places)]
	low, high := s.read(words, places, at)
	for low == high {
		at = s.after(places, at)
		if at.column == len(s.key) {
			return
		}
		low, high = s.read(words, places, at)
	}
	width := bits.Len64(high - low)
	dropped := max(width-32, 0)
	for i, p := range places {
		places[i] = (words[i]-Place(low))>>dropped<<32 | p&(1<<32-1)
	}
	sortPlaces(places, words, width-dropped)
	for from, to := 0, 1; from < len(places); from, to = to, to+1 {
		for to < len(places) && places[to]>>32 == places[from]>>32 {
			to++
		}
		if to-from > 1 {
			s.sort(places[from:to], at)
		}
	}
}

// read fills words with a digit of each place's key, and returns their range.
func (s *Sorter) read(words, places []Place, at digit) (low, high uint64) {
	low = ^uint64(0)
	for i, p := range places {
		w := word(&s.blocks[p.Block()].Vectors[s.key[at.column]], p.Row(), at.offset)
		words[i], low, high = Place(w), min(low, w), max(high, w)
	}
	return low, high
}

// after returns the next digit: of the same column if some place's value goes on, or else of the next column.
func (s *Sorter) after(places []Place, at digit) digit {
	longer := func(p Place) bool {
		return len(s.blocks[p.Block()].Vectors[s.key[at.column]].Bytes(p.Row())) > at.offset+8
	}
	if slices.ContainsFunc(places, longer) {
		return digit{at.column, at.offset + 8}
	}
	return digit{at.column + 1, 0}
}

// sortPlaces orders places by their upper halves, which use width bits. Ties keep their order, which must be ascending.
func sortPlaces(places, spare []Place, width int) {
	const radixBits, fewest = 11, 512
	if len(places) < fewest {
		slices.Sort(places)
		return
	}
	from, to := places, spare
	for shift := 32; shift < 32+width; shift += radixBits {
		var starts [1 << radixBits]uint32
		for _, p := range from {
			starts[p>>shift%(1<<radixBits)]++
		}
		total := uint32(0)
		for i, count := range starts {
			starts[i], total = total, total+count
		}
		for _, p := range from {
			start := &starts[p>>shift%(1<<radixBits)]
			to[*start] = p
			*start++
		}
		from, to = to, from
	}
	copy(places, from)
}

const signBit = 1 << 63

// word returns a digit of a value, as a number that is ordered as the values are.
func word(v *vector.Vector, row, offset int) uint64 {
	switch kind := v.Type.Kind; kind {
	case vector.Varchar, vector.Blob, vector.UUID:
		value := v.Bytes(row)
		if len(value) >= offset+8 {
			return binary.BigEndian.Uint64(value[offset:])
		}
		var padded [8]byte
		copy(padded[:], value[min(offset, len(value)):])
		return binary.BigEndian.Uint64(padded[:])
	case vector.Decimal:
		value := v.Bytes(row)
		w := binary.LittleEndian.Uint64(value[len(value)-8-offset:])
		if offset == 0 {
			return w ^ signBit
		}
		return w
	case vector.Real, vector.Double:
		w := uint64(v.Int(row))
		if w&signBit != 0 {
			return ^w
		}
		return w | signBit
	}
	return uint64(v.Int(row)) ^ signBit
}

// InOrder reports whether Sort would leave a block as it is.
func InOrder(block *vector.Block, key []int) bool {
	for row := 1; row < block.Rows(); row++ {
		if descends(block, key, row) {
			return false
		}
	}
	return true
}

func descends(block *vector.Block, key []int, row int) bool {
	for _, column := range key {
		v := &block.Vectors[column]
		for offset := 0; offset == 0 || offset < max(len(v.Bytes(row-1)), len(v.Bytes(row))); offset += 8 {
			if before, after := word(v, row-1, offset), word(v, row, offset); before != after {
				return before > after
			}
		}
	}
	return false
}
