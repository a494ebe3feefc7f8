package sift

import (
	"hash/maphash"

	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// Link holds of two rows if the earlier one's Earlier columns equal the later one's Later columns.
// Each pair of columns has one type, or two of integers.
type Link struct{ Earlier, Later []int }

// mostRows is how often Links cuts in any case, so that it can forget the values so far.
const mostRows = 1 << 18

// Links returns the rows before which a range must be cut, so that no two rows between cuts are linked.
// It compares hashes, as a cut too many does no harm.
func Links(rows rowsource.View, links []Link) (cuts []int, err error) {
	seed := maphash.MakeSeed()
	// latest holds, by the hash of a link and a value, the last row that has the value in the link's Earlier columns.
	latest := map[uint64]uint32{}
	from, _ := rows.Bounds()
	count, start := 0, from
	for block, err := range rows.Numbered().Blocks() {
		if err != nil {
			return nil, err
		}
		for i := range block.Rows() {
			row := int(block.Vectors[len(block.Vectors)-1].Int(i))
			cut := count > 0 && count%mostRows == 0
			if cut {
				clear(latest)
			}
			for l, link := range links {
				hash, ok := hashRow(seed, l, block, link.Later, i)
				earlier, found := latest[hash]
				cut = cut || ok && found && int(earlier) >= start
				hash, ok = hashRow(seed, l, block, link.Earlier, i)
				if ok {
					latest[hash] = uint32(row)
				}
			}
			if cut {
				cuts, start = append(cuts, row), row
			}
			count++
		}
	}
	return cuts, nil
}

// hashRow reports false for a row with a NULL, which is linked with none.
func hashRow(seed maphash.Seed, link int, block *vector.Block, columns []int, row int) (hash uint64, ok bool) {
	const spread = 0x9E3779B97F4A7C15
	hash = uint64(link)
	for _, c := range columns {
		switch v := &block.Vectors[c]; {
		case v.IsNull(row):
			return 0, false
		case v.Type.Kind.IsInteger():
			hash = hash*spread + uint64(v.Int(row))
		default:
			hash = hash*spread + maphash.Bytes(seed, v.Bytes(row))
		}
	}
	return hash, true
}
