package engine

import (
	"maps"
	"slices"
	"sync"

	"github.com/duckdb/duckdb-go/v2/mapping"

	"github.com/go-dbsl/go-dbsl/internal/engine/layout"
	"github.com/go-dbsl/go-dbsl/internal/engine/split"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/internal/sqltype"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// SplitSource returns a source that gives the values of the columns in nested in their own types.
// Such a column arrives split into its members. After all the others, a further column for each
// holds the whole text of any value that could not be split.
func SplitSource(source sqltext.Source, nested map[int]*sqltype.Type) sqltext.Source {
	columns := slices.Clone(source.Columns)
	for place, i := range slices.Sorted(maps.Keys(nested)) {
		whole, as := sqltext.SourceColumn(len(columns)+place), " AS "+nested[i].Name+")"
		columns[i] = "CASE WHEN " + whole + " IS NULL THEN CAST(" + columns[i] + as + " ELSE CAST(" + whole + as + " END"
	}
	return sqltext.Source{From: source.From, Columns: columns}
}

// withTextScalars returns the type in which a split column arrives.
func withTextScalars(t *sqltype.Type) mapping.LogicalType {
	members := make([]mapping.LogicalType, len(t.Members))
	for i, member := range t.Members {
		members[i] = withTextScalars(member)
		defer mapping.DestroyLogicalType(&members[i])
	}
	switch t.Kind {
	case sqltype.Struct:
		return mapping.CreateStructType(members, t.Names)
	case sqltype.Map:
		return mapping.CreateMapType(members[0], members[1])
	case sqltype.List:
		return mapping.CreateListType(members[0])
	default:
		return mapping.CreateLogicalType(mapping.TypeVarchar)
	}
}

var splitVectors = sync.Pool{New: func() any { return new(split.Vector) }}

// writeSplit is writeVector for a column that arrives split.
func writeSplit(dst, dstWhole mapping.Vector, t *sqltype.Type, src *vector.Vector, from, n int) {
	members := splitVectors.Get().(*split.Vector)
	defer splitVectors.Put(members)
	members.Reset(t)
	var whole vector.Vector
	whole.Reset(src.Type)
	for row := from; row < from+n; row++ {
		switch {
		case src.IsNull(row):
			members.AppendNull()
		case !members.Append(src.Bytes(row)):
			whole.AppendBytes(src.Bytes(row))
			continue
		}
		whole.AppendNull()
	}
	writeNested(dst, members)
	writeVector(dstWhole, &whole, 0, n)
}

func writeNested(dst mapping.Vector, src *split.Vector) {
	rows := src.Own.Rows
	if !src.Kind.IsNested() {
		writeVector(dst, &src.Own, 0, rows)
		return
	}
	if src.Own.HasNulls() {
		mapping.VectorEnsureValidityWritable(dst)
		layout.Vector{Validity: mapping.VectorGetValidity(dst)}.WriteNulls(&src.Own, 0, rows)
	}
	if src.Kind != sqltype.Struct {
		entries := layout.Values[[2]uint64](layout.Vector{Data: mapping.VectorGetData(dst)}, rows)
		for row := range entries {
			entries[row] = [2]uint64{uint64(src.Start(row)), uint64(src.Start(row+1) - src.Start(row))}
		}
		size := mapping.IdxT(src.Start(rows))
		if mapping.ListVectorReserve(dst, size) == mapping.StateError || mapping.ListVectorSetSize(dst, size) == mapping.StateError {
			panic("DuckDB has no room for the members of a list")
		}
		dst = mapping.ListVectorGetChild(dst)
	}
	if src.Kind == sqltype.List {
		writeNested(dst, &src.Members[0])
		return
	}
	for i := range src.Members { // a map's entries are structs too
		writeNested(mapping.StructVectorGetChild(dst, mapping.IdxT(i)), &src.Members[i])
	}
}
