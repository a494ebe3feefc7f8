package plan

import (
	"cmp"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/analyse"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// sequenceColumns returns the inserted columns whose values come from a sequence.
func (p *planner) sequenceColumns() (columns []int) {
	for c := 0; p.Shape != nil && c < len(p.Shape.Columns); c++ {
		if len(p.Tuples) > 0 && p.FromSequence(c) || p.mergeDraws(c) {
			columns = append(columns, c)
		}
	}
	return columns
}

// draws reports whether an inserted row takes a value from a sequence.
func (p *planner) draws() bool { return p.sequenceColumns() != nil }

func (p *planner) mergeDraws(column int) bool {
	merge := p.statement().Merge
	return merge != nil && p.Shape.Columns[column].Sequence && slices.ContainsFunc(merge.Inserts, func(insert sqltext.MergeInsert) bool {
		return p.insertedInto(insert, column) == nil
	})
}

// setsDrawnDefault reports whether a conflict clause or a MERGE says DEFAULT for a column with a sequence.
func (p *planner) setsDrawnDefault() bool {
	s := p.statement()
	for c, column := range p.Shape.Columns {
		assigns := slices.ContainsFunc(s.Set, func(a sqltext.Assignment) bool { return a.Value.Has("DEFAULT") && p.find(a.Column) == c })
		unparsed := len(s.Set) > 0 && s.Set[0].Value == nil && s.Conflict.Has("DEFAULT")
		inserts := s.Merge != nil && slices.ContainsFunc(s.Merge.Inserts, func(i sqltext.MergeInsert) bool { return p.insertedInto(i, c).IsDefault() })
		if column.Sequence && (assigns || unparsed || inserts) {
			return true
		}
	}
	return false
}

// callsByDefault reports whether an inserted row gets a default that may read or write tables.
func (p *planner) callsByDefault() bool {
	return slices.ContainsFunc(p.sequenceColumns(), func(c int) bool { return p.Shape.Columns[c].DefaultCalls })
}

// mayShareSequence reports whether a row may use one sequence in two places. A server that
// computes a column at a time would then hand its values out in another order than single rows get.
func (p *planner) mayShareSequence() bool {
	written, defaults := 0, 0
	for column := range p.Shape.Columns {
		n, byDefault := p.SequenceUses(column)
		written += n
		if byDefault {
			defaults++
		}
	}
	return written > 0 && written+defaults > 1
}

// sharesSequence reports whether the defaults of a column and of another may draw from the same sequence.
func (p *planner) sharesSequence(column int) bool {
	sequencesOf := func(c backend.Column) []string { return analyse.Sequences(cmp.Or(c.Default, c.TypeDefault)) }
	own := p.Shape.Columns[column]
	isOwn := func(sequence string) bool { return slices.Contains(sequencesOf(own), sequence) }
	return own.Sequence && slices.ContainsFunc(p.Shape.Columns, func(other backend.Column) bool {
		mayShare := own.DefaultCalls || other.DefaultCalls || slices.ContainsFunc(sequencesOf(other), isOwn)
		return other.Sequence && other.Name != own.Name && mayShare
	})
}
