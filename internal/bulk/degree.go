package bulk

import (
	"fmt"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// beginAttempt forgets any earlier attempt and fills in what the report can know beforehand.
func (x *execution) beginAttempt() {
	x.planAttempt(x.input.Len())
	if x.rows != nil {
		x.report.BytesEncoded, x.report.BytesSpilled = x.rows.Size()
	}
}

func (x *execution) planAttempt(rows int) {
	x.progress = progress{}
	*x.report = Report{Rows: int64(rows), Attempts: x.report.Attempts}
	if x.plan.rowByRow != "" {
		x.reportRowByRow(x.plan.rowByRow)
		return
	}
	x.chooseVariant(rows)
	x.send.Degree, x.report.DegreeReason = x.degree(rows)
	x.report.PlannedDegree = x.send.Degree
}

func (x *execution) chooseVariant(rows int) {
	x.send = backend.SendOptions{Large: rows > x.Settings.ParallelThreshold}
	x.report.Route, x.report.Variant = RouteMemoryTable, VariantSmall
	if x.send.Large {
		x.report.Variant = VariantLarge
	}
}

func (x *execution) reportRowByRow(reason string) {
	x.report.Route, x.report.RouteReason, x.report.Variant = RouteRowByRow, reason, ""
	x.goSerial("the rows go one by one")
}

func (x *execution) goSerial(reason string) {
	x.send.Degree, x.report.PlannedDegree, x.report.DegreeReason = 1, 1, "serial: "+reason
}

// degree picks one degree of parallelism for the whole statement, and says why.
func (x *execution) degree(rows int) (int, string) {
	degree, rule := x.directive()
	if blocker := x.serialBlocker(rows); blocker != "" {
		if degree > 1 {
			blocker += ", which overrides " + rule
		}
		return 1, "serial: " + blocker
	}
	limit := x.Settings.MaxDegree
	switch {
	case x.traits.ServerDegree && degree != 1 && limit > 1:
		return 0, "the server chooses, given " + sqltext.Cardinality
	case x.traits.ServerDegree && degree == 0:
		degree, rule = rewrite.AllCores, "the source's size"
	case degree == 0:
		degree = max(1, rows/x.traits.RowGroup)
		rule = fmt.Sprintf("the source's size: %d rows fill %d row groups of %d", rows, rows/x.traits.RowGroup, x.traits.RowGroup)
	}
	if degree > limit {
		return limit, fmt.Sprintf("%s, capped by %s = %d", rule, cli_ini.NameMaxDegree, limit)
	}
	return degree, rule
}

// directive returns the degree that the user asked for, or 0, by Oracle's precedence.
func (x *execution) directive() (int, string) {
	if x.Statement.Degree > 0 {
		return x.Statement.Degree, "the statement's hint"
	}
	if x.Degree > 0 {
		return x.Degree, "the session's ALTER SESSION"
	}
	return x.Settings.TableDegree(x.plan.table.Schema, x.plan.table.Name), "the table's declared degree"
}

func (x *execution) serialBlocker(rows int) string {
	if column := x.sequenceColumn(); column != "" {
		return fmt.Sprintf("column %s is filled from a sequence, whose values must follow input order", column)
	}
	switch {
	case !x.send.Large:
		return fmt.Sprintf("a small batch: %d rows are not above %s = %d", rows, cli_ini.NameParallelThreshold, x.Settings.ParallelThreshold)
	case len(x.Statement.Returning) > 0:
		return "RETURNING gives the rows in input order"
	case x.traits.RowGroup == 0 && !x.traits.ServerDegree:
		return "the server writes a statement's rows in one process"
	}
	return ""
}
