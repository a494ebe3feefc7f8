package integration

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	"github.com/go-dbsl/go-dbsl/dbsl"
	"github.com/go-dbsl/go-dbsl/internal/engine"
	driverfault "github.com/go-dbsl/go-dbsl/internal/fault"
)

var (
	errInjected = errors.New("injected fault")
	errConflict = driverfault.New(driverfault.Conflict, "injected conflict with another writer")
)

// fault is what goes wrong at a call: an error or, without one, a cancelled context.
type fault struct {
	name string
	err  error
	late bool
}

var faults = []fault{
	{"error", errInjected, false},
	{"reply lost", fmt.Errorf("%w: %w", errInjected, driver.ErrBadConn), true},
	{"conflict", errConflict, false},
	{"cancelled before", nil, false},
	{"cancelled after", nil, true},
}

// faultCase is a statement on the table of faultBefore. Where it can, it
// leaves a different table, or count, when it runs twice.
type faultCase struct {
	name, statement string
	args            []any
	affected        int
	// after is nil for a statement that fails by itself.
	after   []string
	options []dbsl.Option
	// copies says that PostgreSQL writes by COPY once the thresholds are low.
	copies bool
}

var faultBefore = []string{"1|10", "2|20"}

func (tg *target) faultCases() []faultCase {
	const insert = "INSERT INTO f VALUES (?, ?)"
	grown := []string{"1|10", "2|20", "3|30", "4|40"}
	withDuplicates := []any{[]int{3, 1, 3, 4}, []int{30, 0, 0, 40}}
	cases := []faultCase{
		{name: "insert", statement: insert, args: []any{ids(3, 4), []int{30, 40}}, affected: 2, after: grown, copies: true},
		{name: "insert with a duplicate", statement: insert, args: withDuplicates, copies: true},
		{name: "accept", statement: insert + accept, args: withDuplicates, affected: 2, after: grown, copies: true},
		{
			name: "accept row by row", statement: insert + accept, args: withDuplicates, affected: 2, after: grown,
			options: []dbsl.Option{dbsl.WithMemoryTable(false)},
		},
		{
			name: "iterator", statement: "INSERT INTO f FROM TABLE ?", args: []any{slices.Values([]pair{{3, 30}, {4, 40}})}, affected: 2, after: grown,
			options: []dbsl.Option{dbsl.WithParallelThreshold(0)}, copies: true,
		},
		{name: "modify", statement: "MODIFY f FROM TABLE ?", args: []any{[]pair{{2, 21}, {3, 30}}}, affected: 2, after: []string{"1|10", "2|21", "3|30"}, copies: true},
		{name: "update from table", statement: "UPDATE f FROM TABLE ?", args: []any{[]pair{{1, 11}, {9, 0}, {2, 21}}}, affected: 2, after: []string{"1|11", "2|21"}},
		{name: "delete from table", statement: "DELETE FROM f FROM TABLE ?", args: []any{[]pair{{1, 0}, {9, 0}}}, affected: 1, after: []string{"2|20"}},
		{name: "update", statement: "UPDATE f SET k = k + ? WHERE id = ?", args: []any{1, ids(1, 2)}, affected: 2, after: []string{"1|11", "2|21"}},
		{name: "update a key twice", statement: "UPDATE f SET k = k + ? WHERE id = ?", args: []any{ids(1, 2), 1}, affected: 2, after: []string{"1|13", "2|20"}},
		{name: "delete", statement: "DELETE FROM f WHERE id = ?", args: []any{ids(1, 2)}, affected: 2, after: []string{}},
		{
			name: "table argument", statement: "UPDATE f SET k = k + 1 WHERE id IN (SELECT value FROM TABLE(?) AS a)",
			args: []any{ids(1, 2)}, affected: 2, after: []string{"1|11", "2|21"},
		},
		{name: "query", statement: "SELECT id FROM f JOIN TABLE(?) AS a ON a.value = id", args: []any{ids(1, 3)}, affected: 2, after: faultBefore},
		{
			name: "merge", args: []any{ids(1, 2)}, affected: 2, after: []string{"1|11", "2|21"},
			statement: "MERGE INTO f USING (VALUES (CAST(? AS INTEGER))) AS s (id) ON f.id = s.id WHEN MATCHED THEN UPDATE SET k = f.k + 1",
		},
	}
	if tg.returning {
		cases = append(cases, faultCase{name: "returning", statement: insert + accept + " RETURNING id", args: withDuplicates, affected: 2, after: grown})
	}
	return cases
}

