package bulk

import (
	"context"
	"errors"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/input"
	"github.com/go-dbsl/go-dbsl/internal/input/rowsarg"
	"github.com/go-dbsl/go-dbsl/internal/plan"
	"github.com/go-dbsl/go-dbsl/internal/progress"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/internal/value"
)

// uses tells a mapper what each verb does with its rows.
var uses = map[sqltext.Verb]input.Use{sqltext.Insert: input.Inserting, sqltext.Modify: input.Upserting, sqltext.Update: input.Updating}

// keptPlans bounds the plans of one statement, which differ by argument types, transaction and report.
const keptPlans = 4

// prepare plans the statement and converts its rows. A cached description
// saves a query, but only the server's own may refuse anything.
func (j *job) prepare(ctx context.Context) (err error) {
	if j.DeletesMissing {
		err = j.checkCondition()
		if err != nil {
			return err
		}
	}
	age := backend.Cached
	if j.FromTable {
		j.argument, err = rowsarg.Open(ctx, j.Args[0], j.Mapper.For(uses[j.Verb]))
		if err != nil {
			return err
		}
		j.input = j.argument.Input
		j.input.NullZeros()
		// An iterator has one try, and an empty batch never meets the check in a unit.
		if j.input.Streams() || j.input.Len() == 0 {
			age = backend.Current
		}
	}
	err = j.prepareAt(ctx, age)
	// An inner driver that spells any slice as text would not notice an old description.
	unsure := err != nil || j.plan.PassThrough && !j.Session.Traits().RefusesSlices
	if !unsure || age == backend.Current || j.table == nil || ctx.Err() != nil {
		return err
	}
	changed, describeErr := j.tableChanged(ctx)
	if describeErr != nil {
		return describeErr
	}
	if changed {
		return j.prepareAt(ctx, backend.Cached)
	}
	return err
}

func (j *job) prepareAt(ctx context.Context, age backend.Age) error {
	j.dropRows()
	err := j.makePlan(ctx, age)
	if err != nil || j.plan.PassThrough {
		return err
	}
	err = j.convert(ctx)
	if err == nil && j.rows == nil { // or else conversion has counted them with its own
		err = j.reject(j.input.Refused...)
	}
	if err == nil && j.DeletesMissing {
		err = j.readKeys(ctx)
	}
	if err != nil {
		return err
	}
	return j.putParentsFirst(ctx)
}

// convertAll follows a failure that a value of deferred rows may have caused. It reports whether that has changed the plan.
func (j *job) convertAll(ctx context.Context) (amended bool, err error) {
	old := j.plan
	j.convertsFirst = true
	err = j.prepare(ctx)
	return j.plan.Table != old.Table || j.plan.Unconverted != "" || !slices.Equal(j.plan.AsText, old.AsText), err
}

// replan starts over after the table has changed.
func (j *job) replan(ctx context.Context) error {
	if !j.input.Spent() {
		return j.prepareAt(ctx, backend.Current)
	}
	// The iterator's rows were converted for the old table. They still serve if the columns that they fill have not changed.
	old := j.plan
	if err := j.makePlan(ctx, backend.Current); err != nil {
		return err
	}
	if j.rows == nil || !old.ConvertsLike(j.plan) {
		return fault.New(fault.Conflict, "%w, after the iterator had been read; nothing was written", fault.ErrStale)
	}
	err := j.amendPlan(old.AsText, "")
	if err != nil || !j.DeletesMissing {
		return err
	}
	j.dropKeys()
	return j.readKeys(ctx)
}

func (j *job) tableChanged(ctx context.Context) (bool, error) {
	table, err := j.describe(ctx, backend.Current)
	return err == nil && table != j.table, err
}

// describe returns nil for a statement that runs as it is written.
func (j *job) describe(ctx context.Context, age backend.Age) (backend.Table, error) {
	if j.Table == nil {
		return nil, nil
	}
	inquiry := backend.Inquiry{Name: j.Table, Age: age}
	if j.Verb == sqltext.Insert && j.AcceptDuplicates && j.Settings.UseMemoryTable && j.Settings.UseIgnoreDuplicates {
		inquiry.Use = backend.Skipping
	}
	table, err := j.Session.Describe(ctx, inquiry)
	if err != nil && !j.Extended() && j.diagnose(err).State == fault.NoTable {
		return nil, nil // the server may know the name as something else
	}
	return table, err
}

// describeRead describes the tables that the statement's subqueries read. Nothing later checks those descriptions.
func (j *job) describeRead(ctx context.Context) (tables []backend.Table, err error) {
	for _, name := range j.reads {
		table, err := j.Session.Describe(ctx, backend.Inquiry{Name: name, Age: backend.Current, Use: backend.Reading})
		if err != nil && !fault.BlamesStatement(j.diagnose(err).State) {
			return nil, err
		}
		tables = append(tables, table)
	}
	return tables, nil
}

