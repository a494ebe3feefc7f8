package render

import (
	"context"
	"math/bits"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/backend"

	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// A NULL changes a statement where it stands for DEFAULT, or in a key that matches it. A pattern has a bit for each such input.

// MaxPatternInputs is the most such inputs in a statement.
const MaxPatternInputs = 64

// splitting returns the pattern's bits for which no one statement serves both a NULL and a value.
func splitting(op *backend.Op, inputs []int) (pattern uint64) {
	for bit, input := range inputs {
		if in := op.Inputs[input]; !in.Defaults || in.HiddenDefault {
			pattern |= 1 << bit
		}
	}
	return pattern
}

// presence holds the inputs that are NULL in every row, and in some row.
type presence struct{ alwaysNull, everNull uint64 }

// variant returns the statement for rows of which so much is known.
func variant(op *backend.Op, inputs []int, p presence) *backend.Op {
	v := *op
	v.Inputs, v.Set = slices.Clone(op.Inputs), slices.Clone(op.Set)
	if len(op.Tuples) > 0 {
		v.Tuples = [][]backend.Value{slices.Clone(op.Tuples[0])}
	}
	var nullMatches []int
	for bit, input := range inputs {
		in := &v.Inputs[input]
		switch {
		case p.everNull&(1<<bit) == 0:
			in.Defaults = false
		case p.alwaysNull&(1<<bit) == 0:
		case in.Defaults:
			sayDefault(&v, input)
		default:
			nullMatches = append(nullMatches, input)
		}
	}
	for _, input := range nullMatches {
		v.Inputs[input].Null = op.MatchNulls == backend.NullsEqual || len(nullMatches) < len(op.Match)
	}
	return &v
}

// sayDefault puts the keyword in an input's place. An assignment keeps the default's expression, if it has that to compare with.
func sayDefault(op *backend.Op, input int) {
	lists := slices.Clone(op.Tuples)
	if op.Inputs[input].HiddenDefault {
		lists = append(lists, op.Set)
	}
	for _, values := range lists {
		if i := slices.IndexFunc(values, func(v backend.Value) bool { return v.Input == input }); i >= 0 {
			values[i].Input, values[i].Expr = backend.Computed, sqltext.Expr{{Kind: sqltext.Word, Text: "DEFAULT"}}
		}
	}
}

// patternWriter has each part of a batch written by the variant of a statement that suits its NULLs.
type patternWriter struct {
	// general serves to explain the statement.
	general  backend.Writer
	op       *backend.Op
	inputs   []int
	writerOf func(op *backend.Op, rows int) backend.Writer
}

// ByPattern returns the writer that writerOf chooses for an Op and a number of rows, wrapped if its NULLs matter.
func ByPattern(op *backend.Op, writerOf func(op *backend.Op, rows int) backend.Writer) backend.Writer {
	return patternWriter{writerOf(op, 1), op, op.PatternInputs(), writerOf}
}

func (w patternWriter) Promise() backend.Promise           { return w.general.Promise() }
func (w patternWriter) SQL(source sqltext.Source) []string { return w.general.SQL(source) }

func (w patternWriter) Write(ctx context.Context, u backend.Unit, batch backend.Batch, out *backend.Result) error {
	if batch.Values != nil {
		return w.writeSingly(ctx, u, batch, out)
	}
	parts, err := w.cut(batch.Rows)
	batch.Last = batch.Last && len(parts) == 1
	for i := 0; err == nil && i < len(parts); i++ {
		batch.Rows = parts[i].rows
		err = w.writerOf(variant(w.op, w.inputs, parts[i].presence), batch.Rows.Len()).Write(ctx, u, batch, out)
	}
	if len(parts) > 1 {
		out.StoppedAt = 0
	}
	return err
}

// part is rows that one variant writes.
type part struct {
	presence
	rows rowsource.View
}

// cut keeps inserted rows in their order. Any others go together wherever they stand.
func (w patternWriter) cut(rows rowsource.View) (parts []part, err error) {
	splitting, patterns := splitting(w.op, w.inputs), map[uint64]int{}
	var sets []rowsource.Set
	_, to := rows.Bounds()
	err = eachPattern(rows, w.inputs, func(row int, nulls uint64) {
		at, seen := patterns[nulls&splitting]
		if !seen {
			at = len(parts)
			if w.op.Verb == sqltext.Insert && at > 0 {
				clear(patterns)
				parts[at-1].rows = parts[at-1].rows.Range(0, row)
			}
			if w.op.Verb != sqltext.Insert {
				sets = append(sets, rowsource.NewSet(to))
			}
			patterns[nulls&splitting] = at
			parts = append(parts, part{presence{alwaysNull: nulls}, rows.Range(row, to)})
		}
		parts[at].alwaysNull &= nulls
		parts[at].everNull |= nulls
		if sets != nil {
			sets[at].Add(row)
		}
	})
	for i, set := range sets {
		parts[i].rows = parts[i].rows.Only(set)
	}
	return parts, err
}

func eachPattern(rows rowsource.View, inputs []int, visit func(row int, nulls uint64)) error {
	for block, err := range rows.In(rowsource.Order{}).Select(inputs...).Numbered().Blocks() {
		if err != nil {
			return err
		}
		for i := range block.Rows() {
			var nulls uint64
			for bit := range inputs {
				if block.Vectors[bit].IsNull(i) {
					nulls |= 1 << bit
				}
			}
			visit(int(block.Vectors[len(inputs)].Int(i)), nulls)
		}
	}
	return nil
}

// writeSingly gives each row a Write of its own, unless one statement serves them all.
func (w patternWriter) writeSingly(ctx context.Context, u backend.Unit, batch backend.Batch, out *backend.Result) error {
	splitting := splitting(w.op, w.inputs)
	if splitting == 0 {
		return w.general.Write(ctx, u, batch, out)
	}
	variants := map[uint64]backend.Writer{}
	return batch.Values(func(row int, values []any) error {
		var nulls uint64
		for rest := splitting; rest != 0; rest &= rest - 1 {
			if bit := bits.TrailingZeros64(rest); values[w.inputs[bit]] == nil {
				nulls |= 1 << bit
			}
		}
		if variants[nulls] == nil {
			variants[nulls] = w.writerOf(variant(w.op, w.inputs, presence{nulls, nulls | ^splitting}), 1)
		}
		one := func(visit func(int, []any) error) error { return visit(row, values) }
		return variants[nulls].Write(ctx, u, backend.Batch{Values: one}, out)
	})
}
