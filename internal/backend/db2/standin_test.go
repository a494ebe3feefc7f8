//go:build db2

package db2

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/standin"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/render"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/memtable"
	"github.com/go-dbsl/go-dbsl/memtable/db2blob"
)

func TestMain(m *testing.M) { os.Exit(standin.Main(m)) }

func connect(t *testing.T, dsn string) *session {
	t.Helper()
	s, err := newConnector(t, standin.Driver{}, dsn).Connect(t.Context())
	must(t, err)
	t.Cleanup(func() { must(t, s.Conn().Close()) })
	return s.(*session)
}

func TestSurveyFindsWhatTheStandInLacks(t *testing.T) {
	for lack, wanted := range map[standin.Lack][]string{
		"":                       {"memory table yes", "byte order big-endian", "all came back unchanged", "IGNORE DUPLICATES yes"},
		standin.BigEndian:        {"byte order little-endian", "all came back unchanged"},
		standin.Function:         {"memory table no", "SYSPROC.MEMORY_TABLE is not available", "42884"},
		standin.Cardinality:      {"memory table yes", "CARDINALITY no"},
		standin.Octets:           {"memory table yes", "all came back unchanged"},
		standin.HexToRaw:         {"memory table yes", "BLOB columns go as multi-row VALUES"},
		standin.IgnoreDuplicates: {"IGNORE DUPLICATES no"},
	} {
		findings, err := connect(t, standin.DSN(t, lack)).Survey(t.Context())
		must(t, err)
		for _, want := range wanted {
			if !strings.Contains(fmt.Sprint(findings), want) {
				t.Errorf("without %q: %q is missing from %v", lack, want, findings)
			}
		}
	}
}

func TestARefusedByteOrderLeavesNoDoubt(t *testing.T) {
	s := connect(t, standin.DSN(t, standin.BigEndian))
	found, err := s.supported(t.Context())
	must(t, err)
	if found.inconclusive || found.unusable != "" {
		t.Errorf("got %+v", found)
	}
}

func TestDDLMakesADescriptionStale(t *testing.T) {
	dsn := standin.DSN(t)
	s, other, ctx, name := connect(t, dsn), connect(t, dsn), t.Context(), sqltext.Name{{Text: "t"}}
	must(t, other.conn.run(ctx, "CREATE TABLE t (id INTEGER, v VARCHAR(9))"))
	for _, ddl := range []string{
		"ALTER TABLE t ALTER COLUMN v SET DATA TYPE VARCHAR(20)", "CREATE UNIQUE INDEX t_v ON t (v)", "DROP INDEX t_v",
		"ALTER TABLE t ADD CHECK (id > 0)", "DROP TABLE t",
	} {
		table, err := s.Describe(ctx, backend.Inquiry{Name: name})
		must(t, err)
		if again, err := s.Describe(ctx, backend.Inquiry{Name: name, Age: backend.Current}); again != table {
			t.Fatalf("an unchanged table got a new description (%v)", err)
		}
		u, err := s.Begin(ctx, backend.Scope{Name: name, Table: table, Contended: true})
		must(t, err)
		must(t, u.Commit())
		must(t, other.conn.run(ctx, ddl))
		_, err = s.Begin(ctx, backend.Scope{Name: name, Table: table})
		wantError(t, err, fault.ErrStale)
	}
	if _, err := s.Describe(ctx, backend.Inquiry{Name: name}); State(err) != fault.NoTable {
		t.Errorf("a dropped table gave %v", err)
	}
}

func TestPiecesKeepToTheThresholdAndTheOrder(t *testing.T) {
	const threshold = 2000
	s := connect(t, "LOBFileThreshold=2000;"+standin.DSN(t))
	texts := make([]string, 900)
	texts[300], texts[600] = strings.Repeat("a", threshold), strings.Repeat("b", db2blob.MaxUnits+1)
	table, err := memtable.FromRows(texts, memtable.Options{})
	must(t, err)
	next, routes := 1, map[string]int{}
	view := rowsource.ViewOf(table).Range(next, len(texts)).Select(rowsource.RowNumber, 0)
	err = s.send(t.Context(), view, backend.Delivery{}, func(piece backend.Piece) error {
		query := render.Bind(sqltext.Db2, backend.Reads, "SELECT DBSL_C1 AS N, LENGTH(DBSL_C2) AS L FROM "+piece.From, piece.Args)
		rows, err := s.conn.records(t.Context(), query.SQL, query.Args...)
		if blob, ok := query.Args[0].(pieceBlob); ok && len(blob.data) > threshold && len(rows) > 1 {
			t.Errorf("a piece of %d rows has %d bytes", len(rows), len(blob.data))
		}
		for _, row := range rows {
			if row.number("N") != next || row.number("L") != len(texts[next]) {
				return fmt.Errorf("got %v in place of row %d", row, next)
			}
			next++
		}
		routes[piece.Route]++
		return err
	})
	must(t, err)
	if next != len(texts) || routes[""] < 3 || routes[RouteValues] == 0 {
		t.Errorf("reached row %d by the routes %v", next, routes)
	}
}

func TestMarkersAreFoundThroughTheWrappers(t *testing.T) {
	statement, err := sqltext.Db2.Parse("UPDATE t SET n = 0 WHERE 1 = 1 + CAST(? AS INTEGER)")
	must(t, err)
	s := connect(t, standin.DSN(t))
	_, err = s.Conn().ExecContext(t.Context(), "CREATE TABLE t (n INTEGER)", nil)
	must(t, err)
	markers, err := s.Markers(t.Context(), statement, nil)
	must(t, err)
	if len(markers) != 1 || !markers[0].Known {
		t.Errorf("got %v", markers)
	}
}
