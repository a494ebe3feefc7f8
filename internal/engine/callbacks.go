// Package engine is the server side of the embedded engine: the memory_table
// function, which writes DuckDB's vectors. All of the module's cgo is here.
package engine

/*
#include <stdint.h>
#include <stdlib.h>

void dbslBindTable(void *info);
void dbslInitScan(void *info);
void dbslInitWorker(void *info);
void dbslScan(void *info, void *chunk);
void dbslNextBinding(void *info, void *input, void *output);
void dbslRelease(void *box);

static inline uintptr_t dbslThread(void) {
	static __thread char marker;
	return (uintptr_t)&marker;
}
*/
import "C"

import (
	"fmt"
	"runtime/cgo"
	"sync/atomic"
	"unsafe"

	"github.com/duckdb/duckdb-go/v2/mapping"
)

// callbacks are the C entry points of the engine's functions.
var callbacks = struct{ bind, init, localInit, scan, nextBinding unsafe.Pointer }{
	C.dbslBindTable, C.dbslInitScan, C.dbslInitWorker, C.dbslScan, C.dbslNextBinding,
}

var live atomic.Int64

// Live returns the number of Go values that the engine holds, and of open locators.
func Live() int { return int(live.Load()) }

// box hands a Go value to the engine, which calls dbslRelease when it is done.
// C memory holds a handle, never a Go pointer.
func box(value any) (boxed, release unsafe.Pointer) {
	boxed = C.malloc(C.sizeof_uintptr_t)
	*(*cgo.Handle)(boxed) = cgo.NewHandle(value)
	live.Add(1)
	return boxed, C.dbslRelease
}

func unbox[T any](boxed unsafe.Pointer) T { return (*cgo.Handle)(boxed).Value().(T) }

//export dbslRelease
func dbslRelease(boxed unsafe.Pointer) {
	if w, ok := unbox[any](boxed).(*worker); ok {
		w.closeReader()
	}
	(*cgo.Handle)(boxed).Delete()
	C.free(boxed)
	live.Add(-1)
}

// guarded runs a callback's body. A panic must not unwind through C++.
func guarded[Info any](info Info, fail func(Info, string), body func() error) {
	defer func() {
		if cause := recover(); cause != nil {
			fail(info, fmt.Sprint(functionName, ": internal error: ", cause))
		}
	}()
	if err := body(); err != nil {
		fail(info, functionName+": "+err.Error())
	}
}

//export dbslBindTable
func dbslBindTable(pointer unsafe.Pointer) {
	info := mapping.BindInfo{Ptr: pointer}
	guarded(info, mapping.BindSetError, func() error {
		source, err := bindTable(info)
		if err == nil {
			boxed, release := box(source)
			mapping.BindSetBindData(info, boxed, release)
		}
		return err
	})
}

//export dbslInitScan
func dbslInitScan(pointer unsafe.Pointer) {
	info := mapping.InitInfo{Ptr: pointer}
	guarded(info, mapping.InitSetError, func() error {
		s := unbox[*Source](mapping.InitGetBindData(info)).newScan()
		mapping.InitSetMaxThreads(info, mapping.IdxT(s.threads()))
		boxed, release := box(s)
		mapping.InitSetInitData(info, boxed, release)
		return nil
	})
}

//export dbslInitWorker
func dbslInitWorker(pointer unsafe.Pointer) {
	boxed, release := box(&worker{})
	mapping.InitSetInitData(mapping.InitInfo{Ptr: pointer}, boxed, release)
}

//export dbslScan
func dbslScan(pointer, chunk unsafe.Pointer) {
	info := mapping.FunctionInfo{Ptr: pointer}
	guarded(info, mapping.FunctionSetError, func() error {
		w := unbox[*worker](mapping.FunctionGetLocalInitData(info))
		return w.fill(unbox[*scan](mapping.FunctionGetInitData(info)), mapping.DataChunk{Ptr: chunk}, uintptr(C.dbslThread()))
	})
}

//export dbslNextBinding
func dbslNextBinding(_, input, output unsafe.Pointer) {
	nextBinding(mapping.DataChunk{Ptr: input}, mapping.Vector{Ptr: output})
}
