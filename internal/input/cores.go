package input

import (
	"cmp"
	"net/netip"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/value"
)

// maxEncoders bounds the memory in half-built blocks on a large machine.
const maxEncoders = 6

// encoders lends those of one input and its targets, so that a buffer which has grown for a long value serves again.
type encoders struct {
	in      *Input
	targets []value.Target
	lending sync.Mutex
	idle    []*encoder
}

func (p *encoders) borrow() *encoder {
	p.lending.Lock()
	defer p.lending.Unlock()
	if len(p.idle) == 0 {
		return newEncoder(p.in, p.targets)
	}
	e := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	return e
}

func (p *encoders) giveBack(e *encoder) {
	p.lending.Lock()
	defer p.lending.Unlock()
	p.idle = append(p.idle, e)
}

func (p *encoders) release() {
	for _, e := range p.idle {
		e.release()
	}
	p.idle = nil
}

// sideBySide deals the first rows of slices out to several encoders, in runs. It returns the earliest run's error.
func (p *encoders) sideBySide(rows, runRows int, convert func(e *encoder, from, to int) error) error {
	runs := (rows + runRows - 1) / runRows
	failures := make([]error, runs)
	var next atomic.Int64
	work := func() {
		e := p.borrow()
		defer p.giveBack(e)
		for run := int(next.Add(1) - 1); run < runs; run = int(next.Add(1) - 1) {
			failures[run] = convert(e, run*runRows, min((run+1)*runRows, rows))
			if failures[run] != nil {
				next.Store(int64(runs)) // earlier runs finish, so the first bad row is found
			}
		}
	}
	var workers sync.WaitGroup
	// Which rows are past a limit on refusals must not depend on timing.
	if runs > 1 && !p.in.RunsUserCode(p.targets) && p.in.refusals == nil {
		for range min(runs, runtime.GOMAXPROCS(0), maxEncoders) - 1 {
			workers.Go(work)
		}
	}
	work()
	workers.Wait()
	return cmp.Or(failures...)
}

// RunsUserCode reports whether conversion may call methods of the caller's types.
// Those are not known to be safe on several goroutines, or to give one value twice.
func (in *Input) RunsUserCode(targets []value.Target) bool {
	for i := range targets {
		if in.Fields[targets[i].Field].runsUserCode(&targets[i]) {
			return true
		}
	}
	return false
}

func (f *Field) runsUserCode(t *value.Target) bool {
	formats := t.Format != nil && f.kind != value.GoString
	boxes := formats || f.kind == value.GoDynamic || f.kind == value.GoOther || t.Adapts(f.boxedType())
	return f.replace != nil || boxes && !isInert(f.leaf, 0)
}

var inertTypes = []reflect.Type{value.TimeType, reflect.TypeFor[time.Duration](), reflect.TypeFor[netip.Addr](), reflect.TypeFor[netip.Prefix]()}

// isInert reports whether a type's values, however nested, can run none of the caller's methods.
func isInert(t reflect.Type, depth int) bool {
	switch kind := t.Kind(); {
	case slices.Contains(inertTypes, t) || isLibraryValue(t):
		return true
	case depth > maxInertDepth || kind == reflect.Interface || reflect.PointerTo(t).NumMethod() > 0:
		return false
	case kind == reflect.Map:
		return isInert(t.Key(), depth+1) && isInert(t.Elem(), depth+1)
	case kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Array:
		return isInert(t.Elem(), depth+1)
	case kind == reflect.Struct:
		for field := range t.Fields() {
			if !isInert(field.Type, depth+1) {
				return false
			}
		}
	}
	return true
}

// maxInertDepth ends the walk of a type that holds itself.
const maxInertDepth = 8
