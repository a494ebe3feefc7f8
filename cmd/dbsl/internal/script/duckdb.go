package script

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"encoding/hex"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/duckdb/duckdb-go/v2"
	"golang.org/x/sync/errgroup"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/filereader"
	"github.com/go-dbsl/go-dbsl/dbsl"
	"github.com/go-dbsl/go-dbsl/internal/raw"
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
	inGo, zone := spelledInGo, ""
	// A failure shows again in the statement itself.
	_ = r.conn.QueryRowContext(ctx, "SELECT current_setting('TimeZone')").Scan(&zone)
	if zone == "UTC" || zone == "Etc/UTC" {
		inGo = append(slices.Clone(inGo), duckdb.TYPE_TIMESTAMP_TZ)
	}
	err = r.conn.Raw(func(driverConn any) error {
		inner := dbsl.Unwrap(driverConn).(*duckdb.Conn)
		query, columns := spellInEngine(ctx, inner, text, inGo)
		if columns == nil {
			return nil
		}
		printed = true
		return r.printStream(ctx, filereader.On(inner), query, columns)
	})
	return printed, err
}

// blocksAhead is how far the engine may get before the printing.
const blocksAhead = 8

// printStream prints on another core, since the engine works only while it is asked for rows.
func (r runner) printStream(ctx context.Context, reader *filereader.Reader, query string, columns []Column) error {
	full, empty := make(chan vector.Block, blocksAhead), make(chan vector.Block, blocksAhead)
	for range blocksAhead {
		empty <- vector.Block{}
	}
	// An error before the first row leaves no header behind.
	begin := sync.OnceValue(func() error { return r.out.Begin(columns) })
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		spelt := make([]vector.Vector, len(columns))
		for block := range full {
			for c := range spelt {
				spellVector(&spelt[c], &block.Vectors[c])
			}
			if err := cmp.Or(begin(), r.printTexts(spelt)); err != nil {
				return err
			}
			empty <- block
		}
		return nil
	})
	err := reader.Scan(ctx, query, nil, func(block *vector.Block) error {
		select {
		case spare := <-empty:
			full <- *block
			*block = spare
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
	close(full)
	if err := cmp.Or(group.Wait(), err); err != nil {
		return err
	}
	return cmp.Or(begin(), r.out.End())
}

// spellInEngine returns no columns for a statement that cannot be wrapped.
func spellInEngine(ctx context.Context, conn *duckdb.Conn, text string, inGo []duckdb.Type) (query string, columns []Column) {
	columns, types, err := resultColumns(ctx, conn, text)
	// Where the data decides the columns, as in a PIVOT, one of no type stands for them all.
	if err != nil || slices.Contains(types, duckdb.TYPE_INVALID) {
		return "", nil
	}
	list := make([]string, len(types))
	for i, t := range types {
		list[i] = fmt.Sprintf("#%d", i+1)
		if !slices.Contains(inGo, t) {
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
		case kind == vector.TimestampTZ:
			text.Data = appendInstant(text.Data, v.Int(row))
		case kind.IsFloat():
			text.Data = append(text.Data, spellFloat(v.Float(row), 8*v.Type.Width())...)
		default:
			text.Data = v.FormatText(text.Data, row)
		}
		text.EndValue()
	}
}

// appendInstant spells a TIMESTAMPTZ as DuckDB does in UTC, which takes it several times as long.
func appendInstant(dst []byte, micros int64) []byte {
	at := time.UnixMicro(micros).UTC()
	switch {
	case micros == math.MaxInt64:
		return append(dst, "infinity"...)
	case micros == -math.MaxInt64:
		return append(dst, "-infinity"...)
	case micros < raw.MinMicros:
		return at.AppendFormat(fmt.Appendf(dst, "%04d", 1-at.Year()), "-01-02 (BC) "+raw.ClockLayout+"-07")
	}
	dst = at.AppendFormat(dst, time.RFC3339Nano) // for which Go has a quick way
	dst[bytes.LastIndexByte(dst, 'T')] = ' '
	return append(dst[:len(dst)-len("Z")], "+00"...)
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
