package bulk

import (
	"cmp"
	"context"
	"database/sql/driver"
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/plan"
	"github.com/go-dbsl/go-dbsl/internal/render"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sift"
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
	// compares, if set, renders a condition on an update's values, by which each number is render.Flagged.
	compares func(op *backend.Op, read func(input int) string) string
	// list, if set, is selected from the stored row, before the number.
	list string
	// nulls has a bit for each of the key's inputs that is NULL in the rows asked about.
	nulls uint64
}

func (p probe) question(op *backend.Op) *render.Question {
	sql := func(read func(input int) string, list, from string) string {
		on := p.equal(op, p.key, p.nulls, read)
		if len(p.except) > 0 {
			on += " AND CASE WHEN " + p.equal(op, p.except, 0, read) + " THEN 0 ELSE 1 END = 1"
		}
		if p.compares != nil {
			list = render.Flagged(list, p.compares(op, read))
		}
		if p.list != "" {
			list = p.list + ", " + list
		}
		return "SELECT " + list + " FROM " + from + " JOIN " + cmp.Or(p.table, op.Shape.SQL) + " ON " + on
	}
	return &render.Question{Op: op, Key: slices.Concat(p.key, p.except), SQL: sql}
}

// equal renders whether the stored row has the values of some inputs.
func (p probe) equal(op *backend.Op, inputs []int, nulls uint64, read func(input int) string) string {
	terms := make([]string, len(inputs))
	for i, input := range inputs {
		in := op.Inputs[input]
		if p.columns != nil {
			in.Column = &op.Shape.Columns[p.columns[i]]
		}
		in.Null = nulls&(1<<i) != 0
		terms[i] = render.Matches(in, read(input))
	}
	return strings.Join(terms, " AND ")
}

// probe visits the number of each row that a probe finds.
func (a *attempt) probe(ctx context.Context, rows rowsource.View, p probe, groups *sift.Groups, visit func(number int)) error {
	return a.ask(ctx, rows, p, groups, func(sql string, args []any) error {
		return render.EachNumber(ctx, a.unit, a.plan.Op.Dialect, sql, args, visit)
	})
}

// found returns the rows that a probe finds.
func (a *attempt) found(ctx context.Context, rows rowsource.View, p probe, groups *sift.Groups) (rowsource.Set, error) {
	found := rows.NewSet()
	return found, a.probe(ctx, rows, p, groups, found.Add)
}

// returnStored reads RETURNING's values from the rows that a MODIFY has matched.
func (a *attempt) returnStored(ctx context.Context, rows rowsource.View, key []int, groups *sift.Groups) error {
	returned := a.out.Returned
	if returned == nil || !returned.Keep {
		return nil
	}
	return a.ask(ctx, rows, probe{key: key, list: render.ReturnedList(a.plan.Op)}, groups, func(sql string, args []any) error {
		query := render.Bind(a.plan.Op.Dialect, backend.Reads, sql, args)
		_, err := returned.Collect(func() (driver.Rows, error) { return a.unit.Query(ctx, query) }, returned.Number)
		return err
	})
}

// ask runs a probe's query over each piece of the rows. Each pattern of NULLs gets a plain join of its own, which a server can hash.
func (a *attempt) ask(ctx context.Context, rows rowsource.View, p probe, groups *sift.Groups, run func(sql string, args []any) error) error {
	delivery := a.route.Delivery
	if !p.unindexed {
		rows, delivery = a.joining(rows, p.key)
	}
	each := func(rows rowsource.View, nulls uint64) error {
		if rows.Len() == 0 {
			return nil
		}
		p.nulls = nulls
		batch := backend.Batch{Rows: rows, Delivery: delivery}
		if nulls != 0 {
			batch.Delivery.Key = nil
		}
		return p.question(a.plan.Op).Each(ctx, a.unit, batch, run)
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
	delivery.KeyValues = rows.Select(key...)
	for _, input := range key {
		delivery.Key = append(delivery.Key, a.plan.Targets[input].Type)
	}
	return rows, delivery
}

// findStored returns the rows whose key the table holds and, for ONLY CHANGED, those of them that differ from it. One join tells both.
func (a *attempt) findStored(ctx context.Context, step *plan.Change, rows rowsource.View, groups *sift.Groups) (stored, changed rowsource.Set, err error) {
	stored, changed = rows.NewSet(), rows.NewSet()
	p := probe{key: step.Match.Columns}
	if a.plan.Statement.OnlyChanged && step.Write != nil {
		p.compares = render.Unchanged
		rows, err = a.worthComparing(ctx, rows, p.key, groups)
		if err != nil {
			return nil, nil, err
		}
	}
	err = a.probe(ctx, rows, p, groups, func(number int) {
		row, isUnchanged := render.Unflag(number)
		stored.Add(row)
		if !isUnchanged {
			changed.Add(row)
		}
	})
	return stored, changed, err
}

// worthComparing leaves out the new rows if most of a sample is new, as on a first load.
// Comparing sends every column, which is wasted on a row that is not stored.
func (a *attempt) worthComparing(ctx context.Context, rows rowsource.View, key []int, groups *sift.Groups) (rowsource.View, error) {
	const sampleRows, leastRows = 100, 5000
	if rows.Len() < leastRows {
		return rows, nil
	}
	from, _ := rows.Bounds()
	sample := rows.Range(from, from+sampleRows)
	stored, err := a.found(ctx, sample, probe{key: key}, groups)
	if err != nil || 2*sample.Among(stored).Len() >= sample.Len() {
		return rows, err
	}
	stored, err = a.found(ctx, rows, probe{key: key}, groups)
	return rows.Among(stored), err
}
