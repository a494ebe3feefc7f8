package load

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// Rows that give the same columns share a statement, however far apart they
// stand, unless that would let a row overtake one that it could affect. Of
// {id:1,a}, {id:2,b}, {id:3,a} the first and the third go together; if the
// third had id 2, it would have to follow the second.

// batch is one statement.
type batch struct {
	verb  string
	slots []int
	// rows ascend. They are nil where the memory table is the batch as it is.
	rows []int
	// deletes says that the statement also deletes the missing rows.
	deletes bool
}

func (b *batch) rowAt(i int) int {
	if b.rows == nil {
		return i
	}
	return b.rows[i]
}

// listed returns the batch with its rows spelt out, but for the rejected ones.
func (w *writer) listed(b batch) *batch {
	if b.rows == nil {
		b.rows = slices.DeleteFunc(slices.AppendSeq([]int{}, rowsource.All(w.rows).Numbers()), w.isRejected)
	}
	return &b
}

// copyOf returns a table of the batch's rows and slots.
func (w *writer) copyOf(b *batch) (*rowsource.Store, error) {
	rows, first := b.rows, b.rows[0]
	view := rowsource.All(w.rows).Select(b.slots...).Range(first, rows[len(rows)-1]+1)
	out := vector.NewBlock(view.Columns())
	copied, err := rowsource.NewStore(view.Columns(), w.Spill)
	if err != nil {
		return nil, err
	}
	for block, err := range view.Blocks() {
		for ; err == nil && len(rows) > 0 && rows[0] < first+block.Rows(); rows = rows[1:] {
			for i, slot := range b.slots {
				if o := &w.omissions[slot]; o.strategy == sendDefault && w.omitted[slot].Has(rows[0]) {
					out.Vectors[i].AppendRange(o.value, 0, 1)
				} else {
					out.Vectors[i].AppendRange(&block.Vectors[i], rows[0]-first, rows[0]-first+1)
				}
			}
		}
		if err == nil && out.Rows() > 0 {
			err = copied.Put(copied.Len(), out)
		}
		if err != nil {
			return nil, errors.Join(err, copied.Close())
		}
		first += block.Rows()
		out.Reset()
	}
	return copied, nil
}

// claim says whether row i of a block, which is that row of the memory table, competes with other rows for something,
// such as a value of a key or the next of a sequence. If so, it writes to the hash which one.
type claim func(hash *maphash.Hash, block *vector.Block, i, row int) bool

// schedule returns batches that, run in order, have the outcome of the rows in input order.
func (w *writer) schedule(ctx context.Context, keys []backend.Key) (batches []*batch, err error) {
	whole, optional := batch{verb: verbInsert, slots: w.slotsWith(sendNull, sendDefault)}, w.slotsWith(splitRows)
	if w.Modify {
		whole.verb = verbModify
	}
	if len(w.rejected) > 0 && len(w.rejected) == w.rows.Len() {
		return nil, nil
	}
	if len(optional) == 0 && (w.slotsWith(sendDefault) != nil || len(w.rejected) > 0) {
		return []*batch{w.listed(whole)}, nil
	} else if len(optional) == 0 {
		return []*batch{&whole}, nil
	}
	if w.table.Ordered() {
		return w.inRuns(ctx, whole, optional)
	}
	// latest holds the last batch with each claim. Two claims that share an entry keep rows in order needlessly, which is safe.
	const mostEntries = 1 << 23
	claims, latest := w.claims(keys), make([]int32, min(32*w.rows.Len(), mostEntries))
	var hash maphash.Hash
	byShape, row := map[string][]int{}, 0
	for block, err := range rowsource.All(w.rows).Blocks() {
		if err != nil {
			return nil, err
		}
		for i := 0; i < block.Rows(); i, row = i+1, row+1 {
			if w.isRejected(row) {
				continue
			}
			earliest, entries := 0, make([]*int32, 0, 8)
			for kind, claims := range claims {
				hash.Reset()
				if claims(&hash, block, i, row) {
					entry := &latest[(hash.Sum64()+uint64(kind))%uint64(len(latest))]
					earliest, entries = max(earliest, int(*entry)), append(entries, entry)
				}
			}
			given := w.givenBy(row, optional)
			shape := fmt.Sprint(given)
			place, _ := slices.BinarySearch(byShape[shape], earliest)
			if place == len(byShape[shape]) {
				byShape[shape] = append(byShape[shape], len(batches))
				batches = append(batches, &batch{verb: whole.verb, slots: slices.Concat(whole.slots, given)})
			}
			chosen := byShape[shape][place]
			batches[chosen].rows = append(batches[chosen].rows, row)
			for _, entry := range entries {
				*entry = int32(chosen)
			}
		}
	}
	return batches, nil
}

// givenBy returns those of some slots that a row has.
func (w *writer) givenBy(row int, slots []int) []int {
	return slices.DeleteFunc(slices.Clone(slots), func(slot int) bool { return w.omitted[slot].Has(row) })
}

