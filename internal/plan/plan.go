// Package plan decides how an array statement runs, and what follows a failure.
// It does no I/O: Make turns Facts into a Plan, which package bulk runs or explains.
package plan

import (
	"cmp"
	"slices"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	"github.com/go-dbsl/go-dbsl/internal/analyse"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/input"
	"github.com/go-dbsl/go-dbsl/internal/render"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// Facts are all that a plan depends on. The number of rows is not among them: see Plan.Route.
type Facts struct {
	Statement *sqltext.Statement
	Lists     analyse.ListUse
	Traits    *backend.Traits
	Settings  *cli_ini.Settings
	// Singles serves a statement without a Table.
	Singles func(*backend.Op) backend.Writer
	Call
	// Markers is the server's answer, if AsksMarkers wants one.
	Markers []backend.Marker

	// AsText holds the inputs that conversion has left as text, and Unconverted is why it gave up, if it did.
	AsText      []int
	Unconverted string
}

// Call holds the facts that can differ between two calls of one statement on one connection.
type Call struct {
	// Table is nil for a statement that runs as it is written.
	Table backend.Table
	// Read holds the tables that ReadTables has named, with nil for one that cannot be described.
	Read []backend.Table
	// Arguments has one for each marker.
	Arguments []backend.Argument
	// Fields are those of FROM TABLE's rows, or nil to assume one for each column. Scalars says that the rows are single values.
	Fields  []input.Label
	Scalars bool

	InTransaction bool
	// ListsSkipped asks for the skipped rows' numbers. It may add a query, and changes no outcome.
	ListsSkipped bool
}

// Equal reports whether two calls can share a plan.
func (c *Call) Equal(other *Call) bool {
	if c.Table != other.Table || c.Scalars != other.Scalars || !slices.Equal(c.Read, other.Read) {
		return false
	}
	if c.InTransaction != other.InTransaction || c.ListsSkipped != other.ListsSkipped {
		return false
	}
	return slices.Equal(c.Arguments, other.Arguments) && slices.Equal(c.Fields, other.Fields)
}

// Plan is how a statement runs. It is read-only.
type Plan struct {
	Facts
	// PassThrough says that each slice is one value, so that the statement is the inner driver's. Nothing below is set then.
	PassThrough bool
	// Reusable says that the plan holds for as long as its Table does.
	Reusable bool

	// Columns tells which arguments have a value per row.
	Columns []bool
	// Constants holds the arguments of a conflict clause. They are bound as they are, and their Targets get NULL.
	Constants []int
	Op        *backend.Op
	// Targets says how each of the Op's inputs is converted.
	Targets []value.Target
	// Step writes the rows. Singles runs a RowByRow step, which any other may fall back on.
	Step    Step
	Singles backend.Writer
	// Fold is set where the Step's rows with one key can be written as one.
	Fold *Fold
	// Prechecker is set where the back end has no savepoints.
	Prechecker backend.Prechecker
	// Draws names a column whose inserted values come from a sequence, or is "".
	Draws      string
	References References
	Hierarchy  Hierarchy
	// AnyOrder says that the order of inserted rows cannot show. Order then holds the inputs of the key to sort them by, or is nil.
	AnyOrder bool
	Order    []int
	Deferral Deferral
	Search   Search
	Policy   Policy
	// Direct is nil without the hint APPEND.
	Direct *Direct
}

// planner is a statement bound to its table.
type planner struct {
	*Facts
	*backend.Op
	targets   []value.Target
	constants []int
	// key is the one by which FROM TABLE matches, or nil.
	key *backend.Key
	// unbound is why some marker or column cannot be part of a set-based statement, or "".
	unbound string
}

// Make plans a statement.
func Make(facts Facts) (*Plan, error) {
	p, err := bind(&facts)
	if err != nil {
		return nil, err
	}
	plan := &Plan{Facts: facts}
	// Only a subquery can give a marker the type of another table's column.
	local := p.Shape != nil && (!facts.Statement.Tokens.Has("SELECT") || p.readsOtherTables())
	plan.Reusable = local || !p.hasOpenInputs()
	p.bindMarkers()
	if !facts.Statement.FromTable {
		plan.Columns, err = p.columnArguments()
		if err != nil {
			return nil, err
		}
		if !slices.Contains(plan.Columns, true) && !facts.Statement.Extended() {
			plan.PassThrough = true
			plan.Reusable = plan.Reusable || facts.Traits.RefusesSlices
			return plan, nil
		}
	}
	if err := CheckLength(facts.Statement); err != nil {
		return nil, err
	}
	if fields := len(p.targets) - len(p.Presences()); fields > vector.MaxColumns {
		return nil, fault.New(fault.TooManyColumns, "%d markers or fields are past the limit of %d", fields, vector.MaxColumns)
	}
	for _, input := range facts.AsText {
		p.targets[input].AsText, p.Inputs[input].AsText = true, true
	}
	plan.Op, plan.Targets = p.Op, p.targets
	plan.Singles, plan.Step = p.singles(), p.step()
	if p.draws() {
		plan.Draws = p.Shape.Columns[p.sequenceColumns()[0]].Name
	}
	plan.Hierarchy = p.hierarchy()
	plan.Constants = p.constants
	if table, ok := p.Table.(backend.PrecheckedTable); ok {
		plan.Prechecker = table.Prechecker(p.Op)
	}
	if _, isRowByRow := plan.Step.(*RowByRow); !isRowByRow {
		plan.References, _ = p.references()
		plan.Fold = p.fold(plan.Step)
		plan.AnyOrder, plan.Deferral = !p.orderShows(plan.Step), p.deferral(plan.Step)
	}
	if plan.AnyOrder {
		plan.Order = p.costliestKey()
	}
	plan.Search, plan.Policy = p.search(plan.Step), p.policy(plan.Step)
	plan.Direct = p.direct(plan.Step)
	return plan, nil
}

// AsksMarkers reports whether Make wants Facts.Markers: some marker stands for no column.
func AsksMarkers(facts Facts) bool {
	p, err := bind(&facts)
	return err == nil && p.hasOpenInputs()
}

// CheckLength refuses an overlong statement, once it is known to be ours.
func CheckLength(s *sqltext.Statement) error {
	if s.Length > sqltext.MaxStatementLength {
		return fault.New(fault.TooComplex, "an array statement of %d bytes is past the limit of %d", s.Length, sqltext.MaxStatementLength)
	}
	return nil
}

func (p *planner) undoable() bool { return p.Traits.Savepoints || !p.InTransaction }

func (p *planner) singles() backend.Writer {
	if p.Table == nil {
		return p.Singles(p.Op)
	}
	table := p.Table
	if p.PatternInputs() == nil {
		return table.Singles(p.Op)
	}
	return render.ByPattern(p.Op, func(op *backend.Op, _ int) backend.Writer { return table.Singles(op) })
}

// step sends a statement row by row unless a set-based one provably has the same outcome.
func (p *planner) step() Step {
	reason := cmp.Or(p.unbound, p.switchedOff(), p.Unconverted)
	if reason == "" {
		reason = p.obstacle()
	}
	if reason == "" {
		_, reason = p.references()
	}
	switch {
	case reason != "":
		return &RowByRow{reason}
	case p.Verb == sqltext.Insert:
		return p.insertStep()
	}
	return p.changeStep()
}

func (p *planner) switchedOff() string {
	switch {
	case !p.Settings.UseMemoryTable:
		return cli_ini.NameUseMemoryTable + " is 0"
	case !p.Settings.UseIgnoreDuplicates && p.statement().AcceptDuplicates:
		return cli_ini.NameUseIgnoreDuplicates + " is 0"
	}
	return ""
}

func (p *planner) statement() *sqltext.Statement { return p.Op.Statement }

// obstacle returns what keeps any kind of statement from going as a set, or "".
func (p *planner) obstacle() string {
	s := p.statement()
	switch {
	case p.Shape == nil:
		return "no set-based statement is known to have the same outcome"
	case p.tableObstacle() != "":
		return p.tableObstacle()
	case (p.Verb != sqltext.Insert || len(p.Read) > 0) && p.callsByDefault():
		return "a default calls a function that could read or write what the statement does"
	case len(p.Inputs) == 0:
		return "the statement has no marker"
	case p.mayInsertOnlyDefaults():
		return "a row may have nothing but defaults"
	case len(s.Returning) > 0 && p.inserts() && p.Shape.Returning != backend.ReturnsInOrder:
		return "only single-row statements return their rows in order"
	case p.hasOpenInputs():
		return "the type of a marker in an expression is not known"
	case analyse.MayReadTables(p.Dialect, s.Returning) || len(s.Returning.Arguments()) > 0:
		return "RETURNING has a subquery, an unknown function or a marker"
	case !p.undoable() && p.hasDoubtfulMarker():
		return "a marker's type is open, and a wrong guess would abort the transaction"
	}
	return ""
}

// writers returns the back end's writers for an Op that do this about duplicates.
func (p *planner) writers(op *backend.Op, skips backend.Skips) Writers {
	table := p.Table
	of := func(op *backend.Op) Writers {
		return slices.DeleteFunc(table.Writers(op), func(w backend.Writer) bool { return w.Promise().Skips != skips })
	}
	writers := of(op)
	if len(writers) == 0 || op.PatternInputs() == nil {
		return writers
	}
	return Writers{render.ByPattern(op, func(op *backend.Op, rows int) backend.Writer { return of(op).For(rows) })}
}

// ConvertsLike reports whether rows that were converted for p would be the same for other.
func (p *Plan) ConvertsLike(other *Plan) bool {
	return slices.EqualFunc(p.Op.Inputs, other.Op.Inputs, func(a, b backend.Input) bool {
		sameLimits := a.MaxLength == b.MaxLength && a.Tick == b.Tick
		return a.Column.Column == b.Column.Column && a.SQLType == b.SQLType && sameLimits
	})
}
