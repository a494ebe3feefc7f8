package db2

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/go-dbsl/go-dbsl/memtable/db2blob"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

const (
	// temporaryRowBytes is the most for a source's row, by its declared lengths. A default temporary
	// page holds 4,005 bytes, and the rest is for the key of the table that the source is joined to.
	temporaryRowBytes = 3600
	// The most that a column of fixed width takes, and what a string takes beyond its length.
	fixedBytes, stringOverhead = 17, 5
)

// roundings round a value's length up to a length to declare, coarsest first.
// The fewer lengths there are, the fewer statements the server has to compile.
var roundings = []func(bytes int) int{
	ladder(255, 1000, 4000, db2blob.MaxVarchar),
	ladder(32, 255, 1000, 4000, db2blob.MaxVarchar),
	func(bytes int) int { return 1 << bits.Len(uint(max(bytes, 8)-1)) },
	func(bytes int) int { return max(bytes, 1) },
}

func ladder(steps ...int) func(bytes int) int {
	return func(bytes int) int {
		for _, step := range steps {
			if bytes <= step {
				return step
			}
		}
		return bytes
	}
}

// declare returns the Db2 types of a source's columns. It takes the first rounding whose rows
// fit a temporary page, if any does. longest gives the bytes in a column's longest string.
func declare(columns []vector.Column, longest func(column int) int) []string {
	fits := func(round func(int) int) bool { return rowBytes(columns, longest, round) <= temporaryRowBytes }
	round := roundings[max(0, slices.IndexFunc(roundings, fits))]
	declared := make([]string, len(columns))
	for i, c := range columns {
		declared[i] = sqlType(c.Type, round(longest(i)))
	}
	return declared
}

func rowBytes(columns []vector.Column, longest func(column int) int, round func(int) int) (bytes int) {
	for i, c := range columns {
		if isString(c.Type.Kind) {
			bytes += round(longest(i)) + stringOverhead
		} else {
			bytes += fixedBytes
		}
	}
	return bytes
}

func isString(k vector.Kind) bool { return k == vector.Varchar || k == vector.UUID || k == vector.Blob }

// sqlType returns the Db2 type for values of at most so many bytes.
func sqlType(t vector.Type, bytes int) string {
	switch isLOB := bytes > db2blob.MaxVarchar; {
	case !isString(t.Kind):
		return t.String()
	case t.Kind == vector.Blob && isLOB:
		return longestBlob
	case t.Kind == vector.Blob:
		return fmt.Sprintf("VARBINARY(%d)", bytes)
	case isLOB:
		return longestClob
	}
	return fmt.Sprintf("VARCHAR(%d OCTETS)", bytes)
}
