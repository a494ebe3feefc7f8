package plan

import (
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/sift"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// Overwrite runs a MODIFY as the server's upsert. That is one statement, and it finds each row by the key's index
// whatever the statistics say. If it succeeds, it has done what single rows do. It may fail where they do not, as when
// a policy refuses to insert a row that they would only update; but single rows have the last word on every failure.
type Overwrite struct {
	Match sift.Key
	Write backend.Writer
	// AnyOrder says that rows with different keys cannot affect each other.
	AnyOrder bool
	// Otherwise takes over if a key repeats, or once the upsert has met a duplicate on another key or been refused.
	Otherwise Step
}

// Writers implements Step.
func (s *Overwrite) Writers(int) []backend.Writer { return []backend.Writer{s.Write} }

// overwriteOr returns another step unless the statement is a MODIFY that suits an upsert.
func (p *planner) overwriteOr(otherwise Step, match sift.Key) Step {
	if !p.isPlainModify() || p.upsertDiffers() || p.upsertOftenFails() {
		return otherwise
	}
	writers := p.writers(p.Part(sqltext.Insert), backend.Overwrites)
	if len(writers) == 0 {
		return otherwise
	}
	return &Overwrite{Match: match, Write: writers[0], AnyOrder: len(p.Shape.Keys) == 1, Otherwise: otherwise}
}

// isPlainModify reports whether each row just gives its values to the stored row, or else is inserted.
func (p *planner) isPlainModify() bool {
	s := p.statement()
	if p.Verb != sqltext.Modify || s.AcceptDuplicates || s.OnlyChanged || s.DeletesMissing || s.Rejects || s.AsSet {
		return false
	}
	if len(s.Returning) > 0 { // the upsert needs that clause for its counts
		return false
	}
	isComputed := func(v backend.Value) bool { return v.Input == backend.Computed }
	return len(p.Set) > 0 && !slices.ContainsFunc(p.Set, isComputed) && p.StoresAsGiven() && p.Presences() == nil && p.PatternInputs() == nil
}

// upsertDiffers reports whether an upsert could succeed with another outcome. It begins to insert even a stored row,
// and it takes every index on the key's columns for the key.
func (p *planner) upsertDiffers() bool {
	if p.draws() || p.Shape.Triggers&backend.OnInsert != 0 || p.Shape.RowLock != "" {
		return true
	}
	for i := range p.Shape.Keys {
		key := &p.Shape.Keys[i]
		if key != p.key && containsAll(p.key.Columns, key.Columns) {
			return true
		}
	}
	// Foreign keys are checked only after the last row.
	return len(p.Shape.References) > 0 || p.changesReferencedKey()
}

// upsertOftenFails reports whether the server may well refuse to insert rows that only need an update.
func (p *planner) upsertOftenFails() bool {
	for c := range p.Shape.Columns {
		column := &p.Shape.Columns[c]
		if !p.TakesDefault(c) {
			if column.Restricted {
				return true
			}
			continue
		}
		if !column.HasDefault() && !column.Generated && (column.NotNull || p.Shape.ChecksFirst) {
			return true
		}
	}
	return false
}

// checksOmittedDefault reports whether a check may refuse the default that an upsert gives an omitted column.
// The upsert and the search for its bad row would then be in vain, which is too much to risk on a large batch.
func (p *Plan) checksOmittedDefault() bool {
	for c, column := range p.Op.Shape.Columns {
		if p.Op.Shape.ChecksFirst && !column.Generated && p.Op.TakesDefault(c) {
			return true
		}
	}
	return false
}
