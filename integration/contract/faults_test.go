package contract_test

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	"github.com/go-dbsl/go-dbsl/dbsl"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/depth"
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
	// check is a constraint on k, which the server then applies to skipped rows too.
	check string
}

var faultBefore = []string{"1|10", "2|20"}

func faultCases(tg *Target) []faultCase {
	const insert = "INSERT INTO f VALUES (?, ?)"
	grown := []string{"1|10", "2|20", "3|30", "4|40"}
	withDuplicates := []any{[]int{3, 1, 3, 4}, []int{30, 0, 0, 40}}
	cases := []faultCase{
		{name: "insert", statement: insert, args: []any{IDs(3, 4), []int{30, 40}}, affected: 2, after: grown, copies: true},
		{name: "insert with a duplicate", statement: insert, args: withDuplicates, copies: true},
		{name: "accept", statement: insert + Accept, args: withDuplicates, affected: 2, after: grown, copies: true},
		{
			name: "accept row by row", statement: insert + Accept, args: withDuplicates, affected: 2, after: grown,
			options: []dbsl.Option{dbsl.WithMemoryTable(false)},
		},
		{
			name: "iterator", statement: "INSERT INTO f FROM TABLE ?", args: []any{slices.Values([]pair{{3, 30}, {4, 40}})}, affected: 2, after: grown,
			options: []dbsl.Option{dbsl.WithParallelThreshold(0)}, copies: true,
		},
		{name: "modify", statement: "MODIFY f FROM TABLE ?", args: []any{[]pair{{2, 21}, {3, 30}}}, affected: 2, after: []string{"1|10", "2|21", "3|30"}, copies: true},
		{name: "update from table", statement: "UPDATE f FROM TABLE ?", args: []any{[]pair{{1, 11}, {9, 0}, {2, 21}}}, affected: 2, after: []string{"1|11", "2|21"}},
		{name: "delete from table", statement: "DELETE FROM f FROM TABLE ?", args: []any{[]pair{{1, 0}, {9, 0}}}, affected: 1, after: []string{"2|20"}},
		{name: "update", statement: "UPDATE f SET k = k + ? WHERE id = ?", args: []any{1, IDs(1, 2)}, affected: 2, after: []string{"1|11", "2|21"}},
		{name: "update a key twice", statement: "UPDATE f SET k = k + ? WHERE id = ?", args: []any{IDs(1, 2), 1}, affected: 2, after: []string{"1|13", "2|20"}},
		{name: "delete", statement: "DELETE FROM f WHERE id = ?", args: []any{IDs(1, 2)}, affected: 2, after: []string{}},
		{
			name: "table argument", statement: "UPDATE f SET k = k + 1 WHERE id IN (SELECT value FROM TABLE(?) AS a)",
			args: []any{IDs(1, 2)}, affected: 2, after: []string{"1|11", "2|21"},
		},
		{name: "query", statement: "SELECT id FROM f JOIN TABLE(?) AS a ON a.value = id", args: []any{IDs(1, 3)}, affected: 2, after: faultBefore},
		{
			name: "merge", args: []any{IDs(1, 2)}, affected: 2, after: []string{"1|11", "2|21"},
			statement: "MERGE INTO f USING (VALUES (CAST(? AS INTEGER))) AS s (id) ON f.id = s.id WHEN MATCHED THEN UPDATE SET k = f.k + 1",
		},
	}
	if tg.Returning {
		cases = append(cases, faultCase{name: "returning", statement: insert + Accept + " RETURNING id", args: withDuplicates, affected: 2, after: grown})
	}
	return append(cases, feedFaultCases(tg)...)
}

func feedFaultCases(tg *Target) []faultCase {
	const modify, tooLarge = "MODIFY f FROM TABLE ? ", 1 << 40
	cases := []faultCase{
		{
			name: "only changed", statement: modify + "KEY (id) ONLY CHANGED", args: []any{[]pair{{1, 10}, {2, 21}, {3, 30}}},
			affected: 2, after: []string{"1|10", "2|21", "3|30"}, copies: true,
		},
		{
			name: "deleting missing", statement: modify + "DELETING MISSING WHERE id > ?", args: []any{[]pair{{2, 21}, {3, 30}}, 0},
			affected: 3, after: []string{"2|21", "3|30"}, copies: true,
		},
		{
			name: "reject", statement: "INSERT INTO f FROM TABLE ? REJECT LIMIT 3", args: []any{[]pair{{3, 30}, {1, 0}, {4, tooLarge}, {4, 40}, {5, -1}}},
			affected: 2, after: []string{"1|10", "2|20", "3|30", "4|40"}, copies: true, check: "CHECK (k >= 0)",
		},
	}
	if tg.Returning {
		cases = append(cases, faultCase{
			name: "modify returning", statement: modify + "RETURNING id", args: []any{[]pair{{3, 30}, {2, 21}}}, affected: 2, after: []string{"1|10", "2|21", "3|30"},
		})
	}
	return cases
}

