//go:build cgo

package script

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/hex"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/duckdb/duckdb-go/v2"
	"golang.org/x/sync/errgroup"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/filereader"
	"github.com/go-dbsl/go-dbsl/dbsl"
	"github.com/go-dbsl/go-dbsl/internal/sqltype"
	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// formattedInGo holds the types that DuckDB would format otherwise than the other back ends do, and then some
// that it would format alike. The engine streams a result on one thread, so work that is done here runs beside it.
var formattedInGo = []duckdb.Type{
	duckdb.TYPE_FLOAT, duckdb.TYPE_DOUBLE, duckdb.TYPE_DECIMAL, duckdb.TYPE_BLOB,
	duckdb.TYPE_SMALLINT, duckdb.TYPE_INTEGER, duckdb.TYPE_BIGINT, duckdb.TYPE_BOOLEAN, duckdb.TYPE_UUID,
}

// kinds holds the types that are numeric or plain. A prepared statement gives no name that sqltype could parse.
var kinds = map[duckdb.Type]sqltype.Kind{
	duckdb.TYPE_TINYINT: sqltype.Integer, duckdb.TYPE_SMALLINT: sqltype.Integer, duckdb.TYPE_INTEGER: sqltype.Integer,
	duckdb.TYPE_UTINYINT: sqltype.Integer, duckdb.TYPE_USMALLINT: sqltype.Integer, duckdb.TYPE_UINTEGER: sqltype.Integer,
	duckdb.TYPE_BIGINT: sqltype.Integer, duckdb.TYPE_UBIGINT: sqltype.Integer, duckdb.TYPE_HUGEINT: sqltype.Integer,
	duckdb.TYPE_UHUGEINT: sqltype.Integer, duckdb.TYPE_FLOAT: sqltype.Real, duckdb.TYPE_DOUBLE: sqltype.Double,
	duckdb.TYPE_DECIMAL: sqltype.Decimal, duckdb.TYPE_BOOLEAN: sqltype.Boolean, duckdb.TYPE_UUID: sqltype.UUID,
	duckdb.TYPE_DATE: sqltype.Date, duckdb.TYPE_TIMESTAMP: sqltype.Timestamp, duckdb.TYPE_TIMESTAMP_TZ: sqltype.TimestampTZ,
}

// printVectors prints a result from DuckDB's vectors, after the engine has cast the other types to text. If the statement
// cannot be wrapped in those casts, it runs nothing; the caller then runs it the ordinary way, which shows any error.
func (r runner) printVectors(ctx context.Context, text string) (printed bool, err error) {
	inGo, zone := formattedInGo, ""
	// A failure shows again in the statement itself.
	_ = r.conn.QueryRowContext(ctx, "SELECT current_setting('TimeZone')").Scan(&zone)
	if zone == "UTC" || zone == "Etc/UTC" {
		inGo = append(slices.Clone(inGo), duckdb.TYPE_TIMESTAMP_TZ)
	}
	err = r.conn.Raw(func(driverConn any) error {
		inner := dbsl.Unwrap(driverConn).(*duckdb.Conn)
		query, columns := castInEngine(ctx, inner, text, inGo)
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
	out := &result{out: r.out, columns: columns}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		texts := make([]vector.Vector, len(columns))
		for block := range full {
			for c := range texts {
				formatVector(&texts[c], &block.Vectors[c])
			}
			if err := out.printTexts(texts); err != nil {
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
	return out.end(cmp.Or(group.Wait(), err))
}

// castInEngine wraps a statement in a query that casts all other types than inGo to text. It returns no columns if it cannot.
func castInEngine(ctx context.Context, conn *duckdb.Conn, text string, inGo []duckdb.Type) (query string, columns []Column) {
	columns, types, err := resultColumns(ctx, conn, text)
	// Where the data decides the columns, as in a PIVOT, the prepared statement has just one, without a type.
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

func (r *result) printTexts(vectors []vector.Vector) error {
	texts, cells := make([]string, len(vectors)), make([]sql.NullString, len(vectors))
	for c := range vectors {
		texts[c] = string(vectors[c].Data)
	}
	for row := range vectors[0].Rows {
		for c := range cells {
			v := &vectors[c]
			cells[c] = sql.NullString{String: texts[c][v.Offset(row):v.Offset(row+1)], Valid: !v.IsNull(row)}
		}
		if err := r.row(cells); err != nil {
			return err
		}
	}
	return nil
}

// formatVector fills text from v, and may take its buffers.
func formatVector(text, v *vector.Vector) {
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
			text.Data = append(text.Data, formatFloat(v.Float(row), 8*v.Type.Width())...)
		default:
			text.Data = v.FormatText(text.Data, row)
		}
		text.EndValue()
	}
}

// formatOther formats a value that is of none of database/sql's types.
func formatOther(given any) string {
	decimal, isDecimal := given.(duckdb.Decimal)
	if !isDecimal {
		return fmt.Sprint(given)
	}
	unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(decimal.Scale)), nil)
	return new(big.Rat).SetFrac(decimal.Value, unit).FloatString(int(decimal.Scale))
}

// appendInstant formats a TIMESTAMPTZ as DuckDB does in UTC, which takes it several times as long.
func appendInstant(dst []byte, micros int64) []byte {
	switch micros {
	case math.MaxInt64:
		return append(dst, "infinity"...)
	case -math.MaxInt64:
		return append(dst, "-infinity"...)
	}
	return value.Brackets.AppendTime(dst, value.DateTime{Time: time.UnixMicro(micros), HasDate: true, HasZone: true})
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
		columns[i] = newColumn(name, kinds[types[i]])
	}
	return columns, types, err
}
