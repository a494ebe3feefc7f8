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

// mostPasses bounds how often one statement reads all the rows of such a tenant.
const mostPasses = 8

// scannedRows finds the estimate for the table, or for one partition, in a line of a plan.
var scannedRows = regexp.MustCompile(`(?:Scan using|Seq Scan on|Heap Scan on) .*\(cost=\S+ rows=(\d+) `)

// readyJoin is Shape.ReadyJoin.
func (d *description) readyJoin(ctx context.Context, op *backend.Op, rows, total int) (fewest int, err error) {
	if rows < traits.Thresholds.Set { // they take less time than asking does
		return traits.Thresholds.Set, nil
	}
	estimate, u := 0, d.session.unit
	err = u.run(ctx, step{sql: "EXPLAIN " + d.underPolicies(op), row: func(line [][]byte) {
		if found := scannedRows.FindSubmatch(line[0]); found != nil {
			scanned, _ := strconv.Atoi(string(found[1])) // one past the range becomes the largest int
			estimate = max(estimate, scanned)
		}
	}})
	if err != nil || estimate >= safeEstimate {
		return 0, err
	}
	if d.matchesByKey(op) { // or else each single row might read all the tenant's rows too
		fewest = max(largeJoinRows, total/mostPasses) + 1
	}
	if rows > largeJoinRows && rows >= fewest {
		u.turnOff("enable_nestloop", "")
	}
	return fewest, nil
}

// matchesByKey reports whether an Op compares the last column of a unique key. The policy tends to fix those before it.
func (d *description) matchesByKey(op *backend.Op) bool {
	return slices.ContainsFunc(d.shape.Keys, func(k backend.Key) bool {
		return len(k.Columns) > 0 && backend.IndexOf(op.Match, k.Columns[len(k.Columns)-1]) >= 0
	})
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
