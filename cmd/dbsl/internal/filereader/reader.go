// Package filereader streams Parquet files as text, through DuckDB's reader.
package filereader

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"unsafe"

	bindings "github.com/duckdb/duckdb-go-bindings"
	"github.com/duckdb/duckdb-go/v2/mapping"

	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// Reader is a private in-memory instance that runs DuckDB's file readers. It
// loads no extension and writes no file.
type Reader struct {
	db   mapping.Database
	conn mapping.Connection
}

var readerSettings = [...][2]string{
	{"autoinstall_known_extensions", "false"},
	{"autoload_known_extensions", "false"},
	{"memory_limit", "2GB"},
	{"temp_directory", ""},
	// With more, a stream that keeps its order has them wait and its reader spin.
	{"threads", "1"},
	// The cache goes by path, and a descriptor's path soon means another file.
	{"enable_external_file_cache", "false"},
}

// Open starts an instance.
func Open(ctx context.Context) (*Reader, error) {
	var config mapping.Config
	defer mapping.DestroyConfig(&config)
	if mapping.CreateConfig(&config) == mapping.StateError {
		return nil, errors.New("configuring the file reader failed")
	}
	for _, setting := range readerSettings {
		if mapping.SetConfig(config, setting[0], setting[1]) == mapping.StateError {
			return nil, fmt.Errorf("the file reader refused the setting %s", setting[0])
		}
	}
	r := new(Reader)
	var message string
	if mapping.OpenExt("", &r.db, config, &message) == mapping.StateError {
		return nil, fmt.Errorf("starting the file reader: %s", message)
	}
	if mapping.Connect(r.db, &r.conn) == mapping.StateError {
		r.Close()
		return nil, errors.New("connecting to the file reader failed")
	}
	if err := r.Scan(ctx, "SET TimeZone = 'UTC'", nil, nil); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// Close frees the instance.
func (r *Reader) Close() {
	mapping.Disconnect(&r.conn)
	mapping.Close(&r.db)
}

// ReadError is DuckDB's refusal of a query or of the file that it reads.
type ReadError struct{ Message string }

func (e *ReadError) Error() string { return e.Message }

// Scan streams the result of a query whose columns are all VARCHAR, in order.
// A block is valid until visit returns.
func (r *Reader) Scan(ctx context.Context, query string, args []string, visit func(*vector.Block) error) error {
	interrupted := make(chan struct{})
	stop := context.AfterFunc(ctx, func() { mapping.Interrupt(r.conn); close(interrupted) })
	err := r.stream(ctx, query, args, visit)
	if !stop() {
		<-interrupted
		return ctx.Err()
	}
	return err
}

func (r *Reader) stream(ctx context.Context, query string, args []string, visit func(*vector.Block) error) error {
	var statement mapping.PreparedStatement
	defer mapping.DestroyPrepare(&statement)
	if mapping.Prepare(r.conn, query, &statement) == mapping.StateError {
		return &ReadError{mapping.PrepareError(statement)}
	}
	for i, arg := range args {
		if mapping.BindVarchar(statement, mapping.IdxT(i+1), arg) == mapping.StateError {
			return &ReadError{mapping.PrepareError(statement)}
		}
	}
	var result mapping.Result
	defer mapping.DestroyResult(&result)
	//nolint:staticcheck // The C API has no other way to a result that is not held whole.
	if bindings.ExecutePreparedStreaming(statement, &result) == mapping.StateError {
		return &ReadError{mapping.ResultError(&result)}
	}
	for c := range mapping.ColumnCount(&result) {
		if mapping.ColumnType(&result, c) != mapping.TypeVarchar && visit != nil {
			return fmt.Errorf("column %d of the scan is not VARCHAR", c+1)
		}
	}
	block := &vector.Block{Vectors: make([]vector.Vector, mapping.ColumnCount(&result))}
	for ctx.Err() == nil {
		chunk := bindings.FetchChunk(result)
		if chunk.Ptr == nil {
			break
		}
		err := readChunk(chunk, block, visit)
		mapping.DestroyDataChunk(&chunk)
		if err != nil {
			return err
		}
	}
	if message := mapping.ResultError(&result); message != "" {
		return &ReadError{message}
	}
	return ctx.Err()
}

// readBlockBytes is about the most text that one block of a scan holds.
const readBlockBytes = 4 << 20

// resultString is DuckDB's string slot. Text that does not fit in it lies behind
// a pointer in its last eight bytes.
type resultString struct {
	length uint32
	inline [12]byte
}

// resultText is a VARCHAR vector in DuckDB's memory.
type resultText struct {
	slots    []resultString
	validity []byte // nil without NULLs
}

// readChunk copies a chunk into the block, in several steps if its values are long.
func readChunk(chunk mapping.DataChunk, block *vector.Block, visit func(*vector.Block) error) error {
	rows, size := int(mapping.DataChunkGetSize(chunk)), 0
	columns := make([]resultText, len(block.Vectors))
	for c := range columns {
		vector := mapping.DataChunkGetVector(chunk, mapping.IdxT(c))
		columns[c].slots = unsafe.Slice((*resultString)(mapping.VectorGetData(vector)), rows)
		if mask := mapping.VectorGetValidity(vector); mask != nil {
			columns[c].validity = unsafe.Slice((*byte)(mask), (rows+7)/8)
		}
		size += columns[c].size()
	}
	step := max(1, rows/(1+size/readBlockBytes))
	for from := 0; from < rows; from += step {
		for c := range columns {
			columns[c].copyTo(&block.Vectors[c], from, min(from+step, rows))
		}
		if err := visit(block); err != nil {
			return err
		}
	}
	return nil
}

func (t *resultText) isNull(row int) bool {
	return t.validity != nil && t.validity[row>>3]&(1<<(row&7)) == 0
}

func (t *resultText) size() (bytes int) {
	for row := range t.slots {
		if !t.isNull(row) {
			bytes += int(t.slots[row].length)
		}
	}
	return bytes
}

func (t *resultText) copyTo(v *vector.Vector, from, to int) {
	const inline = len(resultString{}.inline)
	v.Reset(vector.Type{Kind: vector.Varchar})
	data, offsets := v.Data, slices.Grow(v.Offsets, 4*(to-from))
	for row := from; row < to; row++ {
		switch slot := &t.slots[row]; {
		case t.isNull(row):
			v.SetNull(row - from)
		case int(slot.length) <= inline:
			// Moving the whole slot is quicker than a copy of varying length.
			end := len(data)
			data = slices.Grow(data, inline)
			*(*[inline]byte)(data[end : end+inline]) = slot.inline
			data = data[:end+int(slot.length)]
		default:
			data = append(data, unsafe.Slice(*(**byte)(unsafe.Pointer(&slot.inline[4])), slot.length)...)
		}
		offsets = binary.LittleEndian.AppendUint32(offsets, uint32(len(data)))
	}
	v.Data, v.Offsets, v.Rows = data, offsets, to-from
}
