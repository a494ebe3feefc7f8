package sqlrows

import (
	"context"
	"encoding/binary"
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/engine/layout"
	"github.com/go-dbsl/go-dbsl/internal/input"
	"github.com/go-dbsl/go-dbsl/internal/raw"
	"github.com/go-dbsl/go-dbsl/internal/sqltype"
	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// Most of a copy's time would go into boxing each value for Scan, and unboxing it again. So this file reads
// the rows of pgx and duckdb-go where they lie. database/sql still starts each chunk, and meets the end or an error.

// chunker reads a result a chunk at a time.
type chunker struct {
	input.Chunk
	// read appends the row that the result is on, and further ones. It leaves the result on the last of them.
	read func(context.Context)
	// epochDays is the day that the source counts its times from.
	epochDays int64
}

// newChunker returns nil for any other driver, for a wrapper, which may change the values, and for a column that no vector holds.
func (r *Result) newChunker() (c *chunker) {
	whileOpen(r.rows, func() {
		conn, _ := connOf(r.rows)
		rows := wrappedRows(reflect.ValueOf(r.rows).Elem())
		switch {
		case conn == nil || !rows.IsValid():
		case isPgx(rows.Type()):
			c = r.pgxChunker(rows)
		case value.IsDuckDBGo(rows.Type()) && hasKnownLayout(rows.Type()):
			c = r.duckDBChunker(rows)
		}
	})
	return c
}

func (c *chunker) addColumn(t vector.Type) {
	c.Vectors, c.Value = append(c.Vectors, vector.Vector{Type: t}), c.value
}

// value boxes a cell, in a form that means to a [value.Converter] what the driver's own does.
func (c *chunker) value(column, row int) any {
	v := &c.Vectors[column]
	if v.IsNull(row) {
		return nil
	}
	switch v.Type.Kind {
	case vector.Real:
		return float32(v.Float(row))
	case vector.UUID:
		return slices.Clone(v.Bytes(row))
	case vector.Date:
		days := int64(int32(v.Int(row) - c.epochDays))
		return orEndless(days, math.MaxInt32, time.Unix((days+c.epochDays)*raw.SecondsPerDay, 0))
	case vector.Timestamp, vector.TimestampTZ:
		micros := v.Int(row) - c.epochDays*raw.MicrosPerDay
		return orEndless(micros, math.MaxInt64, time.Unix(micros/1e6+c.epochDays*raw.SecondsPerDay, micros%1e6*1e3))
	}
	return v.Value(row)
}

// orEndless returns a time, unless the source's count of it is at an end of its range.
func orEndless(count, greatest int64, at time.Time) any {
	switch {
	case count == greatest:
		return "infinity"
	case count <= -greatest:
		return "-infinity"
	}
	return at.UTC()
}

// duckDBPlainTypes lie in the engine's vectors as package layout reads them.
var duckDBPlainTypes = []string{
	"SMALLINT", "INTEGER", "BIGINT", "FLOAT", "DOUBLE", "DECIMAL", "BOOLEAN", "VARCHAR", "BLOB", "UUID", "DATE", "TIMESTAMP", "TIMESTAMPTZ",
}

func (r *Result) duckDBChunker(rows reflect.Value) *chunker {
	c, engine := &chunker{}, rows.FieldByName("chunk")
	for _, t := range r.types {
		if !t.IsAmong(duckDBPlainTypes...) {
			return nil
		}
		c.addColumn(t.Wire())
	}
	scanned, hasCount := private[*int](rows, "rowCount")
	held, hasSize := private[*int](engine, "size")
	if !hasCount || !hasSize {
		return nil
	}
	c.read = func(context.Context) {
		columns, size := make([]layout.Vector, len(c.Vectors)), 0
		for i := range columns {
			columns[i] = vectorOf(engine.FieldByName("columns").Index(i)).Vector
			size += columns[i].Size(c.Vectors[i].Type, *held)
		}
		from := *scanned - 1
		*scanned = min(*held, from+max(1, *held/(1+size/raw.BlockBytes)))
		for i := range columns {
			columns[i].AppendTo(&c.Vectors[i], from, *scanned)
		}
	}
	return c
}

// pgxBinaryKinds are those that pgx asks for in binary, unless it is set up for a pooler. It asks for the others as text.
var pgxBinaryKinds = []sqltype.Kind{
	sqltype.Integer, sqltype.Real, sqltype.Double, sqltype.Boolean, sqltype.Blob, sqltype.Date, sqltype.Timestamp, sqltype.TimestampTZ,
}

// postgresEpochDays is 2000-01-01.
const postgresEpochDays = 10957

func (r *Result) pgxChunker(rows reflect.Value) *chunker {
	c := &chunker{epochDays: postgresEpochDays}
	for i, t := range r.types {
		isBinary := slices.Contains(pgxBinaryKinds, t.Kind)
		switch {
		case isBinary == arrivesAsText(r.rows, i):
			return nil
		case isBinary:
			c.addColumn(t.Wire())
		default:
			c.addColumn(vector.Type{Kind: vector.Varchar})
		}
	}
	native, _ := reflect.TypeAssert[interface {
		Next() bool
		RawValues() [][]byte
	}](nativeRows(rows))
	c.read = func(ctx context.Context) {
		for size, more := 0, true; more; {
			for i, cell := range native.RawValues() {
				appendPostgres(&c.Vectors[i], cell)
				size += len(cell)
			}
			more = c.Rows() < input.RunRows && size < raw.BlockBytes/2 && ctx.Err() == nil && native.Next()
		}
	}
	return c
}

// appendPostgres appends a cell as the server has sent it. A time that overflows at the change
// of epoch lands far outside the years that a column's vector takes, and chunker.value gets it back.
func appendPostgres(dst *vector.Vector, cell []byte) {
	switch kind := dst.Type.Kind; {
	case cell == nil:
		dst.AppendNull()
	case kind == vector.Varchar || kind == vector.Blob || kind == vector.Boolean:
		dst.AppendBytes(cell)
	case kind == vector.SmallInt:
		dst.AppendInt(int64(binary.BigEndian.Uint16(cell)))
	case kind == vector.Integer || kind == vector.Real:
		dst.AppendInt(int64(binary.BigEndian.Uint32(cell)))
	case kind == vector.Date:
		dst.AppendInt(int64(binary.BigEndian.Uint32(cell)) + postgresEpochDays)
	case kind == vector.BigInt || kind == vector.Double:
		dst.AppendInt(int64(binary.BigEndian.Uint64(cell)))
	default:
		dst.AppendInt(int64(binary.BigEndian.Uint64(cell)) + postgresEpochDays*raw.MicrosPerDay)
	}
}

// yieldChunks is yieldRows by chunks.
func (r *Result) yieldChunks(ctx context.Context, c *chunker, session *sessionCheck) (more bool) {
	row := make([]any, len(c.Vectors))
	for r.rows.Next() {
		c.Reset()
		whileIdle(r.rows, func() { c.read(ctx) }) // rows that are closed by now are an error later
		for i := 0; len(session.waiting) > 0 && i < c.Rows(); i++ {
			for _, on := range session.waiting {
				row[on.column] = c.value(on.column, i)
			}
			session.see(row)
		}
		r.Count(c.Rows())
		if !r.Input.YieldChunk(&c.Chunk) {
			return false
		}
	}
	return true
}
