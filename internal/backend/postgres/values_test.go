package postgres

import (
	"encoding/json"
	"log/slog"
	"net/netip"
	"reflect"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

func TestAdapterTakesTheTypesWhoseMethodsPgxCalls(t *testing.T) {
	text, integer := adapter{oid: pgtype.TextOID, kind: vector.Varchar}, adapter{oid: pgtype.Int4OID, kind: vector.Integer}
	document, inet := adapter{oid: pgtype.JSONBOID, json: true}, adapter{oid: pgtype.InetOID}
	for _, c := range []struct {
		column adapter
		given  any
		adapts bool
		want   any
	}{
		{text, slog.LevelWarn, true, "WARN"},
		{text, new(new(slog.LevelWarn)), true, "WARN"},
		{text, 4, false, nil},
		{text, time.Time{}, false, nil},
		{text, pgtype.Text{}, false, nil},
		{integer, slog.LevelWarn, false, nil},
		{document, slog.LevelWarn, true, `"WARN"`},
		{document, json.RawMessage("1"), false, nil},
		{inet, netip.Addr{}, true, nil},
	} {
		if got := c.column.Adapts(reflect.TypeOf(c.given)); got != c.adapts {
			t.Errorf("type %d adapts a %T: %t", c.column.oid, c.given, got)
		}
		if !c.adapts {
			continue
		}
		if got, err := c.column.Adapt(c.given); got != c.want || err != nil {
			t.Errorf("type %d makes %#v of a %T (%v), want %#v", c.column.oid, got, c.given, err, c.want)
		}
	}
}

func TestMayPrint(t *testing.T) {
	type tree struct{ Children []*tree }
	for _, c := range []struct {
		given any
		want  bool
	}{
		{slog.LevelWarn, true},
		{[]any{}, true},
		{map[string]struct{ Level *slog.Level }{}, true},
		{struct{ level slog.Level }{}, false},
		{[]time.Duration{}, false},
		{tree{}, false},
	} {
		if got := mayPrint(reflect.TypeOf(c.given)); got != c.want {
			t.Errorf("mayPrint(%T) = %t", c.given, got)
		}
	}
}

func TestNegativeIntervalHasASignOnEachField(t *testing.T) {
	interval := pgtype.Interval{Months: -1, Days: 2, Microseconds: 3e6, Valid: true}
	const want = "-1 mon +2 day +00:00:03"
	if got, err := encodeText(pgtype.NewMap(), pgtype.IntervalOID, interval); string(got) != want || err != nil {
		t.Errorf("got %q (%v), want %q", got, err, want)
	}
}
