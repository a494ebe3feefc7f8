package engine

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"

	"github.com/duckdb/duckdb-go/v2/mapping"

	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/memtable"
)

// Table is rows that memory_table delivers.
type Table struct {
	rows    rowsource.View
	degree  int
	locator string

	mutex   sync.Mutex
	threads map[uintptr]bool
	workers int
	readers []rowsource.BlockReader
	// started is the one of them that no scan has taken yet, or nil.
	started rowsource.BlockReader
}

// A locator is a BLOB that stands for a table in this process, as a LOB locator
// does in Db2. It spares the copies of binding, and lets blocks stay in their file.
const locatorPrefix = "DBSL locator "

var located sync.Map // locator to *Table

// Open makes rows readable through a locator, on up to degree threads.
func Open(rows rowsource.View, degree int) *Table {
	t := &Table{rows: rows, degree: degree, locator: locatorPrefix + rand.Text()}
	if t.readsAhead() { // meanwhile the engine plans the statement
		t.started = t.readAhead()
	}
	located.Store(t.locator, t)
	live.Add(1)
	return t
}

// Locator returns the argument for memory_table.
func (t *Table) Locator() []byte { return []byte(t.locator) }

// Close ends the locator, and returns the number of threads that delivered rows.
func (t *Table) Close() int {
	located.Delete(t.locator)
	live.Add(-1)
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for _, reader := range t.readers {
		reader.Close()
	}
	// A worker can move between threads, and a thread can serve workers in turn.
	return min(len(t.threads), t.workers)
}

// aheadRows is the size past which a serial scan has its rows converted on another core.
const aheadRows = 4096

func (t *Table) readsAhead() bool {
	return t.degree <= 1 && t.locator != "" && t.rows.Len() > aheadRows
}

// readAhead returns a reader whose goroutine Close stops. The engine may keep a failed scan's workers until its next statement.
func (t *Table) readAhead() rowsource.BlockReader {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	reader := t.started
	t.started = nil
	if reader == nil {
		reader = rowsource.ReadAhead(t.rows.Split(RowGroup)...)
		t.readers = append(t.readers, reader)
	}
	return reader
}

// observe notes that a worker has moved from its previous thread, which is 0 at its start.
func (t *Table) observe(thread, previous uintptr) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.threads == nil {
		t.threads = map[uintptr]bool{}
	}
	t.threads[thread] = true
	if previous == 0 {
		t.workers++
	}
}

// bindTable reads the function's arguments and declares its columns.
func bindTable(info mapping.BindInfo) (*Table, error) {
	table, err := findTable(info)
	if err != nil {
		return nil, err
	}
	taken := map[string]bool{}
	for i, column := range table.rows.Columns() {
		name := column.Name
		if name == "" || table.locator != "" {
			name = sqltext.SourceColumn(i)
		}
		if taken[strings.ToLower(name)] {
			return nil, fmt.Errorf("two columns are named %s", name)
		}
		taken[strings.ToLower(name)] = true
		t := logicalType(column.Type)
		mapping.BindAddResultColumn(info, name, t)
		mapping.DestroyLogicalType(&t)
	}
	mapping.BindSetCardinality(info, mapping.IdxT(table.rows.Len()), true)
	return table, nil
}

func findTable(info mapping.BindInfo) (*Table, error) {
	argument := mapping.BindGetParameter(info, 0)
	defer mapping.DestroyValue(&argument)
	if mapping.IsNullValue(argument) {
		return nil, errors.New("the BLOB is NULL")
	}
	hint, hinted := namedText(info, "hint")
	if hinted && !strings.EqualFold(hint, sqltext.Cardinality) {
		return nil, fmt.Errorf("the only hint is '%s'", sqltext.Cardinality)
	}
	blob := blobOf(argument)
	if bytes.HasPrefix(blob, []byte(locatorPrefix)) {
		if table, ok := located.Load(string(blob)); ok {
			return table.(*Table), nil
		}
		return nil, errors.New("the locator is unknown, or its statement has ended")
	}
	var decoded *memtable.Table
	var err error
	if columns, ok := namedText(info, "columns"); ok {
		decoded, err = memtable.DecodeDb2(blob, columns)
	} else {
		decoded, err = memtable.Decode(blob)
	}
	if err != nil {
		return nil, err
	}
	table := &Table{rows: rowsource.ViewOf(decoded), degree: 1}
	if hinted {
		table.degree = runtime.NumCPU()
	}
	return table, nil
}

func namedText(info mapping.BindInfo, name string) (string, bool) {
	value := mapping.BindGetNamedParameter(info, name)
	defer mapping.DestroyValue(&value)
	if value.Ptr == nil || mapping.IsNullValue(value) {
		return "", false
	}
	return mapping.GetVarchar(value), true
}
