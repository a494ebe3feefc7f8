package plan

import (
	"cmp"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/analyse"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// changeStep is for MODIFY, UPDATE, DELETE and MERGE.
func (p *planner) changeStep() Step {
	s, step := p.statement(), &Change{}
	key := &backend.Key{Name: "in WHERE", Columns: backend.ColumnsOf(p.Match)}
	var obstacle, unmatched string
	switch {
	case s.Merge != nil:
		obstacle = cmp.Or(p.mergeObstacle(), p.collated(key.Columns))
	case !s.FromTable:
		obstacle = cmp.Or(p.searchedObstacle(), p.collated(key.Columns))
	default:
		key = p.key
		obstacle = p.addOtherKeys(step)
	}
	step.Match, unmatched = p.clientKey(key, p.Match)
	if unmatched != "" {
		return &RowByRow{cmp.Or(obstacle, unmatched)}
	}
	if obstacle != "" {
		return p.overwriteOr(&RowByRow{obstacle}, step.Match)
	}
	// A clash on another key would pass for a race, and so make the table's other writers wait.
	// The direct path needs the new rows apart from the stored ones.
	if len(step.Others) == 0 && !s.Direct {
		step.Overwrite, _ = p.overwriteOr(step, step.Match).(*Overwrite)
	}

	step.Indexed = slices.ContainsFunc(p.Shape.Keys, func(k backend.Key) bool {
		return k.Opaque == "" && containsAll(key.Columns, k.Columns)
	})
	step.Filtered = p.Shape.HiddenKeys != "" || slices.ContainsFunc(s.Filter, mayNarrowTable)
	assignsNothing := s.FromTable && p.Verb != sqltext.Delete && len(p.Set) == 0
	step.Probes = p.Verb == sqltext.Modify || s.FromTable && p.ListsSkipped || assignsNothing
	step.Probes = step.Probes || key.NotEnforced // one row may then match several, so the server's count does not tell which matched
	// A row that a later one overwrites need not be written, unless that write could fail or a foreign key could see it.
	step.LastWins = !p.Shape.Checked && !p.changesReferencedKey() && !p.needsEveryWrite(p.Set)
	for _, v := range p.Set {
		if v.Input == backend.Computed {
			continue
		}
		if in := p.Inputs[v.Input]; in.NotNull && !in.Defaults && in.Presence == 0 {
			step.Required = append(step.Required, v.Input)
		}
		step.LastWins = step.LastWins && !p.Inputs[v.Input].CastMayFail()
	}
	change := p.Op
	if p.Verb == sqltext.Modify {
		step.Insert, change = p.writers(p.Part(sqltext.Insert), backend.SkipsNone), p.Part(sqltext.Update)
	}
	// Where a join looks its rows up, many short sets cost no more than one.
	_, prechecks := p.Table.(backend.PrecheckedTable)
	step.Settles = len(step.Others) > 0 && !p.Traits.JoinsByIndex && prechecks && len(p.Shape.References) == 0
	if step.Settles && p.Verb == sqltext.Modify {
		step.Drawing, _ = p.drawingWriter()
	}
	if s.Merge != nil && p.draws() {
		step.Insert = p.writers(p.Part(sqltext.Insert), backend.SkipsNone)
	}
	if !assignsNothing {
		step.Write = p.writers(change, backend.SkipsNone)
	}
	return step
}

func (p *planner) needsEveryWrite(set []backend.Value) bool {
	return slices.ContainsFunc(set, func(v backend.Value) bool { return p.Shape.Columns[v.Column].NeedsEveryWrite })
}

// addOtherKeys gives a step the unique keys beside the matched one that FROM TABLE's rows
// supply, or returns why the client cannot tell which rows clash on one.
func (p *planner) addOtherKeys(step *Change) (obstacle string) {
	if p.Shape.HiddenKeys != "" && !p.countShowsPolicies() {
		return p.Shape.HiddenKeys
	}
	if p.Verb == sqltext.Delete {
		return ""
	}
	skipsInserts := p.Verb == sqltext.Modify && p.statement().AcceptDuplicates
	for i := range p.Shape.Keys {
		key := &p.Shape.Keys[i]
		noStricter := key.Nulls == backend.NullsDistinct || key.Nulls == p.MatchNulls || p.key.Primary
		if key.Opaque == "" && noStricter && containsAll(key.Columns, backend.ColumnsOf(p.Match)) {
			continue // it includes the columns that rows match by, so no other row can have its value
		}
		if key.Opaque == "" && !overlap(p.assigned(), key.Columns) && slices.ContainsFunc(key.Columns, p.isMadeUp) {
			continue // the server makes up a new value for each row, unless a sequence is behind the stored ones
		}
		compared, obstacle := p.clientKey(key, slices.Concat(p.Match, p.Set))
		if obstacle == "" {
			step.Others = append(step.Others, compared)
			step.Required = append(step.Required, p.presencesHiding(key)...)
		} else if skipsInserts || overlap(p.assigned(), key.Columns) {
			return obstacle
		}
	}
	return ""
}

// countShowsPolicies reports whether only policies hide rows, and every row that a probe finds is then written.
// If a policy protects one of those, the count shows it, and the rows go one by one.
func (p *planner) countShowsPolicies() bool {
	s := p.statement()
	writesEach := p.Verb == sqltext.Delete || p.Verb == sqltext.Update && len(p.Set) > 0
	return p.Shape.ReadyJoin != nil && writesEach && !s.OnlyChanged && len(s.Returning) == 0
}

// mayNarrowTable reports whether a condition may have a part without markers, as (tenant = 9 AND v < ?) does.
func mayNarrowTable(e sqltext.Expr) bool { return len(e.Arguments()) == 0 || e.Has("AND") }

// searchedObstacle is for UPDATE and DELETE … WHERE.
func (p *planner) searchedObstacle() string {
	s, matched := p.statement(), backend.ColumnsOf(p.Match)
	reachesOut := func(e sqltext.Expr) bool { return e.IsDefault() || !analyse.IsRowLocal(p.Dialect, e) }
	switch {
	case len(p.Match) == 0:
		return "WHERE compares no column with a marker"
	case len(s.Returning) > 0:
		return "only single-row statements return their rows in order"
	case overlap(p.assigned(), matched) || slices.ContainsFunc(matched, func(c int) bool { return p.Shape.Columns[c].Generated }):
		return "a row's change could alter which rows a later one matches"
	case p.changesKey():
		return "SET changes a unique key, so the order of the rows matters"
	case slices.ContainsFunc(p.Set, func(v backend.Value) bool { return reachesOut(v.Expr) }), slices.ContainsFunc(s.Filter, reachesOut):
		return "an expression may depend on more than its own row"
	}
	return ""
}

// mergeObstacle is "" if rows with different values for ON cannot affect each other.
func (p *planner) mergeObstacle() string {
	s, matched := p.statement(), backend.ColumnsOf(p.Match)
	hasOtherKey := slices.ContainsFunc(p.Shape.Keys, func(k backend.Key) bool { return !k.Primary || !slices.Equal(k.Columns, matched) })
	switch {
	case slices.ContainsFunc(s.Merge.Expressions, func(e sqltext.Expr) bool { return !analyse.IsRowLocal(p.Dialect, e) }):
		return "an expression may depend on more than its own row"
	case len(p.Match) != len(s.Match) || len(s.Returning) > 0 || p.setsDrawnDefault():
		return "the order of a MERGE's rows shows in RETURNING or a sequence"
	case p.draws() && (s.Merge.Deletes || s.Merge.ChoosesInserts || p.Shape.HiddenKeys != ""):
		return "the client cannot tell which rows draw from the sequence"
	case p.changesKey() || overlap(p.assigned(), matched):
		return "SET changes a key, so the order of the rows matters"
	case s.Merge.Deletes && len(s.Merge.Inserts) > 0 && hasOtherKey:
		return "a deleted row could free a key for an inserted one"
	}
	for _, m := range p.Match {
		column, marker := &p.Shape.Columns[m.Column], p.Inputs[m.Input]
		sameType := column.Type == marker.Type || column.Type.Kind.IsInteger() && marker.Type.Kind.IsInteger()
		if column.Generated || marker.Inexact || !sameType {
			return "ON compares column " + column.Name + " with a value of another type"
		}
		for _, insert := range s.Merge.Inserts {
			argument, ok := s.Merge.Argument(p.insertedInto(insert, m.Column))
			if !ok || argument != m.Input {
				return "an inserted row could match another row's ON"
			}
		}
	}
	return ""
}

// insertedInto returns what an INSERT action gives a column, or nil.
func (p *planner) insertedInto(insert sqltext.MergeInsert, column int) sqltext.Expr {
	columns, err := p.columnsNamed(insert.Columns)
	if i := slices.Index(columns, column); err == nil && i >= 0 && i < len(insert.Values) {
		return insert.Values[i]
	}
	return nil
}
