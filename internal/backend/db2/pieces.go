package db2

import (
	"context"
	"database/sql/driver"
	"fmt"
	"regexp"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/memtable/db2blob"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// surveyedBytes is the size of the survey's largest BLOB. If a smaller one is refused, its size is not the cause.
const surveyedBytes = 64 << 10

// pieceBlob is the argument of a piece that goes through the function.
type pieceBlob struct {
	data    []byte
	columns []vector.Column
	// whole says that one statement must see all its rows.
	whole bool
}

func (b pieceBlob) Value() (driver.Value, error) { return b.data, nil }

// WorkableBytes returns the limit to which refusals have brought the pieces down, or 0. It is for the check command.
func (c *connector) WorkableBytes() int64 { return c.workableBytes.Load() }

// parameterRefusal matches the errors that come before a statement runs, and can be about a parameter's size: the client's
// own, except for a cancellation (HY008) and a timeout, and the server's SQL0302N.
var parameterRefusal = regexp.MustCompile(`^SQL(BindParameter|Execute): \{(HY(00[^8]|0[^0]\w|1\w\w|C00)\}|22001\}.*(CLI0109E|SQL0302N))`)

func (s *session) mayBeTooLarge(ctx context.Context, blob []byte, err error) bool {
	return err != nil && len(blob) > surveyedBytes && parameterRefusal.MatchString(err.Error()) && s.conn.ready(ctx) == nil
}

// Exec goes on with smaller pieces if the client refuses one.
func (u sessionUnit) Exec(ctx context.Context, command backend.Command) (int64, error) {
	affected, err := u.execOnce(ctx, command)
	at, blob := largestBlob(command.Args)
	if blob.whole || !u.mayBeTooLarge(ctx, blob.data, err) {
		return affected, err
	}
	command.Args = slices.Clone(command.Args)
	total, limit := int64(0), len(blob.data)/2
	for from := db2blob.HeaderSize; from < len(blob.data); {
		to := db2blob.RowsEnd(blob.data, blob.columns, from, limit)
		part := slices.Concat(blob.data[:db2blob.HeaderSize], blob.data[from:to])
		command.Args[at] = part
		affected, err = u.execOnce(ctx, command)
		switch {
		case err == nil:
			total, from = total+affected, to
			u.workableBytes.Store(int64(limit))
		case len(part) <= limit && u.mayBeTooLarge(ctx, part, err): // a longer part is one row
			limit = len(part) / 2
		default:
			return 0, err
		}
	}
	return total, nil
}

// explainRefusal adds the remedy to the refusal of a BLOB that cannot be divided.
func (s *session) explainRefusal(ctx context.Context, args []any, err error) error {
	_, blob := largestBlob(args)
	if blob.whole && s.mayBeTooLarge(ctx, blob.data, err) {
		return fmt.Errorf("the client refused %d bytes for a TABLE(?) or the keys of DELETING MISSING, which cannot go in pieces; pass fewer rows at a time: %w", len(blob.data), err)
	}
	return err
}

func largestBlob(args []any) (at int, largest pieceBlob) {
	for i, arg := range args {
		blob, ok := arg.(pieceBlob)
		if ok && len(blob.data) > len(largest.data) {
			at, largest = i, blob
		}
	}
	return at, largest
}
