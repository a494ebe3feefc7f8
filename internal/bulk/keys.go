package bulk

import (
	"context"

	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sift"
)

// group finds, for each key, the rows that share it.
func (a *attempt) group(ctx context.Context, rows rowsource.View, keys []sift.Key) (groups []*sift.Groups, err error) {
	groups = make([]*sift.Groups, len(keys))
	for i := 0; err == nil && i < len(keys); i++ {
		groups[i], err = a.grouper.Group(ctx, rows, keys[i])
	}
	return groups, err
}

// distinct returns the rows of a range that single-row inserts would write into an empty table.
func (a *attempt) distinct(ctx context.Context, rows rowsource.View, keys []sift.Key) (rowsource.Set, error) {
	groups, err := a.group(ctx, rows, keys)
	if err != nil {
		return nil, err
	}
	from, to := rows.Bounds()
	return sift.Survivors(from, to, nil, groups), nil
}

// survivors returns the rows of a range that single-row inserts would write.
func (a *attempt) survivors(ctx context.Context, rows rowsource.View, keys []sift.Key) (rowsource.Set, error) {
	groups, err := a.group(ctx, rows, keys)
	from, to := rows.Bounds()
	stored := rowsource.NewSet(to)
	for i := 0; err == nil && i < len(keys); i++ {
		if i > 0 { // one stored key is enough to skip a row
			rows = rows.Among(stored.Complement())
		}
		err = a.probe(ctx, rows, probe{key: keys[i].Columns}, groups[i], stored.Add)
	}
	if err != nil {
		return nil, err
	}
	return sift.Survivors(from, to, stored, groups), nil
}
