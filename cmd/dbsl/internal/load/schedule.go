package load

import (
	"bytes"
	"hash/maphash"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// Rows of one shape share a statement, however far apart they stand, unless
// that would let a row overtake one that it could affect.

// reach is which other rows in a lane a row could affect.
type reach uint8

const (
	reachesNone  reach = iota
	reachesEqual       // those with the same hash
	reachesAll
)

// claim is a row's part in a lane.
type claim struct {
	reach reach
	hash  uint64
}

// cursor is row i of a block, and that row's number in the memory table.
type cursor struct {
	block  *vector.Block
	i, row int
}

// lane is one way in which rows affect each other: a unique key, say, or a sequence.
type lane struct {
	claimOf func(cursor) claim
	// byHash holds the last batch of the rows with a hash. Sharing an entry only orders more rows.
	byHash []int32
	// floor is the last batch of a row that reaches all, and top that of any row.
	floor, top int
}

const mostHashes = 1 << 22

func (n *lane) entry(c claim) *int32 { return &n.byHash[c.hash%uint64(len(n.byHash))] }

// earliest returns the first batch that a row may join.
func (n *lane) earliest(c claim) int {
	switch c.reach {
	case reachesAll:
		return n.top
	case reachesEqual:
		return max(n.floor, int(*n.entry(c)))
	}
	return 0
}

func (n *lane) record(c claim, batch int) {
	switch c.reach {
	case reachesNone:
		return
	case reachesAll:
		n.floor = batch
	case reachesEqual:
		*n.entry(c) = int32(batch)
	}
	n.top = max(n.top, batch)
}

// schedule returns batches that, run in order, have the outcome of the rows in input order.
func (l *loader) schedule(d *delivery, keys []backend.Key) ([]*batch, error) {
	common, optional := d.slotsWith(sendNull, sendDefault), d.slotsWith(splitByShape)
	if len(optional) == 0 {
		all := &batch{slots: common}
		all.add(0, d.rows.Len())
		return []*batch{all}, nil
	}
	var batches []*batch
	lanes := l.lanes(d, keys)
	claims := make([]claim, len(lanes))
	shape := make([]byte, len(optional))
	byShape := map[string][]int{}
	var at cursor
	for block, err := range d.rows.View().Blocks() {
		if err != nil {
			return nil, err
		}
		for at.block, at.i = block, 0; at.i < block.Rows(); at.i, at.row = at.i+1, at.row+1 {
			earliest := 0
			for i, n := range lanes {
				claims[i] = n.claimOf(at)
				earliest = max(earliest, n.earliest(claims[i]))
			}
			d.markOmitted(shape, optional, at.row)
			alike := byShape[string(shape)]
			place, _ := slices.BinarySearch(alike, earliest)
			if place == len(alike) {
				alike = append(alike, len(batches))
				byShape[string(shape)] = alike
				batches = append(batches, &batch{slots: slices.Concat(common, d.slotsGiven(optional, at.row))})
			}
			batches[alike[place]].add(at.row, at.row+1)
			for i, n := range lanes {
				n.record(claims[i], alike[place])
			}
		}
	}
	return batches, nil
}

func (d *delivery) markOmitted(shape []byte, slots []int, row int) {
	clear(shape)
	for i, slot := range slots {
		if d.gaps[slot].rows.Has(row) {
			shape[i] = 1
		}
	}
}

func (d *delivery) slotsGiven(slots []int, row int) []int {
	return slices.DeleteFunc(slices.Clone(slots), func(slot int) bool { return d.gaps[slot].rows.Has(row) })
}

// omits reports whether a row has no value for one of the table's columns.
func (d *delivery) omits(column, row int) bool {
	slot := slices.Index(d.columns, column)
	return slot < 0 || d.gaps[slot].rows.Has(row)
}

func (l *loader) lanes(d *delivery, keys []backend.Key) (lanes []*lane) {
	if isOrderBound(d.table) {
		return []*lane{{claimOf: func(cursor) claim { return claim{reach: reachesAll} }}}
	}
	for column := range d.table.Columns {
		if d.isCounted(column) {
			lanes = append(lanes, d.sequenceLane(column))
		}
	}
	for i := range keys {
		key := &keys[i]
		if l.Modify && !key.Primary {
			lanes = append(lanes, d.changingKeyLane(key))
		} else {
			lanes = append(lanes, l.keyLane(d, key))
		}
	}
	return lanes
}

// sequenceLane has rows draw their numbers in input order.
func (d *delivery) sequenceLane(column int) *lane {
	return &lane{claimOf: func(at cursor) claim {
		if d.omits(column, at.row) {
			return claim{reach: reachesAll}
		}
		return claim{}
	}}
}

// changingKeyLane orders the rows that may take or free a value of a key that MODIFY does not match by.
func (d *delivery) changingKeyLane(key *backend.Key) *lane {
	return &lane{claimOf: func(at cursor) claim {
		if d.leavesAlone(key, at.row) {
			return claim{}
		}
		return claim{reach: reachesAll}
	}}
}

// leavesAlone reports whether a row neither changes a stored row's key nor gives a new row one that can clash.
func (d *delivery) leavesAlone(key *backend.Key, row int) bool {
	gives := slices.ContainsFunc(key.Columns, func(column int) bool { return !d.omits(column, row) })
	startsNull := slices.ContainsFunc(key.Columns, func(column int) bool { return d.defaults[column] == "" })
	return !gives && startsNull && key.Opaque == "" && key.Nulls == backend.NullsDistinct
}

// keyLane orders the rows that may have the same value of a key.
func (l *loader) keyLane(d *delivery, key *backend.Key) *lane {
	unknown := claim{reach: reachesAll}
	if !l.Modify && !l.AcceptDuplicates { // a clash fails the load in any order
		unknown = claim{}
	}
	var hash maphash.Hash
	claimOf := func(at cursor) claim {
		if key.Opaque != "" {
			return unknown
		}
		hash.Reset()
		for _, index := range key.Columns {
			column, slot := &d.table.Columns[index], slices.Index(d.columns, index)
			isOmitted := d.omits(index, at.row)
			isNull := isOmitted || at.block.Vectors[slot].IsNull(at.i)
			switch {
			case isOmitted && d.defaults[index] != "", column.Inexact, column.Type.Kind.IsFloat():
				return unknown
			case isNull && key.Nulls == backend.NullsDistinct:
				return claim{}
			case !isNull: // trailing blanks may not count
				_, _ = hash.Write(bytes.TrimRight(at.block.Vectors[slot].Bytes(at.i), " "))
			}
		}
		return claim{reach: reachesEqual, hash: hash.Sum64()}
	}
	return &lane{claimOf: claimOf, byHash: make([]int32, min(16*d.rows.Len(), mostHashes))}
}