// trial is one run of a case under one fault.
type trial struct {
	*Fixture
	faultCase
	fault
	in            *Injector
	inTransaction bool
}

// run strikes at a call, and reports false if the statement made fewer calls.
func (tr trial) run(t *testing.T, at int) bool {
	ctx, cancel := context.WithCancel(Background)
	defer cancel()
	var on Runner = tr.DB
	var tx *Transaction
	if tr.inTransaction {
		tx = tr.Begin(t)
		tx.Exec("INSERT INTO f VALUES (0, 0)").Affects(1)
		on = tx.Tx
	}

	*tr.in = Injector{At: at, Late: tr.late, OnlyCancels: tr.err == nil, Strike: func() error {
		if tr.err == nil {
			cancel()
		} else if errors.Is(tr.err, errConflict) && tr.in.Calls[at-1] == "Rollback" {
			return nil // no other writer can get in a rollback's way
		}
		return tr.err
	}}
	got := tr.send(ctx, on)
	tr.in.Strike = nil
	got.Statement = fmt.Sprintf("%s at call %d of %v", tr.fault.name, at, tr.in.Calls)

	var commitErr error
	if tx != nil {
		commitErr = tx.Commit()
	}
	rows := QueryRows(t, tr.Plain, "SELECT * FROM f ORDER BY id")
	tr.judge(got, rows, commitErr)
	if !slices.Equal(rows, faultBefore) {
		tr.reset()
	}
	return at <= len(tr.in.Calls)
}

func (tr trial) send(ctx context.Context, on Runner) *Outcome {
	if strings.HasPrefix(tr.statement, "SELECT") {
		_, got := tr.QueryOn(ctx, on, tr.statement, tr.args...)
		return got
	}
	if !strings.Contains(tr.statement, "RETURNING") {
		return tr.ExecOn(ctx, on, tr.statement, tr.args...)
	}
	// Query's own error tells of the write. After that it is database/sql
	// that ends the reading of rows once the context is cancelled.
	ctx, got := tr.Observe(ctx, tr.statement)
	rows, err := on.QueryContext(ctx, tr.Hinted(tr.statement), tr.args...)
	got.Affected, got.Err = got.RowsWritten, err
	if err == nil {
		Must(tr.T, rows.Close())
	}
	return got
}

// reset goes through the struck pool, and so shows that it is usable.
func (tr trial) reset() {
	Must(tr.T, tr.Exec("DELETE FROM f").Err)
	tr.Exec("INSERT INTO f VALUES (?, ?)", IDs(1, 2), []int{10, 20}).Writes(2)
}

// judge checks that the table holds all rows or none, and that the caller was told which.
func (tr trial) judge(got *Outcome, rows []string, commitErr error) {
	tr.T.Helper()
	committed := commitErr == nil
	if tr.inTransaction {
		if kept := slices.Contains(rows, "0|0"); kept != committed {
			got.Failf("Commit succeeded: %t, but the table holds %v", committed, rows)
		} else if kept {
			rows = rows[1:]
		}
	}
	none, all := slices.Equal(rows, faultBefore), tr.after != nil && slices.Equal(rows, tr.after)
	isFailure := tr.err != nil && !errors.Is(tr.err, errConflict)
	switch {
	case got.Err == nil:
		got.Affects(tr.affected)
		if !all {
			got.Failf("succeeded, but the table holds %v", rows)
		}
	case errors.Is(got.Err, dbsl.ErrOutcomeUnknown):
		if !none && !all || !isFailure || errors.Is(got.Err, driver.ErrBadConn) || errors.Is(got.Err, context.Canceled) {
			got.Failf("%v, and the table holds %v", got.Err, rows)
		}
	case !none:
		got.Failf("%v, but the table holds %v", got.Err, rows)
	case tr.after == nil && errors.Is(got.Err, dbsl.ErrDuplicateKey):
	case tr.err == nil:
		got.FailsWith(context.Canceled)
		if !committed && tr.Savepoints {
			got.Failf("a cancelled statement cost the transaction")
		}
	case !isFailure && !tr.inTransaction && tr.faultCase.name != "query" && !tr.describing():
		got.Failf("a conflict in autocommit was not retried: %v", got.Err)
	default:
		got.Fails("injected")
	}
}

// describing reports whether the struck call came before the statement touched any row.
func (tr trial) describing() bool {
	return slices.Contains([]string{"Describe", "Markers"}, tr.in.Calls[tr.in.At-1])
}