// inRuns is for a table in which any row may affect any other. Each change of columns starts a batch.
func (w *writer) inRuns(ctx context.Context, whole batch, optional []int) (batches []*batch, err error) {
	order, err := w.parentsFirst(ctx)
	if err != nil {
		return nil, err
	}
	for _, row := range order {
		slots := slices.Concat(whole.slots, w.givenBy(row, optional))
		if len(batches) == 0 || !slices.Equal(batches[len(batches)-1].slots, slots) {
			batches = append(batches, &batch{verb: whole.verb, slots: slots})
		}
		last := batches[len(batches)-1]
		last.rows = append(last.rows, row)
	}
	for _, b := range batches {
		slices.Sort(b.rows) // the driver puts the parents first again
	}
	return batches, nil
}

func (w *writer) claims(keys []backend.Key) (claims []claim) {
	for column := range w.table.Columns {
		if w.usesSequence(column) {
			claims = append(claims, func(_ *maphash.Hash, _ *vector.Block, _, row int) bool { return w.omits(column, row) })
		}
	}
	isUnknown := func(index int) bool {
		c := &w.table.Columns[index]
		return c.Inexact || c.Type.Kind.IsFloat() || w.isEverOmitted(index) && w.defaults[index] != ""
	}
	for _, key := range keys {
		switch isHidden := key.Opaque != "" || slices.ContainsFunc(key.Columns, isUnknown); {
		case isHidden && !w.Modify && !w.AcceptDuplicates && w.RejectLimit == 0: // a clash fails the load in any order
		case isHidden, w.Modify && !w.table.isMatch(&key): // a row may take or free any value
			claims = append(claims, func(_ *maphash.Hash, _ *vector.Block, _, row int) bool { return !w.leavesAlone(&key, row) })
		default:
			claims = append(claims, w.valueClaim(&key))
		}
	}
	return claims
}

// leavesAlone reports whether a row neither changes a stored row's key nor gives a new row one that can clash.
func (w *writer) leavesAlone(key *backend.Key, row int) bool {
	gives := slices.ContainsFunc(key.Columns, func(column int) bool { return !w.omits(column, row) })
	startsNull := slices.ContainsFunc(key.Columns, func(column int) bool { return w.defaults[column] == "" })
	return !gives && startsNull && key.Opaque == "" && key.Nulls == backend.NullsDistinct
}

// valueClaim is for a key whose value each row shows.
func (w *writer) valueClaim(key *backend.Key) claim {
	return func(hash *maphash.Hash, block *vector.Block, i, _ int) bool {
		for _, column := range key.Columns {
			if slot := slices.Index(w.columns, column); slot >= 0 && !block.Vectors[slot].IsNull(i) {
				_, _ = hash.Write(bytes.TrimRight(block.Vectors[slot].Bytes(i), " ")) // trailing blanks may not count
			} else if key.Nulls == backend.NullsDistinct {
				return false
			}
		}
		return true
	}
}

// plan returns the batches to run. Under --modify a second unique key, such as an
// e-mail address, keeps all rows that give it in order. Where that makes many
// batches, plan asks the server whether any two rows compete for a value of it.
func (w *writer) plan(ctx context.Context) ([]*batch, error) {
	const fewBatches = 64 // which cost less than looking for a better order
	batches, err := w.schedule(ctx, w.table.Keys)
	if err != nil || len(batches) <= fewBatches || !w.Modify || w.table.Ordered() || w.table.match == nil {
		return batches, err
	}
	var conflicting []backend.Key
	for _, key := range w.table.Keys {
		if matters, err := w.mayConflict(ctx, &key); err != nil {
			return nil, err
		} else if matters {
			conflicting = append(conflicting, key)
		}
	}
	return w.schedule(ctx, conflicting)
}

// mayConflict reports whether two rows that do not match, in the table or the files, may have one value of a key.
func (w *writer) mayConflict(ctx context.Context, key *backend.Key) (bool, error) {
	columns := slices.Concat(key.Columns, w.table.match.Columns)
	isUnclear := func(i int) bool {
		return !slices.Contains(w.columns, i) || w.table.Columns[i].Inexact || w.table.Columns[i].Collated
	}
	if w.table.isMatch(key) || key.Opaque != "" || key.Nulls != backend.NullsDistinct || slices.ContainsFunc(columns, isUnclear) {
		return true, nil
	}
	for row := range w.rows.Len() {
		if slices.ContainsFunc(key.Columns, func(column int) bool { return w.omits(column, row) }) && !w.leavesAlone(key, row) {
			return true, nil // the row shows only part of its value
		}
	}
	var stored, given, aliases []string
	for i, index := range columns {
		column := &w.table.Columns[index]
		aliases = append(aliases, fmt.Sprint("c", i))
		stored = append(stored, sqltext.Quote(column.Name)+" AS "+aliases[i])
		given = append(given, column.Typed("k."+sqltext.Quote(column.Name)))
	}
	aliases = aliases[:len(key.Columns)]
	query := fmt.Sprintf("SELECT count(*) FROM (SELECT 1 AS one FROM (SELECT %s FROM %s UNION SELECT %s FROM TABLE(?) AS k) AS owners "+
		"WHERE %s IS NOT NULL GROUP BY %s HAVING count(*) > 1) AS shared",
		strings.Join(stored, ", "), w.table.SQL, strings.Join(given, ", "), strings.Join(aliases, " IS NOT NULL AND "), strings.Join(aliases, ", "))
	shared := 0
	err := w.table.QueryRowContext(ctx, query, argumentOf(w.rows)).Scan(&shared)
	return shared > 0, err
}
