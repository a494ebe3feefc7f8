package sift

import (
	"slices"
	"testing"
)

func TestOrderPutsParentsFirst(t *testing.T) {
	const none = noRow
	for _, c := range []struct {
		name         string
		dependencies Dependencies
		order        []uint32
		inCycle      []int
	}{
		{"chain", Dependencies{{1, 2, none}}, []uint32{2, 1, 0}, nil},
		{"generations", Dependencies{{3, 0, 3, none, none}}, []uint32{3, 4, 0, 2, 1}, nil},
		{"its own parent", Dependencies{{1, 1}}, []uint32{1, 0}, nil},
		{"two cycles and a child", Dependencies{{4, 3, 4, 1, 2}}, []uint32{1, 3, 2, 4, 0}, []int{1, 3}},
		{"two rules", Dependencies{{1, 2, 0, none}, {none, 3, none, none}}, []uint32{3, 0, 1, 2}, []int{2, 3}},
	} {
		order, inCycle := c.dependencies.Order()
		var places []int
		for place := range order {
			if inCycle.Has(place) {
				places = append(places, place)
			}
		}
		if !slices.Equal(order, c.order) || !slices.Equal(places, c.inCycle) {
			t.Errorf("%s: order %v, in a cycle %v", c.name, order, places)
		}
	}
}
