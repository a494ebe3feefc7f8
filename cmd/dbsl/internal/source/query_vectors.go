package source

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/filereader"
	"github.com/go-dbsl/go-dbsl/dbsl"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/internal/sqltype"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// ErrNeedsValues says that a query has to be read value by value, from [Query.Start] on.
var ErrNeedsValues = errors.New("the values need a look")

// ReadVectors streams DuckDB's own vectors into a memory table, where they hold the values just as that does.
func (q *Query) ReadVectors(ctx context.Context, rows *rowsource.Store, progress func(rows int)) error {
	list := q.vectorList(len(rows.Columns()))
	if q.Dialect != sqltext.DuckDB || q.pending == "" || q.originals != nil || list == "" {
		return ErrNeedsValues
	}
	_ = q.cursor.Close() // it has no rows
	err := q.conn.Raw(func(driverConn any) error {
		reader := filereader.On(dbsl.Unwrap(driverConn))
		return reader.Scan(ctx, "SELECT "+list+" FROM ("+q.pending+")", nil, func(block *vector.Block) error {
			for i := range block.Vectors {
				if block.Vectors[i].Validate() != nil { // as at infinity
					return ErrNeedsValues
				}
			}
			progress(rows.Len())
			return rows.Put(rows.Len(), block)
		})
	})
	if refusal, ok := errors.AsType[*filereader.ReadError](err); ok {
		refusal.Message, _, _ = strings.Cut(refusal.Message, "\n\n") // the rest quotes the SQL above
	}
	if err != nil {
		return fmt.Errorf("reading --from: %w", err)
	}
	q.Rows = rows.Len()
	q.release()
	return nil
}

// vectorList returns the select list of the loaded columns, or "" if some field's values need a look.
func (q *Query) vectorList(width int) string {
	list := make([]string, width)
	for position := range list {
		i := q.FieldAt(position)
		f := q.Fields[i]
		f.Declared = sqltype.InDuckDB(q.Types[i].DatabaseTypeName())
		isText := f.Declared == "VARCHAR" && f.Column.Declared.MayBeText()
		mayHaveMembers := f.Column.Inspect != nil // as a range or a composite, whose name does not tell
		if mayHaveMembers || !isText && !f.fitsVector() {
			return ""
		}
		list[position] = fmt.Sprintf("#%d::%s", i+1, f.Column.Type)
	}
	return strings.Join(list, ", ")
}
