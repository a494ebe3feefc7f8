package bulk

import (
	"context"

	"github.com/go-dbsl/go-dbsl/internal/plan"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
)

func (a *attempt) overwrite(ctx context.Context, step *plan.Overwrite, rows rowsource.View) error {
	groups, err := a.grouper.Group(ctx, rows, step.Match)
	if err != nil {
		return err
	}
	if !groups.Distinct() {
		return a.fallBack(ctx, step.Otherwise, rows)
	}
	if step.AnyOrder {
		rows = a.sorted(rows, a.plan.Order)
	}
	_, err = a.send(ctx, plan.Writers{step.Write}, rows, a.route.Delivery)
	return err
}
