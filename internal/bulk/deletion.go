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
		d.job = &job{Runner: r, Call: Call{Statement: s, Args: []any{rows}}}
		return d.delete(ctx)
	})
	return d, err
}

func (d *Deletion) delete(ctx context.Context) error {
	j := d.job
	defer j.dropRows()
	defer func() { j.argument.Close() }()
	if err := j.prepare(ctx); err != nil {
		return j.diagnose(err)
	}
	for {
		j.history.Attempts++
		d.attempt = j.newAttempt()
		failed := d.run(ctx, d.attempt.deleteMissing)
		if failed == nil {
			return nil
		}
		if err := j.afterFailure(ctx, d.attempt, failed); err != nil {
			return j.diagnose(err)
		}
	}
}

// Rows returns the number deleted.
func (d *Deletion) Rows() int64 { return d.attempt.out.Deleted }

// Check follows the writes, and refuses a row that was missing only because a trigger rewrites its key.
func (d *Deletion) Check(ctx context.Context) error {
	if len(d.attempt.deleted) == 0 {
		return nil
	}
	return WithRunner(d.conn, func(*Runner) error {
		if failed := d.run(ctx, d.attempt.checkStillDeleted); failed != nil {
			return failed.Error
		}
		return nil
	})
}

func (d *Deletion) run(ctx context.Context, step func(context.Context) error) *failure {
	return d.job.inUnit(ctx, d.job.scope(), d.attempt.out, func(u backend.Unit) error {
		d.attempt.unit = u
		return step(ctx)
	})
}