func TestFaultAtEveryCall(t *testing.T) {
	OnEveryTarget(t, func(t *testing.T, tg *Target) {
		f := tg.Open(t)
		Must(t, f.DB.Close())
		f.Plain.SetMaxOpenConns(1)
		for i, c := range faultCases(f.Target) {
			if i%faultStride(f.Target) != 0 {
				continue
			}
			f.Setup("CREATE TABLE f (id INTEGER NOT NULL PRIMARY KEY, k INTEGER " + c.check + ")")
			for _, m := range faultModes(f.Target) {
				t.Run(c.name+"/"+m.String(), func(t *testing.T) {
					depth.Sample(t, 5)
					NeedsSyntax(t, f, c.statement)
					struck := c.strikeEverywhere(t, f.Under(m))
					wantCopy := c.copies && m.LowThresholds
					if struck[CopyWrite] != wantCopy {
						t.Errorf("want Copy struck: %t, but the struck calls are %v", wantCopy, struck)
					}
					if m.LowThresholds && struck[SkippingWrite] && c.check == "" {
						t.Error("the duplicates were left to the server, not sifted")
					}
				})
			}
			f.Setup("DROP TABLE f")
		}
	})
}

func TestFaultAtEveryCallOfTheDirectPath(t *testing.T) {
	const parts = "SELECT conname FROM pg_constraint WHERE conrelid = 'f'::regclass AND contype IN ('p', 'f') AND convalidated" +
		" UNION ALL SELECT indexrelid::regclass::text FROM pg_index WHERE indrelid = 'f'::regclass ORDER BY 1"
	depth.OnlyDeep(t)
	isOther := func(c faultCase) bool {
		return !slices.Contains([]string{"insert", "accept", "modify", "reject"}, c.name)
	}
	for _, c := range slices.DeleteFunc(faultCases(Postgres), isOther) {
		for _, way := range []DirectWay{SkippingChecks, DroppingForeignKeys} {
			t.Run("postgres/"+c.name+"/"+string(way), func(t *testing.T) {
				f := Postgres.Open(t)
				f.Plain.SetMaxOpenConns(1)
				f.Setup("CREATE TABLE p (id int PRIMARY KEY)", "INSERT INTO p SELECT generate_series(-1, 99)",
					"CREATE TABLE f (id int PRIMARY KEY, k int REFERENCES p "+c.check+")", "CREATE INDEX ON f (k)")
				if !c.strikeEverywhere(t, f.Under(Mode{LowThresholds: true, Direct: way}))[Restore] {
					t.Error("the direct path was not taken")
				}
				f.WantRows(parts, "f_k_fkey", "f_k_idx", "f_pkey", "f_pkey")
			})
		}
	}
}

// strikeEverywhere runs the case under each fault at each of its calls, and returns the names of those.
func (c faultCase) strikeEverywhere(t *testing.T, f *Fixture) (struck map[string]bool) {
	folder := t.TempDir()
	ExpectNoLeaks(t, engine.Live)
	in := new(Injector)
	f = f.WithInjector(t, in, append(c.options, dbsl.WithLOBFileThreshold(1), dbsl.WithTempDir(folder))...)
	f.DB.SetMaxOpenConns(1)
	trial{Fixture: f}.reset()
	struck = map[string]bool{}
	for _, fault := range faults {
		for _, inTransaction := range []bool{false, true} {
			tr := trial{f, c, fault, in, inTransaction}
			at := 1
			for ; tr.run(t, at); at++ {
				struck[in.Calls[at-1]] = true
				WantNoSpillFile(t, folder)
			}
			if at == 1 {
				t.Fatal("no call was struck")
			}
		}
	}
	trial{Fixture: f}.reset()
	return struck
}

// faultModes has low thresholds only for PostgreSQL, as they change no other back end's way with these cases.
func faultModes(tg *Target) []Mode {
	modes := []Mode{{}, {Unreported: true}}
	if tg.Backend == cli_ini.Postgres {
		modes = append(modes, Mode{LowThresholds: true}, Mode{Unreported: true, LowThresholds: true})
	}
	return modes
}

// faultStride thins the cases out on a slow server and outside a full run of the deep suite.
func faultStride(tg *Target) int {
	if !depth.Full() || tg.Shrink > 1 {
		return 3
	}
	return 1
}

func TestAbandonedRowsLeaveNothing(t *testing.T) {
	OnEveryTarget(t, func(t *testing.T, tg *Target) {
		f := tg.Open(t)
		f.Setup(TableT)
		folder := t.TempDir()
		ExpectNoLeaks(t, engine.Live)
		f = f.With(t, dbsl.WithLOBFileThreshold(spillThreshold), dbsl.WithTempDir(folder))
		var first int
		Must(t, f.DB.QueryRow("SELECT value FROM TABLE(?) AS k", IDs(1, spillingRows(f.Target))).Scan(&first))
		_, got := f.Query("SELECT missing FROM TABLE(?) AS k", IDs(1, spillingRows(f.Target)))
		got.Fails("missing")
		WantNoSpillFile(t, folder)
	})
}