// makePlan gathers the facts, and takes an earlier call's plan if they are the same.
func (j *job) makePlan(ctx context.Context, age backend.Age) (err error) {
	j.table, err = j.describe(ctx, age)
	if err != nil {
		return err
	}
	if j.argument != nil {
		j.input, err = j.argument.Fit(ctx, j.Statement.Statement, j.table.Shape(), j.Session.Traits())
		if err != nil {
			return err
		}
	}
	state, err := j.Session.State(ctx, backend.Cached)
	if err != nil {
		return err
	}
	call := plan.Call{Table: j.table, InTransaction: state.InTransaction, ListsSkipped: j.ListsSkipped || j.rejectsDuplicates}
	call.Read, err = j.describeRead(ctx)
	if err != nil {
		return err
	}
	switch {
	case j.assumed:
		call.Arguments = slices.Repeat([]backend.Argument{{Assumed: true}}, j.Arguments)
	case j.FromTable:
		call.Fields, call.Scalars = j.input.Labels(), j.input.Scalars()
	default:
		call.Arguments = describeArguments(j.Args)
	}
	if i := slices.IndexFunc(j.plans, func(p *plan.Plan) bool { return p.Equal(&call) }); i >= 0 {
		j.plan = j.plans[i]
		return nil
	}

	facts := plan.Facts{
		Statement: j.Statement.Statement, Lists: j.lists, Call: call,
		Traits: j.Session.Traits(), Settings: j.Settings, Singles: j.Session.Singles,
	}
	asks := plan.AsksMarkers(facts)
	if asks {
		facts.Markers, err = j.Session.Markers(ctx, facts.Statement, call.Arguments)
		if err != nil {
			return err
		}
	}
	made, err := plan.Make(facts)
	if err != nil {
		return err
	}
	j.plan = made
	// A server that said nothing may say more the next time.
	if made.Reusable && (!asks || facts.Markers != nil) {
		j.plans = append([]*plan.Plan{made}, j.plans[:min(len(j.plans), keptPlans-1)]...)
	}
	return nil
}

// amendPlan plans again with what conversion has found.
func (j *job) amendPlan(asText []int, unconverted string) error {
	facts := j.plan.Facts
	facts.AsText, facts.Unconverted = asText, unconverted
	amended, err := plan.Make(facts)
	if err == nil {
		j.plan = amended
	}
	return err
}

// convert fills a memory table, unless the rows go one by one as they are. An
// iterator is converted even then, so that the write can be repeated.
func (j *job) convert(ctx context.Context) error {
	if !j.FromTable {
		if err := j.readColumns(); err != nil {
			return err
		}
	}
	progress.From(ctx).SetRead(j.input.Len())
	if !j.plan.Policy.Sets && !j.input.Streams() && len(j.plan.Hierarchy.Parents) == 0 {
		return nil
	}
	rows, targets, err := j.encodeOrReject(ctx)
	readsTwice := j.Rejects || j.DeletesMissing
	if errors.Is(err, value.ErrNeedsDriver) && !j.input.Spent() && (!j.input.Streams() || !readsTwice) {
		// An iterator that is read as it is written has no second attempt, so it must not meet another writer.
		j.history.Contended = j.history.Contended || j.input.Streams() && len(j.table.Shape().Keys) > 0
		e := j.diagnose(err)
		return j.amendPlan(nil, "in column "+e.Column+", "+e.Err.Error())
	}
	if err != nil {
		return err
	}
	j.rows = rows
	var asText []int
	for i := range targets {
		if targets[i].AsText {
			asText = append(asText, i)
		}
	}
	if asText == nil {
		return nil
	}
	err = j.amendPlan(asText, "")
	if err == nil && j.deferred != nil && j.plan.Deferral == plan.ConvertsFirst { // text has changed the step
		_, err = j.convertAll(ctx)
	}
	return err
}

// encode leaves the most of a caller's slices to be converted while the server writes, where the plan allows.
func (j *job) encode(ctx context.Context) (input.Rows, []value.Target, error) {
	in, targets, deferral := j.input, j.plan.Targets, j.plan.Deferral
	defers := !j.convertsFirst && in.InSlices() && in.Len() > 0 && deferral != plan.ConvertsFirst
	if defers && in.RunsUserCode(targets) {
		defers = deferral == plan.ReadsOnce && in.Len() > input.RunRows
	}
	if !defers {
		return in.Encode(ctx, targets, j.storeOptions())
	}
	lazy, targets, err := in.Defer(targets, j.storeOptions())
	if err == nil && !lazy.Checked() {
		j.deferred = lazy
	}
	return lazy, targets, err
}

func (j *job) readColumns() error {
	columns := slices.Clone(j.Args)
	for i, isColumn := range j.plan.Columns {
		if !isColumn {
			columns[i] = input.Repeat{Value: columns[i]}
		}
	}
	for _, i := range j.plan.Constants {
		columns[i] = input.Repeat{}
	}
	in, err := input.ColumnInput(columns...)
	if err == nil {
		j.input = in
	}
	return err
}

func (j *job) dropRows() {
	if j.rows != nil {
		_ = j.rows.Close() // the file has no name and nothing in it is wanted
	}
	j.dropKeys()
	j.rows, j.deferred, j.reordering, j.present, j.rejected, j.omitted = nil, nil, nil, nil, nil, nil
}

func (j *job) dropKeys() {
	if j.present != nil && j.present.own != nil {
		_ = j.present.own.Close() // as in dropRows
	}
}
