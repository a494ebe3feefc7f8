package harness

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"log/slog"
	"slices"
	"testing"

	"github.com/go-dbsl/go-dbsl/dbsl"
)

// Mode is what changes a statement's route without being an option of the driver.
type Mode struct {
	// Unreported statements ask for no report, as most programs' do. What the
	// log shows of them, which is all but the skipped rows, stands in for it.
	Unreported bool
	// LowThresholds sends a few rows the way of many, such as by COPY.
	LowThresholds bool
	// Direct, if set, needs LowThresholds too.
	Direct DirectWay
}

func (m Mode) String() string {
	name := "report"
	if m.Unreported {
		name = "no report"
	}
	if m.LowThresholds {
		name += ", low thresholds"
	}
	if m.Direct != "" {
		name += ", " + string(m.Direct)
	}
	return name
}

// Under returns the fixture in another mode. Pools opened from it with [Fixture.With] follow that mode.
func (f *Fixture) Under(m Mode) *Fixture {
	other := *f
	other.Mode = m
	return &other
}

// OpenPool opens the driver in this mode, for as long as the test lasts.
func (m Mode) OpenPool(t *testing.T, dsn string, options ...dbsl.Option) *sql.DB {
	t.Helper()
	if m.Unreported {
		options = slices.Insert(slices.Clip(options), 0, dbsl.WithLogger(slog.New(logReader{})))
	}
	own, err := dbsl.NewConnector(dsn, options...)
	Must(t, err)
	var connector driver.Connector = own
	if m.LowThresholds {
		connector = lowThresholds{own}
	}
	if m.Direct != "" {
		connector = alwaysDirect{lowThresholds{own}, m.Direct}
	}
	db := sql.OpenDB(connector)
	t.Cleanup(func() { Must(t, db.Close()) })
	return db
}

type outcomeKey struct{}

// Observe returns the outcome of a statement to come, and the context that fills in its report.
func (f *Fixture) Observe(ctx context.Context, statement string) (context.Context, *Outcome) {
	o := &Outcome{T: f.T, Statement: statement, Mode: f.Mode}
	if f.Unreported {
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
	o, observed := ctx.Value(outcomeKey{}).(*Outcome)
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
		Inserted:       logged["inserted"].Int64(),
		Updated:        logged["updated"].Int64(),
		Unchanged:      logged["unchanged"].Int64(),
		Deleted:        logged["deleted"].Int64(),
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
