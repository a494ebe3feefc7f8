package layout

import (
	"bytes"
	"runtime"
	"testing"
	"unsafe"

	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

func TestWrittenVectorsAreReadBack(t *testing.T) {
	seven := []byte{7, 0, 0, 0, 0, 0, 0, 0}
	minusOne := bytes.Repeat([]byte{0xff}, 8)
	for typ, values := range map[vector.Type][][]byte{
		{Kind: vector.Varchar}:                {{}, []byte("twelve bytes"), nil, []byte("thirteen bytes"), []byte("a"), []byte("another long one")},
		{Kind: vector.Decimal, Precision: 4}:  {seven, nil, minusOne},
		{Kind: vector.Decimal, Precision: 9}:  {seven, nil, minusOne},
		{Kind: vector.Decimal, Precision: 18}: {seven, nil, minusOne},
		{Kind: vector.UUID}:                   {[]byte("0123456789abcdef"), nil},
	} {
		var want, got vector.Vector
		want.Reset(typ)
		got.Reset(typ)
		for _, value := range values {
			if value == nil {
				want.AppendNull()
			} else {
				want.AppendBytes(value)
			}
		}
		memory, validity := make([]headerWords, want.Rows), new(uint64)
		var owned runtime.Pinner
		v := Vector{Data: unsafe.Pointer(&memory[0]), Validity: unsafe.Pointer(validity)}
		v.Write(&want, 0, want.Rows, func(row int, text []byte) {
			copied := &bytes.Clone(text)[0]
			owned.Pin(copied)
			memory[row].tail = uint64(uintptr(unsafe.Pointer(copied)))
		})
		v.AppendTo(&got, 0, 1)
		v.AppendTo(&got, 1, want.Rows)
		for row := range want.Rows {
			if got.IsNull(row) != want.IsNull(row) || !bytes.Equal(got.Bytes(row), want.Bytes(row)) {
				t.Errorf("%s, row %d: got %q, want %q", typ, row, got.Bytes(row), want.Bytes(row))
			}
		}
		if size := v.Size(typ, want.Rows); size != len(want.Data) {
			t.Errorf("%s: the size is %d, not %d", typ, size, len(want.Data))
		}
		owned.Unpin()
	}
}
