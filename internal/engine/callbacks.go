// Package engine is the server side of the embedded engine: the memory_table
// function, which writes DuckDB's vectors. All of the driver's cgo is here.
package engine

/*
#include <stdlib.h>
#include "relay.h"
*/
import "C"

import (
	"fmt"
	"runtime/cgo"
	"sync"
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
func box(value any) (boxed, destructor unsafe.Pointer) {
	boxed = C.malloc(C.sizeof_uintptr_t)
	*(*cgo.Handle)(boxed) = cgo.NewHandle(value)
	live.Add(1)
	return boxed, C.dbslRelease
}

func unbox[T any](boxed unsafe.Pointer) T { return (*cgo.Handle)(boxed).Value().(T) }

func release(boxed unsafe.Pointer) {
	if w, ok := unbox[any](boxed).(*worker); ok {
		w.closeReader()
	}
	(*cgo.Handle)(boxed).Delete()
	C.free(boxed)
	live.Add(-1)
}

// reportingErrors runs a callback's body. A panic must not unwind through C++.
func reportingErrors[Info any](info Info, fail func(Info, string), body func() error) {
	defer func() {
		if cause := recover(); cause != nil {
			fail(info, fmt.Sprint(functionName, ": internal error: ", cause))
		}
	}()
	if err := body(); err != nil {
		fail(info, functionName+": "+err.Error())
	}
}

// startRelay serves the engine's calls for as long as packages are being initialised; see relay.c.
var startRelay = sync.OnceFunc(func() {
	C.dbslWatchInitialisation()
	go func() {
		for call := C.dbslAwaitCall(); call != nil; call = C.dbslAwaitCall() {
			go func() {
				dbslDispatch(call)
				C.dbslFinishCall(call)
			}()
		}
	}()
})

//export dbslDispatch
func dbslDispatch(call *C.dbslCall) {
	switch call.entry {
	case C.dbslBinds:
		bind(call.a)
	case C.dbslInitsScan:
		initScan(call.a)
	case C.dbslInitsWorker:
		initWorker(call.a)
	case C.dbslScans:
		fillChunk(call.a, call.b, uintptr(call.thread))
	case C.dbslCountsBinding:
		nextBinding(mapping.DataChunk{Ptr: call.a}, mapping.Vector{Ptr: call.b})
	case C.dbslReleases:
		release(call.a)
	}
}

func bind(pointer unsafe.Pointer) {
	info := mapping.BindInfo{Ptr: pointer}
	reportingErrors(info, mapping.BindSetError, func() error {
		table, err := bindTable(info)
		if err == nil {
			boxed, destructor := box(table)
			mapping.BindSetBindData(info, boxed, destructor)
		}
		return err
	})
}

func initScan(pointer unsafe.Pointer) {
	info := mapping.InitInfo{Ptr: pointer}
	reportingErrors(info, mapping.InitSetError, func() error {
		s := unbox[*Table](mapping.InitGetBindData(info)).newScan()
		mapping.InitSetMaxThreads(info, mapping.IdxT(s.threads()))
		boxed, destructor := box(s)
		mapping.InitSetInitData(info, boxed, destructor)
		return nil
	})
}

func initWorker(pointer unsafe.Pointer) {
	boxed, destructor := box(&worker{})
	mapping.InitSetInitData(mapping.InitInfo{Ptr: pointer}, boxed, destructor)
}

func fillChunk(pointer, chunk unsafe.Pointer, thread uintptr) {
	info := mapping.FunctionInfo{Ptr: pointer}
	reportingErrors(info, mapping.FunctionSetError, func() error {
		w := unbox[*worker](mapping.FunctionGetLocalInitData(info))
		return w.fill(unbox[*scan](mapping.FunctionGetInitData(info)), mapping.DataChunk{Ptr: chunk}, thread)
	})
}
