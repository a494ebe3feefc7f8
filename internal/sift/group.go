package sift

import (
	"bytes"
	"context"
	cryptorand "crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"hash/maphash"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// MaxKeyColumns is the widest key that can be grouped.
const MaxKeyColumns = 64

// Key says which columns of a memory table make a key, and when two are equal.
type Key struct {
	Columns []int
	// Padded, unless nil, holds for each column whether trailing blanks do not count.
	Padded []bool
	Nulls  backend.Nulls
	// Loose allows a faster hash, by which different keys may share a group.
	Loose bool
}

// fingerprint stands for a key: the key itself where it fits, and otherwise
// 127 bits of its SHA-256 under a set top bit.
type fingerprint struct{ low, high uint64 }

// salt keeps anyone from foreseeing a digest, and giving another row a packed key that equals it.
var salt = cryptorand.Text()

var looseSeed = maphash.MakeSeed()

// Grouper groups rows by key. It keeps its buffers, 22 bytes a row, for the next key.
type Grouper struct {
	prints []fingerprint
	slots  []uint32
	buffer []byte
	packs  bool // the current key's bytes serve as its fingerprint, unless it has a NULL
}

// Group finds the rows of a range that share a key.
func (g *Grouper) Group(ctx context.Context, rows rowsource.View, key Key) (*Groups, error) {
	from, to := rows.Bounds()
	prints := g.reserve(to - from)
	groups := NewGroups(from)
	rows, first := rows.Select(key.Columns...), from
	g.packs = packable(rows.Columns())
	for block, err := range rows.Blocks() {
		if err != nil {
			return nil, err
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		out := prints[first-from:][:block.Rows()]
		nullable := slices.ContainsFunc(block.Vectors, func(v vector.Vector) bool { return v.HasNulls() })
		if g.packs {
			pack(block, out)
		}
		for i := 0; (nullable || !g.packs) && i < len(out); i++ {
			mask := nullMask(block, i)
			switch {
			case mask != 0 && key.exempts(mask):
				groups.Exempt = groups.Exempt.With(first + i)
			case mask != 0:
				if groups.WithNull == nil {
					groups.WithNull = map[uint64]rowsource.Set{}
				}
				groups.WithNull[mask] = groups.WithNull[mask].With(first + i)
				fallthrough
			case !g.packs:
				out[i] = g.fingerprint(block, i, key, mask)
			}
		}
		first += block.Rows()
	}
	g.match(prints, groups)
	return groups, nil
}

// reserve returns zeroed fingerprints for so many rows.
func (g *Grouper) reserve(rows int) []fingerprint {
	if cap(g.prints) < rows {
		g.prints, g.slots = make([]fingerprint, rows), make([]uint32, rows+rows/2+1)
	}
	clear(g.prints[:rows])
	return g.prints[:rows]
}

// exempts reports whether a key with NULL in the mask's columns clashes with no other.
func (k Key) exempts(mask uint64) bool {
	return k.Nulls == backend.NullsDistinct ||
		k.Nulls == backend.AllNullDistinct && bits.OnesCount64(mask) == len(k.Columns)
}

func nullMask(block *vector.Block, row int) (mask uint64) {
	for c := range block.Vectors {
		if block.Vectors[c].IsNull(row) {
			mask |= 1 << c
		}
	}
	return mask
}

// packable reports whether a key's bytes fit a fingerprint, and differ only where its values do.
func packable(columns []vector.Column) bool {
	size := 0
	for _, c := range columns {
		if c.Type.Width() == 0 || c.Type.Kind.IsFloat() {
			return false
		}
		size += c.Type.Width()
	}
	return size <= 16
}

// pack puts the bytes of each row's key side by side in its fingerprint.
func pack(block *vector.Block, out []fingerprint) {
	for c := range block.Vectors {
		v := &block.Vectors[c]
		if v.Type.Width() == 16 {
			for i := range out {
				out[i] = fingerprint{binary.BigEndian.Uint64(v.Data[16*i+8:]), binary.BigEndian.Uint64(v.Data[16*i:])}
			}
			return
		}
		shift := uint(8 * v.Type.Width())
		mask := ^uint64(0) >> (64 - shift)
		for i := range out {
			p := &out[i]
			p.high, p.low = p.high<<shift|p.low>>(64-shift), p.low<<shift|uint64(v.Int(i))&mask
		}
	}
}

// fingerprint writes a key out so that equal keys, and no others, give equal bytes.
func (g *Grouper) fingerprint(block *vector.Block, row int, key Key, nulls uint64) fingerprint {
	b := binary.AppendUvarint(g.buffer[:0], nulls)
	for c := range block.Vectors {
		switch v := &block.Vectors[c]; {
		case nulls&(1<<c) != 0:
		case v.Type.Kind.IsFloat():
			f := v.Float(row)
			if math.IsNaN(f) {
				f = math.NaN()
			} else if f == 0 {
				f = 0 // -0 is the same key
			}
			b = binary.LittleEndian.AppendUint64(b, math.Float64bits(f))
		case v.Type.Width() > 0:
			b = append(b, v.Bytes(row)...)
		default:
			value := v.Bytes(row)
			if key.Padded != nil && key.Padded[c] {
				value = bytes.TrimRight(value, " ")
			}
			b = append(binary.AppendUvarint(b, uint64(len(value))), value...)
		}
	}
	if g.packs {
		b = append(b, salt...)
	}
	g.buffer = b
	if key.Loose {
		return fingerprint{low: maphash.Bytes(looseSeed, b)}
	}
	var digest [sha256.Size]byte
	if len(b) < 16 && !g.packs { // without a digest, these bytes could equal another row's packed key
		copy(digest[:], b)
	} else {
		digest = sha256.Sum256(b)
		digest[15] |= 0x80
	}
	return fingerprint{binary.LittleEndian.Uint64(digest[:]), binary.LittleEndian.Uint64(digest[8:])}
}

// match looks each fingerprint up in an open-addressing table of row numbers.
func (g *Grouper) match(prints []fingerprint, groups *Groups) {
	if ascending(prints) {
		return
	}
	from := groups.from
	slots := g.slots[:len(prints)+len(prints)/2+1]
	clear(slots)
	// A fresh seed keeps any choice of keys from making the table slow.
	seed := fingerprint{rand.Uint64(), rand.Uint64()}
	for i, p := range prints {
		if groups.Exempt.Has(from + i) {
			continue
		}
		high, low := bits.Mul64(p.low^seed.low, p.high^seed.high)
		slot, _ := bits.Mul64((high^low)*0x9E3779B97F4A7C15, uint64(len(slots)))
		for slots[slot] != 0 && prints[slots[slot]-1] != p {
			slot++
			if slot == uint64(len(slots)) {
				slot = 0
			}
		}
		if slots[slot] == 0 {
			slots[slot] = uint32(i) + 1
		} else {
			groups.Join(from+i, from+int(slots[slot])-1, from+len(prints))
		}
	}
}

// ascending reports whether the keys strictly ascend. Such input is common, and needs no hash table.
func ascending(prints []fingerprint) bool {
	for i := 1; i < len(prints); i++ {
		if a, b := prints[i-1], prints[i]; a.high > b.high || a.high == b.high && a.low >= b.low {
			return false
		}
	}
	return true
}

// ByHash groups the rows from a given one on by the hashes of their keys. The hash 0 is of a key that clashes with none.
func (g *Grouper) ByHash(from int, hashes []int) *Groups {
	prints, groups := g.reserve(len(hashes)), NewGroups(from)
	for i, hash := range hashes {
		prints[i].low = uint64(hash)
		if hash == 0 {
			groups.Exempt = groups.Exempt.With(from + i)
		}
	}
	g.match(prints, groups)
	return groups
}
