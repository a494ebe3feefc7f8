package integration

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"testing"
	"time"

	"github.com/go-dbsl/go-dbsl/memtable"
)

func columnarBlob(t *testing.T, rows any) []byte {
	t.Helper()
	blob, err := tableOf(t, rows).MarshalBinary()
	must(t, err)
	return blob
}

func TestMemoryTableFunction(t *testing.T) {
	type row struct {
		ID    int32
		Text  *string
		Data  []byte
		Ratio float64
		Flag  bool
		Stamp time.Time
	}
	f := duckDB.open(t)
	f.setup(tableT)
	expectNoLeaks(t)
	blob := columnarBlob(t, []row{{1, new("longer than twelve bytes"), []byte("ab"), 0.5, true, epoch}, {ID: 2, Stamp: epoch}})
	f.wantQuery("SELECT id, text, data, ratio, flag, epoch(stamp)::BIGINT FROM memory_table(?)", []any{blob},
		"1|longer than twelve bytes|ab|0.5|true|-604800", "2|NULL|NULL|0|false|-604800")
	f.wantQuery("SELECT flag, id FROM memory_table(?) WHERE id = 2", []any{blob}, "false|2")
	f.wantQuery("SELECT COUNT(*) FROM memory_table(?)", []any{columnarBlob(t, []row{})}, "0")

	n := 3*memtable.BlockRows + 1
	blob = columnarBlob(t, items(1, n, "v"))
	f.wantQuery("SELECT id FROM memory_table(?)", []any{blob}, mapped(ids(1, n), spell)...)
	f.wantQuery("SELECT id FROM memory_table(?) LIMIT 1", []any{blob}, "1")
	f.wantQuery("SELECT COUNT(*) FROM memory_table($1) a JOIN memory_table($1) b USING (id)", []any{blob}, spell(n))
	f.exec("INSERT INTO t SELECT * FROM memory_table(?)", blob).affects(n)
	// The function belongs to the database, so the inner driver's connections have it too.
	wantSameRows(t, "the inner driver", queryRows(t, f.plain, "SELECT MAX(id) FROM memory_table(?)", blob), []string{spell(n)})
}

const db2Query = "SELECT * FROM memory_table(?, columns := 'ID INTEGER, V VARCHAR(255)')"

func TestMemoryTableFunctionReadsDb2Layout(t *testing.T) {
	f := duckDB.open(t)
	// A byte-order mark, then (1, 'A😀'), (NULL, NULL) and (-2, '').
	for _, spelled := range []string{
		"feff" + "0100000001" + "00060041d83dde00" + "ff" + "ffff" + "01fffffffe" + "0000",
		"fffe" + "0101000000" + "060041003dd800de" + "ff" + "ffff" + "01feffffff" + "0000",
	} {
		blob, err := hex.DecodeString(spelled)
		must(t, err)
		f.wantQuery(db2Query, []any{blob}, "1|A😀", "NULL|NULL", "-2|")
		f.wantQuery(db2Query, []any{blob[:2]})
		for _, length := range []int{0, 1, 3, 6, 7, 8, 10, 14, 16, 17, len(blob) - 1} {
			_, got := f.query(db2Query, blob[:length])
			got.fails("memory table")
		}
	}

	n := memtable.BlockRows + 1
	blob, err := tableOf(t, mapped(ids(1, n), func(id int) rowOf32 { return rowOf32{int32(id), spell(id)} })).MarshalDb2(binary.BigEndian)
	must(t, err)
	f.wantQuery(db2Query, []any{blob}, mapped(ids(1, n), func(id int) string { return fmt.Sprintf("%d|%[1]d", id) })...)
}

type rowOf32 struct {
	ID int32
	V  string
}

func TestMemoryTableFunctionRefusesDamage(t *testing.T) {
	f := duckDB.open(t)
	f.setup(tableT)
	expectNoLeaks(t)
	f.db.SetMaxOpenConns(1)
	const insert = "INSERT INTO t SELECT * FROM memory_table(?)"
	blob := columnarBlob(t, []item{{1, "one"}, {2, "longer than twelve"}})
	for i := range blob {
		f.exec(insert, blob[:i]).fails("memory table")
		flipped := bytes.Clone(blob)
		flipped[i] ^= 1 << (i % 8)
		f.exec(insert, flipped).fails("memory table")
	}
	f.exec(insert, append(bytes.Clone(blob), 0)).fails("memory table")

	// Damage in the last block comes to light after rows have flowed.
	late := columnarBlob(t, items(1, 3*memtable.BlockRows, "v"))
	late[len(late)-100] ^= 1
	f.exec(insert, late).fails("memory table")

	for _, call := range []string{
		"memory_table(NULL::BLOB)", "memory_table('\\xFE\\xFF'::BLOB)", "memory_table('\\xFE\\xFF'::BLOB, columns := '')",
		"memory_table('\\xFE\\xFF'::BLOB, columns := NULL)", "memory_table('\\xFE\\xFF'::BLOB, columns := 'ID WIDGET')",
	} {
		f.exec("SELECT * FROM " + call).fails()
	}
	f.exec(db2Query, blob).fails()
	f.wantT()
	f.exec(insert, blob).affects(2)
}
