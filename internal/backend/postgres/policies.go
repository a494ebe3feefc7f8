package postgres

import (
	"context"
	"regexp"
	"slices"
	"strconv"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// This file keeps a join under row-level security from taking quadratic time. Under a policy such as tenant = 9, the
// planner expects one row for a tenant that its statistics lack. It then reads the whole batch again for each row that it finds.

// safeEstimate is the fewest rows that it must expect to prefer hashing or an index to that.
const safeEstimate = 16

var estimatedRows = regexp.MustCompile(`\(cost=\S+ rows=([1-9]\d*) `)

// readyJoin is Shape.ReadyJoin.
func (d *description) readyJoin(ctx context.Context, op *backend.Op, rows int) (bool, error) {
	if rows < traits.Thresholds.Set { // they take less time than asking does
		return false, nil
	}
	var estimates []int
	u := d.session.unit
	err := u.run(ctx, step{sql: "EXPLAIN " + d.underPolicies(op), row: func(line [][]byte) {
		if found := estimatedRows.FindSubmatch(line[0]); found != nil {
			estimate, _ := strconv.Atoi(string(found[1])) // one past the range becomes the largest int
			estimates = append(estimates, estimate)
		}
	}})
	switch {
	case err != nil || estimates == nil:
		return false, err
	case slices.Min(estimates) >= safeEstimate: // for each partition
		return true, nil
	case slices.Max(estimates) < safeEstimate && rows > largeJoinRows:
		u.turnOff("enable_nestloop", "") // so many rows are worth one pass over the tenant's
		return true, nil
	}
	return false, nil
}

// underPolicies returns a statement that meets all the rows which an Op's policies let it meet, and needs no further right.
func (d *description) underPolicies(op *backend.Op) string {
	from := " FROM " + d.shape.SQL + " WHERE " + sqltext.Quote(d.shape.Columns[op.Match[0].Column].Name) + " IS NOT NULL"
	switch {
	case op.Statement.Merge != nil: // only the policies for SELECT narrow its join
		return "SELECT" + from
	case op.Verb == sqltext.Delete:
		return "DELETE" + from
	}
	return "SELECT" + from + " " + rowLock
}
