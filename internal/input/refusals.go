package input

import (
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// Refusals gathers the values that conversion has refused under REJECT LIMIT. A NULL stands in for each.
type Refusals struct {
	limit int
	// needed holds the fields whose refusal is an error even so.
	needed []int

	mutex sync.Mutex
	byRow map[int]*fault.Error
}

// ErrTooManyRefusals ends a conversion that has refused more rows than it may.
var ErrTooManyRefusals = errors.New("too many rows were refused")

// Tolerate has further conversions go on past up to limit rows with a refused value, except in the needed fields.
func (in *Input) Tolerate(limit int, needed []int) *Refusals {
	in.refusals = &Refusals{limit: limit, needed: needed, byRow: map[int]*fault.Error{}}
	for _, e := range in.Refused {
		in.refusals.byRow[e.Row] = new(*e)
	}
	return in.refusals
}

// Rows returns the first refusal of each row, in their order.
func (r *Refusals) Rows() (refused []*fault.Error) {
	for _, row := range slices.Sorted(maps.Keys(r.byRow)) {
		refused = append(refused, r.byRow[row])
	}
	return refused
}

// take notes a failure, if it is the value's own fault. A block may be converted again, and meet it once more.
func (r *Refusals) take(failure error, field int) bool {
	e, placed := failure.(*fault.Error) //nolint:errorlint // a text that the server has yet to read comes wrapped
	if !placed || !fault.BlamesRow(e.State) || errors.Is(e, value.ErrNeedsDriver) || slices.Contains(r.needed, field) {
		return false
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if _, known := r.byRow[e.Row]; !known {
		r.byRow[e.Row] = e
	}
	return true
}

// check returns an error once more rows are refused than the limit allows. r may be nil.
func (r *Refusals) check() error {
	if r == nil {
		return nil
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if len(r.byRow) > r.limit {
		return ErrTooManyRefusals
	}
	return nil
}

// tolerating has a target's converter go on past the values that it refuses.
func (e *encoder) tolerating(target int, convert converter) converter {
	return func(dst *vector.Vector, first, n, room int) (done int, err error) {
		for done < n {
			converted, err := convert(dst, first+done, n-done, room)
			done += converted
			if err == nil || !e.in.refusals.take(e.failure(target, dst.Rows, err), e.targets[target].Field) {
				return done, err
			}
			dst.AppendNull()
			done++
		}
		return done, nil
	}
}
