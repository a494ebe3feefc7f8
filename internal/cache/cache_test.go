package cache

import (
	"slices"
	"strconv"
	"testing"
)

func TestEachValueIsKeptOrReleasedOnce(t *testing.T) {
	var released []int
	m := Map[int]{Limit: 3, Release: func(n int) { released = append(released, n) }}
	for n := range 8 {
		m.Put(strconv.Itoa(n/2), n)
	}
	if kept := slices.Collect(m.Values()); len(kept) != 3 || m.Get("3") != 7 {
		t.Errorf("kept %v", kept)
	}
	m.Take("3")
	m.Clear()
	slices.Sort(released)
	if !slices.Equal(released, []int{0, 1, 2, 3, 4, 5, 6}) {
		t.Errorf("released %v", released)
	}
}
