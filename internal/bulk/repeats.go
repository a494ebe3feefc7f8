package bulk

import (
	"context"

	"github.com/go-dbsl/go-dbsl/internal/analyse"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/progress"
	"github.com/go-dbsl/go-dbsl/internal/render"
)

// refuseRepeatedKeys fails an upsert over TABLE(?) that has a key twice, where the server would drop the later rows without a word.
// It asks the server, since the statement's own query may filter the rows or add them up.
func (j *joinJob) refuseRepeatedKeys(ctx context.Context, u backend.Unit) error {
	traits := j.Session.Traits()
	if !traits.DropsRepeatedKeys {
		return nil
	}
	upsert := j.Tokens.QueryUpsert()
	if upsert == nil || analyse.SequenceUses(upsert.With)+analyse.SequenceUses(upsert.Query) > 0 { // a look must not draw values
		return nil
	}
	table, err := j.Session.Describe(ctx, backend.Inquiry{Name: upsert.Table, Age: backend.Current, Use: backend.Reading})
	if err != nil {
		return err
	}
	repeats := false
	ctx = progress.With(ctx, nil)
	err = j.send(ctx, u, &backend.Result{}, nil, j.Args, func(command backend.Command) error {
		query := render.RepeatedKey(traits.Dialect, traits.Dialect.Tokens(command.SQL).QueryUpsert(), table.Shape())
		if query == "" {
			return nil
		}
		return render.EachNumber(ctx, u, traits.Dialect, query, command.Args, func(int) { repeats = true })
	})
	if err != nil || !repeats {
		return err
	}
	const cardinalityViolation = "21000" // as on PostgreSQL
	return fault.New(cardinalityViolation, "the query gives a key of %s twice, and one INSERT … SELECT cannot write a row twice: "+
		"use INSERT … FROM TABLE ? with the same conflict clause, which applies every row in order", upsert.Table)
}
