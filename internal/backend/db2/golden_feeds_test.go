package db2

import (
	"context"
	"encoding/binary"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/bulk"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
)

// recording is a session that notes its statements. Each of its queries finds every row that it asks about.
type recording struct {
	scripted
	out *transcript
}

func (r recording) Begin(ctx context.Context, _ backend.Scope) (backend.Unit, error) {
	u, err := r.scripted.Begin(ctx, backend.Scope{})
	return &recordingUnit{Unit: u, out: r.out}, err
}

type recordingUnit struct {
	backend.Unit
	out  *transcript
	sent rowsource.View
}

func (u *recordingUnit) Pieces(ctx context.Context, rows rowsource.View, d backend.Delivery, out *backend.Result, use func(backend.Piece) error) error {
	u.sent = rows
	return u.Unit.Pieces(ctx, rows, d, out, use)
}

func (u *recordingUnit) Exec(_ context.Context, command backend.Command) (int64, error) {
	fmt.Fprintln(&u.out.Builder, command.SQL)
	for row := range u.sent.Numbers() {
		if strings.Contains(command.SQL, "ELSE -1 - ") { // every row has changed
			row = -1 - row
		}
		if command.Numbers != nil {
			command.Numbers(row)
		}
	}
	return int64(u.sent.Len()), nil
}

func (u *recordingUnit) Prepare(ctx context.Context, command backend.Command) (backend.Prepared, error) {
	fmt.Fprintln(&u.out.Builder, command.SQL)
	return u.Unit.Prepare(ctx, command)
}

// run notes all that a statement sends, where explain shows only its writes.
func (out *transcript) run(t *testing.T, described *table, note, statement string, rows any) {
	t.Helper()
	s, settings := newScripted(described, support{order: binary.BigEndian}, undecided), cli_ini.Defaults()
	s.conn.inner, s.table.session = &fake{}, s.session
	runner := &bulk.Runner{Session: recording{s, out}, Settings: &settings}
	fmt.Fprintf(&out.Builder, "-- %s: %s\n", note, statement)
	parsed, err := runner.Parse(statement)
	if err == nil {
		err = runner.Run(t.Context(), bulk.Call{Statement: parsed, Args: []any{rows}}).Err
	}
	if err != nil {
		t.Fatalf("%s: %v", note, err)
	}
	out.WriteString("\n")
}

func TestGoldenFeeds(t *testing.T) {
	const id, modify = "COLNAME=ID TYPENAME=INTEGER NULLS=N", "MODIFY t FROM TABLE ?"
	var out transcript
	for _, c := range []struct {
		declared string
		value    any
	}{
		{"DECIMAL LENGTH=9 SCALE=2", "1.25"},
		{"VARCHAR LENGTH=9" + utf8Text + " TYPESTRINGUNITS=CODEUNITS32", "é"},
		{"CHARACTER LENGTH=3" + utf8Text, "a"},
		{"LONG_VARCHAR LENGTH=32700" + utf8Text, "a"},
		{"CLOB LENGTH=1048576" + utf8Text, "a"},
		{"BINARY LENGTH=1", []byte{1}},
		{"TIMESTAMP SCALE=9", time.Unix(0, 1).UTC()},
		{"MONEY TYPESCHEMA=APP", 1},
	} {
		table := catalogTable("", []string{id, "COLNAME=X TYPENAME=" + c.declared}, "COLNAME=ID")
		out.run(t, table, strings.Replace(c.declared, utf8Text, "", 1), "UPDATE t (id, x) FROM TABLE ? ONLY CHANGED", [][]any{{1, c.value}, {2, c.value}})
	}

	nullable := catalogTable("", itemColumns, "KEYTYPE=U COLNAME=NAME", "KEYTYPE=U COLNAME=PRICE")
	out.run(t, nullable, "NULL in a key", "MODIFY t (id, name, price) FROM TABLE ? KEY (name, price) DELETING MISSING", [][]any{{1, "a", 1}, {2, nil, 1}})

	type row struct {
		ID     int
		Name   string `db:",default"`
		Serial int    `db:",default"`
	}
	rows := []row{{1, "", 0}, {2, "own", 0}, {3, "", 7}, {4, "", 8}}
	name := "COLNAME=NAME TYPENAME=VARCHAR LENGTH=9 DEFAULT_TEXT='usual'" + utf8Text
	identity := catalogTable("", []string{id, name, "COLNAME=SERIAL TYPENAME=INTEGER IDENTITY=Y GENERATED=D"}, "COLNAME=ID")
	out.run(t, identity, "default fields", "INSERT INTO t FROM TABLE ?", rows)
	out.run(t, identity, "default fields", modify+" ONLY CHANGED", rows)
	distinct := catalogTable("", []string{id, name, `COLNAME=SERIAL TYPENAME=MONEY TYPESCHEMA=APP DEFAULT_TEXT="APP"."MONEY"(1)`}, "COLNAME=ID")
	out.run(t, distinct, "the default of a user's type", modify, rows[1:3])
	out.compare(t, "feeds")
}
