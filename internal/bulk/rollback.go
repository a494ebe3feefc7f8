package bulk

import "context"

type rollbackKey struct{}

// WithRollback has a statement undone in place of its commit, on a back end without savepoints.
// Any other can do that in a transaction of the caller's, where the statement keeps all its abilities.
func WithRollback(ctx context.Context) context.Context {
	return context.WithValue(ctx, rollbackKey{}, true)
}

func (r *Runner) rollsBack(ctx context.Context) bool {
	return !r.Session.Traits().Savepoints && ctx.Value(rollbackKey{}) != nil
}
