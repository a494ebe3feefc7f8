package script

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/filereader"
	"github.com/go-dbsl/go-dbsl/dbsl"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// spelledInGo holds the types that DuckDB would spell otherwise than the other back ends do, and then those
// that it would spell alike. One thread makes a streamed result, so whatever is spelt here is done beside that.
var spelledInGo = []duckdb.Type{
	duckdb.TYPE_FLOAT, duckdb.TYPE_DOUBLE, duckdb.TYPE_DECIMAL, duckdb.TYPE_BLOB,
	duckdb.TYPE_SMALLINT, duckdb.TYPE_INTEGER, duckdb.TYPE_BIGINT, duckdb.TYPE_BOOLEAN, duckdb.TYPE_UUID,
}

// typeNames has a name for each type that is numeric or plain; the size of an integer does not matter.
var typeNames = map[duckdb.Type]string{
	duckdb.TYPE_TINYINT: "INTEGER", duckdb.TYPE_SMALLINT: "INTEGER", duckdb.TYPE_INTEGER: "INTEGER", duckdb.TYPE_BIGINT: "INTEGER",
	duckdb.TYPE_UTINYINT: "INTEGER", duckdb.TYPE_USMALLINT: "INTEGER", duckdb.TYPE_UINTEGER: "INTEGER", duckdb.TYPE_UBIGINT: "INTEGER",
	duckdb.TYPE_HUGEINT: "INTEGER", duckdb.TYPE_UHUGEINT: "INTEGER", duckdb.TYPE_FLOAT: "FLOAT", duckdb.TYPE_DOUBLE: "DOUBLE",
	duckdb.TYPE_DECIMAL: "DECIMAL", duckdb.TYPE_BOOLEAN: "BOOLEAN", duckdb.TYPE_UUID: "UUID", duckdb.TYPE_DATE: "DATE",
	duckdb.TYPE_TIMESTAMP: "TIMESTAMP", duckdb.TYPE_TIMESTAMP_TZ: "TIMESTAMPTZ",
}

// printVectors prints a result from DuckDB's vectors, in which the engine has spelt the other types. It
// runs nothing if the statement cannot be wrapped for that, and running that the ordinary way shows any error.
func (r runner) printVectors(ctx context.Context, text string) (printed bool, err error) {
	err = r.conn.Raw(func(driverConn any) error {
		inner := dbsl.Unwrap(driverConn).(*duckdb.Conn)
		query, columns := spellInEngine(ctx, inner, text)
		if columns == nil {
			return nil
		}
		printed = true
		reader, err := filereader.On(inner)
		if err != nil {
			return err
		}
		// An error before the first row leaves no header behind.
		begin := sync.OnceValue(func() error { return r.out.Begin(columns) })
		spelt := make([]vector.Vector, len(columns))
		err = reader.Scan(ctx, query, nil, func(block *vector.Block) error {
			if err := begin(); err != nil {
				return err
			}
			for c := range spelt {
				spellVector(&spelt[c], &block.Vectors[c])
			}
			return r.printTexts(spelt)
		})
		if err != nil {
			return err
		}
		return cmp.Or(begin(), r.out.End())
	})
	return printed, err
}

// spellInEngine returns no columns for a statement that cannot be wrapped.
func spellInEngine(ctx context.Context, conn *duckdb.Conn, text string) (query string, columns []Column) {
	columns, types, err := resultColumns(ctx, conn, text)
	// Where the data decides the columns, as in a PIVOT, one of no type stands for them all.
	if err != nil || slices.Contains(types, duckdb.TYPE_INVALID) {
		return "", nil
	}
	list := make([]string, len(types))
	for i, t := range types {
		list[i] = fmt.Sprintf("#%d", i+1)
		if !slices.Contains(spelledInGo, t) {
			list[i] += "::VARCHAR"
		}
	}
	query = "WITH dbsl_result AS (" + text + ") SELECT " + strings.Join(list, ", ") + " FROM dbsl_result"
	if _, _, err := resultColumns(ctx, conn, query); err != nil {
		return "", nil
	}
	return query, columns
}

func (r runner) printTexts(vectors []vector.Vector) error {
	texts, cells := make([]string, len(vectors)), make([]sql.NullString, len(vectors))
	for c := range vectors {
		texts[c] = string(vectors[c].Data)
	}
	for row := range vectors[0].Rows {
		for c := range cells {
			v := &vectors[c]
			cells[c] = sql.NullString{String: texts[c][v.Offset(row):v.Offset(row+1)], Valid: !v.IsNull(row)}
		}
		if err := r.out.Row(cells); err != nil {
			return err
		}
	}
	return nil
}

// spellVector fills text from v, and may take its buffers.
func spellVector(text, v *vector.Vector) {
	if v.Type.Kind == vector.Varchar {
		*text, *v = *v, *text
		return
	}
	text.Reset(vector.Type{Kind: vector.Varchar})
	for row := range v.Rows {
		switch kind := v.Type.Kind; {
		case v.IsNull(row):
			text.SetNull(row)
		case kind == vector.Blob:
			text.Data = hex.AppendEncode(append(text.Data, `\x`...), v.Bytes(row))
		case kind.IsFloat():
			text.Data = append(text.Data, spellFloat(v.Float(row), 8*v.Type.Width())...)
		default:
			text.Data = v.FormatText(text.Data, row)
		}
		text.EndValue()
	}
}

func resultColumns(ctx context.Context, conn *duckdb.Conn, text string) (columns []Column, types []duckdb.Type, err error) {
	prepared, err := conn.PrepareContext(ctx, text)
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = prepared.Close() }()
	statement := prepared.(*duckdb.Stmt)
	count, err := statement.ColumnCount()
	columns, types = make([]Column, count), make([]duckdb.Type, count)
	for i := 0; i < count && err == nil; i++ {
		var name string
		name, err = statement.ColumnName(i)
		if err == nil {
			types[i], err = statement.ColumnType(i)
		}
		columns[i] = newColumn(name, typeNames[types[i]])
	}
	return columns, types, err
}
