package postgres

import (
	"encoding/hex"

	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// textFormat is COPY's text format, in which the server reads any type as it reads a parameter's text.
var textFormat = copyFormat{name: "text", addRow: addTextRow}

func addTextRow(data *copyData, block *vector.Block, row int) bool {
	out := data.buffer
	for i := range block.Vectors {
		out = appendTextField(out, &block.Vectors[i], row)
		out = append(out, '\t')
	}
	out[len(out)-1] = '\n'
	data.buffer = out
	return true
}

func appendTextField(out []byte, v *vector.Vector, row int) []byte {
	switch {
	case v.IsNull(row):
		return append(out, `\N`...)
	case v.Type.Kind == vector.Varchar:
		return appendEscaped(out, v.Bytes(row))
	case v.Type.Kind == vector.Blob:
		return hex.AppendEncode(append(out, `\\x`...), v.Bytes(row))
	}
	return v.FormatText(out, row)
}

// copyEscapes holds what follows a backslash for each byte that COPY would not take as it is.
var copyEscapes = [256]byte{'\\': '\\', '\t': 't', '\n': 'n', '\r': 'r'}

func appendEscaped(out, text []byte) []byte {
	start := 0
	for i, c := range text {
		if copyEscapes[c] != 0 {
			out = append(out, text[start:i]...)
			out = append(out, '\\', copyEscapes[c])
			start = i + 1
		}
	}
	return append(out, text[start:]...)
}
