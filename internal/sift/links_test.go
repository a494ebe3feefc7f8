package sift

import (
	"slices"
	"testing"

	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/memtable"
)

// family is a row that may refer to another by its ID.
type family struct {
	ID     int32
	Parent *int64
}

func cutsOf(t *testing.T, rows []family, links ...Link) []int {
	t.Helper()
	table, err := memtable.FromRows(rows, memtable.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer table.Close()
	cuts, err := Links(rowsource.ViewOf(table), links)
	if err != nil {
		t.Fatal(err)
	}
	return cuts
}

var (
	parentFirst = Link{Earlier: []int{0}, Later: []int{1}}
	childFirst  = Link{Earlier: []int{1}, Later: []int{0}}
)

func TestLinksCutBetweenLinkedRows(t *testing.T) {
	of := func(parent int64) *int64 { return &parent }
	for _, c := range []struct {
		name  string
		rows  []family
		links []Link
		want  []int
	}{
		{"no parent in the batch", []family{{1, of(9)}, {2, nil}, {3, nil}}, []Link{parentFirst, childFirst}, nil},
		{"a chain", []family{{1, nil}, {2, of(1)}, {3, of(2)}}, []Link{parentFirst}, []int{1, 2}},
		{"one cut serves all children", []family{{1, nil}, {2, of(1)}, {3, of(1)}}, []Link{parentFirst}, []int{1}},
		{"its own parent", []family{{1, of(1)}}, []Link{parentFirst, childFirst}, nil},
		{"a later parent is another link", []family{{1, of(2)}, {2, nil}}, []Link{parentFirst}, nil},
		{"a later parent", []family{{1, of(2)}, {2, nil}}, []Link{parentFirst, childFirst}, []int{1}},
		{"siblings", []family{{1, of(9)}, {2, of(9)}}, []Link{parentFirst, childFirst}, nil},
	} {
		if got := cutsOf(t, c.rows, c.links...); !slices.Equal(got, c.want) {
			t.Errorf("%s: got the cuts %v, want %v", c.name, got, c.want)
		}
	}
}

func TestLinksCutWhereTheyForgetValues(t *testing.T) {
	rows := make([]family, mostRows+10)
	for i := range rows {
		rows[i].ID = int32(i)
	}
	rows[len(rows)-1].Parent = new(int64(0))
	if cuts := cutsOf(t, rows, parentFirst); len(cuts) != 1 {
		t.Errorf("got the cuts %v, want one between the first row and its child", cuts)
	}
}
