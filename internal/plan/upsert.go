package plan

import (
	"cmp"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/analyse"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/sift"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// This file plans an INSERT with a conflict clause. It finds the keys that the clause is about, its arbiters,
// and how to tell which rows may meet the same stored row.

// upsertStep is for the server's own conflict clause.
func (p *planner) upsertStep(write Writers) Step {
	s := p.statement()
	perRow := slices.ContainsFunc(s.Conflict.Arguments(), func(i int) bool { return !slices.Contains(p.constants, i) })
	if perRow || !analyse.IsRowLocal(p.Dialect, s.Conflict) {
		return &RowByRow{"the conflict clause has a slice, a subquery or an unknown function"}
	}
	if p.setsDrawnDefault() {
		return &RowByRow{"the conflict clause draws from a sequence"}
	}
	if p.changesReferencedKey() {
		return &RowByRow{"the conflict clause changes a key that a foreign key may refer to"}
	}
	if write[0].Promise().InOrder {
		return p.orderedUpsertStep(write)
	}
	keys := p.arbiters()
	if obstacle := p.whyDependent(keys); obstacle != "" {
		return &RowByRow{obstacle}
	}
	key, _ := p.clientKey(&keys[0], p.Tuples[0])
	if len(s.Returning) > 0 {
		mayDefault := func(input int) bool { return p.Inputs[input].MayDefault() }
		if len(p.Read) > 0 || analyse.FollowsOrder(p.Dialect, s.Returning) || slices.ContainsFunc(key.Columns, mayDefault) {
			return &RowByRow{"only single-row statements return their rows in order"}
		}
		numbered := *p.Op
		numbered.Arbiter = key.Columns
		write = p.writers(&numbered, backend.SkipsNone)
	}
	key.Nulls = backend.NullsEqual // such a clause first drops the rows that are not distinct
	return &Upsert{Keys: []sift.Key{key}, Consecutive: p.draws(), Write: write}
}

// orderedUpsertStep is for a server whose clause meets the rows in order, and only refuses to update one twice.
func (p *planner) orderedUpsertStep(write Writers) Step {
	s, keys, draws := p.statement(), p.arbiters(), p.draws()
	if len(s.Set) == 0 {
		return &Upsert{Consecutive: true, Write: write}
	}
	step := &Upsert{Consecutive: draws || len(s.Returning) > 0 || p.whyDependent(keys) != "", Write: write}
	for _, key := range keys {
		// Without the key, the server refuses a set that repeats it, and the rows then go one by one.
		// But by then the set has drawn its sequence values.
		obstacle := p.addArbiter(step, key)
		if obstacle != "" && draws {
			return &RowByRow{obstacle}
		}
	}
	return step
}

const changesKey = "the conflict clause may change a key"

// whyDependent returns "" if there is one arbiter, and rows that differ in it cannot affect each other.
func (p *planner) whyDependent(arbiters []backend.Key) string {
	if len(arbiters) != 1 {
		return "the conflict clause is about more or less than one unique key"
	}
	if p.changesKey() {
		return changesKey
	}
	_, obstacle := p.clientKey(&arbiters[0], p.Tuples[0])
	return cmp.Or(p.collated(arbiters[0].Columns), obstacle)
}

// arbiters returns the keys that the conflict clause may be about.
func (p *planner) arbiters() []backend.Key {
	return slices.DeleteFunc(slices.Clone(p.Shape.Keys), func(key backend.Key) bool { return !p.mayBeArbiter(key) })
}

func (p *planner) mayBeArbiter(key backend.Key) bool {
	s := p.statement()
	if _, name, found := s.Conflict.Cut("ON", "CONSTRAINT"); found {
		return p.Dialect.Same(name.At(0).Ident(), key.Name)
	}
	target, listed := s.ConflictTarget()
	if !listed {
		return true
	}
	named, compared := p.columnsIn(target.String()), slices.Concat(p.partsOf(key)...)
	_, onlyColumns := target.Idents()
	isKnown := key.Opaque == "" || key.Parts != nil
	return (!isKnown || containsAll(named, compared)) && (!onlyColumns || containsAll(compared, named))
}

// partsOf returns the columns that each part of a key's index reads. Where the parts are not known, they count as one.
func (p *planner) partsOf(key backend.Key) (parts [][]int) {
	switch {
	case key.Opaque == "":
		return slices.Collect(slices.Chunk(key.Columns, 1))
	case key.Parts == nil:
		return [][]int{key.Columns}
	}
	for _, part := range key.Parts {
		// A function or a type may have a column's name.
		parts = append(parts, slices.DeleteFunc(p.columnsIn(part), func(c int) bool { return !slices.Contains(key.Columns, c) }))
	}
	return parts
}

// columnsIn returns the columns whose names stand in some SQL.
func (p *planner) columnsIn(sql string) (columns []int) {
	for _, id := range analyse.Identifiers(p.Dialect, sql) {
		if c := p.find(id); c >= 0 {
			columns = append(columns, c)
		}
	}
	return columns
}

func containsAll(all, some []int) bool {
	return !slices.ContainsFunc(some, func(column int) bool { return !slices.Contains(all, column) })
}

// unconditional returns a key without its condition. Rows that clash on the key clash on that one too.
func (p *planner) unconditional(key backend.Key) backend.Key {
	if key.Parts == nil {
		return key
	}
	key.Columns = slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.partsOf(key)...))))
	isExpression := func(part string) bool { return len(p.Dialect.Tokens(part)) != 1 }
	if !slices.ContainsFunc(key.Parts, isExpression) {
		key.Opaque = ""
	}
	return key
}

