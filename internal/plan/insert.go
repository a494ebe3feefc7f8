package plan

import (
	"cmp"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/analyse"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/render"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/internal/value"
)

func (p *planner) insertStep() Step {
	if reason := p.insertObstacle(); reason != "" {
		return &RowByRow{reason}
	}
	write := p.writers(p.Op, backend.SkipsNone)
	hasKeys := len(p.Shape.Keys) > 0
	switch {
	case p.statement().HasConflictClause():
		return p.upsertStep(write)
	case p.statement().AcceptDuplicates && (hasKeys || p.Shape.HiddenKeys != ""):
		return p.acceptStep(write)
	case hasKeys && !p.undoable():
		// No search can follow a failure here, so the server has to name a duplicate that the client cannot see.
		obstacle, server := p.probedKeys().obstacle, p.skipper()
		if obstacle != "" && server != nil && len(p.Shape.References) == 0 {
			return &Skip{server, obstacle}
		}
	}
	return &Insert{write}
}

func (p *planner) insertObstacle() string {
	s, tuple := p.statement(), p.Tuples[0]
	switch {
	case len(p.Tuples) > 1:
		return "VALUES has several rows"
	case slices.ContainsFunc(tuple, func(v backend.Value) bool { return analyse.MayReadTables(p.Dialect, v.Expr) }) && !p.readsOtherTables():
		return "a value has an unknown function, or a subquery that could see the rows before it"
	case len(p.Read) > 0 && slices.ContainsFunc(tuple, func(v backend.Value) bool { return analyse.SequenceUses(v.Expr) > 0 }):
		return "VALUES draws from a sequence beside a subquery, whose join may reorder the rows"
	case len(s.Or) > 0 && len(p.Inserted()) < len(tuple):
		return "OR REPLACE resets a column to DEFAULT only from a VALUES list"
	case p.mayShareSequence():
		return "a row uses sequences in several places"
	}
	return ""
}

// ReadTables returns the tables that the subqueries in an INSERT's VALUES name, if they can read no other.
func ReadTables(d sqltext.Dialect, s *sqltext.Statement) (names []sqltext.Name) {
	for _, value := range slices.Concat(s.Values...) {
		tables, ok := analyse.ReadTables(d, value)
		if !ok {
			return nil
		}
		names = append(names, tables...)
	}
	return names
}

// readsOtherTables reports whether VALUES has subqueries, and the insert changes nothing that they read.
func (p *planner) readsOtherTables() bool {
	isWritten := func(store string) bool { return slices.Contains(p.Shape.Stores, store) }
	mayChange := func(t backend.Table) bool {
		return t == nil || t.Shape().Stores == nil || slices.ContainsFunc(t.Shape().Stores, isWritten)
	}
	return len(p.Read) > 0 && p.Shape.Stores != nil && !slices.ContainsFunc(p.Read, mayChange)
}

// skipper returns the writer that skips duplicates as single rows do, or nil.
func (p *planner) skipper() backend.Writer {
	if writers := p.writers(p.Op, backend.SkipsLikeSingleRows); len(writers) > 0 {
		return writers[0]
	}
	return nil
}

const skippedRowsDraw = "skipped rows too must draw their sequence values"

// acceptStep is for ACCEPTING DUPLICATE KEYS.
func (p *planner) acceptStep(write Writers) Step {
	keys, server, draws := p.probedKeys(), p.skipper(), p.draws()
	checked := p.Shape.ChecksFirst || p.mayFailOnServer()
	if step := p.drawingStep(keys, write); step != nil && server != nil && !checked {
		step.Server, step.Duplicates = server, &Skip{server, cmp.Or(keys.sequenceKeyReason, skippedRowsDraw)}
		return step
	}
	switch obstacle := cmp.Or(keys.obstacle, keys.sequenceKeyReason); {
	case server != nil && obstacle != "":
		return &Skip{server, obstacle}
	case server != nil && draws && server.Promise().Cheap:
		return &Skip{server, skippedRowsDraw}
	case keys.obstacle != "":
		return &RowByRow{keys.obstacle}
	case server == nil && draws && p.Traits.SkippedRowsDraw:
		return &RowByRow{skippedRowsDraw}
	}
	step := &Sift{Keys: keys.compared, Probes: true, Write: write, Server: server}
	if dropping := p.writers(p.Op, backend.SkipsStored); len(dropping) > 0 {
		// With one key, a row that the writer drops cannot have shadowed another.
		step.Write, step.Probes = dropping, p.ListsSkipped || len(p.Shape.Keys) > 1
	}
	switch {
	case server != nil && draws:
		step.Duplicates = &Skip{server, skippedRowsDraw}
	case server != nil && checked:
		step.Recheck = server
	case checked:
		step.Duplicates = &RowByRow{"skipped rows too must pass the server's casts and checks"}
	}
	return step
}

// drawingStep lets the client find the duplicates although each must still use up a sequence value. It may return nil.
func (p *planner) drawingStep(keys insertKeys, write Writers) *Sift {
	drawing, counter := p.drawingWriter()
	if drawing == nil || keys.obstacle != "" {
		return nil
	}
	step := &Sift{Keys: keys.compared, Probes: true, Write: write, Drawing: drawing}
	if keys.sequenceKeyReason != "" {
		step.Ahead = counter.Ahead
	}
	return step
}

// drawingWriter returns a render.DrawingWriter and the counter that it uses. They are nil unless just one
// column takes a sequence's values, as they are, and that column is a key by itself or part of none.
func (p *planner) drawingWriter() (backend.Writer, *backend.Counter) {
	sequenced := p.sequenceColumns()
	if len(sequenced) != 1 || len(p.Read) > 0 || p.PatternInputs() != nil || len(p.statement().Overriding) > 0 {
		return nil, nil
	}
	counter := p.Shape.Columns[sequenced[0]].Counter
	inWiderKey := func(k backend.Key) bool { return len(k.Columns) > 1 && slices.Contains(k.Columns, sequenced[0]) }
	if counter == nil || slices.Contains(backend.ColumnsOf(p.Inserted()), sequenced[0]) || slices.ContainsFunc(p.Shape.Keys, inWiderKey) {
		return nil, nil
	}
	return render.DrawingWriter(p.Part(sqltext.Insert), sequenced[0]), counter
}

// mayFailOnServer reports whether a converted value can still turn out to be invalid.
func (p *planner) mayFailOnServer() bool {
	return p.computes() || slices.ContainsFunc(p.Inputs, backend.Input.CastMayFail)
}

// computes reports whether a marker stands in an expression or a comparison.
func (p *planner) computes() bool {
	return slices.ContainsFunc(p.targets, func(t value.Target) bool { return t.Policy == value.Exact })
}
