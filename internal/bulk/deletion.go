package bulk

import (
	"context"
	"database/sql"

	"github.com/go-dbsl/go-dbsl/internal/backend"
)

// Deletion is a DELETING MISSING that has run apart from the writes, as it must where
// rows take several statements. They belong in one transaction with it.
type Deletion struct {
	conn    *sql.Conn
	job     *job
	attempt *attempt
}

// DeleteMissing runs only that clause of a MODIFY, on a connection of the dbsl driver. The caller refuses an empty input.
func DeleteMissing(ctx context.Context, conn *sql.Conn, statement string, rows any) (*Deletion, error) {
	d := &Deletion{conn: conn}
	err := WithRunner(conn, func(r *Runner) error {
		s, refused := r.Parse(statement)
		if refused != nil {
			return refused
		}
		d.job = &job{Runner: r, Call: Call{Statement: s, Args: []any{rows}}, deletesOnly: true}
		return d.delete(ctx)
	})
	return d, err
}

func (d *Deletion) delete(ctx context.Context) error {
	j := d.job
	defer j.dropRows()
	defer func() { j.argument.Close() }()
	err := j.prepare(ctx)
	if err == nil {
		d.attempt, err = j.retry(ctx, (*attempt).deleteOnly)
	}
	if err != nil {
		return j.diagnose(err)
	}
	return nil
}

func (a *attempt) deleteOnly(ctx context.Context, u backend.Unit) error {
	a.unit = u
	return a.deleteMissing(ctx)
}

// Rows returns the number deleted.
func (d *Deletion) Rows() int64 { return d.attempt.out.Deleted }

// Check follows the writes, and refuses a row that was missing only because a trigger rewrites its key.
func (d *Deletion) Check(ctx context.Context) error {
	if len(d.attempt.deleted) == 0 {
		return nil
	}
	return WithRunner(d.conn, func(*Runner) error {
		failed := d.job.inUnit(ctx, d.job.scope(), d.attempt.out, func(u backend.Unit) error {
			d.attempt.unit = u
			return d.attempt.checkStillDeleted(ctx)
		})
		if failed != nil {
			return failed.Error
		}
		return nil
	})
}
