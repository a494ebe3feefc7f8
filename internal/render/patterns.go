package render

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// A NULL changes a statement where it stands for DEFAULT, marks an absent cell, or is in a key that matches it.
// A pattern tells, for some rows, how often each such input is NULL.

// The values of a pattern, which has a byte for each input. They are bits, so that two patterns can be joined.
const (
	neverNull byte = 1 << iota
	alwaysNull
	sometimesNull = neverNull | alwaysNull
)

// nullness returns the pattern's value for one cell.
func nullness(v *vector.Vector, row int) byte {
	if v.IsNull(row) {
		return alwaysNull
	}
	return neverNull
}

// variant returns the statement for rows with a pattern in some inputs.
func variant(op *backend.Op, inputs []int, pattern string) *backend.Op {
	v := *op
	v.Inputs, v.Set = slices.Clone(op.Inputs), slices.Clone(op.Set)
	if len(op.Tuples) > 0 {
		v.Tuples = [][]backend.Value{slices.Clone(op.Tuples[0])}
	}
	var nullMatches []int
	presences := op.Presences()
	for i, input := range inputs {
		switch {
		case slices.Contains(presences, input):
			settlePresence(&v, input, pattern[i])
		case pattern[i] == neverNull:
			v.Inputs[input].Defaults = false
		case pattern[i] == sometimesNull:
		case v.Inputs[input].Defaults:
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

// settlePresence is for rows that all give, or all lack, the cells that have a presence.
func settlePresence(op *backend.Op, presence int, nulls byte) {
	for input, in := range op.Inputs {
		switch {
		case in.Presence != presence:
		case nulls == neverNull:
			op.Inputs[input].Presence = 0
		default:
			leaveOut(op, input)
		}
	}
}

// leaveOut is for an absent cell. An insert keeps a column whose default it can spell, and needs at least one.
func leaveOut(op *backend.Op, input int) {
	isInput := func(v backend.Value) bool { return v.Input == input }
	op.Set = slices.DeleteFunc(op.Set, isInput)
	switch {
	case !op.Inputs[input].HiddenDefault:
	case len(op.Tuples[0]) > 1:
		op.Tuples[0] = slices.DeleteFunc(op.Tuples[0], isInput)
	default:
		sayDefault(op, input)
	}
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
	general backend.Writer
	op      *backend.Op
	// dividing holds the inputs for which no one statement serves both a NULL and a value.
	// For the others, in simplifying, a batch with only one of the two gets a plainer statement.
	dividing, simplifying []int
	writerOf              func(op *backend.Op, rows int) backend.Writer
}

// ByPattern returns the writer that writerOf chooses for an Op and a number of rows, wrapped if its NULLs matter.
func ByPattern(op *backend.Op, writerOf func(op *backend.Op, rows int) backend.Writer) backend.Writer {
	w := patternWriter{general: writerOf(op, 1), op: op, writerOf: writerOf}
	for _, input := range op.PatternInputs() {
		if in := op.Inputs[input]; in.Defaults && !in.HiddenDefault {
			w.simplifying = append(w.simplifying, input)
		} else {
			w.dividing = append(w.dividing, input)
		}
	}
	return w
}

func (w patternWriter) Promise() backend.Promise           { return w.general.Promise() }
func (w patternWriter) SQL(source sqltext.Source) []string { return w.general.SQL(source) }

func (w patternWriter) Write(ctx context.Context, u backend.Unit, batch backend.Batch, out *backend.Result) error {
	if batch.Values != nil {
		return w.writeSingly(ctx, u, batch, out)
	}
	if w.dividing == nil {
		return w.writeSimplified(ctx, u, w.op, batch, out)
	}
	parts, err := w.divide(batch.Rows)
	rows := batch.Rows
	members := rows.NewSet()
	batch.Last = batch.Last && len(parts) == 1
	for i := 0; err == nil && i < len(parts); i++ {
		p, partOp := parts[i], variant(w.op, w.dividing, parts[i].pattern)
		if partOp.Verb == sqltext.Update && len(partOp.Set) == 0 { // every cell is absent, and the rows are known to match
			out.Affected += int64(len(p.rows))
			continue
		}
		from, to := int(p.rows[0]), int(p.rows[len(p.rows)-1])+1
		members.AddAll(p.rows)
		batch.Rows = rows.Range(from, to).Only(members)
		err = w.writeSimplified(ctx, u, partOp, batch, out)
		members.Clear(from, to)
	}
	if len(parts) > 1 {
		out.StoppedAt = 0
	}
	return err
}

func (w patternWriter) writeSimplified(ctx context.Context, u backend.Unit, op *backend.Op, batch backend.Batch, out *backend.Result) error {
	pattern, err := patternOf(batch.Rows, w.simplifying)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(op.Inputs, func(in backend.Input) bool { return in.Null }) {
		batch.Delivery.Key = nil
	}
	return w.writerOf(variant(op, w.simplifying, pattern), batch.Rows.Len()).Write(ctx, u, batch, out)
}

// patternOf returns the pattern of all the rows.
func patternOf(rows rowsource.View, inputs []int) (string, error) {
	if len(inputs) == 0 {
		return "", nil
	}
	pattern := make([]byte, len(inputs))
	for block, err := range rows.Metered(nil).In(rowsource.Order{}).Select(inputs...).Blocks() {
		if err != nil {
			return "", err
		}
		for i := range pattern {
			for row := 0; row < block.Rows() && pattern[i] != sometimesNull; row++ {
				pattern[i] |= nullness(&block.Vectors[i], row)
			}
		}
	}
	return string(pattern), nil
}

// part is rows that one variant writes.
type part struct {
	pattern string
	rows    []uint32
}

// longestSpan bounds how far apart the rows of an update's part may stand, since writing it passes over all that lie between.
const longestSpan = 1 << 20

// divide keeps inserted rows in their order. Any others go together wherever they stand.
func (w patternWriter) divide(rows rowsource.View) (parts []*part, err error) {
	open, pattern := map[string]*part{}, make([]byte, len(w.dividing))
	for block, err := range rows.Metered(nil).In(rowsource.Order{}).Select(w.dividing...).Numbered().Blocks() {
		if err != nil {
			return nil, err
		}
		for i := range block.Rows() {
			for input := range pattern {
				pattern[input] = nullness(&block.Vectors[input], i)
			}
			row, p := uint32(block.Vectors[len(pattern)].Int(i)), open[string(pattern)]
			if p == nil && w.op.Verb == sqltext.Insert {
				clear(open)
			}
			if p == nil || w.op.Verb != sqltext.Insert && row-p.rows[0] > longestSpan {
				p = &part{pattern: string(pattern)}
				parts, open[p.pattern] = append(parts, p), p
			}
			p.rows = append(p.rows, row)
		}
	}
	return parts, nil
}

var errStopped = errors.New("no more rows are wanted")

// writeSingly gives each run of rows with one pattern a Write of its own.
func (w patternWriter) writeSingly(ctx context.Context, u backend.Unit, batch backend.Batch, out *backend.Result) error {
	if w.dividing == nil {
		return w.general.Write(ctx, u, batch, out)
	}
	var readErr error
	next, stop := iter.Pull2(func(yield func(int, []any) bool) {
		readErr = batch.Values(func(row int, values []any) error {
			if !yield(row, values) {
				return errStopped
			}
			return nil
		})
	})
	defer stop()
	variants := map[string]backend.Writer{}
	for row, values, more := next(); more; {
		pattern := w.patternOfRow(values)
		if variants[pattern] == nil {
			variants[pattern] = w.writerOf(variant(w.op, w.dividing, pattern), 1)
		}
		run := func(visit func(int, []any) error) error {
			for ; more && w.patternOfRow(values) == pattern; row, values, more = next() {
				if err := visit(row, values); err != nil {
					return err
				}
			}
			return nil
		}
		if err := variants[pattern].Write(ctx, u, backend.Batch{Values: run}, out); err != nil {
			return err
		}
	}
	return readErr
}

func (w patternWriter) patternOfRow(values []any) string {
	pattern := make([]byte, len(w.dividing))
	for i, input := range w.dividing {
		pattern[i] = neverNull
		if values[input] == nil {
			pattern[i] = alwaysNull
		}
	}
	return string(pattern)
}