// trial is one run of a case under one fault.
type trial struct {
	*fixture
	faultCase
	fault
	in            *injector
	inTransaction bool
}

// run strikes at a call, and reports false if the statement made fewer calls.
func (tr trial) run(t *testing.T, at int) bool {
	ctx, cancel := context.WithCancel(background)
	defer cancel()
	var on runner = tr.db
	var tx *transaction
	if tr.inTransaction {
		tx = tr.begin(t)
		tx.exec("INSERT INTO f VALUES (0, 0)").affects(1)
		on = tx.Tx
	}

	*tr.in = injector{at: at, late: tr.late, onlyCancels: tr.err == nil, strike: func() error {
		if tr.err == nil {
			cancel()
		} else if errors.Is(tr.err, errConflict) && tr.in.calls[at-1] == "Rollback" {
			return nil // no other writer can get in a rollback's way
		}
		return tr.err
	}}
	got := tr.send(ctx, on)
	tr.in.strike = nil
	got.statement = fmt.Sprintf("%s at call %d of %v", tr.fault.name, at, tr.in.calls)

	committed := tx == nil || tx.Commit() == nil
	rows := queryRows(t, tr.plain, "SELECT * FROM f ORDER BY id")
	tr.judge(got, rows, committed)
	if !slices.Equal(rows, faultBefore) {
		tr.reset()
	}
	return at <= len(tr.in.calls)
}

func (tr trial) send(ctx context.Context, on runner) *outcome {
	if strings.HasPrefix(tr.statement, "SELECT") {
		_, got := tr.queryOn(ctx, on, tr.statement, tr.args...)
		return got
	}
	if !strings.Contains(tr.statement, "RETURNING") {
		return tr.execOn(ctx, on, tr.statement, tr.args...)
	}
	// Query's own error tells of the write. After that it is database/sql
	// that ends the reading of rows once the context is cancelled.
	ctx, got := tr.observe(ctx, tr.statement)
	rows, err := on.QueryContext(ctx, tr.statement, tr.args...)
	got.affected, got.err = got.RowsWritten, err
	if err == nil {
		must(tr.t, rows.Close())
	}
	return got
}

// reset goes through the struck pool, and so shows that it is usable.
func (tr trial) reset() {
	must(tr.t, tr.exec("DELETE FROM f").err)
	tr.exec("INSERT INTO f VALUES (?, ?)", ids(1, 2), []int{10, 20}).writes(2)
}

// judge checks that the table holds all rows or none, and that the caller was told which.
func (tr trial) judge(got *outcome, rows []string, committed bool) {
	tr.t.Helper()
	if tr.inTransaction {
		if kept := slices.Contains(rows, "0|0"); kept != committed {
			got.failf("Commit succeeded: %t, but the table holds %v", committed, rows)
		} else if kept {
			rows = rows[1:]
		}
	}
	none, all := slices.Equal(rows, faultBefore), tr.after != nil && slices.Equal(rows, tr.after)
	isFailure := tr.err != nil && !errors.Is(tr.err, errConflict)
	switch {
	case got.err == nil:
		got.affects(tr.affected)
		if !all {
			got.failf("succeeded, but the table holds %v", rows)
		}
	case errors.Is(got.err, dbsl.ErrOutcomeUnknown):
		if !none && !all || !isFailure || errors.Is(got.err, driver.ErrBadConn) || errors.Is(got.err, context.Canceled) {
			got.failf("%v, and the table holds %v", got.err, rows)
		}
	case !none:
		got.failf("%v, but the table holds %v", got.err, rows)
	case tr.after == nil && errors.Is(got.err, dbsl.ErrDuplicateKey):
	case tr.err == nil:
		got.failsWith(context.Canceled)
		if !committed && tr.savepoints {
			got.failf("a cancelled statement cost the transaction")
		}
	case !isFailure && !tr.inTransaction && tr.faultCase.name != "query" && !tr.describing():
		got.failf("a conflict in autocommit was not retried: %v", got.err)
	default:
		got.fails("injected")
	}
}

