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

// inParallel converts the rows of slices in runs of runRows, on several cores. It returns the earliest run's error.
func (in *Input) inParallel(targets []value.Target, runRows int, convert func(from, to int) error) error {
	runs := (in.rows + runRows - 1) / runRows
	failures := make([]error, runs)
	var next atomic.Int64
	work := func() {
		for run := int(next.Add(1) - 1); run < runs; run = int(next.Add(1) - 1) {
			failures[run] = convert(run*runRows, min((run+1)*runRows, in.rows))
			if failures[run] != nil {
				next.Store(int64(runs)) // earlier runs finish, so the first bad row is found
			}
		}
	}
	var workers sync.WaitGroup
	// Which rows are past a limit on refusals must not depend on timing.
	if runs > 1 && !in.RunsUserCode(targets) && in.refusals == nil {
		for range min(runs, runtime.GOMAXPROCS(0), maxEncoders) - 1 {
			workers.Go(work)
		}
	}
	work()
	workers.Wait()
	return cmp.Or(failures...)
}

// RunsUserCode reports whether conversion may call methods of the caller's types.
// Those are not known to be safe on several goroutines, or to give the same value when asked twice.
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
	return f.translate != nil || boxes && !isInert(f.leaf, 0)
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