// keepsKey reports whether a row that the conflict clause updates ends with the key of the row that met it.
func (p *planner) keepsKey(key backend.Key) bool {
	assigned := p.assigned()
	return !slices.ContainsFunc(p.partsOf(key), func(part []int) bool {
		takesExcluded := containsAll(assigned, part) && !p.assignsOtherThanInserted(part) && !slices.ContainsFunc(part, p.isTriggered)
		return overlap(assigned, part) && !takesExcluded
	})
}

// addArbiter lets a step find the rows that share a key, or returns why it cannot.
func (p *planner) addArbiter(step *Upsert, key backend.Key) (obstacle string) {
	if !p.keepsKey(key) {
		return changesKey
	}
	key = p.unconditional(key)
	found := p.insertKeys([]backend.Key{key})
	for _, compared := range found.compared {
		compared.Loose = key.Parts != nil // without its condition it finds too many repeats anyway
		step.Keys = append(step.Keys, compared)
	}
	// Where nothing is drawn, it costs less to let the server refuse a set that repeats a key.
	if found.obstacle == "" || !p.draws() {
		return found.obstacle
	}
	inputs := p.inputsBehind(key.Columns)
	if inputs == nil || p.Shape.HashKeys == nil || key.Opaque != "" && key.Parts == nil {
		return found.obstacle
	}
	op := p.Op
	step.Hashes = append(step.Hashes, Hash{inputs, func(source sqltext.Source) string {
		columns := make([]string, len(op.Inputs))
		for i, input := range inputs {
			columns[input] = source.Columns[i]
		}
		return op.Shape.HashKeys(op, key, sqltext.Source{From: source.From, Columns: columns})
	}})
	return ""
}

// inputsBehind returns the inputs from which a query can tell what some columns of a new row get, or nil.
func (p *planner) inputsBehind(columns []int) (inputs []int) {
	for _, c := range columns {
		column := &p.Shape.Columns[c]
		hidesDefault := column.HiddenDefault || column.Sequence || column.FollowsOrder
		if column.Generated || p.isTriggered(c) || hidesDefault && p.TakesDefault(c) {
			return nil
		}
	}
	for _, v := range p.Inserted() {
		switch {
		case !slices.Contains(columns, v.Column):
		case v.Input != backend.Computed:
			inputs = append(inputs, v.Input)
		case analyse.FollowsOrder(p.Dialect, v.Expr):
			return nil
		default:
			inputs = append(inputs, v.Expr.Arguments()...)
		}
	}
	return inputs
}