// describing reports whether the struck call came before the statement touched any row.
func (tr trial) describing() bool {
	return slices.Contains([]string{"Describe", "Markers"}, tr.in.calls[tr.in.at-1])
}

func TestFaultAtEveryCall(t *testing.T) {
	onEveryTarget(t, func(t *testing.T, tg *target) {
		f := tg.open(t)
		f.setup("CREATE TABLE f (id INTEGER NOT NULL PRIMARY KEY, k INTEGER)")
		must(t, f.db.Close())
		f.plain.SetMaxOpenConns(1)
		for i, c := range f.faultCases() {
			if i%f.faultStride() != 0 {
				continue
			}
			for _, m := range f.faultModes() {
				t.Run(c.name+"/"+m.String(), func(t *testing.T) {
					needsSyntax(t, f, c.statement)
					struck := c.strikeEverywhere(t, f.under(m))
					wantCopy := c.copies && m.lowThresholds
					if struck[copyWrite] != wantCopy {
						t.Errorf("want Copy struck: %t, but the struck calls are %v", wantCopy, struck)
					}
					if m.lowThresholds && struck[skippingWrite] {
						t.Error("the duplicates were left to the server, not sifted")
					}
				})
			}
		}
	})
}

// strikeEverywhere runs the case under each fault at each of its calls, and returns the names of those.
func (c faultCase) strikeEverywhere(t *testing.T, f *fixture) (struck map[string]bool) {
	folder := t.TempDir()
	expectNoLeaks(t)
	in := new(injector)
	f = f.withInjector(t, in, append(c.options, dbsl.WithLOBFileThreshold(1), dbsl.WithTempDir(folder))...)
	f.db.SetMaxOpenConns(1)
	trial{fixture: f}.reset()
	struck = map[string]bool{}
	for _, fault := range faults {
		for _, inTransaction := range []bool{false, true} {
			tr := trial{f, c, fault, in, inTransaction}
			at := 1
			for ; tr.run(t, at); at++ {
				struck[in.calls[at-1]] = true
				wantNoSpillFile(t, folder)
			}
			if at == 1 {
				t.Fatal("no call was struck")
			}
		}
	}
	trial{fixture: f}.reset()
	return struck
}

// faultModes has low thresholds only for PostgreSQL, as they change no other back end's way with these cases.
func (tg *target) faultModes() []mode {
	modes := []mode{{}, {unreported: true}}
	if tg.backend == cli_ini.Postgres {
		modes = append(modes, mode{lowThresholds: true}, mode{unreported: true, lowThresholds: true})
	}
	return modes
}

// faultStride thins the cases out on a slow server and under -short.
func (tg *target) faultStride() int {
	if testing.Short() || tg.shrink > 1 {
		return 3
	}
	return 1
}

// expectNoLeaks checks, once the pools opened after it are closed, that they
// left no goroutine, file descriptor or engine handle.
func expectNoLeaks(t *testing.T) {
	goroutines, files, handles := goleak.IgnoreCurrent(), len(openFiles("")), engine.Live()
	t.Cleanup(func() {
		goleak.VerifyNone(t, goroutines)
		if now := len(openFiles("")); now > files {
			t.Errorf("%d file descriptors are open, and %d were before", now, files)
		}
		if now := engine.Live(); now > handles {
			t.Errorf("%d engine handles are alive, and %d were before", now, handles)
		}
	})
}

func TestAbandonedRowsLeaveNothing(t *testing.T) {
	onEveryTarget(t, func(t *testing.T, tg *target) {
		f := tg.open(t)
		f.setup(tableT)
		folder := t.TempDir()
		expectNoLeaks(t)
		f = f.with(t, dbsl.WithLOBFileThreshold(spillThreshold), dbsl.WithTempDir(folder))
		var first int
		must(t, f.db.QueryRow("SELECT value FROM TABLE(?) AS k", ids(1, f.spillingRows())).Scan(&first))
		_, got := f.query("SELECT missing FROM TABLE(?) AS k", ids(1, f.spillingRows()))
		got.fails("missing")
		wantNoSpillFile(t, folder)
	})
}
