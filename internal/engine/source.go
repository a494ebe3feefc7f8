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
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// Source is rows that memory_table delivers.
type Source struct {
	rows    rowsource.View
	degree  int
	locator string

	mutex   sync.Mutex
	threads map[uintptr]bool
	workers int
}

// A locator is a BLOB that stands for a table in this process, as a LOB locator
// does in Db2. It spares the copies of binding, and lets blocks stay in their file.
const locatorPrefix = "DBSL locator "

var located sync.Map // locator to *Source

// Open makes rows readable through a locator, on up to degree threads.
func Open(rows rowsource.View, degree int) *Source {
	s := &Source{rows: rows, degree: degree, locator: locatorPrefix + rand.Text()}
	located.Store(s.locator, s)
	live.Add(1)
	return s
}

// Locator returns the argument for memory_table.
func (s *Source) Locator() []byte { return []byte(s.locator) }

// Close ends the locator, and returns the number of threads that delivered rows.
func (s *Source) Close() int {
	located.Delete(s.locator)
	live.Add(-1)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	// A worker can move between threads, and a thread can serve workers in turn.
	return min(len(s.threads), s.workers)
}

func (s *Source) observe(thread uintptr, newWorker bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.threads == nil {
		s.threads = map[uintptr]bool{}
	}
	s.threads[thread] = true
	if newWorker {
		s.workers++
	}
}

// bindTable reads the function's arguments and declares its columns.
func bindTable(info mapping.BindInfo) (*Source, error) {
	source, err := findSource(info)
	if err != nil {
		return nil, err
	}
	taken := map[string]bool{}
	for i, column := range source.rows.Columns() {
		name := column.Name
		if name == "" || source.locator != "" {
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
	mapping.BindSetCardinality(info, mapping.IdxT(source.rows.Len()), true)
	return source, nil
}

func findSource(info mapping.BindInfo) (*Source, error) {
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
		if source, ok := located.Load(string(blob)); ok {
			return source.(*Source), nil
		}
		return nil, errors.New("the locator is unknown, or its statement has ended")
	}
	var table *memtable.Table
	var err error
	if columns, ok := namedText(info, "columns"); ok {
		table, err = memtable.DecodeDb2(blob, columns)
	} else {
		table, err = memtable.Decode(blob)
	}
	if err != nil {
		return nil, err
	}
	source := &Source{rows: rowsource.ViewOf(table), degree: 1}
	if hinted {
		source.degree = runtime.NumCPU()
	}
	return source, nil
}

func namedText(info mapping.BindInfo, name string) (string, bool) {
	value := mapping.BindGetNamedParameter(info, name)
	defer mapping.DestroyValue(&value)
	if value.Ptr == nil || mapping.IsNullValue(value) {
		return "", false
	}
	return mapping.GetVarchar(value), true
}

var logicalTypes = [...]mapping.Type{
	vector.SmallInt: mapping.TypeSmallInt, vector.Integer: mapping.TypeInteger, vector.BigInt: mapping.TypeBigInt,
	vector.Real: mapping.TypeFloat, vector.Double: mapping.TypeDouble, vector.Boolean: mapping.TypeBoolean,
	vector.Varchar: mapping.TypeVarchar, vector.Blob: mapping.TypeBlob, vector.UUID: mapping.TypeUUID,
	vector.Date: mapping.TypeDate, vector.Time: mapping.TypeTime,
	vector.Timestamp: mapping.TypeTimestamp, vector.TimestampTZ: mapping.TypeTimestampTZ,
}

func logicalType(t vector.Type) mapping.LogicalType {
	if t.Kind == vector.Decimal {
		return mapping.CreateDecimalType(t.Precision, t.Scale)
	}
	return mapping.CreateLogicalType(logicalTypes[t.Kind])
}
