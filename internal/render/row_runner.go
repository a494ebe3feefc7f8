package render

import (
	"context"
	"database/sql/driver"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/sqldriver"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// Write implements Writer.
func (w *Singles) Write(ctx context.Context, u backend.Unit, batch backend.Batch, out *backend.Result) error {
	w.Note(out)
	r := &rowRunner{Singles: w, unit: u, out: out, prepared: map[*RowStatement]backend.Prepared{}}
	defer r.close()
	return batch.Values(func(row int, values []any) error {
		r.values = append(r.values[:0], values...)
		if w.Change != nil {
			return r.changeRow(ctx, row)
		}
		for i, insert := range w.Inserts {
			if err := r.insertRow(ctx, insert, row*len(w.Inserts)+i); err != nil {
				return err
			}
		}
		return nil
	})
}

// Clashes reports whether the Skipper's query finds a row to be a duplicate for its insert, or else for its update.
func (w *Singles) Clashes(ctx context.Context, u backend.Unit, verb sqltext.Verb, values []any) (bool, error) {
	statement := w.Change
	if verb == sqltext.Insert {
		statement = w.Inserts[0]
	}
	if statement.clash == nil {
		return false, nil
	}
	r := &rowRunner{Singles: w, unit: u, prepared: map[*RowStatement]backend.Prepared{}, values: slices.Clone(values)}
	defer r.close()
	return r.clashes(ctx, statement.clash)
}

// rowRunner is one Write of single rows.
type rowRunner struct {
	*Singles
	unit     backend.Unit
	out      *backend.Result
	prepared map[*RowStatement]backend.Prepared
	// values holds each input's value, and then those that a clash query has evaluated.
	values, args []any
	// repeated is the last row, from 1, that has been run again.
	repeated int
}

func (r *rowRunner) close() {
	for _, prepared := range r.prepared {
		_ = prepared.Close() // a broken connection shows in the commit or rollback that follows
	}
}

func (r *rowRunner) insertRow(ctx context.Context, insert *RowStatement, row int) error {
	affected, duplicate, err := r.run(ctx, insert, row)
	if duplicate && r.RetriesDuplicates() && r.repeated != row+1 {
		r.repeated = row + 1
		return r.changeRow(ctx, row)
	}
	if duplicate {
		r.out.Skip(row)
	}
	if affected == 0 && r.op.Statement.Into {
		r.out.Dropped = append(r.out.Dropped, row)
	}
	r.out.Affected += affected
	r.out.InsertFailed = err != nil
	r.number(row, affected)
	return err
}

// number notes which input row the last returned rows belong to.
func (r *rowRunner) number(row int, returned int64) {
	for range returned {
		r.out.Returned.Number(row)
	}
}

// returnStored reads RETURNING's values from the row that a MODIFY has matched.
func (r *rowRunner) returnStored(ctx context.Context, row int) error {
	if r.stored == nil || !r.out.Returned.Keep {
		return nil
	}
	returned, _, err := r.run(ctx, r.stored, row)
	r.number(row, returned)
	return err
}

func (r *rowRunner) changeRow(ctx context.Context, row int) error {
	same, err := r.finds(ctx, r.Unchanged, row)
	if err != nil {
		return err
	}
	if same {
		return r.leaveAlone(ctx, row)
	}
	locked, err := r.finds(ctx, r.Lock, row)
	if err != nil {
		return err
	}
	stays, err := r.finds(ctx, r.stays, row)
	if err != nil {
		return err
	}
	change := r.Change
	if stays {
		change = r.inPlace
	}
	affected, duplicate, err := r.run(ctx, change, row)
	switch {
	case err != nil:
	case duplicate:
		r.out.Skip(row)
	case locked && affected == 0:
		return r.leaveAlone(ctx, row)
	case r.CountChange(r.out, row, affected):
		return r.insertRow(ctx, r.Inserts[0], row)
	default:
		return r.returnStored(ctx, row)
	}
	return err
}

// finds reports whether a query, which may be nil, gives a row.
func (r *rowRunner) finds(ctx context.Context, query *RowStatement, row int) (bool, error) {
	if query == nil {
		return false, nil
	}
	found, _, err := r.run(ctx, query, row)
	return found > 0, err
}

func (r *rowRunner) leaveAlone(ctx context.Context, row int) error {
	r.out.Unchanged++
	return r.returnStored(ctx, row)
}

// ready prepares a statement on first use, and sets its arguments.
func (r *rowRunner) ready(ctx context.Context, statement *RowStatement) (backend.Prepared, error) {
	r.args = statement.With(r.values).Args
	if prepared, ok := r.prepared[statement]; ok {
		return prepared, nil
	}
	prepared, err := r.unit.Prepare(ctx, statement.Command)
	if err == nil {
		r.prepared[statement] = prepared
	}
	return prepared, err
}

// run runs a statement with the current values. It reports a duplicate that is to be skipped.
func (r *rowRunner) run(ctx context.Context, statement *RowStatement, row int) (affected int64, duplicate bool, err error) {
	if statement.clash != nil {
		duplicate, err = r.clashes(ctx, statement.clash)
		if err != nil {
			return 0, false, r.InRow(row, err)
		}
		if duplicate {
			return 0, true, nil
		}
	}
	prepared, err := r.ready(ctx, statement)
	if err != nil {
		return 0, false, err
	}
	query := func() (driver.Rows, error) { return prepared.Query(ctx, r.args...) }
	execute := func() (err error) {
		switch {
		case statement.counts:
			affected, err = new(sqldriver.Returned).Collect(query, nil)
		case r.out.Returned != nil && !statement.Silent:
			affected, err = r.out.Returned.Collect(query, nil)
		default:
			affected, err = prepared.Exec(ctx, r.args...)
		}
		return err
	}
	if r.skipper.Try != nil {
		err = r.skipper.Try(execute)
	} else {
		err = execute()
	}
	if err == nil {
		return max(affected, 0), false, nil
	}
	failure := r.InRow(row, err)
	if r.skipper.Try != nil && failure.State == fault.DuplicateKey {
		return 0, true, nil
	}
	return 0, false, failure
}

func (r *rowRunner) clashes(ctx context.Context, query *RowStatement) (clash bool, err error) {
	prepared, err := r.ready(ctx, query)
	if err != nil {
		return false, err
	}
	rows, err := prepared.Query(ctx, r.args...)
	if err == nil {
		err = sqldriver.EachRow(rows, func(values []driver.Value) error {
			clash, r.values = values[0] == true || values[0] == int32(1), r.values[:len(r.op.Inputs)]
			for _, evaluated := range values[1:] {
				r.values = append(r.values, evaluated)
			}
			return nil
		})
	}
	return clash, err
}
