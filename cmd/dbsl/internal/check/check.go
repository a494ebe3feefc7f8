// Package check finds out what a server supports and proves it on a scratch table.
package check

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-dbsl/go-dbsl/dbsl"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

const (
	// mostRows keeps the test short where the large variant starts late.
	mostRows = 50_000
	// dropTimeout bounds the clean-up, which also runs after a cancellation.
	dropTimeout = 30 * time.Second
)

// Run probes the server, then writes to a scratch table and drops it. It passes
// each finding on as it comes. The parallel threshold sizes the large insert.
func Run(ctx context.Context, db *sql.DB, parallelThreshold int, found func(backend.Finding)) (err error) {
	dialect, err := probe(ctx, db, found)
	if err != nil {
		return err
	}
	t := &trial{db: db, found: found, table: rewrite.Quote(dialect.Fold("dbsl_check_" + rand.Text()[:12])), want: map[int32]string{}}
	// Neither statement can be interrupted, so whether the table exists is always known.
	lasting := context.WithoutCancel(ctx)
	if _, err := db.ExecContext(lasting, "CREATE TABLE "+t.table+" (id INTEGER NOT NULL PRIMARY KEY, label VARCHAR(20))"); err != nil {
		return fmt.Errorf("the insert test needs a scratch table, and creating it failed: %w", err)
	}
	defer func() {
		ctx, cancel := context.WithTimeout(lasting, dropTimeout)
		defer cancel()
		if _, dropErr := db.ExecContext(ctx, "DROP TABLE "+t.table); dropErr != nil {
			err = errors.Join(err, fmt.Errorf("drop the scratch table %s by hand: %w", t.table, dropErr))
		}
	}()
	return t.run(ctx, min(parallelThreshold, mostRows)+1)
}

func probe(ctx context.Context, db *sql.DB, found func(backend.Finding)) (dialect rewrite.Dialect, err error) {
	conn, err := db.Conn(ctx)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	err = backend.WithSession(conn, func(session backend.Session) error {
		dialect = session.Traits().Dialect
		found(backend.Finding{Subject: "back end", Result: dialect.String()})
		prober, ok := session.(backend.Prober)
		if !ok {
			return nil
		}
		findings, err := prober.Probe(ctx)
		for _, finding := range findings {
			found(finding)
		}
		return err
	})
	return dialect, err
}

type row struct {
	ID    int32
	Label string
}

// trial is the test on the scratch table.
type trial struct {
	db    *sql.DB
	table string
	found func(backend.Finding)
	// want is what the table must hold.
	want map[int32]string
}

type step struct {
	subject, statement string
	rows               []row
	skipped            []int
	// refusedRow is the row whose duplicate key must fail the statement, or 0.
	refusedRow int
}

func (t *trial) run(ctx context.Context, largeRows int) error {
	large := make([]row, largeRows)
	for i := range large {
		large[i] = row{int32(100 + i), "large"}
	}
	insert := "INSERT INTO " + t.table + " FROM TABLE ?"
	for _, s := range []step{
		{subject: "small insert", statement: insert, rows: []row{{1, "one"}, {2, "zwölf €"}}},
		{
			subject: "accepting duplicates", statement: insert + " ACCEPTING DUPLICATE KEYS",
			rows: []row{{2, "stored"}, {3, "first"}, {3, "second"}, {4, ""}}, skipped: []int{1, 3},
		},
		{subject: "all or nothing", statement: insert, rows: []row{{5, "new"}, {1, "stored"}}, refusedRow: 2},
		{subject: "modify", statement: "MODIFY " + t.table + " FROM TABLE ?", rows: []row{{1, "changed"}, {6, "new"}}},
		{subject: "large insert", statement: insert, rows: large},
	} {
		result, err := t.write(ctx, s)
		if err == nil {
			err = t.compare(ctx)
		}
		if err != nil {
			t.found(backend.Finding{Subject: s.subject, Result: "FAILED"})
			return fmt.Errorf("%s: %w", s.subject, err)
		}
		t.found(backend.Finding{Subject: s.subject, Result: "ok: " + result})
	}
	return nil
}

func (t *trial) write(ctx context.Context, s step) (result string, err error) {
	var report dbsl.Report
	_, err = t.db.ExecContext(dbsl.WithReport(ctx, &report), s.statement, s.rows)
	refusal, _ := errors.AsType[*dbsl.Error](err)
	switch {
	case s.refusedRow > 0 && errors.Is(err, dbsl.ErrDuplicateKey) && refusal != nil && refusal.Row == s.refusedRow:
		return fmt.Sprintf("a duplicate key in row %d left nothing behind", s.refusedRow), nil
	case err != nil:
		return "", err
	case s.refusedRow > 0:
		return "", errors.New("a duplicate key was accepted")
	case !slices.Equal(report.Skipped, s.skipped) || int(report.RowsWritten) != len(s.rows)-len(s.skipped):
		return "", fmt.Errorf("%d of %d rows were written and rows %v skipped, instead of rows %v", report.RowsWritten, len(s.rows), report.Skipped, s.skipped)
	}
	for i, r := range s.rows {
		if !slices.Contains(s.skipped, i+1) {
			t.want[r.ID] = r.Label
		}
	}
	result = fmt.Sprintf("%d of %d rows written, route %s", report.RowsWritten, len(s.rows), report.Route)
	if report.Variant != "" {
		result += ", variant " + report.Variant
	}
	if report.RouteReason != "" {
		result += " (" + report.RouteReason + ")"
	}
	return result, nil
}

// compare reads the table back.
func (t *trial) compare(ctx context.Context) error {
	rows, err := t.db.QueryContext(ctx, "SELECT id, label FROM "+t.table)
	if err != nil {
		return err
	}
	defer rows.Close()
	count := 0
	for ; rows.Next(); count++ {
		var got row
		if err := rows.Scan(&got.ID, &got.Label); err != nil {
			return err
		}
		if label, ok := t.want[got.ID]; !ok || label != got.Label {
			return fmt.Errorf("the table holds (%d, %q), which it should not", got.ID, got.Label)
		}
	}
	if rows.Err() == nil && count != len(t.want) {
		return fmt.Errorf("the table holds %d rows instead of %d", count, len(t.want))
	}
	return rows.Err()
}
