package engine

import (
	"bytes"
	"slices"
	"unsafe"

	bindings "github.com/duckdb/duckdb-go-bindings"
	"github.com/duckdb/duckdb-go/v2/mapping"

	"github.com/go-dbsl/go-dbsl/internal/engine/layout"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// Flat returns the memory of one of the engine's vectors.
func Flat(v mapping.Vector) layout.Vector {
	return layout.Vector{Data: mapping.VectorGetData(v), Validity: mapping.VectorGetValidity(v)}
}

// blobOf copies a BLOB value to Go memory.
func blobOf(value mapping.Value) []byte {
	blob := mapping.GetBlob(value)
	defer mapping.DestroyBlob(&blob)
	fields := (*struct { // duckdb_blob, whose fields the bindings do not export
		data *byte
		size uint64
	})(unsafe.Pointer(&blob))
	return bytes.Clone(unsafe.Slice(fields.data, fields.size))
}

// writeVector copies n rows of a column, from a row that is a multiple of 8.
func writeVector(dst mapping.Vector, src *vector.Vector, from, n int) {
	memory := layout.Vector{Data: mapping.VectorGetData(dst)}
	if from/8 < len(src.Validity) {
		mapping.VectorEnsureValidityWritable(dst)
		memory.Validity = mapping.VectorGetValidity(dst)
	}
	memory.Write(src, from, n, func(row int, text []byte) {
		bindings.UnsafeVectorAssignStringElementLen(dst, mapping.IdxT(row), text)
	})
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

// VectorType returns the vector type for one of the engine's, or the zero Type if there is none.
func VectorType(t mapping.LogicalType) vector.Type {
	id := mapping.GetTypeId(t)
	if id == mapping.TypeDecimal {
		return vector.Type{Kind: vector.Decimal, Precision: mapping.DecimalWidth(t), Scale: mapping.DecimalScale(t)}
	}
	return vector.Type{Kind: vector.Kind(max(0, slices.Index(logicalTypes[:], id)))}
}
