package duckdb

import (
	"context"
	"math"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/go-dbsl/go-dbsl/internal/backend"
)

// queue is a fair read-write lock on a table. DuckDB never makes a writer wait:
// it fails the later one. So first attempts share the lock, and an attempt
// after a conflict takes it alone and cannot meet another.
type queue struct {
	*semaphore.Weighted
	users int
}

const everyone = math.MaxInt32

// queues holds the locks in use, by database and table.
var (
	queues      = map[[2]string]*queue{}
	queuesMutex sync.Mutex
)

func enqueue(ctx context.Context, database string, scope backend.Scope) (leave func(), err error) {
	key, weight := [2]string{database}, int64(1)
	if scope.Table != nil {
		key[1] = scope.Table.Shape().SQL
	}
	// Two statements that delete missing rows would not see each other's new rows, and the table would end with those of both.
	if scope.Contended || scope.Op != nil && scope.Op.Statement.DeletesMissing {
		weight = everyone
	}
	q := countUser(key, 1)
	if err := q.Acquire(ctx, weight); err != nil {
		countUser(key, -1)
		return nil, err
	}
	return func() { q.Release(weight); countUser(key, -1) }, nil
}

func countUser(key [2]string, change int) *queue {
	queuesMutex.Lock()
	defer queuesMutex.Unlock()
	q := queues[key]
	if q == nil {
		q = &queue{Weighted: semaphore.NewWeighted(everyone)}
		queues[key] = q
	}
	q.users += change
	if q.users == 0 {
		delete(queues, key)
	}
	return q
}
