package sift

import (
	"bytes"
	"cmp"
	"hash/maphash"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/rowsource"
)

// Dependencies holds, for each row and each of some rules, the row that has to be written before it, or noRow.
type Dependencies [][]uint32

const noRow = ^uint32(0)

// AddParents makes each of the children depend on the first row whose parent columns equal its child columns.
// It compares hashes, as a needless dependency only changes the order.
func (d *Dependencies) AddParents(rows, children rowsource.View, child, parent []int) error {
	seed, first := maphash.MakeSeed(), map[uint64]uint32{}
	err := eachHash(rows.Select(parent...), seed, func(row uint32, hash uint64) {
		if _, repeats := first[hash]; !repeats {
			first[hash] = row
		}
	})
	if err != nil {
		return err
	}
	parents := d.add(rows)
	return eachHash(children.Select(child...), seed, func(row uint32, hash uint64) {
		if found, ok := first[hash]; ok {
			parents[row] = found
		}
	})
}

// AddRepeats makes each row depend on the last one before it with the same key, so that the same row wins.
func (d *Dependencies) AddRepeats(rows rowsource.View, key *Groups) {
	if key.Distinct() {
		return
	}
	earlier := d.add(rows)
	latest := slices.Clone(earlier) // by leader
	for row := range rows.Numbers() {
		earlier[row], latest[key.Leader(row)] = latest[key.Leader(row)], uint32(row)
	}
}

func (d *Dependencies) add(rows rowsource.View) []uint32 {
	_, count := rows.Bounds()
	*d = append(*d, slices.Repeat([]uint32{noRow}, count))
	return (*d)[len(*d)-1]
}

// eachHash visits the rows without a NULL. It hashes their values as text, because the child's column
// and the parent's may differ in type: one value that the client cannot convert makes a column text.
func eachHash(rows rowsource.View, seed maphash.Seed, visit func(row uint32, hash uint64)) error {
	var text []byte
	for block, err := range rows.Numbered().Blocks() {
		if err != nil {
			return err
		}
		key, numbers := block.Vectors[:len(block.Vectors)-1], &block.Vectors[len(block.Vectors)-1]
	rows:
		for i := range block.Rows() {
			text = text[:0]
			for c := range key {
				if key[c].IsNull(i) {
					continue rows
				}
				text = append(bytes.TrimRight(key[c].FormatText(text, i), " "), 0)
			}
			visit(uint32(numbers.Int(i)), maphash.Bytes(seed, text))
		}
	}
	return nil
}

// PointForward reports whether some row depends on a later one.
func (d Dependencies) PointForward() bool {
	for _, rule := range d {
		for row, other := range rule {
			if other != noRow && int(other) > row {
				return true
			}
		}
	}
	return false
}

// Order returns the rows by generations: first those that depend on none, then their children, and so on.
// The rows of a cycle stay together, and inCycle holds the place in order of each but the cycle's first.
func (d Dependencies) Order() (order []uint32, inCycle rowsource.Set) {
	rows := len(d[0])
	w := walk{Dependencies: d, nodes: make([]node, rows)}
	order = make([]uint32, rows)
	for row := range order {
		order[row] = uint32(row)
		if w.nodes[row].visit == 0 {
			w.from(uint32(row))
		}
	}
	slices.SortFunc(order, func(a, b uint32) int {
		x, y := &w.nodes[a], &w.nodes[b]
		return cmp.Or(cmp.Compare(x.generation, y.generation), cmp.Compare(x.cycle, y.cycle), cmp.Compare(a, b))
	})
	inCycle = rowsource.NewSet(rows)
	for place := 1; place < rows; place++ {
		if w.nodes[order[place]].cycle == w.nodes[order[place-1]].cycle {
			inCycle.Add(place)
		}
	}
	return order, inCycle
}

// walk is Tarjan's search for strongly connected components, without recursion: a chain can have millions of rows.
type walk struct {
	Dependencies
	nodes  []node
	visits uint32
	// open holds the visited rows that have no generation yet.
	open []uint32
}

type node struct {
	// visit counts from 1, and lowest is the earliest visit of an open row that this one leads to.
	visit, lowest uint32
	// rule is the next of its dependencies to follow.
	rule uint32
	// generation counts from 1. cycle is the first row of its cycle, or the row itself.
	generation, cycle uint32
}

func (w *walk) from(start uint32) {
	for path := []uint32{start}; len(path) > 0; {
		row := path[len(path)-1]
		n := &w.nodes[row]
		if n.visit == 0 {
			w.visits++
			n.visit, n.lowest, w.open = w.visits, w.visits, append(w.open, row)
		}
		if int(n.rule) == len(w.Dependencies) {
			path = path[:len(path)-1]
			if n.lowest == n.visit {
				w.closeCycle(row)
			}
			continue
		}
		switch other := w.Dependencies[n.rule][row]; {
		case other != noRow && w.nodes[other].visit == 0:
			path = append(path, other) // and then this rule is looked at again
			continue
		case other != noRow && w.nodes[other].generation == 0:
			n.lowest = min(n.lowest, w.nodes[other].lowest)
		}
		n.rule++
	}
}

// closeCycle gives the open rows from root on the generation after all that they depend on.
func (w *walk) closeCycle(root uint32) {
	start := len(w.open) - 1
	for w.open[start] != root {
		start--
	}
	members, generation := w.open[start:], uint32(0)
	for _, row := range members {
		for _, rule := range w.Dependencies {
			if rule[row] != noRow {
				generation = max(generation, w.nodes[rule[row]].generation)
			}
		}
	}
	first := slices.Min(members)
	for _, row := range members {
		w.nodes[row].generation, w.nodes[row].cycle = generation+1, first
	}
	w.open = w.open[:start]
}
