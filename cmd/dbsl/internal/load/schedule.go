package load

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// Rows that give the same columns share a statement, however far apart they
// stand, unless that would let a row overtake one that it could affect. Of
// {id:1,a}, {id:2,b}, {id:3,a} the first and the third go together; if the
// third had id 2, it would have to follow the second.

// reach is which other rows in a dependency a row could affect.
type reach uint8

const (
	reachesNone  reach = iota
	reachesEqual       // those with the same hash
	reachesAll
)

// claim is what a dependency knows of one row.
type claim struct {
	reach reach
	hash  uint64
}

// cursor is row i of a block, and that row's number in the memory table.
type cursor struct {
	block  *vector.Block
	i, row int
}

// dependency is one way in which rows affect each other: a unique key, say, or a sequence.
type dependency struct {
	claimOf func(cursor) claim
	// byHash holds the last batch of the rows with a hash. Two hashes that share
	// an entry keep rows in order needlessly, which is safe.
	byHash []int32
	// floor is the last batch of a row that reaches all, and top that of any row.
	floor, top int
}

const mostHashes = 1 << 22

func (d *dependency) entry(c claim) *int32 { return &d.byHash[c.hash%uint64(len(d.byHash))] }

// earliest returns the first batch that a row may join.
func (d *dependency) earliest(c claim) int {
	switch c.reach {
	case reachesAll:
		return d.top
	case reachesEqual:
		return max(d.floor, int(*d.entry(c)))
	}
	return 0
}

func (d *dependency) record(c claim, batch int) {
	switch c.reach {
	case reachesNone:
		return
	case reachesAll:
		d.floor = batch
	case reachesEqual:
		*d.entry(c) = int32(batch)
	}
	d.top = max(d.top, batch)
}

// schedule returns batches that, run in order, have the outcome of the rows in input order.
func (w *writer) schedule(keys []backend.Key) ([]*batch, error) {
	common, optional := w.slotsWith(sendNull, sendDefault), w.slotsWith(splitRows)
	if len(optional) == 0 {
		all := &batch{slots: common}
		all.add(0, w.rows.Len())
		return []*batch{all}, nil
	}
	var batches []*batch
	dependencies := w.dependencies(keys)
	claims := make([]claim, len(dependencies))
	omitted := make([]byte, len(optional))
	byOmitted := map[string][]int{}
	var at cursor
	for block, err := range w.rows.View().Blocks() {
		if err != nil {
			return nil, err
		}
		for at.block, at.i = block, 0; at.i < block.Rows(); at.i, at.row = at.i+1, at.row+1 {
			earliest := 0
			for i, d := range dependencies {
				claims[i] = d.claimOf(at)
				earliest = max(earliest, d.earliest(claims[i]))
			}
			w.markOmitted(omitted, optional, at.row)
			alike := byOmitted[string(omitted)]
			place, _ := slices.BinarySearch(alike, earliest)
			if place == len(alike) {
				alike = append(alike, len(batches))
				byOmitted[string(omitted)] = alike
				batches = append(batches, &batch{slots: slices.Concat(common, w.slotsGiven(optional, at.row))})
			}
			batches[alike[place]].add(at.row, at.row+1)
			for i, d := range dependencies {
				d.record(claims[i], alike[place])
			}
		}
	}
	return batches, nil
}

func (w *writer) markOmitted(omitted []byte, slots []int, row int) {
	clear(omitted)
	for i, slot := range slots {
		if w.omissions[slot].rows.Has(row) {
			omitted[i] = 1
		}
	}
}

func (w *writer) slotsGiven(slots []int, row int) []int {
	return slices.DeleteFunc(slices.Clone(slots), func(slot int) bool { return w.omissions[slot].rows.Has(row) })
}

// omits reports whether a row has no value for one of the table's columns.
func (w *writer) omits(column, row int) bool {
	slot := slices.Index(w.columns, column)
	return slot < 0 || w.omissions[slot].rows.Has(row)
}

func (w *writer) dependencies(keys []backend.Key) (dependencies []*dependency) {
	if w.table.Ordered() {
		return []*dependency{{claimOf: func(cursor) claim { return claim{reach: reachesAll} }}}
	}
	for column := range w.table.Columns {
		if w.usesSequence(column) {
			dependencies = append(dependencies, w.sequenceDependency(column))
		}
	}
	for i := range keys {
		key := &keys[i]
		if w.Modify && !key.Primary {
			dependencies = append(dependencies, w.secondKeyDependency(key))
		} else {
			dependencies = append(dependencies, w.keyDependency(key))
		}
	}
	return dependencies
}

// sequenceDependency has rows draw their numbers in input order.
func (w *writer) sequenceDependency(column int) *dependency {
	return &dependency{claimOf: func(at cursor) claim {
		if w.omits(column, at.row) {
			return claim{reach: reachesAll}
		}
		return claim{}
	}}
}

