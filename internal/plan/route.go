package plan

import (
	"cmp"
	"fmt"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// Route is a plan for so many rows: the step, the variant and the degree of parallelism.
type Route struct {
	// Step is nil for a statement that reads TABLE(?).
	Step         Step
	Delivery     backend.Delivery
	DegreeReason string
	// RowWeight is the number of usual rows that one of these counts for in the choice of a writer.
	RowWeight int
	// Window is the bytes of rows that a thread may sort by a key, or 0 if they stay in input order.
	Window int
	// NotDirect is why the attempt ignores the hint APPEND, or "".
	NotDirect string
}

// Size is how much a statement has to write.
type Size struct {
	Rows int
	// Bytes is 0 where the rows are not converted.
	Bytes int64
}

// Beyond so many bytes or values, a row's size costs more than its handling.
const usualRowBytes, usualRowValues = 16 << 10, 16

// The sorting windows of a statement's threads share windowBytes, but none is too small for a row group of short rows.
const windowBytes, leastWindowBytes = 32 << 20, 12 << 20

// Route returns the way of the next attempt. sessionDegree is what ALTER SESSION asked for, or 0.
func (p *Plan) Route(size Size, sessionDegree int, h History) Route {
	rows := size.Rows
	r := Route{Delivery: backend.Delivery{Large: rows > p.Settings.ParallelThreshold}, RowWeight: p.rowWeight(size)}
	step := p.stepFor(rows*r.RowWeight, h)
	if h.RowByRow != "" && p.Policy.Sets {
		step = &RowByRow{h.RowByRow}
	}
	if p.Policy.Sets {
		r.Delivery.Degree, r.DegreeReason = p.degree(rows, sessionDegree)
	}
	if p.Policy.Sets && p.sorts(rows, sessionDegree) {
		r.Window = max(windowBytes/max(r.Delivery.Degree, 1), leastWindowBytes)
		r.Delivery.AnyOrder = p.AnyOrder
	}
	r.NotDirect = p.notDirect(h)
	return r.With(step)
}

func (p *Plan) notDirect(h History) string {
	switch {
	case p.Direct == nil:
		return ""
	case h.RowByRow != "":
		return goesRowByRow
	case h.Contended: // the path's locks could cause the next conflict
		return cmp.Or(p.Direct.Obstacle, "an earlier attempt has met another writer")
	}
	return cmp.Or(p.Direct.Obstacle, h.NotDirect)
}

func (p *Plan) rowWeight(size Size) int {
	return 1 + int(size.Bytes/int64(max(size.Rows, 1))/usualRowBytes) + len(p.Targets)/usualRowValues
}

// stepFor leaves the duplicates among so many usual rows to the server, where that is faster or safer than a probe.
func (p *Plan) stepFor(rows int, h History) Step {
	step, thresholds := p.Step, p.Traits.Thresholds
	partitions := 1
	if p.Op.Shape != nil {
		partitions = max(len(p.Op.Shape.Stores), 1)
	}
	few := rows < thresholds.Sift+(partitions-1)*thresholds.Sift/4 // a probe is planned and started for each partition
	// An upsert finds each row's partition faster than two joins do.
	upsertIsFaster := rows <= thresholds.Overwrite || partitions > 1
	if change, ok := step.(*Change); ok && change.Overwrite != nil && (few || upsertIsFaster && !p.checksOmittedDefault()) {
		step = change.Overwrite
	}
	switch step := step.(type) {
	case *Sift:
		if step.Server != nil && few {
			return &Skip{step.Server, "for so few rows that is faster"}
		}
		if step.Server != nil && h.Races > 0 {
			return &Skip{step.Server, "another writer stored a key after the probe"}
		}
	case *Overwrite:
		if h.Races > 0 || h.UpsertRefused {
			return step.Otherwise
		}
	}
	return step
}

// sorts reports whether so many rows are worth sorting, and the user has not asked for their order.
func (p *Plan) sorts(rows, sessionDegree int) bool {
	asked, _ := p.directive(sessionDegree)
	fewest := p.Traits.Thresholds.Sort
	if p.Traits.RowGroup > 0 && rows <= p.Settings.ParallelThreshold {
		return false
	}
	return asked != 1 && fewest > 0 && rows >= fewest
}

// IsRowByRow reports whether all the rows go one by one.
func (r Route) IsRowByRow() bool {
	_, is := r.Step.(*RowByRow)
	return is
}

// With returns the route with another step, which may need the rows in order.
func (r Route) With(step Step) Route {
	r.Step = step
	switch step.(type) {
	case *RowByRow:
		r.Delivery.Degree, r.DegreeReason = 1, "serial: the rows go one by one"
	case *Skip:
		if r.Delivery.Degree != 1 {
			r.Delivery.Degree, r.DegreeReason = 1, "serial: the server settles duplicates in input order"
		}
	}
	return r
}

// JoinRoute is the route of a statement whose largest TABLE(?) has so many rows.
func JoinRoute(traits *backend.Traits, settings *cli_ini.Settings, rows int) Route {
	delivery := backend.Delivery{Large: rows > settings.ParallelThreshold, Whole: true}
	if traits.ServerDegree && delivery.Large {
		return Route{Delivery: delivery, DegreeReason: serverChooses, NotDirect: notAnArrayInsert}
	}
	delivery.Degree = 1
	return Route{Delivery: delivery, DegreeReason: "serial: the statement reads TABLE(?) in input order", NotDirect: notAnArrayInsert}
}

const serverChooses = "the server chooses, given " + sqltext.Cardinality

// degree picks one degree of parallelism for the whole statement, and says why.
func (p *Plan) degree(rows, sessionDegree int) (int, string) {
	degree, rule := p.directive(sessionDegree)
	if blocker := p.serialBlocker(rows); blocker != "" {
		if degree > 1 {
			blocker += ", which overrides " + rule
		}
		return 1, "serial: " + blocker
	}
	limit, group := p.Settings.MaxDegree, p.Traits.RowGroup
	switch {
	case p.Traits.ServerDegree && degree != 1 && limit > 1:
		return 0, serverChooses
	case p.Traits.ServerDegree && degree == 0:
		degree, rule = sqltext.AllCores, "the source's size"
	case degree == 0:
		degree = max(1, rows/group)
		rule = fmt.Sprintf("the source's size: %d rows fill %d row groups of %d", rows, rows/group, group)
	}
	if degree > limit {
		return limit, fmt.Sprintf("%s, capped by %s = %d", rule, cli_ini.NameMaxDegree, limit)
	}
	return degree, rule
}

// directive returns the degree that the user asked for, or 0, by Oracle's precedence.
func (p *Plan) directive(sessionDegree int) (int, string) {
	if p.Statement.Degree > 0 {
		return p.Statement.Degree, "the statement's hint"
	}
	if sessionDegree > 0 {
		return sessionDegree, "the session's ALTER SESSION"
	}
	return p.Settings.TableDegree(p.Op.Shape.Schema, p.Op.Shape.Name), "the table's declared degree"
}

func (p *Plan) serialBlocker(rows int) string {
	switch threshold := p.Settings.ParallelThreshold; {
	case p.Draws != "":
		return fmt.Sprintf("column %s is filled from a sequence, whose values must follow input order", p.Draws)
	case rows <= threshold:
		return fmt.Sprintf("a small batch: %d rows are not above %s = %d", rows, cli_ini.NameParallelThreshold, threshold)
	case len(p.Statement.Returning) > 0:
		return "RETURNING gives the rows in input order"
	case p.Traits.RowGroup == 0 && !p.Traits.ServerDegree:
		return "the server writes a statement's rows in one process"
	}
	return ""
}
