package integration

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"log/slog"
	"slices"
	"testing"

	"github.com/go-dbsl/go-dbsl/dbsl"
)

// mode is what changes a statement's route without being an option of the driver.
type mode struct {
	// unreported statements ask for no report, as most programs' do. What the
	// log shows of them, which is all but the skipped rows, stands in for it.
	unreported bool
	// lowThresholds sends a few rows the way of many, such as by COPY.
	lowThresholds bool
}

func (m mode) String() string {
	name := "report"
	if m.unreported {
		name = "no report"
	}
	if m.lowThresholds {
		name += ", low thresholds"
	}
	return name
}

// under returns the fixture in another mode. Pools opened from it with [fixture.with] follow that mode.
func (f *fixture) under(m mode) *fixture {
	other := *f
	other.mode = m
	return &other
}

// openPool opens the driver in this mode, for as long as the test lasts.
func (m mode) openPool(t *testing.T, dsn string, options ...dbsl.Option) *sql.DB {
	t.Helper()
	if m.unreported {
		options = slices.Insert(slices.Clip(options), 0, dbsl.WithLogger(slog.New(logReader{})))
	}
	own, err := dbsl.NewConnector(dsn, options...)
	must(t, err)
	var connector driver.Connector = own
	if m.lowThresholds {
		connector = lowThresholds{own}
	}
	db := sql.OpenDB(connector)
	t.Cleanup(func() { must(t, db.Close()) })
	return db
}

type outcomeKey struct{}

// observe returns the outcome of a statement to come, and the context that fills in its report.
func (f *fixture) observe(ctx context.Context, statement string) (context.Context, *outcome) {
	o := &outcome{t: f.t, statement: statement, mode: f.mode}
	if f.unreported {
		return context.WithValue(ctx, outcomeKey{}, o), o
	}
	return dbsl.WithReport(ctx, &o.Report), o
}

// logReader is a log handler that copies each record into the outcome of its statement.
type logReader struct{}

func (logReader) Enabled(context.Context, slog.Level) bool { return true }
func (r logReader) WithAttrs([]slog.Attr) slog.Handler     { return r }
func (r logReader) WithGroup(string) slog.Handler          { return r }

func (logReader) Handle(ctx context.Context, record slog.Record) error {
	o, observed := ctx.Value(outcomeKey{}).(*outcome)
	if !observed {
		return nil
	}
	logged := map[string]slog.Value{}
	for attribute := range record.Attrs {
		logged[attribute.Key] = attribute.Value
	}
	o.Report = dbsl.Report{
		SQL:            logged["sql"].String(),
		Route:          logged["route"].String(),
		RouteReason:    logged["route_reason"].String(),
		Variant:        logged["variant"].String(),
		Rows:           logged["rows"].Int64(),
		RowsWritten:    logged["written"].Int64(),
		Subrc:          int(logged["subrc"].Int64()),
		BytesEncoded:   logged["bytes_encoded"].Int64(),
		BytesSpilled:   logged["bytes_spilled"].Int64(),
		PlannedDegree:  int(logged["degree_planned"].Int64()),
		ObservedDegree: int(logged["degree_observed"].Int64()),
		DegreeReason:   logged["degree_reason"].String(),
		Attempts:       int(logged["attempts"].Int64()),
	}
	return nil
}