// secondKeyDependency orders the rows that may take or free a value of a key that MODIFY does not match by.
func (w *writer) secondKeyDependency(key *backend.Key) *dependency {
	return &dependency{claimOf: func(at cursor) claim {
		if w.leavesAlone(key, at.row) {
			return claim{}
		}
		return claim{reach: reachesAll}
	}}
}

// leavesAlone reports whether a row neither changes a stored row's key nor gives a new row one that can clash.
func (w *writer) leavesAlone(key *backend.Key, row int) bool {
	gives := slices.ContainsFunc(key.Columns, func(column int) bool { return !w.omits(column, row) })
	startsNull := slices.ContainsFunc(key.Columns, func(column int) bool { return w.defaults[column] == "" })
	return !gives && startsNull && key.Opaque == "" && key.Nulls == backend.NullsDistinct
}

// keyDependency orders the rows that may have the same value of a key.
func (w *writer) keyDependency(key *backend.Key) *dependency {
	unknown := claim{reach: reachesAll}
	if !w.Modify && !w.AcceptDuplicates { // a clash fails the load in any order
		unknown = claim{}
	}
	var hash maphash.Hash
	claimOf := func(at cursor) claim {
		if key.Opaque != "" {
			return unknown
		}
		hash.Reset()
		for _, index := range key.Columns {
			column, slot := &w.table.Columns[index], slices.Index(w.columns, index)
			isOmitted := w.omits(index, at.row)
			isNull := isOmitted || at.block.Vectors[slot].IsNull(at.i)
			switch {
			case isOmitted && w.defaults[index] != "", column.Inexact, column.Type.Kind.IsFloat():
				return unknown
			case isNull && key.Nulls == backend.NullsDistinct:
				return claim{}
			case !isNull: // trailing blanks may not count
				_, _ = hash.Write(bytes.TrimRight(at.block.Vectors[slot].Bytes(at.i), " "))
			}
		}
		return claim{reach: reachesEqual, hash: hash.Sum64()}
	}
	return &dependency{claimOf: claimOf, byHash: make([]int32, min(16*w.rows.Len(), mostHashes))}
}

// fewBatches is how many statements cost less than looking for a better order.
const fewBatches = 64

// plan returns the batches to run. Under --modify a second unique key, such as an
// e-mail address, keeps all rows that give it in order. Where that makes many
// batches, plan asks the server whether any two rows compete for a value of it.
func (w *writer) plan(ctx context.Context) ([]*batch, error) {
	batches, err := w.schedule(w.table.Keys)
	if err != nil || len(batches) <= fewBatches || !w.Modify || w.table.Ordered() || w.table.PrimaryKey() == nil {
		return batches, err
	}
	var conflicting []backend.Key
	for _, key := range w.table.Keys {
		matters, err := w.mayConflict(ctx, &key)
		if err != nil {
			return nil, fmt.Errorf("comparing the values of key %s: %w", key.Name, err)
		}
		if matters {
			conflicting = append(conflicting, key)
		}
	}
	return w.schedule(conflicting)
}

// mayConflict reports whether two primary keys, in the table or the files, may have one value of a key.
func (w *writer) mayConflict(ctx context.Context, key *backend.Key) (bool, error) {
	columns := slices.Concat(key.Columns, w.table.PrimaryKey().Columns)
	isUnclear := func(i int) bool {
		return !slices.Contains(w.columns, i) || w.table.Columns[i].Inexact || w.table.Columns[i].Collated
	}
	if key.Primary || key.Opaque != "" || key.Nulls != backend.NullsDistinct || slices.ContainsFunc(columns, isUnclear) || !w.showsValues(key) {
		return true, nil
	}
	var stored, given, aliases, filled []string
	for i, index := range columns {
		column, alias := &w.table.Columns[index], fmt.Sprint("c", i)
		stored = append(stored, rewrite.Quote(column.Name)+" AS "+alias)
		given = append(given, column.Typed("k."+rewrite.Quote(column.Name)))
		if i < len(key.Columns) {
			aliases = append(aliases, alias)
			filled = append(filled, alias+" IS NOT NULL")
		}
	}
	query := fmt.Sprintf("SELECT 1 FROM (SELECT %s FROM %s UNION SELECT %s FROM TABLE(?) AS k) AS owners WHERE %s GROUP BY %s HAVING count(*) > 1",
		strings.Join(stored, ", "), w.table.SQL, strings.Join(given, ", "), strings.Join(filled, " AND "), strings.Join(aliases, ", "))
	err := w.table.to().QueryRowContext(ctx, query, w.rows).Scan(new(int))
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	return true, err
}

// showsValues reports whether each row gives all of a key or leaves it alone.
func (w *writer) showsValues(key *backend.Key) bool {
	for row := range w.rows.Len() {
		if slices.ContainsFunc(key.Columns, func(column int) bool { return w.omits(column, row) }) && !w.leavesAlone(key, row) {
			return false
		}
	}
	return true
}
