package dbsl

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/bulk"
	"github.com/go-dbsl/go-dbsl/internal/fault"
)

// Report tells what an array statement did. Its fields are:
//
//	Rows           int64  // input rows
//	RowsWritten    int64  // RowsAffected, ABAP's sy-dbcnt
//	Subrc          int    // ABAP's sy-subrc: 4 if a row was skipped
//	Skipped        []int  // the skipped rows, from 1
//	Route          string // RouteMemoryTable, RouteRowByRow or a back end's own
//	RouteReason    string
//	Variant        string // VariantSmall or VariantLarge
//	SQL            string
//	BytesEncoded   int64
//	BytesSpilled   int64
//	PlannedDegree  int    // 0 where the server chooses
//	DegreeReason   string
//	ObservedDegree int    // threads that delivered rows; 0 if not visible
//	Attempts       int
type Report = bulk.Report

// Routes and variants that a [Report] names.
const (
	RouteMemoryTable = bulk.RouteMemoryTable
	RouteRowByRow    = bulk.RouteRowByRow
	VariantSmall     = bulk.VariantSmall
	VariantLarge     = bulk.VariantLarge
)

// Error is the failure of an array statement. It prints as
// "dbsl: row 3, column qty: cause", and its fields are:
//
//	Row      int    // from 1, or 0
//	Column   string
//	SQLState string
//	Err      error  // the cause, such as the inner driver's error
type Error = bulk.Error

// Errors to test for with errors.Is.
var (
	// ErrDuplicateKey is the violation of a unique key.
	ErrDuplicateKey = fault.ErrDuplicateKey
	// ErrOutcomeUnknown is a write that may or may not have been committed.
	ErrOutcomeUnknown = fault.ErrOutcomeUnknown
	// ErrTransactionLost says that the server has aborted the transaction.
	ErrTransactionLost = fault.ErrTransactionLost
)

type reportKey struct{}

// WithReport returns a context whose array statements overwrite *report. Other
// statements leave it alone. Use a report on one goroutine at a time.
func WithReport(ctx context.Context, report *Report) context.Context {
	return context.WithValue(ctx, reportKey{}, report)
}

var errForeignConn = errors.New("dbsl: the connection does not belong to this driver")

// Explain reports how an array statement would run on a connection with so
// many rows, and writes nothing. It assumes a slice for every marker, and a
// field for every column that the statement lists or the table has.
func Explain(ctx context.Context, connection *sql.Conn, statement string, rows int) (report *Report, err error) {
	err = connection.Raw(func(driverConn any) error {
		c, ok := driverConn.(*conn)
		if !ok {
			return errForeignConn
		}
		report, err = c.runner.Explain(ctx, statement, rows)
		return err
	})
	return report, err
}

func (c *Connector) log(ctx context.Context, r *Report, elapsed time.Duration, err error) {
	level, attributes := slog.LevelInfo, []slog.Attr{
		slog.String("sql", r.SQL), slog.String("route", r.Route), slog.String("route_reason", r.RouteReason),
		slog.String("variant", r.Variant), slog.Int64("rows", r.Rows), slog.Int64("written", r.RowsWritten),
		slog.Int("subrc", r.Subrc), slog.Int64("bytes_encoded", r.BytesEncoded), slog.Int64("bytes_spilled", r.BytesSpilled),
		slog.Int("degree_planned", r.PlannedDegree), slog.Int("degree_observed", r.ObservedDegree),
		slog.String("degree_reason", r.DegreeReason), slog.Int("attempts", r.Attempts), slog.Duration("elapsed", elapsed),
	}
	if err != nil {
		level, attributes = slog.LevelError, append(attributes, slog.String("error", c.redact(err).Error()))
	}
	c.logger.LogAttrs(ctx, level, "dbsl array statement", attributes...)
}
