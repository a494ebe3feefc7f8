package bulk

import (
	"cmp"
	"context"
	"database/sql/driver"
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/render"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sift"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// probe is a query for the numbers of the rows whose key the table holds.
type probe struct {
	// key holds the key's inputs. If except is set, the stored row must also differ in one of those inputs.
	key, except []int
	// columns, if set, holds what the key's inputs are compared with, in place of their own columns.
	columns []int
	// unindexed says that those columns are no unique key.
	unindexed bool
	// table, if set, stands in for the one that is written.
	table string
	// compares, if set, renders a condition on an update's values. The query returns n for a row that meets it, and else -1-n.
	compares func(op *backend.Op, read func(input int) string) string
	// list, if set, is selected from the stored row, before the number.
	list string
	// nulls has a bit for each of the key's inputs that is NULL in the rows asked about.
	nulls uint64
}

// inputs returns those that the query reads.
func (p probe) inputs(op *backend.Op) []int {
	if p.compares != nil {
		return slices.Concat(p.key, backend.InputsOf(op.Set), op.Presences())
	}
	return slices.Concat(p.key, p.except)
}

func (p probe) sql(op *backend.Op, source sqltext.Source) string {
	inputs := p.inputs(op)
	read := func(input int) string {
		return render.Read(op.Inputs[input], source.Columns[slices.Index(inputs, input)])
	}
	equal := func(compared []int, nulls uint64) string {
		terms := make([]string, len(compared))
		for i, input := range compared {
			in := op.Inputs[input]
			if p.columns != nil {
				in.Column = &op.Shape.Columns[p.columns[i]]
			}
			in.Null = nulls&(1<<i) != 0
			terms[i] = render.Matches(in, read(input))
		}
		return strings.Join(terms, " AND ")
	}
	on := equal(p.key, p.nulls)
	if len(p.except) > 0 {
		on += " AND CASE WHEN " + equal(p.except, 0) + " THEN 0 ELSE 1 END = 1"
	}
	list := source.Columns[len(inputs)]
	if p.compares != nil {
		list = "CASE WHEN " + p.compares(op, read) + " THEN " + list + " ELSE -1 - " + list + " END"
	}
	if p.list != "" {
		list = p.list + ", " + list
	}
	return "SELECT " + list + " FROM " + source.From + " JOIN " + cmp.Or(p.table, op.Shape.SQL) + " ON " + on
}

// probe visits the number of each row that a probe finds.
func (a *attempt) probe(ctx context.Context, rows rowsource.View, p probe, groups *sift.Groups, visit func(number int)) error {
	return a.ask(ctx, rows, p, groups, func(query backend.Command) error {
		query.Numbers = visit
		_, err := a.unit.Exec(ctx, query)
		return err
	})
}

// returnStored reads RETURNING's values from the rows that a MODIFY has matched.
func (a *attempt) returnStored(ctx context.Context, rows rowsource.View, key []int, groups *sift.Groups) error {
	returned := a.out.Returned
	if returned == nil || !returned.Keep {
		return nil
	}
	return a.ask(ctx, rows, probe{key: key, list: render.ReturnedList(a.plan.Op)}, groups, func(query backend.Command) error {
		_, err := returned.Collect(func() (driver.Rows, error) { return a.unit.Query(ctx, query) }, returned.Number)
		return err
	})
}

// ask runs a probe's query over each piece of the rows. Each pattern of NULLs gets a plain join of its own, which a server can hash.
func (a *attempt) ask(ctx context.Context, rows rowsource.View, p probe, groups *sift.Groups, run func(query backend.Command) error) error {
	op := a.plan.Op
	rows, delivery := rows.Select(p.inputs(op)...).Numbered(), a.route.Delivery
	if !p.unindexed {
		rows, delivery = a.joining(rows, p.key)
	}
	each := func(rows rowsource.View, nulls uint64) error {
		if rows.Len() == 0 {
			return nil
		}
		p.nulls = nulls
		return a.unit.Pieces(ctx, rows, delivery, &backend.Result{}, func(piece backend.Piece) error {
			return run(render.Bind(op.Dialect, backend.Reads, p.sql(op, piece.Source), piece.Args))
		})
	}
	for nulls, set := range groups.WithNull {
		if err := each(rows.Among(set), nulls); err != nil {
			return err
		}
	}
	return each(rows, 0)
}

// joining readies rows for a join by the inputs of a unique key.
func (a *attempt) joining(rows rowsource.View, key []int) (rowsource.View, backend.Delivery) {
	if a.plan.Traits.JoinsByIndex {
		rows = a.sorted(rows, key)
	}
	delivery := a.route.Delivery
	for _, input := range key {
		delivery.Key = append(delivery.Key, a.plan.Targets[input].Type)
	}
	return rows, delivery
}
